#include "runtime/device/device_name.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "framework/host/spec/scanner.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::runtime {
namespace {

// Removes the text up to a separator, and the separator, and gives that text.
std::string_view TakeUntil(char separator, std::string_view* text) {
  const std::string_view taken = text->substr(0, text->find(separator));
  text->remove_prefix(std::min(taken.size() + 1, text->size()));
  return taken;
}

bool ParseWord(std::string_view text, std::string* word) {
  const bool is_first = word->empty();
  *word = text;
  return is_first && host::IsName(text);
}

bool ParseIndex(std::string_view text, int* index) {
  return text == "*" || (ParseNumber(text, index) && *index >= 0);
}

bool ParsePart(std::string_view part, DeviceName* name) {
  std::string_view key = TakeUntil(':', &part);
  if (key == "job") return ParseWord(part, &name->job);
  if (key == "task") return name->task < 0 && ParseIndex(part, &name->task);
  if (key == "replica") return part == "0";
  if (key == "device") key = TakeUntil(':', &part);
  if (!ParseWord(key, &name->type)) return false;
  absl::AsciiStrToUpper(&name->type);
  return part.empty() || ParseIndex(part, &name->index);
}

}  // namespace

Status DeviceName::Parse(std::string_view text, DeviceName* name) {
  *name = {};
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view part = TakeUntil('/', &rest);
    if (!part.empty() && !ParsePart(part, name)) {
      return errors::InvalidArgument(
          "cannot read '", part, "' in the device name '", text,
          "'. A whole name looks like /job:localhost/task:0/device:CPU:0, and any part may be left "
          "out");
    }
  }
  return OkStatus();
}

bool DeviceName::Matches(const DeviceName& device) const {
  return (job.empty() || job == device.job) && (task < 0 || task == device.task) &&
         (type.empty() || type == device.type) && (index < 0 || index == device.index);
}

DeviceName DeviceName::Within(const DeviceName& outer) const {
  DeviceName merged = *this;
  if (job.empty()) merged.job = outer.job;
  if (type.empty()) merged.type = outer.type;
  if (task < 0 && (outer.job.empty() || outer.job == merged.job)) merged.task = outer.task;
  if (index < 0 && outer.type == merged.type) merged.index = outer.index;
  return merged;
}

std::string DeviceName::DebugString() const {
  std::string text;
  if (!job.empty()) StrAppend(&text, "/job:", job);
  if (task >= 0) StrAppend(&text, "/task:", task);
  if (!type.empty()) StrAppend(&text, "/device:", type);
  if (index >= 0) StrAppend(&text, ":", index);
  return text;
}

}  // namespace opforge::runtime
