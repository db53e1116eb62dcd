// Device names. One that is read prints as a name that means the same.

#include "runtime/device/device_name.h"

#include <tuple>

#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {

void Fuzz(std::string_view bytes) {
  runtime::DeviceName name, back;
  if (!Accepts([&] { return runtime::DeviceName::Parse(bytes, &name); })) return;
  Require(runtime::DeviceName::Parse(name.DebugString(), &back));
  Require(std::tie(name.job, name.task, name.type, name.index) ==
              std::tie(back.job, back.task, back.type, back.index),
          name.DebugString());
}

}  // namespace opforge::fuzz
