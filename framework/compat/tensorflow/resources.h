// ResourceMgr, handles and reference-counted objects, over the SDK's resources. As in the SDK, a
// resource lives with the session and is seen by the kernels of one library.

#ifndef OPFORGE_COMPAT_RESOURCES_H_
#define OPFORGE_COMPAT_RESOURCES_H_

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/compat/op_kernel.h"
#include "opforge/compat/tensor_util.h"

namespace tensorflow {
namespace core {

class RefCounted : public opforge::ResourceBase {
 public:
  void Ref() const { const_cast<RefCounted*>(this)->ResourceBase::Ref(); }
  void Unref() const { const_cast<RefCounted*>(this)->ResourceBase::Unref(); }
  bool RefCountIsOne() const { return opforge::detail::IsSoleOwner(this); }
};

template <typename T>
using RefCountPtr = opforge::ResourcePtr<T>;

class ScopedUnref {
 public:
  explicit ScopedUnref(const RefCounted* object) : owner_(const_cast<RefCounted*>(object)) {}

 private:
  RefCountPtr<RefCounted> owner_;
};

}  // namespace core

class ResourceBase : public core::RefCounted {
 public:
  // Older sources override the non-const DebugString, and newer sources override the const form.
  virtual std::string DebugString() const { return "a resource"; }
  virtual std::string DebugString() { return std::as_const(*this).DebugString(); }
  virtual int64_t MemoryUsed() const { return 0; }
};

// Its text is "container::name", or the name alone in the default container.
class ResourceHandle : public opforge::ResourceHandle {
 public:
  ResourceHandle() = default;
  ResourceHandle(std::string_view container, std::string_view name)
      : opforge::ResourceHandle{opforge::StrCat(container, container.empty() ? "" : "::", name)} {}

  const std::string& DebugString() const { return opforge::ResourceHandle::name; }
  std::string container() const { return DebugString().substr(0, HasContainer() ? Split() : 0); }
  std::string name() const { return DebugString().substr(HasContainer() ? Split() + 2 : 0); }
  void set_container(std::string_view container) { *this = {container, name()}; }
  void set_name(std::string_view name) { *this = {container(), name}; }

 private:
  size_t Split() const { return DebugString().find("::"); }
  bool HasContainer() const { return Split() != std::string::npos; }
};

}  // namespace tensorflow

template <>
struct opforge::detail::TypeOf<tensorflow::ResourceHandle> : TypeOf<ResourceHandle> {};

namespace tensorflow {

// A tensor with a lock. It is a variable of a SavedModel, or a variable that the library's own ops
// made. OpForge's other variables are Refs.
class Var : public ResourceBase {
 public:
  explicit Var(DataType dtype) : tensor_(dtype) {}

  mutex* mu() { return &mutex_; }
  Tensor* tensor() { return &tensor_; }

  bool is_initialized = false;

 private:
  mutex mutex_;
  Tensor tensor_;
};

namespace lent_variables {

// A node that takes the handle of a SavedModel's variable has the value in this note.
inline std::string NoteOf(std::string_view variable) {
  return opforge::StrCat("_variable/", variable);
}
// This note lists the node's variables that other nodes read from a separate copy.
inline constexpr char kReadOnlyNote[] = "_read_only_variables";

inline bool HaveSameBits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (DataTypeCanUseMemcpy(a.dtype())) return a.tensor_data() == b.tensor_data();
  const opforge::Tensor left = opforge::detail::ToCppForm(a), right = opforge::detail::ToCppForm(b);
  const auto* first = static_cast<const std::string*>(left.data());
  return std::equal(first, first + a.NumElements(), static_cast<const std::string*>(right.data()));
}

// Fails if the kernel has changed a variable that kReadOnlyNote lists. Kernels that only read also
// take writable views and exclusive locks, so only a comparison of the values reveals a write.
template <typename Variable>
Status CheckUnchanged(OpKernelContext* c) {
  std::vector<std::string> names;
  TF_RETURN_IF_ERROR(c->GetAttr(kReadOnlyNote, &names));
  for (const std::string& name : names) {
    core::RefCountPtr<Variable> variable;
    if (!opforge::LookupResource(c, name, &variable).ok()) continue;  // No kernel has a copy.
    Tensor saved;
    TF_RETURN_IF_ERROR(c->GetAttr(NoteOf(name), &saved));
    tf_shared_lock lock(*variable->mu(), std::try_to_lock);
    // An asynchronous kernel may still hold the lock as it reports that it is done.
    if (!lock && !c->op_kernel().is_asynchronous()) lock.lock();
    if (HaveSameBits(*variable->tensor(), saved)) continue;
    return errors::Unimplemented(
        "it has changed the SavedModel's variable '", name, "', and the standard ops or other ",
        "plugins that read it would not see that. Return the new value as an output, or let only ",
        "this plugin's ops use the variable");
  }
  return OkStatus();
}

}  // namespace lent_variables

