// Files of variables. Each tensor that is read lies in the file, and has the bytes for its shape.

#include "runtime/files/safetensors.h"

#include "runtime/files/elements.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

void Read(std::string_view file) {
  runtime::StoredTensors tensors;
  if (!Accepts([&] { return runtime::DecodeSafetensors(file, &tensors); })) return;
  for (const auto& [name, stored] : tensors) {
    Require(stored.elements.begin() >= file.begin() && stored.elements.end() <= file.end(),
            "a tensor lies outside the file");
    if (stored.dtype == DT_INVALID) continue;
    Tensor tensor(stored.dtype, stored.shape);
    Require(tensor.TotalBytes() == stored.elements.size(), "a tensor does not fill its shape");
    runtime::CopyElements(stored.elements, &tensor);
  }
}

}  // namespace

void Fuzz(std::string_view bytes) {
  Read(bytes);
  // A mutation seldom keeps the header's length true, so take the first line for a header too.
  Read(StrCat(runtime::WriteLittleEndian(bytes.substr(0, bytes.find('\n')).size(), 8), bytes));
}

}  // namespace opforge::fuzz
