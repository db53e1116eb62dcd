// A fixture for tests on the GPUs of the plugin that OPFORGE_GPU_PLUGIN names: real or simulated.

#ifndef OPFORGE_TESTS_DEVICES_DEVICE_FIXTURE_H_
#define OPFORGE_TESTS_DEVICES_DEVICE_FIXTURE_H_

#include <gmock/gmock.h>

#include <cstdlib>
#include <random>
#include <string>

#include "tests/core/graph_fixture.h"

namespace opforge {

// Values in [low, high) that depend on nothing but the arguments and the calls before.
inline Tensor RandomTensor(DataType dtype, const TensorShape& shape, double low = -2,
                           double high = 2) {
  static std::mt19937 random(1);
  Tensor doubles(DT_DOUBLE, shape);
  for (double& x : doubles.flat<double>()) x = std::uniform_real_distribution(low, high)(random);
  std::vector<Tensor> cast;
  EXPECT_TRUE(CallOp("Cast", {doubles}, {{"DstT", dtype}}, &cast).ok());
  return cast.at(0);
}

class DeviceFixture : public GraphFixture {
 protected:
  void SetUp() override {
    const char* path = std::getenv("OPFORGE_GPU_PLUGIN");
    if (path == nullptr || *path == '\0') GTEST_SKIP() << "the CUDA Toolkit is not installed";
    const Status loaded = LoadOpLibrary(path, &plugin_);
    ASSERT_TRUE(loaded.ok()) << loaded.message();
    OF_Device* device = nullptr;
    const Status found = Status::Adopt(OF_FindDevice(detail::ToAbi("GPU:0"), &device));
    if (!found.ok()) GTEST_SKIP() << found.message();
    has_two_ = Status::Adopt(OF_FindDevice(detail::ToAbi("GPU:1"), &device)).ok();
  }

  Output On(std::string_view device, std::string_view op, const InputList& inputs = {},
            const AttrList& attrs = {}) const {
    return AddTo(root_.WithDevice(device), op, inputs, attrs).output(0);
  }

  // A variable, and the node that gives it its first value.
  std::pair<Output, Output> Variable(std::string_view device, const Tensor& value) const {
    const Output variable =
        On(device, "VariableV2", {}, {{"dtype", value.dtype()}, {"shape", PartialTensorShape()}});
    return {variable, Add("Assign", {variable, value})};
  }

  // As in "GPU:0, as it asks for it".
  std::string Where(Output tensor) const {
    std::vector<Placement> all;
    EXPECT_TRUE(session_->GetPlacement(&all).ok());
    for (const auto& [node, device, reason] : all) {
      if (node == tensor.op().name()) return device.substr(device.size() - 5) + ", as " + reason;
    }
    return "nowhere";
  }

  OpLibrary plugin_;
  bool has_two_ = false;
};

}  // namespace opforge

#endif  // OPFORGE_TESTS_DEVICES_DEVICE_FIXTURE_H_
