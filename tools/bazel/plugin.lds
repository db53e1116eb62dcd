/* A plugin exports one function, whatever its sources and its static libraries define. */
{
  global: OF_PluginManifest;
  local: *;
};
