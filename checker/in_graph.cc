#include "checker/in_graph.h"

#include "opforge/cc/node_builder.h"
#include "opforge/cc/session.h"

namespace opforge::check {
namespace {

constexpr double kMostFedElements = 1 << 20;

// A graph of calls that run one after another. Nothing is known of any shape, so that no shape
// function keeps a case from its kernel.
class Sequence {
 public:
  void Add(const Case& call, const std::vector<Tensor>& values, const std::string& device,
           bool frees_inputs) {
    OutputList inputs;
    variables_.clear();
    for (size_t i = 0; i < values.size(); ++i) {
      const DataType dtype = values[i].dtype();
      Output input = resource_;
      if (dtype != DT_RESOURCE || !resource_.valid()) {
        input = AddPlaceholder(root_, dtype, PartialTensorShape());
        feeds_.emplace_back(input, values[i]);
      }
      if (call.ArgumentOf(i).is_ref) {
        input = NewVariable(input);
        variables_.emplace_back(call.InputLabel(i), input);
      } else if (frees_inputs && (DataTypeIsInteger(dtype) || DataTypeIsDifferentiable(dtype))) {
        input = NewCopy(input);
      }
      inputs.push_back(input);
    }
    last_ = AddCall(AfterLast().WithDevice(device + ":0"), call, inputs);
    for (int i = 0; i < last_.num_outputs(); ++i) {
      if (last_.output(i).type() == DT_RESOURCE) resource_ = last_.output(i);
    }
  }

  // `subject` is the last call's.
  Status Run(const Subject& subject, int threads, std::vector<Result>* results) {
    OPFORGE_RETURN_IF_ERROR(root_.status());
    std::vector<Fetch> fetches;
    std::vector<size_t> places;
    const auto add = [&](std::string name, Output fetched) {
      if (fetched.valid()) {
        fetches.push_back(fetched);
        places.push_back(results->size());
      }
      results->push_back({std::move(name), Tensor()});
    };
    for (const OutputInfo& output : DescribeOutputs(subject, *OF_OperationNode(last_.handle()))) {
      const int index = static_cast<int>(results->size());
      add(output.label, output.argument->is_ref ? Output() : last_.output(index));
    }
    for (const auto& [name, variable] : variables_)
      add(name, NodeBuilder(AfterLast(), "Identity").Input(variable).Finish().output(0));

    Session session({"", "inline", threads});
    std::vector<Tensor> values;
    OPFORGE_RETURN_IF_ERROR(session.Create(root_));
    OPFORGE_RETURN_IF_ERROR(session.Run(feeds_, fetches, {last_}, &values));
    for (size_t i = 0; i < values.size(); ++i) (*results)[places[i]].value = values[i];
    return OkStatus();
  }

 private:
  Scope AfterLast() const {
    return last_.valid() ? root_.WithControlDependencies(std::vector{last_}) : root_;
  }

  // In memory that nothing else refers to, as a feed's is not.
  Output NewCopy(Output value) const {
    Tensor one = Filled(value.type(), {}, {0});
    SetNumber(&one, 0, 1);
    const Scope scope = root_.WithDevice("CPU:0");
    return NodeBuilder(scope, "Mul").Input(value).Input(ops::Const(scope, one)).Finish().output(0);
  }

  Output NewVariable(Output value) const {
    const Operation variable = NodeBuilder(root_, "VariableV2")
                                   .Attr("dtype", value.type())
                                   .Attr("shape", PartialTensorShape())
                                   .Finish();
    return NodeBuilder(root_, "Assign").Input(variable.output(0)).Input(value).Finish().output(0);
  }

  const Scope root_ = Scope::NewRootScope();
  std::vector<Feed> feeds_;
  Operation last_;
  Output resource_;
  std::vector<std::pair<std::string, Output>> variables_;  // Of the last call.
};

}  // namespace

Status RunInGraph(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
                  std::vector<Result>* results) {
  Sequence sequence;
  for (const Case& earlier : call.before)
    sequence.Add(earlier, earlier.inputs, earlier.FirstDevice(), /*frees_inputs=*/false);
  sequence.Add(call, inputs, conditions.device, conditions.frees_inputs);
  return sequence.Run(*call.subject, conditions.threads, results);
}

Status FeedPlaceholder(const Case& call, std::vector<Result>* results) {
  const Scope scope = Scope::NewRootScope();
  const Operation node = AddCall(scope, call, {});
  OPFORGE_RETURN_IF_ERROR(scope.status());
  // From the attr and not from the node's output, so that the shape function is put to the test.
  PartialTensorShape shape;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("shape", &shape));
  Sizes sizes = shape.unknown_rank() ? Sizes{2, 3} : SizesOf(shape);
  std::replace(sizes.begin(), sizes.end(), int64_t{-1}, int64_t{2});
  if (CountOf(sizes) > kMostFedElements)
    return errors::ResourceExhausted("the shape ", shape, " is too large to check");

  const Output read = NodeBuilder(scope, "Identity").Input(node.output(0)).Finish().output(0);
  Session session({"", "inline", 1});
  std::vector<Tensor> values;
  OPFORGE_RETURN_IF_ERROR(session.Create(scope));
  OPFORGE_RETURN_IF_ERROR(
      session.Run({{node.output(0), Filled(read.type(), sizes, {1, 2, 3})}}, {read}, {}, &values));
  *results = {
      {DescribeOutputs(*call.subject, *OF_OperationNode(node.handle()))[0].label, values[0]}};
  return OkStatus();
}

Output AddPlaceholder(const Scope& scope, DataType dtype, const PartialTensorShape& shape) {
  return NodeBuilder(scope, "Placeholder")
      .Attr("dtype", dtype)
      .Attr("shape", shape)
      .Finish()
      .output(0);
}

Operation AddCall(const Scope& scope, const Case& call, const OutputList& inputs) {
  NodeBuilder builder(scope, call.subject->name());
  auto first = inputs.begin();
  for (const int32_t size : call.argument_sizes) {
    builder.InputList(OutputList(first, first + size));
    first += size;
  }
  if (call.subject->info().is_random) builder.Input(ops::Const(scope, FixedSeed()));
  return builder.Attrs(call.signature().attrs).Finish();
}

}  // namespace opforge::check
