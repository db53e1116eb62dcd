{
  global: opforge_ucx_library;
  local: *;
};
