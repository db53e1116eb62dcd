// The GPU kernels that REGISTER_FUNCTION makes in tests/functions/gpu_ops.cu, against the CPU's.

#include <cmath>
#include <cstdlib>
#include <vector>

#include "tests/devices/device_fixture.h"

namespace opforge {
namespace {

class FunctionsTest : public DeviceFixture {
 protected:
  void SetUp() override {
    DeviceFixture::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    const char* path = std::getenv("OPFORGE_FUNCTIONS_PLUGIN");
    ASSERT_NE(path, nullptr);
    const Status loaded = LoadOpLibrary(path, &functions_);
    ASSERT_TRUE(loaded.ok()) << loaded.message();
  }

  // Gives the outputs as doubles. A tensor that holds nothing stands for an input that is left out.
  OpTest::Result RunOn(const char* device, const char* op, const std::vector<Tensor>& inputs,
                       const AttrList& attrs = {}) {
    NodeBuilder builder(root_.WithDevice(device), op);
    for (const Tensor& input : inputs) {
      if (input.dtype() == DT_INVALID) {
        builder.OptionalInput({});
      } else {
        builder.Input(input);
      }
    }
    const Operation node = builder.Attrs(attrs).Finish();
    std::vector<Fetch> fetches;
    for (int i = 0; root_.ok() && i < node.num_outputs(); ++i) {
      fetches.emplace_back(On("CPU:0", "Cast", {node.output(i)}, {{"DstT", DT_DOUBLE}}));
    }
    session_.reset();
    return Run({}, fetches);
  }

  void ExpectAgreement(const char* op, const std::vector<Tensor>& inputs,
                       const AttrList& attrs = {}) {
    const DataType dtype = inputs[0].dtype();
    SCOPED_TRACE(StrCat(op, " of ", inputs[0]));
    const OpTest::Result cpu = RunOn("CPU:0", op, inputs, attrs);
    const OpTest::Result gpu = RunOn("GPU:0", op, inputs, attrs);
    ASSERT_TRUE(cpu.status.ok() && gpu.status.ok()) << cpu.status.message() << gpu.status.message();
    const double tolerance = dtype == DT_DOUBLE ? 1e-11 : dtype == DT_FLOAT ? 2e-4 : 2e-2;
    for (size_t k = 0; k < cpu.outputs.size(); ++k) {
      ASSERT_EQ(cpu.outputs[k].shape(), gpu.outputs[k].shape());
      const auto expected = cpu.outputs[k].flat<double>(), got = gpu.outputs[k].flat<double>();
      for (int64 i = 0; i < expected.size(); ++i) {
        ASSERT_NEAR(got(i), expected(i), tolerance * (1 + std::abs(expected(i)))) << "output " << k;
      }
    }
  }

  OpLibrary functions_;
};

constexpr DataType kFloatingTypes[] = {DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE};

TEST_F(FunctionsTest, AnElementwiseFunctionAndItsDerivativesAgreeWithTheCpu) {
  for (const DataType t : kFloatingTypes) {
    for (const TensorShape& shape : {TensorShape({3, 100}), TensorShape({0, 2}), TensorShape()}) {
      const auto any = [&] { return RandomTensor(t, shape); };
      const Tensor x = any(), beta = RandomTensor(t, {}), none;
      ExpectAgreement("SharedSwish", {x, beta, any()}, {{"gain", 0.5}});
      ExpectAgreement("SharedSwish", {x, beta, none});
      ExpectAgreement("SharedSwishGrad", {x, beta, any(), any()}, {{"wants_bias", 1}});
      ExpectAgreement("SharedSwishGrad", {x, beta, none, any()}, {{"wants_beta", 0}});
      ExpectAgreement("SharedSwishTangent", {x, beta, none, none, beta, none});
      ExpectAgreement("SharedSwishGradTangent", {x, beta, none, any(), beta, none, any()});
      ExpectAgreement("SharedSwishTangent2", {x, beta, none, any(), none, none, x, beta, none});
    }
  }
}

TEST_F(FunctionsTest, ASharedGradientSumsMoreElementsThanThereAreThreads) {
  const Tensor x = RandomTensor(DT_DOUBLE, {150'001});
  ExpectAgreement("SharedSwishGrad", {x, RandomTensor(DT_DOUBLE, {}), Tensor(), x});
}

TEST_F(FunctionsTest, ABranchThatIsNotTakenAddsNoNaN) {
  const Tensor x = Literal({-1.0, 0.0, 4.0}).tensor(), ones = Literal({1.0, 1.0, 1.0}).tensor();
  EXPECT_TRUE(RunOn("GPU:0", "CheckedLogGrad", {x, ones}).Gives({{0.0, 0.0, 0.25}}));
}

TEST_F(FunctionsTest, AFunctionOverViewsAgreesWithTheCpu) {
  for (const DataType t : kFloatingTypes) {
    for (const DataType index : {DT_INT32, DT_INT64}) {
      for (const int64 rows : {0, 300}) {
        ExpectAgreement("NormAndPick", {RandomTensor(t, {rows, 70}), RandomTensor(t, {70}),
                                        RandomTensor(index, {rows}, 0, 70)});
      }
    }
  }
}

TEST_F(FunctionsTest, AFailureOnTheGpuFailsTheCallAndTheNextOneWorks) {
  const Tensor x = RandomTensor(DT_FLOAT, {2, 3}), weight = RandomTensor(DT_FLOAT, {3});
  EXPECT_TRUE(RunOn("GPU:0", "NormAndPick", {x, weight, Literal({0, -7}).tensor()})
                  .FailsWith("the index -7 is out of range for a view, in a dimension of size 3"));
  EXPECT_TRUE(RunOn("GPU:0", "CheckedLog", {Literal({1.f, -200.f}).tensor()})
                  .FailsWith("x must be at least -100"));
  ExpectAgreement("CheckedLog", {x});
}

}  // namespace
}  // namespace opforge
