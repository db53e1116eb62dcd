/* libopforge.so exports its C API and nothing else. The standard ops' manifest stays inside. */
{
  global: OF_*;
  local: OF_PluginManifest; *;
};
