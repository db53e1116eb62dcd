// Settings from the environment. A value that cannot be read is an error, and leaves the default.

#ifndef OPFORGE_COMPAT_ENV_VAR_H_
#define OPFORGE_COMPAT_ENV_VAR_H_

#include <cstdlib>
#include <string>
#include <string_view>

#include "opforge/compat/status.h"
#include "opforge/compat/text.h"

namespace tensorflow {

inline Status ReadStringFromEnvVar(std::string_view name, std::string_view otherwise,
                                   std::string* value) {
  const char* found = std::getenv(std::string(name).c_str());
  *value = found == nullptr ? otherwise : found;
  return OkStatus();
}

inline Status ReadBoolFromEnvVar(std::string_view name, bool otherwise, bool* value) {
  std::string text;
  TF_RETURN_IF_ERROR(ReadStringFromEnvVar(name, otherwise ? "1" : "0", &text));
  *value = otherwise;
  if (::opforge::compat::ParseBool(text, value)) return OkStatus();
  return errors::InvalidArgument(name, " must be true, false, 1 or 0, but is '", text, "'");
}

template <typename Number>
Status ReadInt64FromEnvVar(std::string_view name, std::common_type_t<Number> otherwise,
                           Number* value) {
  const char* found = std::getenv(std::string(name).c_str());
  if (found != nullptr && ::opforge::compat::ParseNumber(found, value)) return OkStatus();
  *value = otherwise;
  if (found == nullptr) return OkStatus();
  return errors::InvalidArgument(name, " must be a number, but is '", found, "'");
}

inline Status ReadFloatFromEnvVar(std::string_view name, float otherwise, float* value) {
  return ReadInt64FromEnvVar(name, otherwise, value);
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_ENV_VAR_H_
