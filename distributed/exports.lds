/* gRPC is linked in and stays inside, so that it meets no other gRPC in the process. */
{
  global: opforge_cluster_library;
  local: *;
};
