// REGISTER_KERNEL_BUILDER: offers a class as an op's kernel for a device and some types.
//
//   REGISTER_KERNEL_BUILDER(Name("Scale").Device(DEVICE_CPU).TypeConstraint<float>("T"),
//                           ScaleOp<float>);

#ifndef OPFORGE_SDK_REGISTER_KERNEL_H_
#define OPFORGE_SDK_REGISTER_KERNEL_H_

#include <cstring>
#include <string_view>
#include <type_traits>

#include "opforge/base/data_type.h"
#include "opforge/base/exception.h"
#include "opforge/sdk/async_kernel.h"
#include "opforge/sdk/declaration.h"
#include "opforge/sdk/launch_failure.h"
#include "opforge/sdk/op_kernel.h"

namespace opforge {

// A kernel for this device type runs on the CPU.
inline constexpr const char* DEVICE_CPU = "CPU";
// A kernel for this device type queues its work on a GPU's stream. See opforge/cuda.h.
inline constexpr const char* DEVICE_GPU = "GPU";
// A kernel for this device type serves any device for which the op has no other kernel.
inline constexpr const char* DEVICE_DEFAULT = "DEFAULT";

// Says which nodes a kernel is for. It is the first argument of REGISTER_KERNEL_BUILDER, where it
// is spelled Name("Op").
class KernelDefBuilder {
 public:
  // Starts the declaration of a kernel for the op with this name.
  OPFORGE_HIDDEN OPFORGE_COLD explicit KernelDefBuilder(std::string_view op) {
    decl_.statement.op = detail::KeepText(detail::ToAbi(op));
  }

  // Names the type of device that the kernel runs on, such as DEVICE_CPU.
  OPFORGE_HIDDEN KernelDefBuilder& Device(std::string_view type) {
    return Add(OF_CLAUSE_DEVICE, type);
  }

  // Limits the kernel to nodes whose type attr has this value, or one of these values.
  template <typename T>
  OPFORGE_HIDDEN KernelDefBuilder& TypeConstraint(std::string_view attr) {
    return TypeConstraint(attr, DataTypeToEnum<T>::value);
  }
  OPFORGE_HIDDEN KernelDefBuilder& TypeConstraint(std::string_view attr, DataType allowed) {
    return Add(OF_CLAUSE_TYPE, attr, allowed);
  }
  OPFORGE_HIDDEN KernelDefBuilder& TypeConstraint(std::string_view attr, Span<DataType> allowed) {
    for (DataType dtype : allowed) TypeConstraint(attr, dtype);
    return *this;
  }

  // Keeps an argument in the CPU's memory although the kernel is for another device.
  OPFORGE_HIDDEN KernelDefBuilder& HostMemory(std::string_view argument) {
    return Add(OF_CLAUSE_HOST_MEMORY, argument);
  }

  // Offers the kernel only to nodes whose attr "_kernel" is this text.
  OPFORGE_HIDDEN KernelDefBuilder& Label(std::string_view label) {
    return Add(OF_CLAUSE_LABEL, label);
  }

  // Of the kernels that fit a node, the one with the highest priority runs. The default is 0.
  OPFORGE_HIDDEN KernelDefBuilder& Priority(int32_t priority) {
    return Add(OF_CLAUSE_PRIORITY, {}, priority);
  }

  // Promises that the kernel writes each element of its outputs, and of any temporary that it
  // reads. The host then skips filling them with zeros. `opforge check` tests the promise.
  OPFORGE_HIDDEN KernelDefBuilder& WritesAllOutputs() {
    decl_.promises |= OF_KERNEL_WRITES_ALL_OUTPUTS;
    return *this;
  }

