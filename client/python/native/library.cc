// _core.Library: loading plugins, and reading what they define.

#include <algorithm>
#include <string>
#include <vector>

#include "client/python/native/attrs.h"
#include "client/python/native/handles.h"
#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

template <typename Load>
LibraryHandle Open(Load load) {
  OF_Library* library = nullptr;
  CheckWithoutGil([&] { return load(&library); });
  return {Owned<OF_Library, OF_DeleteLibrary>(library)};
}

const OF_LibraryInfo& InfoOf(const LibraryHandle& handle) {
  return *OF_DescribeLibrary(handle.library.get());
}

template <typename Info, typename Convert>
nb::list ListOf(const Info* const* items, int32_t count, Convert convert) {
  nb::list list;
  for (int32_t i = 0; i < count; ++i) list.append(convert(*items[i], i));
  return list;
}

// An op's names in Python, which the C API gives for a whole library at once.
struct Names {
  std::string function, doc;
  std::vector<std::string> inputs, outputs, attrs;
};

// _core.Op.
struct OpView {
  const OF_OpInfo* info;
  Names names;
  nb::object library;  // Owns `info`.
};

std::vector<OpView> ViewOps(const LibraryHandle& handle) {
  std::vector<OpView> ops;
  for (int32_t i = 0; i < InfoOf(handle).num_ops; ++i)
    ops.push_back({InfoOf(handle).ops[i], {}, {}});
  const auto receive = [](void* user, int32_t index, const OF_WrapperNames* names) {
    OpView& op = static_cast<OpView*>(user)[index];
    const auto copy = [](const OF_String* texts, int32_t count) {
      std::vector<std::string> copies(count);
      for (int32_t i = 0; i < count; ++i) copies[i] = View(texts[i]);
      return copies;
    };
    op.names = {std::string(View(names->function)), std::string(View(names->doc)),
                copy(names->inputs, op.info->num_inputs),
                copy(names->outputs, op.info->num_outputs), copy(names->attrs, op.info->num_attrs)};
  };
  Check(OF_NameWrappers(handle.library.get(), OF_LITERAL("python"), receive, ops.data()));
  return ops;
}

// Each is (name in Python, name, spec, doc, is_list, is_optional, is_mutable, is_strided, dims).
nb::list ListArguments(const OF_ArgInfo* const* arguments, const std::vector<std::string>& names) {
  return ListOf(arguments, static_cast<int32_t>(names.size()), [&](const OF_ArgInfo& arg, int i) {
    return nb::make_tuple(names[i].c_str(), ToStr(arg.name), ToStr(arg.spec), ToStr(arg.doc),
                          IsList(arg), arg.is_optional != 0, arg.is_mutable != 0,
                          arg.is_strided != 0, ToStr(arg.dims));
  });
}

// Each is (name in Python, name, spec, doc, is_list, kind, is_inferred, has_default).
nb::list ListAttrs(const OpView& op) {
  return ListOf(op.info->attrs, op.info->num_attrs, [&](const OF_AttrInfo& attr, int i) {
    return nb::make_tuple(op.names.attrs[i].c_str(), ToStr(attr.name), ToStr(attr.spec),
                          ToStr(attr.doc), attr.is_list != 0, attr.kind, attr.inferred != 0,
                          attr.default_value != nullptr);
  });
}

// The index of each attr that is a parameter of the op's function, in the parameters' order.
nb::list ListAttrParameters(const OpView& op) {
  nb::list indices;
  for (const OF_Parameter& parameter : Span(op.info->parameters, op.info->num_parameters)) {
    if (parameter.is_attr != 0) indices.append(parameter.index);
  }
  return indices;
}

// The number of parameters before the first parameter that has a default.
int64_t CountWithoutDefault(const OpView& op) {
  return std::count_if(op.info->parameters, op.info->parameters + op.info->num_parameters,
                       [](const OF_Parameter& parameter) { return parameter.has_default == 0; });
}

// For each attr that the kernel constrains, NumPy's names for the types that it may have.
nb::dict ListConstraints(const OF_KernelInfo& kernel) {
  nb::dict constraints;
  for (const auto& [name, value] : Span(kernel.constraints, kernel.num_constraints)) {
    nb::list types;
    for (const DataType type : Span(static_cast<const DataType*>(value.values), value.count))
      types.append(NumpyName(type).c_str());
    constraints[ToStr(name)] = types;
  }
  return constraints;
}

