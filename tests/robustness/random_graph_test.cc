// Seeded random graphs give what a plain interpreter does, however and wherever they are run.

#include <algorithm>
#include <vector>

#include "tests/robustness/fixture.h"
#include "tests/robustness/random_model.h"

namespace opforge {
namespace {

using model::Values;

Values ValuesOf(const Tensor& tensor) {
  const double* elements = tensor.flat<double>().data();
  return Values(elements, elements + tensor.NumElements());
}

// A model as a real graph, in a session.
class Runner {
 public:
  Runner(const model::Model& model, const SessionOptions& options)
      : model_(model), session_(options) {
    for (const model::Node& node : model.nodes) operations_.push_back(Build(node));
    EXPECT_EQ(session_.Create(root_), OkStatus());
  }

  std::vector<Values> Run(const model::Request& request) {
    std::vector<std::pair<Output, Tensor>> feeds;
    std::vector<Output> fetches;
    std::vector<Operation> targets;
    for (const auto& [edge, values] : request.feeds)
      feeds.emplace_back(Find(edge), ToTensor(values));
    for (model::Edge edge : request.fetches) fetches.push_back(Find(edge));
    for (int target : request.targets) targets.push_back(operations_[target]);
    OpTest::Result result = RunIn(&session_, feeds, fetches, targets);
    EXPECT_EQ(result.status, OkStatus());

    // A result is the caller's alone, so spoiling it changes no other, no feed and no later run.
    std::vector<Values> fetched;
    for (Tensor& output : result.outputs) {
      fetched.push_back(ValuesOf(output));
      std::fill_n(output.flat<double>().data(), output.NumElements(), 0.5);
    }
    auto feed = feeds.begin();
    for (const auto& [edge, values] : request.feeds) EXPECT_EQ(ValuesOf(feed++->second), values);
    return fetched;
  }

 private:
  Output Find(model::Edge edge) const { return operations_[edge.first].output(edge.second); }

  Tensor ToTensor(const Values& values) const {
    const int64_t width = model_.width, rows = static_cast<int64_t>(values.size()) / width;
    Tensor tensor(DT_DOUBLE, rows == 1 ? TensorShape{width} : TensorShape{rows, width});
    std::copy(values.begin(), values.end(), tensor.flat<double>().data());
    return tensor;
  }

  Operation Build(const model::Node& node) const {
    std::vector<Operation> after;
    for (int earlier : node.after) after.push_back(operations_[earlier]);
    const Scope scope = root_.WithDevice(node.device).WithControlDependencies(after);
    if (node.op == "Const") return ops::Const(scope, ToTensor(node.constant)).op();
    if (node.op == "VariableV2") return AddVariable(scope).op();
    OutputList inputs;
    for (model::Edge input : node.inputs) inputs.push_back(Find(input));
    if (node.op == "AddN" || node.op == "Pack") {
      return NodeBuilder(scope, node.op).InputList(inputs).Finish();
    }
    AttrList attrs;
    if (node.op == "Placeholder") attrs = {{"dtype", DT_DOUBLE}};
    if (node.op == "Unpack") attrs = {{"num", 2}};
    return Add(scope, node.op, inputs, attrs).op();
  }

  const model::Model& model_;
  const Scope root_ = Scope::NewRootScope();
  std::vector<Operation> operations_;
  Session session_;
};

// The executor and the number of threads.
class RandomGraphTest : public ::testing::TestWithParam<std::pair<const char*, int>> {
 protected:
  void SetUp() override { ASSERT_EQ(LoadOpLibrary(WritePlugin(1)), OkStatus()); }

  static void CompareWithInterpreter(int seeds) {
    const SessionOptions options = {"", GetParam().first, GetParam().second, true};
    for (int seed = 0; seed < seeds; ++seed) {
      model::RandomModel model(seed);
      model::Interpreter interpreter(model);
      Runner runner(model, options);
      interpreter.Run(model.initialization());
      runner.Run(model.initialization());

      // A plan's later runs differ from its first: they reuse its memory, and know its costs.
      model::Request requests[] = {model.NewRequest(), model.NewRequest(), model.NewRequest()};
      for (int run = 0; run < 9; ++run) {
        model::Request& request = requests[run % 3];
        model.FillFeeds(&request);
        ASSERT_EQ(runner.Run(request), interpreter.Run(request))
            << "in run " << run << " of seed " << seed;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Each, RandomGraphTest,
                         ::testing::Values(std::pair("inline", 1), std::pair("inline", 4),
                                           std::pair("parallel", 1), std::pair("parallel", 2),
                                           std::pair("parallel", 8)));

TEST_P(RandomGraphTest, OnTheCpu) { CompareWithInterpreter(50); }

TEST_P(RandomGraphTest, SpreadOverTheCpuAndTwoSimulatedGpus) {
  OpLibrary simulator;
  ASSERT_EQ(LoadOpLibrary("plugins/cuda/simulator/simulator.so", &simulator), OkStatus());
  const auto copies_between_gpus = [] {
    return OpTest("Simulator>Counts").Call({}).outputs.at(2).scalar<int64>()();
  };
  const int64 before = copies_between_gpus();
  CompareWithInterpreter(15);
  EXPECT_GT(copies_between_gpus(), before);
  EXPECT_EQ(simulator.Unload(), OkStatus());
}

}  // namespace
}  // namespace opforge
