// The ready-made kernels that output a resource's handle, and the rule that names the resource.

#ifndef OPFORGE_COMPAT_RESOURCE_KERNELS_H_
#define OPFORGE_COMPAT_RESOURCE_KERNELS_H_

#include <string>
#include <type_traits>

#include "opforge/compat/macros.h"
#include "opforge/compat/resources.h"
#include "opforge/compat/shape_inference.h"

namespace tensorflow {

// A node's resource: named by the attrs "container" and "shared_name", or else by the node.
class ContainerInfo {
 public:
  Status Init(ResourceMgr* /*manager*/, const NodeDef& node, bool /*use_node_name*/ = false) {
    if (node.HasAttr("container")) TF_RETURN_IF_ERROR(node.GetAttr("container", &container_));
    if (node.HasAttr("shared_name")) TF_RETURN_IF_ERROR(node.GetAttr("shared_name", &name_));
    if (name_.empty()) name_ = node.name();
    return OkStatus();
  }

  const std::string& container() const { return container_; }
  const std::string& name() const { return name_; }
  // The session frees every resource, so no kernel has to.
  bool resource_is_private_to_kernel() const { return false; }
  std::string DebugString() const { return ResourceHandle(container_, name_).DebugString(); }

 private:
  std::string container_;
  std::string name_;
};

// Gives the handle, whether or not the resource exists.
template <typename T>
class ResourceHandleOp : public OpKernel {
 public:
  explicit ResourceHandleOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, cinfo_.Init(nullptr, def()));
  }

  void Compute(OpKernelContext* context) override {
    context->set_output(0,
                        Tensor(MakeResourceHandle<T>(context, cinfo_.container(), cinfo_.name())));
  }

 protected:
  ContainerInfo cinfo_;
};

// Gives the handle, and first creates the resource if it does not exist.
template <typename T>
class ResourceOpKernel : public ResourceHandleOp<T> {
 public:
  using ResourceHandleOp<T>::ResourceHandleOp;

  void Compute(OpKernelContext* context) override {
    const mutex_lock lock(mu_);
    const ResourceHandle handle(this->cinfo_.container(), this->cinfo_.name());
    OP_REQUIRES_OK(context, LookupOrCreateResource(context, handle, &owner_,
                                                   [&](T** made) { return CreateResource(made); }));
    resource_ = owner_.get();
    OP_REQUIRES_OK(context, VerifyResource(resource_));
    ResourceHandleOp<T>::Compute(context);
  }

 protected:
  core::RefCountPtr<T> get_resource() {
    const mutex_lock lock(mu_);
    if (resource_ != nullptr) resource_->Ref();
    return core::RefCountPtr<T>(resource_);
  }

  mutex mu_;
  T* resource_ = nullptr;

 private:
  virtual Status CreateResource(T** resource) = 0;
  virtual Status VerifyResource(T* /*resource*/) { return OkStatus(); }

  core::RefCountPtr<T> owner_;
};

template <typename T>
class IsResourceInitialized : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    using Handle = std::enable_if_t<std::is_class_v<T>, ResourceHandle>;
    core::RefCountPtr<T> found;
    const Status status = LookupResource(context, HandleFromInput<Handle>(context, 0), &found);
    context->set_output(0, Tensor(status.ok()));
  }
};

}  // namespace tensorflow

#define REGISTER_RESOURCE_HANDLE_OP(Type) \
  REGISTER_OP(#Type "HandleOp")           \
      .Attr("container: string = ''")     \
      .Attr("shared_name: string = ''")   \
      .Output("resource: resource")       \
      .SetIsStateful()                    \
      .SetShapeFn(::tensorflow::shape_inference::ScalarShape)

#define REGISTER_RESOURCE_HANDLE_KERNEL(Type)                                      \
  REGISTER_KERNEL_BUILDER(Name(#Type "HandleOp").Device(::tensorflow::DEVICE_CPU), \
                          ::tensorflow::ResourceHandleOp<Type>)

#endif  // OPFORGE_COMPAT_RESOURCE_KERNELS_H_
