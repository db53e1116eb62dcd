// What only the simulated GPUs can show: how many copies are made, and what happens when a stream
// falls far behind.

#include <array>

#include "opforge/op.h"
#include "tests/devices/device_fixture.h"

namespace opforge {
namespace {

using ::testing::HasSubstr;

REGISTER_OP("OnlyOnGpu").Input("x: int32").Output("y: int32");
REGISTER_OP("Peek").Input("x: int32").Input("on_host: int32").Output("y: int32[]");

// Reads both inputs on the calling thread, which is wrong for the first.
class PeekOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const int which = context->input(1).scalar<int32>()();
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    y->scalar<int32>()() = context->input(which).scalar<int32>()();
  }
};

REGISTER_KERNEL_BUILDER(Name("Peek").Device(DEVICE_GPU).HostMemory("on_host").HostMemory("y"),
                        PeekOp);
REGISTER_KERNEL_BUILDER(Name("OnlyOnGpu").Device(DEVICE_GPU), PeekOp);

// To the device, to the host, between devices, and allocations.
using Counts = std::array<int64_t, 4>;

class SimulatorTest : public DeviceFixture {
 protected:
  static Counts Now() {
    std::vector<Tensor> counts;
    EXPECT_TRUE(CallOp("Simulator>Counts", {}, {}, &counts).ok());
    Counts now = {};
    for (size_t i = 0; i < now.size(); ++i) now[i] = counts.at(i).scalar<int64>()();
    return now;
  }

  // Of a run that has been done before.
  Counts CountsOf(const detail::ListOf<Feed>& feeds, const detail::ListOf<Fetch>& fetches,
                  const detail::ListOf<Target>& targets = {}) {
    options_.executor = "inline";
    Counts counts = {};
    for (int run = 0; run < 3; ++run) {
      counts = Now();
      const Status status = Run(feeds, fetches, targets).status;
      EXPECT_TRUE(status.ok()) << status.message();
    }
    const Counts after = Now();
    for (size_t i = 0; i < counts.size(); ++i) counts[i] = after[i] - counts[i];
    return counts;
  }
};

TEST_F(SimulatorTest, ATensorIsCopiedOnceToEachDeviceThatReadsIt) {
  const Output x = Placeholder(DT_FLOAT);
  const Output a = On("GPU:0", "Mul", {On("GPU:0", "Neg", {x}), x});
  const Output b = On("GPU:1", "AddV2", {On("GPU:1", "Exp", {a}), a});
  const Output c = On("CPU:0", "AddV2", {On("CPU:0", "Neg", {b}), b});
  EXPECT_EQ(CountsOf({{x, {1.f, 2.f}}}, {b, c, b}), (Counts{1, 1, 1, 0}));
}

TEST_F(SimulatorTest, ConstantsShapesAndVariablesAreNotCopiedInASteadyRun) {
  const auto [weights, init] = Variable("", RandomTensor(DT_FLOAT, {4, 4}));
  const Output x = Placeholder(DT_FLOAT);
  const Output y = Add("MatMul", {Add("Identity", {x}), Add("Identity", {weights})});
  const Output shape = Add("Identity", {Add("Shape", {y})});
  const Output z = Add("Sum", {Add("Reshape", {Add("Mul", {y, 2.f}), shape}), {0, 1}});
  options_.executor = "inline";
  ASSERT_TRUE(Run({}, {}, {init}).status.ok());
  EXPECT_EQ(CountsOf({{x, RandomTensor(DT_FLOAT, {3, 4})}}, {z}), (Counts{1, 1, 0, 0}));
  EXPECT_EQ(Where(weights), "GPU:0, as 'MatMul' reads it");
}

TEST_F(SimulatorTest, ATrainingStepCopiesOnlyItsFeedAndItsLoss) {
  const auto [weights, init] = Variable("GPU:1", RandomTensor(DT_FLOAT, {4, 2}));
  const Output x = Placeholder(DT_FLOAT, {-1, 4});
  const Output w = On("GPU:1", "Reshape", {weights, {4, 2}});
  const Output loss =
      On("GPU:1", "Mean", {On("GPU:1", "Square", {On("GPU:1", "MatMul", {x, w})}), {0, 1}});
  const OutputList gradients = AddGradients(root_, {loss}, {w});
  const Output step = Add("ApplyGradientDescent", {weights, 0.1f, gradients[0]});
  options_.executor = "inline";
  ASSERT_TRUE(Run({}, {}, {init}).status.ok());
  // The second copy to the device is the size of the batch, which the mean's gradient divides by.
  EXPECT_EQ(CountsOf({{x, RandomTensor(DT_FLOAT, {3, 4})}}, {loss}, {step}), (Counts{2, 1, 0, 0}));
}

TEST_F(SimulatorTest, ANodeStaysOnTheGpuOfItsInput) {
  const Output y = Add("Neg", {On("GPU:1", "Exp", {0.f})});
  EXPECT_TRUE(Run({}, {y}).Gives({-1.f}));
  EXPECT_THAT(Where(y), HasSubstr("GPU:1"));
}

