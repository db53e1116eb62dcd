#include "client/c/descriptions.h"

#include <utility>

#include "framework/binding/parameters.h"

namespace opforge::c_api {
namespace {

using detail::ToAbi;

template <typename Items>
int32_t Count(const Items& items) {
  return static_cast<int32_t>(items.size());
}

// An array of what `convert` gives for each item.
template <typename Items, typename Convert>
auto KeepAll(const Items& items, Arena* arena, Convert convert) {
  std::vector<decltype(convert(items[0]))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return arena->Keep(std::move(converted))->data();
}

OF_String Describe(const host::SourceLocation& source, Arena* arena) {
  return ToAbi(*arena->Keep(source.DebugString()));
}

const OF_AttrValue* IfSet(const AttrValue& value) {
  return value.kind() == 0 ? nullptr : &value.abi();
}

const OF_AttrInfo* Describe(const host::AttrDef& attr, Arena* arena) {
  return arena->Keep(OF_AttrInfo{sizeof(OF_AttrInfo), attr.kind, attr.is_list, attr.inferred,
                                 ToAbi(attr.name), ToAbi(attr.spec), ToAbi(attr.doc),
                                 IfSet(attr.default_value), IfSet(attr.allowed),
                                 attr.minimum.has_value() ? &*attr.minimum : nullptr});
}

const OF_ArgInfo* Describe(const host::ArgDef& arg, Arena* arena) {
  return arena->Keep(OF_ArgInfo{sizeof(OF_ArgInfo), arg.type, arg.type_attr, arg.type_list_attr,
                                arg.length_attr, arg.is_ref, ToAbi(arg.name), ToAbi(arg.spec),
                                ToAbi(arg.dims_text), ToAbi(arg.doc), arg.is_optional,
                                arg.is_mutable, arg.is_strided});
}

const OF_OpInfo* Describe(const host::OpDef& op, Arena* arena) {
  const auto describe = [&](const auto& part) { return Describe(part, arena); };
  const std::vector<binding::Parameter> parameters = binding::ParametersOf(op);
  const auto to_c = [](const binding::Parameter& parameter) {
    return OF_Parameter{parameter.is_attr, parameter.index, parameter.is_required,
                        parameter.has_default};
  };
  return arena->Keep(OF_OpInfo{sizeof(OF_OpInfo),
                               Count(op.inputs),
                               Count(op.outputs),
                               Count(op.attrs),
                               KeepAll(op.inputs, arena, describe),
                               KeepAll(op.outputs, arena, describe),
                               KeepAll(op.attrs, arena, describe),
                               ToAbi(op.name),
                               Describe(op.source, arena),
                               ToAbi(op.summary),
                               ToAbi(op.description),
                               op.deprecation.has_value() ? ToAbi(*op.deprecation) : ToAbi(""),
                               op.deprecation.has_value(),
                               op.is_stateful,
                               op.has_dims || op.infer_shapes != nullptr,
                               KeepAll(parameters, arena, to_c),
                               Count(parameters),
                               op.is_random,
                               op.is_batchable,
                               op.is_from_function});
}

const OF_KernelInfo* Describe(const host::KernelDef& kernel, Arena* arena) {
  const auto constraint = [](const host::KernelDef::Constraint& c) {
    return OF_Attr{ToAbi(c.attr), {OF_ATTR_TYPE, 1, Count(c.allowed), c.allowed.data()}};
  };
  return arena->Keep(OF_KernelInfo{
      sizeof(OF_KernelInfo), (kernel.decl.flags & OF_KERNEL_ASYNC) != 0, Count(kernel.constraints),
      Count(kernel.host_memory), KeepAll(kernel.constraints, arena, constraint),
      KeepAll(kernel.host_memory, arena, ToAbi), ToAbi(kernel.op), ToAbi(kernel.device),
      ToAbi(kernel.label), Describe(kernel.source, arena), kernel.priority, kernel.decl.promises});
}

const OF_GradientInfo* Describe(const host::GradientDef& gradient, Arena* arena) {
  return arena->Keep(OF_GradientInfo{sizeof(OF_GradientInfo),
                                     gradient.decl.differentiate != nullptr, ToAbi(gradient.op),
                                     Describe(gradient.source, arena)});
}

}  // namespace

OpDescription::OpDescription(const host::OpDef& op) : info(Describe(op, &arena)) {}

LibraryDescription::LibraryDescription(const host::Library& library) {
  const auto describe = [&](const auto& part) { return Describe(part, &arena); };
  info = arena.Keep(OF_LibraryInfo{
      sizeof(OF_LibraryInfo), library.abi_level, ToAbi(library.path), ToAbi(library.digest),
      ToAbi(library.prefix), Count(library.ops), Count(library.kernels), Count(library.gradients),
      KeepAll(library.ops, &arena, describe), KeepAll(library.kernels, &arena, describe),
      KeepAll(library.gradients, &arena, describe), KeepAll(library.cpu_levels, &arena, ToAbi),
      ToAbi(library.cpu_level), Count(library.cpu_levels)});
}

}  // namespace opforge::c_api
