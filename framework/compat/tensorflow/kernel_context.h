// OpKernelContext: the SDK's context, adapted to TensorFlow's Tensor.

#ifndef OPFORGE_COMPAT_KERNEL_CONTEXT_H_
#define OPFORGE_COMPAT_KERNEL_CONTEXT_H_

#include <string_view>
#include <type_traits>

#include "opforge/compat/device.h"
#include "opforge/compat/missing_input.h"
#include "opforge/compat/mutex.h"
#include "opforge/compat/tensor.h"

namespace opforge::compat {

// What the contexts of a constructor and of a call share. `Base` is the SDK's class.
template <typename Base>
class ContextSpellings : public Base {
 public:
  using Base::CtxFailure;
  void CtxFailure(const char* /*file*/, int /*line*/, const Status& s) { this->SetStatus(s); }
  void CtxFailureWithWarning(const Status& status) { this->SetStatus(status); }
  void CtxFailureWithWarning(const char* /*file*/, int /*line*/, const Status& status) {
    this->SetStatus(status);
  }

  tensorflow::Env* env() const { return tensorflow::Env::Default(); }

  Status MatchSignature(tensorflow::DataTypeSlice inputs, tensorflow::DataTypeSlice outputs) const {
    const auto matches = [](tensorflow::DataTypeSlice wanted, const int32_t* types, int count) {
      return std::equal(wanted.begin(), wanted.end(), types, types + count);
    };
    const OF_Node& node = *this->abi_node();
    if (matches(inputs, node.input_types, node.num_inputs) &&
        matches(outputs, node.output_types, node.num_outputs)) {
      return OkStatus();
    }
    return errors::InvalidArgument("the kernel is for the signature (", StrJoin(inputs, ", "),
                                   ") -> (", StrJoin(outputs, ", "), "), which is not the node's");
  }
};

}  // namespace opforge::compat

namespace tensorflow {

class OpKernel;
class OpOutputList;
class ResourceMgr;

using OpInputList = opforge::BasicInputList<opforge::OpKernelContext, Tensor>;

class OpKernelContext : public opforge::compat::ContextSpellings<opforge::OpKernelContext> {
  using Base = opforge::OpKernelContext;

 public:
  // Inputs.

  __attribute__((always_inline)) const Tensor& input(int index) const {
    return static_cast<const Tensor&>(
        has_input(index) ? Base::input(index) : opforge::compat::MissingInput<Base>(*this, index));
  }
  Status input(std::string_view name, const Tensor** tensor) const {
    int index = 0;
    TF_RETURN_IF_ERROR(FindSingle(false, name, &index));
    *tensor = &input(index);
    return OkStatus();
  }
  bool has_input(int index) const { return index >= 0 && index < num_inputs(); }
  DataType input_dtype(int index) const { return input_type(index); }
  DataType expected_output_dtype(int index) const { return output_type(index); }

  // Fails the call, and returns false, unless all inputs have the same shape.
  bool ValidateInputsAreSameShape(OpKernel* /*kernel*/) {
    for (int i = 1; i < num_inputs(); ++i) {
      if (input(i).IsSameSize(input(0))) continue;
      SetStatus(errors::InvalidArgument("input ", i, " has shape ", input(i).shape(),
                                        ", but must have that of input 0, ", input(0).shape()));
      return false;
    }
    return true;
  }

  // Outputs. `Output` is an index or a name.

  template <typename Output>
  Status allocate_output(const Output& output, const TensorShape& shape, Tensor** tensor,
                         AllocatorAttributes /*attributes*/ = {}) {
    return Base::allocate_output(output, shape, Receive(tensor));
  }
  template <typename Output>
  Status allocate_output(const Output& output, Tensor** tensor) {
    return Base::allocate_output(output, Receive(tensor));
  }
  Status forward_input_or_allocate_output(opforge::Span<int> candidates, int index,
                                          const TensorShape& shape, Tensor** tensor,
                                          int* forwarded = nullptr) {
    return Base::forward_input_or_allocate_output(candidates, index, shape, Receive(tensor),
                                                  forwarded);
  }
  bool forward_input_to_output_with_shape(int input, int output, const TensorShape& shape,
                                          Tensor** tensor) {
    int32_t reused = 0;
    opforge::detail::ThrowIfFailed(
        host().forward_input(abi_frame(), input, output, &shape.abi(), &reused));
    if (reused != 0) *tensor = mutable_output(output);
    return reused != 0;
  }
  Tensor* mutable_output(int index) { return static_cast<Tensor*>(Base::mutable_output(index)); }
  inline Status output_list(std::string_view name, OpOutputList* list);
  bool output_required(int /*index*/) const { return true; }

  // Scratch memory.