// Whoever finds a resource gets a reference to it, in a raw pointer or a RefCountPtr.

template <typename T, bool kUnused = false>
Status LookupResource(OpKernelContext* c, const ResourceHandle& handle, core::RefCountPtr<T>* out) {
  if constexpr (std::is_same_v<T, Var>) {
    // Each session gets a copy of a SavedModel's variable, since a kernel may write to it.
    const std::string note = lent_variables::NoteOf(handle.DebugString());
    if (c->HasAttr(note)) {
      if (c->HasAttr(lent_variables::kReadOnlyNote))
        c->op_kernel().CheckAfterEachCall(lent_variables::CheckUnchanged<T>);
      return opforge::LookupOrCreateResource(c, handle.DebugString(), out, [&](T** made) {
        Tensor saved;
        TF_RETURN_IF_ERROR(c->GetAttr(note, &saved));
        *made = new T(saved.dtype());
        *(*made)->tensor() = tensor::DeepCopy(saved);
        (*made)->is_initialized = true;
        return OkStatus();
      });
    }
  }
  return opforge::LookupResource(c, handle.DebugString(), out);
}
template <typename T, bool kUnused = false>
Status LookupResource(OpKernelContext* c, const ResourceHandle& handle, T** out) {
  core::RefCountPtr<T> found;
  const Status status = tensorflow::LookupResource(c, handle, &found);
  *out = found.release();
  return status;
}

// `create` is a `Status(T**)`.
template <typename T, typename Create>
Status LookupOrCreateResource(OpKernelContext* c, const ResourceHandle& handle,
                              core::RefCountPtr<T>* out, Create create) {
  if (std::is_same_v<T, Var> && tensorflow::LookupResource(c, handle, out).ok()) return OkStatus();
  return opforge::LookupOrCreateResource(c, handle.DebugString(), out, create);
}
template <typename T, typename Create>
Status LookupOrCreateResource(OpKernelContext* c, const ResourceHandle& handle, T** out,
                              Create create) {
  core::RefCountPtr<T> found;
  const Status status = tensorflow::LookupOrCreateResource(c, handle, &found, create);
  *out = found.release();
  return status;
}

// Takes the caller's reference, even if it fails.
template <typename T>
Status CreateResource(OpKernelContext* c, const ResourceHandle& handle, T* resource) {
  core::RefCountPtr<T> offered(resource), found;
  TF_RETURN_IF_ERROR(tensorflow::LookupOrCreateResource(
      c, handle, &found, [&](T** made) { return *made = offered.release(), OkStatus(); }));
  return offered ? errors::AlreadyExists("the resource '", handle, "' exists") : OkStatus();
}

template <typename T>
Status DeleteResource(OpKernelContext* c, const ResourceHandle& handle) {
  return opforge::DeleteResource<T>(c, handle.DebugString());
}

template <typename T>
ResourceHandle MakeResourceHandle(const opforge::NodeInfo* /*context*/, std::string_view container,
                                  std::string_view name) {
  return {container, name};
}

// The overloads of HandleFromInput are templates so that only a plugin that uses them compiles the
// conversion of text.
template <typename Handle = ResourceHandle>
const Handle& HandleFromInput(OpKernelContext* c, int index) {
  return c->input(index).scalar<Handle>()();
}
template <typename Input, typename Handle>
Status HandleFromInput(OpKernelContext* c, const Input& input, Handle* handle) {
  const Tensor* tensor = nullptr;
  if constexpr (std::is_integral_v<Input>) {
    tensor = &c->input(input);
  } else {
    TF_RETURN_IF_ERROR(c->input(input, &tensor));
  }
  *handle = tensor->scalar<Handle>()();
  return OkStatus();
}

// A view of one call's context: do not keep it.
class ResourceMgr {
 public:
  ResourceMgr() = delete;

  std::string default_container() const { return ""; }

  template <typename T>
  Status Create(std::string_view container, std::string_view name, T* resource) {
    return CreateResource(context(), {container, name}, resource);
  }
  template <typename T, bool kUnused = false>
  Status Lookup(std::string_view container, std::string_view name, T** resource) {
    return tensorflow::LookupResource(context(), {container, name}, resource);
  }
  template <typename T, bool kUnused = false, typename Create>
  Status LookupOrCreate(std::string_view container, std::string_view name, T** resource,
                        Create create) {
    return tensorflow::LookupOrCreateResource(context(), {container, name}, resource, create);
  }
  template <typename T>
  Status Delete(std::string_view container, std::string_view name) {
    return tensorflow::DeleteResource<T>(context(), {container, name});
  }

 private:
  OpKernelContext* context() { return reinterpret_cast<OpKernelContext*>(this); }
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_RESOURCES_H_
