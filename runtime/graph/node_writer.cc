#include "runtime/graph/node_writer.h"

#include <algorithm>
#include <utility>

namespace opforge::runtime {

NodeWriter NodeWriter::SubScope(std::string_view name) const {
  NodeWriter writer = *this;
  ThrowIfError(graph_->NewScope(spec_.scope, name, &writer.spec_.scope));
  return writer;
}

NodeWriter NodeWriter::Named(std::string_view name) const {
  NodeWriter writer = *this;
  writer.spec_.name = name;
  writer.spec_.exact_name = true;
  return writer;
}

NodeWriter NodeWriter::On(std::string_view device) const {
  NodeWriter writer = *this;
  writer.spec_.device = device;
  return writer;
}

NodeWriter NodeWriter::After(std::vector<const Node*> nodes) const {
  NodeWriter writer = *this;
  writer.spec_.control_inputs = std::move(nodes);
  return writer;
}

Output NodeWriter::Op(std::string_view op, std::vector<Output> inputs, AttrList attrs) const {
  NodeSpec spec = spec_;
  ThrowIfError(graph_->registry().snapshot()->Find(op, &spec.op));
  const std::vector<host::ArgDef>& arguments = spec.op->def().inputs;
  const auto list = std::find_if(arguments.begin(), arguments.end(),
                                 [](const host::ArgDef& argument) { return argument.is_list(); });
  if (list == arguments.end() || inputs.size() + 1 < arguments.size()) {
    spec.argument_sizes.assign(inputs.size(), 1);
  } else {
    spec.argument_sizes.assign(arguments.size(), 1);
    spec.argument_sizes[list - arguments.begin()] =
        static_cast<int32_t>(inputs.size() + 1 - arguments.size());
  }
  spec.inputs = std::move(inputs);
  spec.attrs = std::move(attrs);
  return {Add(std::move(spec)), 0};
}

const Node* NodeWriter::Like(const host::BoundOp& op, std::vector<Output> inputs) const {
  NodeSpec spec = spec_;
  spec.op = op.registered();
  host::Signature signature = op.signature();
  spec.argument_sizes = std::move(signature.argument_sizes);
  spec.attrs = std::move(signature.attrs);
  spec.inputs = std::move(inputs);
  return Add(std::move(spec));
}

Output NodeWriter::Constant(const Tensor& value) const {
  return Op("Const", {}, {{"value", value}, {"dtype", value.dtype()}});
}

Output NodeWriter::Scalar(float value, DataType dtype) const {
  Tensor scalar(DT_FLOAT, {});
  scalar.scalar<float>()() = value;
  if (dtype == DT_FLOAT) return Constant(scalar);
  return Op("Cast", {NodeWriter(graph_, scope()).On(device()).Constant(scalar)}, {{"DstT", dtype}});
}

Output NodeWriter::Integers(Span<int64_t> values) const {
  Tensor vector(DT_INT64, {values.size()});
  std::copy(values.begin(), values.end(), vector.flat<int64_t>().data());
  return Constant(vector);
}

const Node* NodeWriter::Add(NodeSpec spec) const {
  const Node* node = nullptr;
  ThrowIfError(graph_->AddNode(std::move(spec), &node));
  return node;
}

}  // namespace opforge::runtime
