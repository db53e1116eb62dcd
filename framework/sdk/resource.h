// Resources: a plugin's own objects that outlive a call, and are destroyed with the session.
//
//   struct Counter : ResourceBase { std::atomic<int64_t> value{0}; };
//
//   ResourcePtr<Counter> counter;
//   OP_REQUIRES_OK(context, LookupOrCreateResource(context, "steps", &counter));
//
// A resource is identified by its type and name, and is visible to the kernels of one library. To
// pass a resource along an edge, put its name in a tensor of type `resource`, whose elements are
// ResourceHandles.

#ifndef OPFORGE_SDK_RESOURCE_H_
#define OPFORGE_SDK_RESOURCE_H_

#include <string_view>
#include <type_traits>
#include <utility>

#include "opforge/base/buffer.h"
#include "opforge/base/exception.h"
#include "opforge/sdk/kernel_context.h"

namespace opforge {

// The base class of resources. A resource is reference-counted, and starts with one reference.
// Kernels may use it from several threads at once.
class ResourceBase : public OF_Buffer {
 public:
  ResourceBase()
      : OF_Buffer{sizeof(OF_Buffer), 0, 1,
                  [](OF_Buffer* self) { delete static_cast<ResourceBase*>(self); }, nullptr} {}
  ResourceBase(const ResourceBase&) = delete;
  ResourceBase& operator=(const ResourceBase&) = delete;
  virtual ~ResourceBase() = default;

  // Adds a reference. Any thread may call it.
  void Ref() { detail::Retain(this); }
  // Drops a reference, and deletes the resource if no reference is left.
  void Unref() { detail::Release(this); }
};

// Owns one reference to a resource.
template <typename T>
class ResourcePtr {
 public:
  // Takes over one of the caller's references, without adding another.
  explicit ResourcePtr(T* resource = nullptr) : resource_(resource) {}
  ResourcePtr(ResourcePtr&& other) noexcept : resource_(other.release()) {}
  ResourcePtr& operator=(ResourcePtr other) noexcept {
    std::swap(resource_, other.resource_);
    return *this;
  }
  ~ResourcePtr() { detail::Release(resource_); }

  // Returns the resource, or null, and keeps the reference.
  T* get() const { return resource_; }
  // Reaches a member of the resource, which must not be null.
  T* operator->() const { return resource_; }
  // Returns the resource, which must not be null.
  T& operator*() const { return *resource_; }
  // Returns whether this holds a resource.
  explicit operator bool() const { return resource_ != nullptr; }
  // Drops the current reference, and takes over one of the caller's references to `resource`.
  void reset(T* resource = nullptr) { *this = ResourcePtr(resource); }
  // Returns the resource and holds it no longer. The caller must Unref() it.
  T* release() { return std::exchange(resource_, nullptr); }

 private:
  T* resource_;
};

namespace detail {

// The name of a type, with no need for run-time type information.
template <typename T>
OF_String TypeName() {
  const std::string_view function = __PRETTY_FUNCTION__;
  const size_t begin = function.find("T = ") + 4;
  return ToAbi(function.substr(begin, function.find_first_of(";]", begin) - begin));
}

template <typename T>
Status FindResource(OpKernelContext* context, std::string_view name,
                    OF_Status* (*create)(void*, OF_Buffer**), void* user,
                    ResourcePtr<T>* resource) {
  static_assert(std::is_base_of_v<ResourceBase, T>, "A resource must derive from ResourceBase.");
  OF_Buffer* found = nullptr;
  OF_Status* failure = context->abi_node()->host->find_resource(context->abi_frame(), TypeName<T>(),
                                                                ToAbi(name), create, user, &found);
  resource->reset(static_cast<T*>(found));
  return Status::Adopt(failure);
}

}  // namespace detail

// Finds the resource with this type and name. Fails with NOT_FOUND if there is no such resource.
template <typename T>
Status LookupResource(OpKernelContext* context, std::string_view name, ResourcePtr<T>* resource) {
  return detail::FindResource(context, name, nullptr, nullptr, resource);
}

// Finds the resource with this type and name. If there is no such resource, `create`, a
// `Status(T**)`, makes it with `new`. Only one thread calls `create`, and the others wait.
template <typename T, typename Create>
Status LookupOrCreateResource(OpKernelContext* context, std::string_view name,
                              ResourcePtr<T>* resource, Create create) {
  const auto run = [](void* user, OF_Buffer** made) {
    T* object = nullptr;
    OF_Status* failure = detail::Guard([&] { return (*static_cast<Create*>(user))(&object); });
    ResourcePtr<T> owner(object);
    if (failure == nullptr) *made = owner.release();
    return failure;
  };
  return detail::FindResource(context, name, run, &create, resource);
}

// Finds the resource, or creates it with T's default constructor.
template <typename T>
Status LookupOrCreateResource(OpKernelContext* context, std::string_view name,
                              ResourcePtr<T>* resource) {
  return ::opforge::LookupOrCreateResource(context, name, resource, [](T** made) {
    *made = new T();
    return OkStatus();
  });
}

// Removes the resource from the session. The object is destroyed when its last user releases it.
template <typename T>
Status DeleteResource(OpKernelContext* context, std::string_view name) {
  return Status::Adopt(context->abi_node()->host->delete_resource(
      context->abi_frame(), detail::TypeName<T>(), detail::ToAbi(name)));
}

}  // namespace opforge

#endif  // OPFORGE_SDK_RESOURCE_H_
