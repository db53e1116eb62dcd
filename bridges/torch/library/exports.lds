{
  global: OF_LoadIntoPyTorch;
  local: *;
};
