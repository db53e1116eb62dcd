// Running graphs: feeds, fetches, state and threads.

#include <random>
#include <thread>

#include "tests/core/graph_fixture.h"

namespace opforge {
namespace {

using SessionTest = ExecutorFixture;
INSTANTIATE_FOR_EACH_EXECUTOR(SessionTest);

TEST_P(SessionTest, MultipliesWhatIsFedInBothIntegerTypes) {
  const Literal a = {{1, 2}, {-1, -2}}, x = {{10}, {100}}, y = {{210}, {-210}};
  const Output a32 = Placeholder(DT_INT32, {2, 2}), x32 = Placeholder(DT_INT32, {2, 1});
  const Output a64 = Placeholder(DT_INT64, {2, 2}), x64 = Placeholder(DT_INT64, {2, 1});
  EXPECT_TRUE(Run({{a32, a}, {x32, x}}, {Add("MatMul", {a32, x32})}).Gives({y}));
  EXPECT_TRUE(Run({{a64, a.As<int64>()}, {x64, x.As<int64>()}}, {Add("MatMul", {a64, x64})})
                  .Gives({y.As<int64>()}));
}

TEST_P(SessionTest, TakesNamesInListsAndVectors) {
  AddTo(root_.WithOpName("y"), "Identity", {Placeholder(DT_STRING)});
  const std::vector<std::pair<std::string, Tensor>> feeds = {
      {"Placeholder", MakeTensor({"a", "b"})}};
  EXPECT_TRUE(Run(feeds, std::vector<std::string>{"y", "y:0", "Placeholder"}, {"y"})
                  .Gives({{"a", "b"}, {"a", "b"}, {"a", "b"}}));
}

TEST_P(SessionTest, SaysWhatIsWrongWithAFeedOrAFetch) {
  const Output x = Placeholder(DT_FLOAT, {-1, 2});
  const Output y = AddTo(root_.WithOpName("result"), "Identity", {x}).output(0);
  AddTo(root_, "NoOp");
  const Literal good = {{1.f, 2.f}};
  EXPECT_TRUE(
      Run({}, {y}).FailsWith("needs a value for placeholder 'Placeholder': feed it a tensor of "
                             "type float and shape [?,2]"));
  EXPECT_TRUE(
      Run({{x, {{1, 2}}}}, {y})
          .FailsWith("fed to 'Placeholder:0': it must have type float, but has type int32"));
  EXPECT_TRUE(
      Run({{x, {1.f}}}, {y})
          .FailsWith("fed to 'Placeholder:0': it must have shape [?,2], but has shape [1]"));
  EXPECT_TRUE(Run({{x, Tensor()}}, {y}).FailsWith("not initialised"));
  EXPECT_TRUE(Run({{x, good}, {x, good}}, {y}).FailsWith("'Placeholder:0' is fed twice"));
  EXPECT_TRUE(Run({}, {"reslut"}).FailsWith("no node named 'reslut'. Did you mean 'result'?"));
  EXPECT_TRUE(Run({}, {"result:1"}).FailsWith("there is no tensor 'result:1'"));
  EXPECT_TRUE(Run({}, {"result:x"}).FailsWith("does not name a tensor"));
  EXPECT_TRUE(Run({}, {"NoOp"}).FailsWith("run it as a target"));
  EXPECT_TRUE(Run({}, {Output()}).FailsWith("fetch 0: the node is null"));
  EXPECT_TRUE(Run({{x, good}}, {y}).Gives({good}));
}

TEST_P(SessionTest, RunsOnlyWhatIsNeeded) {
  const Output broken = Add("Faulty", {1, 1}, {{"fault", "constructor throws"}});
  const Output count = Add("KeptCount", {}, {{"temp", false}});
  const Output y = AddTo(root_.WithControlDependencies(count), "Identity", {broken}).output(0);
  EXPECT_TRUE(Run({{broken, 5}}, {y}).Gives({5}));
  EXPECT_TRUE(Run({{y, 6}}, {y}).Gives({6}));
  EXPECT_TRUE(Run({}, {}, {count}).Gives({}));
  EXPECT_TRUE(Run({}, {count}).Gives({3}));
}

TEST_P(SessionTest, AResultIsTheCallersAlone) {
  const Tensor fed = MakeTensor({1, 2});
  const Output x = Placeholder(DT_INT32), same = Add("Identity", {x}),
               constant = ops::Const(root_, {1, 2});
  const Output next = Add("Scribble", {x}, {{"how", "copy"}});
  OpTest::Result result = Run({{x, fed}}, {x, same, constant, next, next});
  ASSERT_EQ(result.status, OkStatus());
  for (int i = 0; i < 4; ++i) result.outputs[i].flat<int32>().setZero();
  EXPECT_TRUE(TensorIs(fed, {1, 2}));
  EXPECT_TRUE(TensorIs(result.outputs[4], {2, 3}));
  EXPECT_TRUE(Run({}, {constant}).Gives({{1, 2}}));
}

TEST_P(SessionTest, AVariableLastsBetweenRunsAndAReadOfItNeverChanges) {
  const Output cell = Add("Cell"), set = Add("SetCell", {cell, 10});
  const Output before = Add("Identity", {cell});
  const Output bump = AddTo(root_.WithControlDependencies(before), "BumpCell", {cell}).output(0);
  EXPECT_TRUE(Run({}, {before}).FailsWith("variable 'Cell' is not initialised"));
  EXPECT_TRUE(Run({}, {cell}).FailsWith("variable 'Cell' is not initialised"));
  EXPECT_TRUE(Run({}, {set}).Gives({10}));
  EXPECT_TRUE(Run({}, {before, bump}).Gives({10, 11}));
  EXPECT_TRUE(Run({}, {before, bump}).Gives({11, 12}));
  EXPECT_TRUE(Run({}, {set}).Gives({10}));
  EXPECT_TRUE(Run({{cell, 1}}, {bump}).FailsWith("'Cell:0' cannot be fed"));
  EXPECT_TRUE(OpTest("BumpCell").Call({1}).FailsWith("runs only in a graph"));
  EXPECT_TRUE(
      Run({}, {Add("SetCell", {Add("Cell", {}, {{"T", DT_STRING}}), "text"})}).Gives({"text"}));
}

TEST_P(SessionTest, AResourceLivesAndDiesWithItsSession) {
  const Output handle = Add("OpenTally"), use = Add("UseTally", {handle});
  EXPECT_TRUE(Run({}, {use}).Gives({1}));
  EXPECT_TRUE(Run({}, {use}).Gives({2}));
  EXPECT_TRUE(OpTest("TalliesAlive").Call({}).Gives({1}));
  session_.reset();
  EXPECT_TRUE(OpTest("TalliesAlive").Call({}).Gives({0}));
  EXPECT_TRUE(Run({}, {Add("UseTally", {handle}, {{"close", true}})}).Gives({1}));
  EXPECT_TRUE(Run({{handle, ResourceHandle{"OpenTally"}}}, {use})
                  .FailsWith("there is no resource 'OpenTally'"));
}

TEST_P(SessionTest, AnAsynchronousKernelEndsOnceHoweverItBehaves) {
  const Output other = Add("Later", {"b"}, {{"how", "works"}});
  const auto later = [&](const char* how) {
    return Run({}, {Add("Identity", {Add("Later", {"a"}, {{"how", how}})}), other});
  };
  for (const char* how : {"works", "at once", "done twice"})
    EXPECT_TRUE(later(how).Gives({"a!", "b!"}));
  EXPECT_TRUE(later("fails").FailsWith("\"): no luck"));
  EXPECT_TRUE(later("throws").FailsWith("boom"));
  EXPECT_TRUE(later("forgets").FailsWith("dropped `done` without calling it"));
  EXPECT_TRUE(OpTest("Later", {{"how", "works"}}).Call({"c"}).Gives({"c!"}));
}

TEST_P(SessionTest, ManyThreadsRunAndExtendOneSession) {
  const Output x = Placeholder(DT_INT32), cell = Add("Cell"), bump = Add("BumpCell", {cell});
  const Output shared = Add("Scribble", {x}, {{"how", "copy"}});
  ASSERT_TRUE(Run({}, {Add("SetCell", {cell, 0})}).Gives({0}));
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const Output own = Add("Scribble", {shared}, {{"how", "forward"}});
      for (int i = 0; i < 200; ++i)
        ASSERT_TRUE(Run({{x, i}}, {i % 2 ? shared : own}, {bump}).Gives({i + 2 - i % 2}));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(Run({}, {cell}).Gives({1600}));
}

TEST_P(SessionTest, RandomGraphsGiveWhatPlainArithmeticDoes) {
  std::mt19937 random(7);
  const Output x = Placeholder(DT_INT32);
  std::vector<std::pair<Output, int>> tensors = {{x, 1}, {ops::Const(root_, {2}), 2}};
  const auto any = [&] {
    return tensors[tensors.size() - 1 - random() % std::min<size_t>(tensors.size(), 12)];
  };
  for (int i = 0; i < 60; ++i) {
    const auto [a, b, c] = std::tuple{any(), any(), any()};
    const Scope scope = random() % 4 == 0 ? root_.WithControlDependencies(any().first) : root_;
    if (random() % 3 == 0) {
      const Operation sums = NodeBuilder(scope, "SumPairs")
                                 .InputList({a.first, b.first})
                                 .InputList({c.first, a.first})
                                 .Finish();
      tensors.insert(tensors.end(), {{sums.output(0), a.second + c.second},
                                     {sums.output(1), b.second + a.second}});
    } else {
      tensors.emplace_back(
          AddTo(scope, "Scribble", {a.first}, {{"how", i % 2 ? "copy" : "forward"}}).output(0),
          a.second + 1);
      tensors.emplace_back(Add("Identity", {b.first}), b.second);
    }
    const auto [p, q] = std::tuple{any(), any()};
    for (int run = 0; run < 2; ++run)
      ASSERT_TRUE(Run({{x, {1}}}, {p.first, q.first}).Gives({{p.second}, {q.second}}));
  }
}

TEST_P(SessionTest, ALongChainOverflowsNoStack) {
  Output last = ops::Const(root_, 1);
  for (int i = 0; i < 50'000; ++i) last = Add("Identity", {last});
  EXPECT_TRUE(Run({}, {last, Add("Identity", {2})}).Gives({1, 2}));
}

using ExecutorTest = GraphFixture;

TEST_F(ExecutorTest, TheDefaultRunsCostlyBranchesAtOnce) {
  const Output a = Add("Meets"), b = Add("Meets");
  for (int run = 0; run < 3; ++run) EXPECT_TRUE(Run({}, {a, b}).Gives({true, true}));
}

TEST_F(ExecutorTest, TheDefaultOverlapsAsynchronousKernelsOnOneThread) {
  options_.num_threads = 1;
  EXPECT_TRUE(
      Run({}, {Add("Later", {"a"}, {{"how", "meets"}}), Add("Later", {"b"}, {{"how", "meets"}})})
          .Gives({"a!", "b!"}));
}

TEST_F(ExecutorTest, TheInlineOneStaysOnTheCallingThread) {
  options_.executor = "inline";
  const uint64 self = pthread_self();
  EXPECT_TRUE(Run({}, {Add("ThreadId"), Add("ThreadId")}).Gives({self, self}));
}

TEST_F(ExecutorTest, ABadOptionOrDeviceSaysWhatExists) {
  const auto create = [&](const SessionOptions& options) {
    return NewSession(options)->Create(root_);
  };
  EXPECT_TRUE(FailsWith(create({"carrier://pigeon", "", 0}), "target 'carrier://'"));
  EXPECT_TRUE(FailsWith(create({"", "fast", 0}), "There are: 'inline', 'parallel'"));
  EXPECT_TRUE(FailsWith(create({"", "", -1}), "number of threads"));
  EXPECT_TRUE(FailsWith(NewSession()->Run({}, {}, {}, nullptr), "call Create first"));
  EXPECT_TRUE(Run({}, {}, {AddTo(root_.WithDevice("/gpu:0"), "NoOp")})
                  .FailsWith("no device matches '/device:GPU:0'. The devices are: "
                             "/job:localhost/task:0/device:CPU:0"));
  EXPECT_TRUE(Run({}, {Add("Which", {1.0})})
                  .FailsWith("no kernel for /job:localhost/task:0/device:CPU:0, T = double"));
}

}  // namespace
}  // namespace opforge
