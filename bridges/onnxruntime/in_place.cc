#include "bridges/onnxruntime/in_place.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace opforge::bridges::ort {

#if ORT_API_VERSION >= 18
namespace {

// ONNX Runtime does not tell this callback which op it is for. So there is a fixed pool of
// callbacks, each bound to one set of positions. Once the pool is empty, further ops copy their
// inputs.
constexpr size_t kNumSlots = 64;

struct Slot {
  std::vector<int> inputs, outputs;
};
Slot* const slots = new Slot[kNumSlots];

template <size_t kIndex>
size_t GetPlaces(int** inputs, int** outputs) {
  *inputs = slots[kIndex].inputs.data();
  *outputs = slots[kIndex].outputs.data();
  return slots[kIndex].inputs.size();
}

template <size_t... kIndices>
constexpr auto Callbacks(std::index_sequence<kIndices...> /*all*/) {
  return std::array{GetPlaces<kIndices>...};
}

}  // namespace

void AllowInPlace(const InPlace& places, OrtCustomOp* op) {
  Slot wanted;
  for (const auto& [input, output] : places) {
    wanted.inputs.push_back(input);
    wanted.outputs.push_back(output);
  }
  Slot* slot = std::find_if(slots, slots + kNumSlots, [&](const Slot& other) {
    return other.inputs.empty() ||
           (other.inputs == wanted.inputs && other.outputs == wanted.outputs);
  });
  if (places.empty() || api_version < 18 || slot == slots + kNumSlots) return;
  if (slot->inputs.empty()) *slot = std::move(wanted);
  op->version = 18;
  op->GetMayInplace = Callbacks(std::make_index_sequence<kNumSlots>())[slot - slots];
  op->ReleaseMayInplace = [](int* /*inputs*/, int* /*outputs*/) {};
}
#else
void AllowInPlace(const InPlace& /*places*/, OrtCustomOp* /*op*/) {}
#endif

}  // namespace opforge::bridges::ort
