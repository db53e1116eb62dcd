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

constexpr size_t kMostStatelessKernels = 256;
constexpr size_t kMostStatefulKernels = size_t{1} << 16;
// A key holds the elements of tensor attrs. A stateless kernel with a larger key is not kept.
constexpr size_t kMostKeyBytes = size_t{1} << 16;

// Changes every few milliseconds, and costs a fraction of a precise clock to read.
int64_t Tick() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

bool IsImmutable(PyObject* value) {
  if (value == nullptr) return true;
  if (PyTuple_CheckExact(value)) {
    PyObject** items = PySequence_Fast_ITEMS(value);
    return std::all_of(items, items + PyTuple_GET_SIZE(value), IsImmutable);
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
    // Slow calls soon meet a tick. A quick one that does has only to give its proof again.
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

bool KernelCache::IsLikeLast(PyObject* const* attrs, Span<int32_t> argument_sizes,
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

std::shared_ptr<EagerKernel> KernelCache::FindByValue(const Signature& signature,
                                                      PyObject* const* values,
                                                      Span<int32_t> argument_sizes,
                                                      TensorArray* inputs) {
  std::vector<int32_t> sizes(argument_sizes.begin(), argument_sizes.end());
  sizes.resize(signature.num_inputs(), 1);
  const Attrs attrs = signature.ReadAttrs(values);
  std::string key(reinterpret_cast<const char*>(sizes.data()), sizes.size() * sizeof(int32_t));
  for (size_t i = 0; i < inputs->size(); ++i) key += static_cast<char>(inputs->data()[i].dtype);
  attrs.AppendKey(&key);

  std::shared_ptr<EagerKernel> kernel;
  if (entries_.count(key) == 0) {
    const bool is_stateful = signature.info().is_stateful != 0;
    if (is_stateful && entries_.size() >= kMostStatefulKernels) {
      Refuse("ResourceExhaustedError", View(signature.info().name),
             " is stateful, so it keeps a kernel for each set of attr values and input types, and ",
             "may have at most ", kMostStatefulKernels, ". Pass a value that varies as an input");
    }
    std::vector<DataType> types;
    for (size_t i = 0; i < inputs->size(); ++i) {
      types.push_back(static_cast<DataType>(inputs->data()[i].dtype));
    }
    signature.CheckTypes(sizes, types);
    const OF_Signature abi = {sizeof(OF_Signature),
                              attrs.size(),
                              attrs.data(),
                              sizes.data(),
                              reinterpret_cast<const int32_t*>(types.data()),
                              static_cast<int32_t>(sizes.size()),
                              device_};
    OF_Kernel* made = nullptr;
    CheckWithoutGil([&] { return OF_NewKernel(signature.op(), &abi, &made); });
    kernel = std::make_shared<EagerKernel>(made, may_wait_);
    if (!is_stateful && key.size() > kMostKeyBytes) return kernel;
    if (!is_stateful && entries_.size() >= kMostStatelessKernels) DropOldest();
    entries_.emplace(key, Entry{kernel, uses_});
  }
  // If two threads made one at once, both use the first.
  Entry& entry = entries_.at(key);
  entry.last_use = ++uses_;
  kernel = entry.kernel;

  PyObject* const* first = values + signature.num_inputs();
  PyObject* const* end = first + signature.attrs().size();
  if (std::all_of(first, end, IsImmutable)) {
    LastCall call = {kernel, {}, std::move(sizes)};
    for (; first != end; ++first) call.attrs.push_back(nb::borrow(*first));
    std::swap(last_, call);
  }
  return kernel;
}

void KernelCache::DropOldest() {
  const auto is_older = [&](const auto& a, const auto& b) {
    // Calls that are like the last one are not counted, so its kernel is the newest.
    return std::pair(a.second.kernel == last_.kernel, a.second.last_use) <
           std::pair(b.second.kernel == last_.kernel, b.second.last_use);
  };
  entries_.erase(std::min_element(entries_.begin(), entries_.end(), is_older));
}

}  // namespace opforge::python
