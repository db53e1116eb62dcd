// CallScope: makes a kernel's call known to the tensor functions that run inside it.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_CALL_SCOPE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_CALL_SCOPE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>

#include "framework/compat/torch/aten/storage.h"
#include "opforge/compat/torch/gpu.h"
#include "opforge/sdk/op_kernel.h"

namespace opforge::aten {

class Generator;
class Tape;

class CallScope {
 public:
  explicit CallScope(OpKernelContext* kernel_context);
  CallScope(const CallScope&) = delete;
  ~CallScope();

  // Returns null on a thread that is running no call.
  static CallScope* Current();

  // Returns the device that the kernel runs on.
  at::Device device() const;

  OpKernelContext* const context;
  std::shared_ptr<Tape> tape;  // Null unless a gradient is wanted.
  // If set, this hook is asked first for the memory of each new tensor. It returns the memory of
  // one of the op's outputs, or null.
  std::function<std::shared_ptr<Storage>(int64_t bytes, at::Device device)> offer;
  // The state of PyTorch's generator: 624 words and a position, each as an int64. If the state is
  // empty, the generator is seeded with the op's random seed.
  std::string generator_state;
  std::shared_ptr<Generator> generator;  // Created by the first draw.
  int64_t num_words_drawn = 0;
  at::ScalarType default_type = at::kFloat;
  std::optional<at::ScalarType> autocast_type;  // Set for a call inside `torch.autocast`.

 private:
  friend class BorrowedCall;

  CallScope* const outer_;
  const bool was_grad_enabled_;
  std::atomic<int> num_borrowers_ = 0;
};

// Runs a standard op whose only result has the given sizes and type. For inputs on the Meta device,
// returns a Meta tensor without running the op. `extra` is a further input, such as the axes of a
// reduction.
at::Tensor CallStandard(const char* op, at::TensorList inputs, at::IntArrayRef sizes,
                        at::ScalarType type, std::initializer_list<detail::EmittedAttr> attrs = {},
                        In extra = {});

// Returns null unless the plugin has a CUDA source.
const GpuFunctions* Gpu();

// True if the plugin links any of the functions that draw random numbers.
extern bool may_draw_random_numbers;

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_CALL_SCOPE_H_