void BindOp(nb::module_& m) {
  const auto text = [](OF_String OF_OpInfo::*field) {
    return [field](const OpView& op) { return ToStr(op.info->*field); };
  };
  nb::class_<OpView>(m, "Op")
      .def_prop_ro("function", [](const OpView& op) { return op.names.function.c_str(); })
      .def_prop_ro("name", text(&OF_OpInfo::name))
      .def_prop_ro("doc", [](const OpView& op) { return ToStr(ToAbi(op.names.doc)); })
      .def_prop_ro("deprecation", text(&OF_OpInfo::deprecation))
      .def_prop_ro("is_deprecated", [](const OpView& op) { return op.info->is_deprecated != 0; })
      .def_prop_ro("is_stateful", [](const OpView& op) { return op.info->is_stateful != 0; })
      .def_prop_ro("is_batchable", [](const OpView& op) { return op.info->is_batchable != 0; })
      .def_prop_ro("is_from_function",
                   [](const OpView& op) { return op.info->is_from_function != 0; })
      .def_prop_ro("is_random", [](const OpView& op) { return op.info->is_random != 0; })
      .def_prop_ro("num_without_default", CountWithoutDefault)
      .def("inputs",
           [](const OpView& op) { return ListArguments(op.info->inputs, op.names.inputs); })
      .def("outputs",
           [](const OpView& op) { return ListArguments(op.info->outputs, op.names.outputs); })
      .def("attrs", ListAttrs)
      .def("attr_parameters", ListAttrParameters)
      .def("default", [](const OpView& op, int32_t attr) {
        detail::CheckIndex("attr", attr, op.info->num_attrs);
        const OF_AttrValue* value = op.info->attrs[attr]->default_value;
        return value != nullptr ? FromAttr(*value) : nb::none();
      });
}

}  // namespace

OPFORGE_BINDING(Library, m) {
  BindOp(m);
  nb::class_<LibraryHandle>(m, "Library")
      .def_static("load",
                  [](nb::handle path, nb::handle prefix, bool lazy_binding) {
                    const OF_String file = TextOf(path);
                    const OF_LoadOptions options = {sizeof(OF_LoadOptions), lazy_binding ? 1 : 0,
                                                    TextOf(prefix)};
                    return Open([&](auto** out) { return OF_LoadLibrary(file, &options, out); });
                  })
      .def_static("standard", [] { return Open(OF_StandardLibrary); })
      .def("reload",
           [](const LibraryHandle& self, nb::handle path) {
             const OF_String file = TextOf(path);
             return Open(
                 [&](auto** out) { return OF_ReloadLibrary(self.library.get(), file, out); });
           })
      .def("unload",
           [](const LibraryHandle& self) {
             CheckWithoutGil([&] { return OF_UnloadLibrary(self.library.get()); });
           })
      .def("content",
           [](const LibraryHandle& self) {
             OF_String content = {};
             Check(OF_LibraryContent(self.library.get(), &content));
             return nb::bytes(content.data, content.size);
           })
      .def_prop_ro("digest", [](const LibraryHandle& self) { return ToStr(InfoOf(self).digest); })
      .def("ops",
           [](nb::pointer_and_handle<LibraryHandle> self) {
             nb::list ops;
             for (OpView& op : ViewOps(*self.p)) {
               op.library = nb::borrow(self.h);
               ops.append(std::move(op));
             }
             return ops;
           })
      .def("not_differentiable",
           [](const LibraryHandle& self) {
             nb::list ops;
             for (const OF_GradientInfo* mark :
                  Span(InfoOf(self).gradients, InfoOf(self).num_gradients)) {
               if (mark->is_differentiable == 0) ops.append(ToStr(mark->op));
             }
             return ops;
           })
      .def("kernels", [](const LibraryHandle& self) {
        return ListOf(InfoOf(self).kernels, InfoOf(self).num_kernels,
                      [](const OF_KernelInfo& kernel, int /*index*/) {
                        return nb::make_tuple(ToStr(kernel.op), kernel.is_async != 0,
                                              ToStr(kernel.device), ListConstraints(kernel));
                      });
      });
  m.def("set_seed", [](uint64_t seed) { OF_SetSeed(&seed); });
  m.def("forget_seed", [] { OF_SetSeed(nullptr); });
  m.attr("version") = OF_Version();
}

}  // namespace opforge::python
