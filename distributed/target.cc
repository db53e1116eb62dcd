#include "distributed/target.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

// Takes what comes before `separator` off the front of `text`, and the separator too.
std::string_view TakeUntil(char separator, std::string_view* text) {
  const std::string_view taken = text->substr(0, text->find(separator));
  text->remove_prefix(std::min(text->size(), taken.size() + 1));
  return taken;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    uint8_t byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return plain;
}

Status Set(std::string_view name, std::string_view value, Target* target) {
  if (name == "tls") {
    if (value.empty()) return errors::InvalidArgument("tls must name a folder");
    return Tls::Read(Unescape(value), &target->tls);
  }
  if (name != "timeout")
    return errors::InvalidArgument("it has no option '", name, "'. There are 'tls' and 'timeout'");
  if (ParseNumber(value, &target->timeout_seconds) && target->timeout_seconds > 0)
    return OkStatus();
  return errors::InvalidArgument("timeout must be a number of seconds above 0, but is '", value,
                                 "'");
}

}  // namespace

Status Target::Parse(std::string_view text, Target* target) {
  std::string_view rest = text.substr(std::min(text.size(), kScheme.size()));
  Status status = Address::Parse(TakeUntil('?', &rest), &target->master);
  while (status.ok() && !rest.empty()) {
    std::string_view option = TakeUntil('&', &rest);
    const std::string_view name = TakeUntil('=', &option);
    status = Set(name, option, target);
  }
  return errors::InContext(status, "the target '", text, "'");
}

}  // namespace opforge::distributed
