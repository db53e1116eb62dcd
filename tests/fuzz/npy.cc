// NumPy's files. What is read can be written, and then reads the same.

#include "runtime/files/npy.h"

#include "framework/host/spec/attrs.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {

void Fuzz(std::string_view bytes) {
  Tensor tensor, read_back;
  std::string head;
  std::string_view tail;
  if (!Accepts([&] { return runtime::DecodeNpy(bytes, &tensor); })) return;
  if (!Accepts([&] { return runtime::EncodeNpy(tensor, &head, &tail); })) return;
  Require(runtime::DecodeNpy(StrCat(head, tail), &read_back));
  Require(host::SameAttr(tensor, read_back), "the tensor changed");
}

}  // namespace opforge::fuzz