  Status allocate_temp(DataType dtype, const TensorShape& shape, Tensor* tensor,
                       AllocatorAttributes attributes = {}) {
    return Base::allocate_temp(dtype, shape, tensor, attributes.on_host());
  }
  Status forward_input_or_allocate_temp(opforge::Span<int> /*candidates*/, DataType dtype,
                                        const TensorShape& shape, Tensor* tensor) {
    return allocate_temp(dtype, shape, tensor);
  }
  Status allocate_persistent(DataType dtype, const TensorShape& shape, PersistentTensor* holder,
                             Tensor** tensor, AllocatorAttributes attributes = {}) {
    if (tensor != nullptr) *tensor = holder->AccessTensor(this);
    return allocate_temp(dtype, shape, holder->AccessTensor(this), attributes);
  }
  template <typename OnDevice = opforge::compat::DeviceAllocator<>>
  Allocator* get_allocator(AllocatorAttributes attributes) const {
    return device()->GetAllocator<OnDevice>(attributes);
  }
  template <typename OnDevice = opforge::compat::DeviceAllocator<>>
  Allocator* allocator(AllocatorAttributes attributes) const {
    return get_allocator<OnDevice>(attributes);
  }
  AllocatorAttributes input_alloc_attr(int index) const {
    const OF_Buffer* buffer = input(index).abi().buffer;
    AllocatorAttributes attributes;
    attributes.set_on_host(buffer == nullptr || buffer->device == nullptr);
    return attributes;
  }
  AllocatorAttributes output_alloc_attr(int /*index*/) const { return {}; }
  bool track_allocations() const { return false; }
  void record_persistent_memory_allocation(int64_t /*bytes*/) {}

  // Variables.

  Tensor mutable_input(int index, bool lock_held) { return Base::mutable_input(index, lock_held); }
  Status mutable_input(std::string_view name, Tensor* tensor, bool lock_held) {
    int index = 0;
    TF_RETURN_IF_ERROR(FindSingle(false, name, &index));
    *tensor = mutable_input(index, lock_held);
    return OkStatus();
  }
  // The host has locked the variable already, so this lock guards nothing and is never contended.
  mutex* input_ref_mutex(int index) const {
    static thread_local mutex locks[16];
    return &locks[index & 15];
  }

  // The device and the session.

  DeviceBase* device() const {
    if (overlay_state_ != nullptr) return static_cast<DeviceBase*>(overlay_state_);
    throw opforge::Error(
        errors::Internal("device() needs a kernel that is a tensorflow::OpKernel"));
  }
  template <typename Device>
  const Device& eigen_device() const {
    if constexpr (std::is_same_v<Device, Eigen::ThreadPoolDevice>) {
      return *device()
                  ->eigen_cpu_device<
                      std::enable_if_t<!std::is_void_v<Device>, opforge::EigenDevice>>();
    } else {
#ifdef EIGEN_USE_GPU
      return device()
          ->eigen_gpu_device<std::enable_if_t<std::is_same_v<Device, Eigen::GpuDevice>,
                                              opforge::compat::GpuDeviceHolder>>();
#else
      throw opforge::Error(errors::Unimplemented("a GPU's Eigen device needs -DGOOGLE_CUDA=1"));
#endif
    }
  }
  template <typename Device = Eigen::ThreadPoolDevice>
  const Device& eigen_cpu_device() const {
    return eigen_device<Device>();
  }
  template <typename Device = Eigen::GpuDevice>
  const Device& eigen_gpu_device() const {
    return eigen_device<Device>();
  }
  inline const OpKernel& op_kernel() const;
  ResourceMgr* resource_manager() { return reinterpret_cast<ResourceMgr*>(this); }

 private:
  friend class OpKernel;
  friend class AsyncOpKernel;

  static OpKernelContext* Over(Base* context, DeviceBase* device) {
    auto* self = static_cast<OpKernelContext*>(context);
    self->overlay_state_ = device;
    return self;
  }

  // Stands in for a Tensor** until the end of the expression.
  class Receive {
   public:
    explicit Receive(Tensor** target) : target_(target) {}
    ~Receive() { *target_ = static_cast<Tensor*>(received_); }
    operator opforge::Tensor**() { return &received_; }

   private:
    Tensor** target_;
    opforge::Tensor* received_ = nullptr;
  };
};

// The tensors of one output argument that is a list.
class OpOutputList {
 public:
  OpOutputList() = default;
  OpOutputList(OpKernelContext* context, int begin, int end)
      : context_(context), begin_(begin), end_(end) {}

  int size() const { return end_ - begin_; }
  Tensor* operator[](int i) { return context_->mutable_output(IndexOf(i)); }
  DataType expected_output_dtype(int i) const { return context_->output_type(IndexOf(i)); }
  Status allocate(int i, const TensorShape& shape, Tensor** tensor) {
    return context_->allocate_output(IndexOf(i), shape, tensor);
  }
  void set(int i, const Tensor& tensor) { context_->set_output(IndexOf(i), tensor); }

 private:
  int IndexOf(int i) const {
    opforge::detail::CheckIndex("list element", i, size());
    return begin_ + i;
  }

  OpKernelContext* context_ = nullptr;
  int begin_ = 0;
  int end_ = 0;
};

inline Status OpKernelContext::output_list(std::string_view name, OpOutputList* list) {
  int begin = 0, end = 0;
  TF_RETURN_IF_ERROR(OutputRange(name, &begin, &end));
  *list = OpOutputList(this, begin, end);
  return OkStatus();
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_KERNEL_CONTEXT_H_
