{
  global: OF_RegisterWithTensorFlow;
  local: *;
};