  // Ends the declaration. REGISTER_KERNEL_BUILDER calls it.
  template <typename Kernel>
  OPFORGE_HIDDEN bool Register(const char* file, int line) {
    static_assert(std::is_base_of_v<OpKernel, Kernel>, "A kernel must derive from OpKernel.");
    if constexpr (std::is_base_of_v<detail::AsyncKernelBase, Kernel>) {
      decl_.flags = OF_KERNEL_ASYNC;
      decl_.compute = &detail::AsyncKernelBase::Start<Kernel>;
    } else {
      decl_.compute = &Compute;
    }
    return Register(&New<Kernel>, file, line);
  }

 private:
  using Factory = OpKernel* (*)(OpKernelConstruction*);

  // OF_KernelDecl.user.
  struct Recipe {
    Factory factory;
    OF_String device_type;
  };

  OPFORGE_HIDDEN KernelDefBuilder& Add(int32_t kind, std::string_view text, int64_t number = 0) {
    detail::AddClause(&decl_.statement, kind, 0, detail::ToAbi(text), number);
    return *this;
  }

  OPFORGE_HIDDEN OPFORGE_RARE bool Register(Factory factory, const char* file, int line) {
    decl_.statement.file = detail::ToAbi(file);
    decl_.statement.line = line;
    Recipe recipe = {factory, {}};
    for (int i = 0; i < decl_.statement.num_clauses; ++i) {
      const OF_Clause& clause = decl_.statement.clauses[i];
      if (clause.kind == OF_CLAUSE_DEVICE) recipe.device_type = clause.text;
    }
    decl_.user = detail::Keep(nullptr, sizeof(recipe));
    if (decl_.user != nullptr) std::memcpy(decl_.user, &recipe, sizeof(recipe));
    decl_.create = &Create;
    decl_.destroy = [](void* kernel) { delete static_cast<OpKernel*>(kernel); };
    return detail::Declare(detail::manifest.kernels, decl_);
  }

  template <typename Kernel>
  OPFORGE_HIDDEN OPFORGE_COLD static OpKernel* New(OpKernelConstruction* construction) {
    return new Kernel(static_cast<typename Kernel::Construction*>(construction));
  }

  OPFORGE_HIDDEN OPFORGE_RARE static OF_Status* Create(void* user, const OF_Node* node,
                                                       void** kernel) noexcept {
    const Recipe& recipe = *static_cast<const Recipe*>(user);
    OpKernelConstruction construction(node, recipe.device_type);
    OpKernel* made = nullptr;
    try {
      made = recipe.factory(&construction);
    } catch (...) {
      construction.Fail(detail::CurrentException());
    }
    construction.Fail(detail::TakeLaunchFailure(recipe.device_type));
    OF_Status* failure = construction.TakeFailure();
    if (failure == nullptr) {
      *kernel = made;
    } else {
      delete made;
    }
    return failure;
  }

  OPFORGE_HIDDEN static OF_Status* Compute(void* kernel, OF_Frame* frame) noexcept {
    OpKernelContext context(static_cast<OpKernel*>(kernel), frame);
    try {
      context.Begin();
      context.op_kernel().Compute(&context);
    } catch (...) {
      context.Fail(detail::CurrentException());
    }
    if (OPFORGE_UNLIKELY(frame->stream != nullptr))
      context.Fail(detail::TakeLaunchFailure(frame->device));
    return context.End();
  }

  OF_KernelDecl decl_ = {};
};

// Starts the first argument of REGISTER_KERNEL_BUILDER.
using Name = KernelDefBuilder;

}  // namespace opforge

// Offers a class that derives from OpKernel as the kernel that `builder` describes. The semicolon
// after it is optional, so that a macro for each type can expand to several in a row.
#define REGISTER_KERNEL_BUILDER(builder, ...)                 \
  OPFORGE_AT_LOAD[] {                                         \
    using ::opforge::Name;                                    \
    return builder.Register<__VA_ARGS__>(__FILE__, __LINE__); \
  }                                                           \
  ();

#endif  // OPFORGE_SDK_REGISTER_KERNEL_H_
