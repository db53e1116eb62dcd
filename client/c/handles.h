// What the C API's handles are, and what its functions share. Not installed.

#ifndef OPFORGE_CLIENT_C_HANDLES_H_
#define OPFORGE_CLIENT_C_HANDLES_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "client/c/descriptions.h"
#include "framework/binding/nested_calls.h"
#include "framework/binding/shape_inference.h"
#include "framework/host/registry/registry.h"
#include "framework/host/resources.h"
#include "loader/loader.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/c_api.h"
#include "runtime/files/signature.h"
#include "runtime/graph/graph.h"
#include "runtime/session/session.h"

struct OF_Library {
  explicit OF_Library(std::shared_ptr<const opforge::host::Library> loaded)
      : library(std::move(loaded)), description(*library) {}

  const std::shared_ptr<const opforge::host::Library> library;
  const opforge::c_api::LibraryDescription description;
};

struct OF_Op {
  explicit OF_Op(std::shared_ptr<const opforge::host::Op> found)
      : op(std::move(found)), description(op->def()) {}

  const std::shared_ptr<const opforge::host::Op> op;
  const opforge::c_api::OpDescription description;
};

struct OF_Graph {
  std::shared_ptr<opforge::runtime::Graph> graph;
  opforge::runtime::GraphSignature signature = {};
};

struct OF_Session {
  std::unique_ptr<opforge::runtime::Session> session;
};

namespace opforge::c_api {

using detail::Guard;
using detail::ToAbi;
using detail::View;

// The process's ops. Never destroyed, so that threads may go on using them during exit.
struct Process {
  // Loads the standard ops on first use. May throw.
  static Process& Get();

  host::Registry registry;
  host::Loader loader{&registry};
  std::shared_ptr<const host::Library> standard;
  host::Resources eager_resources;
  const binding::NestedCalls nested_calls{[this] { return registry.snapshot(); }};
};

// OF_Operation, OF_Plan and OF_Device are the runtime's own objects.
inline const runtime::Node* FromC(const OF_Operation* operation) {
  return reinterpret_cast<const runtime::Node*>(operation);
}
inline const OF_Operation* ToC(const runtime::Node* node) {
  return reinterpret_cast<const OF_Operation*>(node);
}
inline host::Accelerator* FromC(const OF_Device* device) {
  return reinterpret_cast<host::Accelerator*>(const_cast<OF_Device*>(device));
}
inline OF_Device* ToC(host::Accelerator* device) { return reinterpret_cast<OF_Device*>(device); }
inline runtime::Output FromC(OF_Output output) { return {FromC(output.operation), output.index}; }
inline OF_Output ToC(runtime::Output output) { return {ToC(output.node), output.index}; }

// Throws if an argument is null.
template <typename T>
T& Required(T* argument, const char* name) {
  if (OPFORGE_UNLIKELY(argument == nullptr))
    throw Error(errors::InvalidArgument("`", name, "` must not be null"));
  return *argument;
}

// Throws unless `items` can be an array of `count`.
template <typename T>
Span<T> Array(const T* items, int64_t count, const char* name) {
  if (OPFORGE_UNLIKELY(count < 0))
    throw Error(errors::InvalidArgument("the size of `", name, "` is negative"));
  if (count != 0) Required(items, name);
  return {items, static_cast<size_t>(count)};
}

// Throws unless the text can be a path.
inline std::string PathFrom(OF_String path) {
  if (path.size == 0 || View(path).find('\0') != std::string_view::npos)
    throw Error(errors::InvalidArgument("a file's path cannot be empty or hold a zero byte"));
  return std::string(View(path));
}

// Copies a caller's struct, whose size differs from this version's, over the zeroed `whole`. Throws
// if the copy would drop a field that is set.
void ReadOtherSize(const void* given, size_t given_size, void* whole, size_t size);

// Returns a caller's struct at this version's size. Fields that the caller's version lacks are
// zero, as are all fields if `given` is null.
template <typename Struct>
Struct Whole(const Struct* given) {
  if (given != nullptr && given->struct_size == sizeof(Struct)) return *given;
  Struct whole = {};
  if (given != nullptr) ReadOtherSize(given, given->struct_size, &whole, sizeof(whole));
  return whole;
}

// Reads `argument_sizes`, where null means one tensor each. Returns the number of tensors.
int64_t ReadArgumentSizes(const int32_t* sizes, int32_t num_arguments, std::vector<int32_t>* out);

// Reads all of a signature but its input types. Returns the number of input tensors. May throw.
int64_t ReadArgumentsAndAttrs(const OF_Signature& given, host::Signature* read);

// Reads what is known of the node's inputs; `inputs` may be null. The result borrows from them.
Status ReadKnownInputs(const host::BoundOp& node, const OF_KnownInput* inputs,
                       std::vector<binding::KnownInput>* known);

// Binds an op for a use with no graph. May throw.
Status Bind(const OF_Op* op, const OF_Signature* signature,
            std::shared_ptr<const host::BoundOp>* node);

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_HANDLES_H_
