// Placement, and graphs that span devices.

#include <numeric>
#include <thread>

#include "opforge/nn.h"
#include "tests/devices/device_fixture.h"

namespace opforge {
namespace {

using ::testing::HasSubstr;

class SessionsTest : public DeviceFixture {};

TEST_F(SessionsTest, AGpuKernelIsPreferredAndARequestComesFirst) {
  const Output x = Placeholder(DT_FLOAT);
  const Output free = Add("Neg", {x}), asked = On("/cpu:0", "Neg", {free});
  const Output only_cpu = Add("Transpose", {asked, {0}});
  EXPECT_TRUE(Run({{x, {1.f, 2.f}}}, {only_cpu}).Gives({{1.f, 2.f}}));
  EXPECT_EQ(Where(free), "GPU:0, as a kernel for an accelerator comes before one for the CPU");
  EXPECT_EQ(Where(asked), "CPU:0, as it asks for it");
  EXPECT_EQ(Where(only_cpu), "CPU:0, as it can run on no other");
}

TEST_F(SessionsTest, ARequestThatCannotBeMetIsAnError) {
  EXPECT_TRUE(Run({}, {On("GPU:0", "Transpose", {{1.f}, {0}})})
                  .FailsWith("there is no kernel for /job:localhost/task:0/device:GPU:0"));
  EXPECT_TRUE(
      Run({}, {On("GPU:99", "Neg", {1.f})}).FailsWith("no device matches '/device:GPU:99'"));
  EXPECT_TRUE(Run({}, {On("/job:ps", "Neg", {1.f})}).FailsWith("With soft placement"));
  EXPECT_TRUE(Run({}, {On("GPU:0", "Neg", {1.f})}).Gives({-1.f}));
}

TEST_F(SessionsTest, SoftPlacementFallsBackAndSaysSo) {
  options_.soft_placement = true;
  const Output no_kernel = On("GPU:0", "Transpose", {{1.f}, {0}});
  const Output no_device = On("GPU:99", "Neg", {no_kernel});
  EXPECT_TRUE(Run({}, {no_device}).Gives({{-1.f}}));
  EXPECT_THAT(Where(no_kernel),
              HasSubstr("CPU:0, as soft placement overlooks its request for '/device:GPU:0'"));
  EXPECT_THAT(Where(no_device), HasSubstr("GPU:0, as soft placement"));
}

TEST_F(SessionsTest, AVariableSuitsUsersThatOnlyLaterRunsNeed) {
  const auto [floats, init_floats] = Variable("", Literal({1.f}).tensor());
  const auto [bytes, init_bytes] = Variable("", RandomTensor(DT_UINT8, {1}, 1, 1.5));
  const Output add_floats = Add("AssignAdd", {floats, {2.f}});
  const Output add_bytes = Add("AssignAdd", {bytes, bytes});  // Has no GPU kernel.
  ASSERT_TRUE(Run({}, {}, {init_floats, init_bytes}).status.ok());
  EXPECT_THAT(Where(floats), HasSubstr("GPU:0"));
  EXPECT_THAT(Where(bytes), HasSubstr("CPU:0, as it shares a variable"));
  EXPECT_TRUE(Run({}, {add_floats}, {add_bytes}).Gives({{3.f}}));
}

TEST_F(SessionsTest, AVariableAndItsUserCannotAskForTwoDevices) {
  const auto [variable, init] = Variable("CPU:0", Literal({1.f}).tensor());
  const Output add = On("GPU:0", "AssignAdd", {variable, {2.f}});
  ASSERT_TRUE(Run({}, {}, {init}).status.ok());
  EXPECT_TRUE(Run({}, {add}).FailsWith("must be on one device with 'VariableV2'"));
}

TEST_F(SessionsTest, AReaderElsewhereSeesTheChangesThatItWaitsFor) {
  const auto [variable, init] = Variable("GPU:0", Literal({1.f}).tensor());
  const Output before = On("CPU:0", "Neg", {variable});
  const Operation change =
      AddTo(root_.WithControlDependencies(before), "AssignAdd", {variable, {10.f}});
  const Output after =
      AddTo(root_.WithDevice("CPU:0").WithControlDependencies({change}), "Neg", {variable})
          .output(0);
  ASSERT_TRUE(Run({}, {}, {init}).status.ok());
  EXPECT_TRUE(Run({}, {before, after, variable}).Gives({{-1.f}, {-11.f}, {11.f}}));
}

TEST_F(SessionsTest, AnEmptyTensorGivesAnEmptyResult) {
  const Output x = Placeholder(DT_FLOAT);
  const Output y =
      On("GPU:0", "MatMul", {On("GPU:0", "Relu", {x}), RandomTensor(DT_FLOAT, {10, 3})});
  const OpTest::Result result = Run({{x, Tensor(DT_FLOAT, {0, 10})}}, {y});
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  EXPECT_EQ(result.outputs[0].DebugString(), "float[0,3]");
}

TEST_F(SessionsTest, ALargeTensorGoesThereAndBackInPieces) {
  Tensor large(DT_INT32, {(45 << 20) / 4 + 1});
  std::iota(large.flat<int32>().begin(), large.flat<int32>().end(), 0);
  const Output x = Placeholder(DT_INT32);
  const OpTest::Result result = Run({{x, large}}, {On("GPU:0", "Identity", {x})});
  ASSERT_TRUE(result.status.ok()) << result.status.message();
  EXPECT_TRUE(result.outputs[0].tensor_data() == large.tensor_data());
}

TEST_F(SessionsTest, RunningOutOfMemoryLeavesTheSessionUsable) {
  const Output shape = Placeholder(DT_INT32);
  const Output sum = On("GPU:0", "Sum", {On("GPU:0", "Fill", {shape, 1.f}), {0, 1}});
  const OpTest::Result huge = Run({{shape, {1 << 20, 1 << 20}}}, {sum});
  EXPECT_EQ(huge.status.code(), error::RESOURCE_EXHAUSTED);
  EXPECT_TRUE(huge.FailsWith("cannot allocate float[1048576,1048576]: GPU:0"));
  EXPECT_TRUE(Run({{shape, {3, 4}}}, {sum}).Gives({12.f}));
}

TEST_F(SessionsTest, ManyThreadsShareTheDevices) {
  const Output x = Placeholder(DT_FLOAT);
  const Output y = On(has_two_ ? "GPU:1" : "GPU:0", "Square", {On("GPU:0", "AddV2", {x, 1.f})});
  ASSERT_TRUE(Run({{x, 0.f}}, {y}).Gives({1.f}));
  std::vector<std::thread> threads;
  for (const float first : {0.f, 100.f, 200.f, 300.f}) {
    threads.emplace_back([&, first] {
      for (float n = first; n < first + 100; ++n)
        ASSERT_TRUE(Run({{x, n}}, {y}).Gives({(n + 1) * (n + 1)}));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

std::vector<double> LeNetLosses(const char* first, const char* second, const Tensor& images,
                                const Tensor& labels) {
  using namespace nn;
  Net net(/*seed=*/7);
  net.AddInput("0", DT_FLOAT, {-1, 32, 32, 1});
  net.AddInput("labels", DT_INT32, {-1});
  const std::pair<const char*, std::shared_ptr<Layer>> layers[] = {
      {"CPU:0", std::make_shared<Conv2d>(1, 6, 3)},
      {first, std::make_shared<ReLU>()},
      {"CPU:0", std::make_shared<MaxPool2d>(2)},
      {"CPU:0", std::make_shared<Conv2d>(6, 16, 3)},
      {second, std::make_shared<ReLU>()},
      {"CPU:0", std::make_shared<MaxPool2d>(2)},
      {first, std::make_shared<Flatten>()},
      {first, std::make_shared<Linear>(576, 120)},
      {first, std::make_shared<ReLU>()},
      {second, std::make_shared<Linear>(120, 84)},
      {second, std::make_shared<Sigmoid>()},
      {second, std::make_shared<Linear>(84, 10)}};
  int count = 0;
  for (const auto& [device, layer] : layers) {
    net.AddLayer(net.scope().WithDevice(device), layer, {StrCat(count)}, {StrCat(count + 1)});
    ++count;
  }
  net.AddLayer(net.scope().WithDevice(second), std::make_shared<CrossEntropy>(),
               {StrCat(count), "labels"}, {"loss"});
  Status status = net.Compile(Adam(0.01f));
  std::vector<double> losses(12);
  for (double& loss : losses) status.Update(net.Step({{"0", images}, {"labels", labels}}, &loss));
  EXPECT_TRUE(status.ok()) << status.message();
  return losses;
}

TEST_F(SessionsTest, LeNetOverThreeDevicesHasTheLossesOfOne) {
  const Tensor images = RandomTensor(DT_FLOAT, {8, 32, 32, 1}),
               labels = RandomTensor(DT_INT32, {8}, 0, 10);
  const std::vector<double> alone = LeNetLosses("CPU:0", "CPU:0", images, labels);
  EXPECT_LT(alone.back(), alone.front() / 1.5);
  EXPECT_THAT(LeNetLosses("GPU:0", has_two_ ? "GPU:1" : "GPU:0", images, labels),
              ::testing::Pointwise(::testing::DoubleNear(1e-3), alone));
}

}  // namespace
}  // namespace opforge
