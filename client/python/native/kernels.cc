#include "client/python/native/kernels.h"

#include <algorithm>
#include <chrono>
#include <ctime>

#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

constexpr int64_t kMostElementsWithGil = 512;
constexpr std::chrono::microseconds kQuick(10);
constexpr int kQuickCallsForProof = 8;

constexpr int32_t kMostIdleKernels = 256;

// Reads a coarse clock, which advances every few milliseconds and is much cheaper than a precise
// clock.
int64_t Tick() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

bool IsImmutable(PyObject* value) {
  if (value == nullptr) return true;
  if (PyTuple_CheckExact(value)) {
    Items items(value);
    return std::all_of(items.begin(), items.end(), IsImmutable);
  }
  return value == Py_None || PyLong_CheckExact(value) || PyBool_Check(value) ||
         PyFloat_CheckExact(value) || PyUnicode_CheckExact(value) || PyBytes_CheckExact(value) ||
         PyArray_DescrCheck(value) || PyType_CheckExact(value);
}

}  // namespace

void EagerKernel::Call(TensorArray* inputs, TensorArray* outputs, const OF_CallOptions* options) {
  const auto call = [&] {
    return OF_CallKernel(kernel_.get(), inputs->data(), outputs->data(), options);
  };
  int64_t elements = 0;
  for (size_t i = 0; i < inputs->size(); ++i) {
    elements += Tensor::FromAbi(inputs->data()[i]).NumElements();
  }
  if (may_wait_ || elements > kMostElementsWithGil) {
    CheckWithoutGil(call);
  } else if (quick_calls_ >= kQuickCallsForProof) {
    // If the coarse clock advanced during the call, the kernel may be slow: release the GIL until
    // it has been timed as quick again.
    const int64_t tick = Tick();
    OF_Status* failure = call();
    if (Tick() != tick) quick_calls_ = 0;
    Check(failure);
  } else {
    bool was_quick = false;
    CheckWithoutGil([&] {
      const auto start = std::chrono::steady_clock::now();
      OF_Status* failure = call();
      was_quick = std::chrono::steady_clock::now() - start < kQuick;
      return failure;
    });
    quick_calls_ = was_quick ? quick_calls_ + 1 : 0;
  }
  outputs->Adopt(node_->num_outputs);
}

KernelFinder::KernelFinder(bool may_wait, OF_Device* device)
    : may_wait_(may_wait || device != nullptr), device_(device) {
  OF_KernelCache* cache = nullptr;
  Check(OF_NewKernelCache(kMostIdleKernels, &cache));
  cache_.reset(cache);
}

bool KernelFinder::IsLikeLast(PyObject* const* attrs, Span<int32_t> argument_sizes,
                              TensorArray* inputs) const {
  if (last_.kernel == nullptr) return false;
  for (size_t i = 0; i < argument_sizes.size(); ++i) {
    if (argument_sizes[i] != last_.argument_sizes[i]) return false;
  }
  for (size_t i = 0; i < last_.attrs.size(); ++i) {
    if (attrs[i] != last_.attrs[i].ptr()) return false;
  }
  const int32_t* types = last_.kernel->node().input_types;
  for (size_t i = 0; i < inputs->size(); ++i) {
    if (inputs->data()[i].dtype != types[i]) return false;
  }
  return true;
}

std::shared_ptr<EagerKernel> KernelFinder::FindByValue(const FunctionSignature& signature,
                                                       PyObject* const* values,
                                                       Span<int32_t> argument_sizes,
                                                       TensorArray* inputs) {
  detail::Signature use = {
      {argument_sizes.begin(), argument_sizes.end()}, {}, signature.ReadAttrs(values)};
  if (argument_sizes.empty()) use.argument_sizes.assign(signature.num_inputs(), 1);
  for (size_t i = 0; i < inputs->size(); ++i)
    use.input_types.push_back(static_cast<DataType>(inputs->data()[i].dtype));

  const detail::AbiSignature abi(use, device_);
  OF_Kernel* found = nullptr;
  const auto find = [&](bool create) {
    return OF_FindKernel(cache_.get(), signature.op(), abi, create ? 1 : 0, &found);
  };
  OF_DeleteStatus(find(/*create=*/false));  // A failure is reported below, in Python's terms.
  if (found == nullptr) {
    signature.CheckTypes(use);
    CheckWithoutGil([&] { return find(/*create=*/true); });
  }
  auto kernel = std::make_shared<EagerKernel>(found, may_wait_);

  PyObject* const* first = values + signature.num_inputs();
  PyObject* const* end = first + signature.attrs().size();
  if (std::all_of(first, end, IsImmutable)) {
    LastCall call = {kernel, {}, std::move(use.argument_sizes)};
    for (; first != end; ++first) call.attrs.push_back(nb::borrow(*first));
    std::swap(last_, call);
  }
  return kernel;
}

}  // namespace opforge::python
