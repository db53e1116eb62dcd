// The functions of _core that spell an op for PyTorch.

#include "bridges/torch/shim/schema.h"
#include "client/python/native/handles.h"

namespace opforge::python {
namespace {

namespace torch = bridges::torch;

// Takes three lists of Python names: the inputs, the outputs and the attrs.
torch::ParameterNames ReadNames(const nb::tuple& lists) {
  const auto read = [](nb::handle list) {
    std::vector<std::string> names;
    for (const nb::handle name : list) names.emplace_back(View(TextOf(name)));
    return names;
  };
  return {read(lists[0]), read(lists[1]), read(lists[2])};
}

}  // namespace

OPFORGE_BINDING(TorchSchemas, m) {
  m.def("torch_operator_name", [](const char* prefix, const char* function) {
    return ToStr(ToAbi(torch::OperatorName(prefix, function)));
  });
  m.def("torch_schema", [](nb::handle op, const nb::tuple& names, bool has_seed) {
    return ToStr(ToAbi(
        torch::Schema(*OF_DescribeOp(FindOp(View(TextOf(op))).get()), ReadNames(names), has_seed)));
  });
  m.def("torch_attr_parameters", [](nb::handle op, const nb::tuple& names) {
    nb::list parameters;
    for (const std::string& text :
         torch::AttrParameters(*OF_DescribeOp(FindOp(View(TextOf(op))).get()), ReadNames(names)))
      parameters.append(text.c_str());
    return parameters;
  });
}

}  // namespace opforge::python
