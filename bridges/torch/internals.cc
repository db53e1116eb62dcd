#include "bridges/torch/internals.h"

#include <algorithm>
#include <cstdint>
#include <memory>

namespace opforge::python::torch_internals {
namespace {

using bridges::torch::FindSymbol;

// PyTorch asserts that a TensorImpl has at most this many words.
constexpr size_t kMostImplWords = 26;

// The dispatch keys that a thread has included and excluded. A set bit marks a key that differs
// from its default.
struct ThreadKeys {
  uint64_t included, excluded;
};

struct Facts {
  PyTypeObject *tensor_type, *parameter_type;
  PyObject* (*wrap)(TorchTensor*);
  std::shared_ptr<void> (*find_forward_level)(uint64_t index);
  size_t handle_word;  // The handle's index in a torch.Tensor. A handle points at a TensorImpl*.
  size_t keys_word;    // The index of the dispatch keys in a TensorImpl.
  uint64_t plain_keys, autocast_keys, view_keys;
} facts;

const ThreadKeys& KeysOfThread() {
  // For a thread-local symbol, dlsym gives the calling thread's own address.
  thread_local const void* const keys =
      FindSymbol("libc10.so", "_ZN3c104impl26raw_local_dispatch_key_setE");
  return *static_cast<const ThreadKeys*>(keys);
}

// The index of the first word of an object that has this value.
size_t FindWord(const void* object, size_t words, uint64_t value, const char* what) {
  const auto* begin = static_cast<const uint64_t*>(object);
  const size_t index = std::find(begin, begin + words, value) - begin;
  if (index == words)
    Refuse("UnimplementedError", "This PyTorch does not keep ", what, " where OpForge looks");
  return index;
}

uint64_t KeysOf(TorchTensor* tensor) {
  return (*reinterpret_cast<uint64_t**>(tensor))[facts.keys_word];
}

// Traced code enters forward mode without going through torch.autograd.forward_ad.
bool HasForwardMode() { return facts.find_forward_level(0) != nullptr; }

// `given` is an opforge.torch._private.NativeFacts.
void Connect(nb::handle given) {
  bridges::torch::Connect();
  const auto number = [&](const char* name) { return nb::cast<uint64_t>(given.attr(name)); };
  const nb::object sample = given.attr("sample");
  facts.tensor_type = Py_TYPE(sample.ptr());
  facts.parameter_type =
      reinterpret_cast<PyTypeObject*>(nb::object(given.attr("parameter_type")).ptr());
  facts.wrap = reinterpret_cast<decltype(facts.wrap)>(
      FindSymbol("libtorch_python.so", "_Z16THPVariable_WrapRKN2at10TensorBaseE"));
  facts.find_forward_level = reinterpret_cast<decltype(facts.find_forward_level)>(
      FindSymbol("libtorch_cpu.so", "_ZN5torch8autograd14ForwardADLevel14try_get_by_idxEm"));
  facts.plain_keys = number("sample_keys");
  facts.autocast_keys = number("autocast_keys");
  facts.view_keys = number("view_keys");
  facts.handle_word = FindWord(sample.ptr(), 4, number("sample_address"), "a tensor's handle");
  facts.keys_word = FindWord(*reinterpret_cast<void**>(Unwrap(sample)), kMostImplWords,
                             facts.plain_keys, "a tensor's dispatch keys");
}

}  // namespace

TorchTensor* Unwrap(nb::handle value) {
  if (!PyObject_TypeCheck(value.ptr(), facts.tensor_type)) return nullptr;
  return reinterpret_cast<TorchTensor*>(reinterpret_cast<uint64_t*>(value.ptr()) +
                                        facts.handle_word);
}

nb::object Wrap(TorchTensor* tensor) { return Own(facts.wrap(tensor)); }

// A tensor that was made in inference mode has fewer keys.
bool IsPlain(nb::handle value) {
  const PyTypeObject* type = Py_TYPE(value.ptr());
  return (type == facts.tensor_type || type == facts.parameter_type) &&
         (KeysOf(Unwrap(value)) & ~facts.plain_keys) == 0;
}

ThreadState StateOfThread() {
  const auto [included, excluded] = KeysOfThread();
  if ((included & ~facts.view_keys) != 0 || (excluded & facts.autocast_keys) != 0 ||
      HasForwardMode())
    return ThreadState::kWatched;
  return excluded == 0 ? ThreadState::kPlain : ThreadState::kWithoutAutograd;
}

OPFORGE_BINDING(TorchInternals, m) {
  m.def("connect_to_torch", Connect);
  m.def("torch_has_forward_mode", HasForwardMode);
  m.def("torch_thread_keys",
        [] { return nb::make_tuple(KeysOfThread().included, KeysOfThread().excluded); });
}

}  // namespace opforge::python::torch_internals