TEST_F(SimulatorTest, TheSecondGpuWaitsForASlowProducerOnTheFirst) {
  const Output x = Placeholder(DT_FLOAT);
  const Output slow = On("GPU:0", "Simulator>SlowCopy", {x});
  const Output first = On("GPU:0", "Square", {slow}), second = On("GPU:1", "Square", {slow});
  for (const float n : {2.f, 3.f}) {
    EXPECT_TRUE(Run({{x, {n}}}, {second, first}).Gives({{n * n}, {n * n}}));
  }
}

// GPU:1 is held up, so its copy of `early` is made long after GPU:0 has freed that block and has
// asked for others of its size.
TEST_F(SimulatorTest, ABlockIsNotReusedWhileAnotherStreamHasYetToReadIt) {
  options_.executor = "inline";
  const Output x = Placeholder(DT_FLOAT);
  const Output pause = On("GPU:1", "Simulator>SlowCopy", {x});
  const Output early = On("GPU:0", "Neg", {x});
  const Output sum = On("GPU:1", "AddV2", {early, On("GPU:1", "Square", {pause})});
  std::vector<Fetch> fetches = {sum};
  for (int i = 0; i < 4; ++i) fetches.emplace_back(On("GPU:0", "Fill", {{1}, 100.f}));
  const OpTest::Result result = Run({{x, {3.f}}}, fetches);
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  EXPECT_EQ(result.outputs[0].flat<float>()(0), 6);
}

TEST_F(SimulatorTest, KeptBlocksAreGivenBackWhenMemoryRunsShort) {
  const Output x = Placeholder(DT_UINT8);
  const Output size = On("GPU:0", "Size", {x});
  for (const int mebibytes : {100, 120, 140}) {  // The device has 256.
    Tensor bytes(DT_UINT8, {mebibytes << 20});
    std::fill_n(bytes.flat<uint8>().data(), bytes.NumElements(), 0);
    EXPECT_TRUE(Run({{x, bytes}}, {size}).Gives({mebibytes << 20}));
  }
}

TEST_F(SimulatorTest, Int32IsInDeviceMemoryUnlessTheKernelSaysHostMemory) {
  EXPECT_TRUE(Run({}, {Add("Simulator>SlowCopy", {{7, 8}})}).Gives({{7, 8}}));
  EXPECT_TRUE(Run({}, {Add("Peek", {5, 1})}).Gives({1}));
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(Run({}, {Add("Peek", {5, 0})}), "");
}

TEST_F(SimulatorTest, MyRunsOnEitherDeviceWithItsMessageOnTheHost) {
  ASSERT_TRUE(LoadOpLibrary(std::getenv("OPFORGE_MY_PLUGIN")).ok());
  const Output a = Placeholder(DT_INT32);
  const Output b = Add("My", {"my op!", On("CPU:0", "My", {"first", a})});
  EXPECT_TRUE(Run({{a, {3, 2}}}, {b}).Gives({{12, 8}}));
  EXPECT_THAT(Where(b), HasSubstr("GPU:0"));
  EXPECT_TRUE(Run({{a, {1 << 29}}}, {b}).FailsWith("does not fit in int32"));
}

TEST_F(SimulatorTest, AGpuOnlyOpWithNoGpuListsItsKernelsAndTheDevices) {
  ASSERT_TRUE(plugin_.Unload().ok());
  const OpTest::Result result = Run({}, {Add("OnlyOnGpu", {1})});
  EXPECT_TRUE(result.FailsWith("The op's kernels are:\n  GPU"));
  EXPECT_TRUE(result.FailsWith("The devices are: /job:localhost/task:0/device:CPU:0."));
}

TEST_F(SimulatorTest, ASecondPluginForOneTypeOfDeviceIsRefused) {
  OF_DeviceDecl decl;
  std::memset(&decl, 1, sizeof(decl));  // No function is null, and none will be called.
  decl.struct_size = sizeof(decl);
  decl.next = nullptr;
  decl.statement = {OF_LITERAL("GPU"), OF_LITERAL("other.cc"), 1, 0, nullptr};
  const OF_Manifest manifest = {sizeof(manifest), 1,     nullptr, nullptr, nullptr,
                                nullptr,          &decl, nullptr, nullptr};
  const auto load = [&] {
    OF_Library* library = nullptr;
    return std::string(
        Status::Adopt(OF_LoadManifest(&manifest, OF_LITERAL("other"), &library)).message());
  };
  EXPECT_THAT(load(), HasSubstr("the device type GPU is defined twice"));
  decl.statement.op = OF_LITERAL("npu");
  EXPECT_THAT(load(), HasSubstr("'npu' cannot be a device type"));
  decl.statement.op = OF_LITERAL("NPU");
  decl.query_event = nullptr;
  EXPECT_THAT(load(), HasSubstr("leaves a function of the device type NPU null"));
}

}  // namespace
}  // namespace opforge
