{
  global: opforge_graph_codec;
  local: *;
};
