// Usage: client PLUGIN
// A C++ program as it was written for the first release, with a device of its own linked in.

#include <cstdlib>
#include <cstring>
#include <iostream>

#include "opforge/device.h"
#include "opforge/nn.h"

using namespace opforge;

namespace {

int copies = 0;

// Its memory is the CPU's, and it does all at once.
class Plain : public Device {
 public:
  std::string_view description() const override { return "plain"; }
  Status Allocate(uint64_t bytes, void** memory) override {
    return posix_memalign(memory, 64, bytes) ? errors::ResourceExhausted("full") : OkStatus();
  }
  Status Deallocate(void* memory) override { return std::free(memory), OkStatus(); }
  Status CreateStream(void** stream) override { return *stream = this, OkStatus(); }
  Status Synchronize(void*) override { return OkStatus(); }
  Status CopyToDevice(void*, void* to, const void* from, uint64_t bytes) override {
    return ++copies, std::memcpy(to, from, bytes), OkStatus();
  }
  Status CopyToHost(void* stream, void* to, const void* from, uint64_t bytes) override {
    return CopyToDevice(stream, to, from, bytes);
  }
  Status CopyBetween(void* stream, void* to, Device*, const void* from, uint64_t bytes) override {
    return CopyToDevice(stream, to, from, bytes);
  }
  Status RecordEvent(void*, void** event) override { return *event = this, OkStatus(); }
  Status WaitForEvent(void*, void*) override { return OkStatus(); }
  Status QueryEvent(void*, int32_t* has_happened) override { return *has_happened = 1, OkStatus(); }
  Status DestroyEvent(void*) override { return OkStatus(); }
  Status BeginKernel() override { return OkStatus(); }
  Status EndKernel() override { return OkStatus(); }
};

class PlainFactory : public DeviceFactory {
 public:
  Status Count(int32_t* count) override { return *count = 1, OkStatus(); }
  Status Open(int32_t, std::unique_ptr<Device>* device) override {
    return *device = std::make_unique<Plain>(), OkStatus();
  }
};
REGISTER_DEVICE_FACTORY("PLAIN", PlainFactory);

template <typename T>
void Print(const char* label, const Tensor& tensor) {
  std::cout << label << ':';
  for (const T& element : tensor.flat<T>()) std::cout << ' ' << element;
  std::cout << '\n';
}

Output Add(const Scope& scope, std::string_view op, std::vector<Input> inputs = {}) {
  NodeBuilder builder(scope, op);
  for (const Input& input : inputs) builder.Input(input);
  return builder.Finish().output(0);
}

Status CallOps() {
  std::vector<Tensor> out;
  OPFORGE_RETURN_IF_ERROR(CallOp("Attrs", {}, {{"i", 8}, {"s", "y"}}, &out));
  Print<string>("attrs", out[0]);
  for (const DataType type : {DT_FLOAT, DT_BOOL}) {
    OPFORGE_RETURN_IF_ERROR(CallOp("Chosen", {}, {{"T", type}}, &out));
    Print<string>("chosen", out[0]);
  }
  const Status failure = CallOp("Cube", {Tensor(DT_FLOAT, {0})}, {}, &out);
  std::cout << "failure: " << int{failure.code()} << ' '
            << (failure.message().find("nothing to cube") != string::npos) << '\n';
  return OkStatus();
}

Status RunGraph() {
  const Scope s = Scope::NewRootScope();
  const Output x = NodeBuilder(s, "Placeholder").Attr("dtype", DT_FLOAT).Finish().output(0);
  const Output cube = Add(s, "Cube", {x}), slope = AddGradients(s, {cube}, {x})[0];
  const Output ints = ops::Const(s, {1, 2}), scribbled = Add(s, "Scribble", {ints});
  const Output joined = NodeBuilder(s, "Join").InputList({{"a", "b"}, "c"}).Finish().output(0);
  const Output cell = Add(s, "Cell"), set = Add(s, "SetCell", {cell, 5});
  const Output count = Add(s, "CountToTwo"), later = Add(s, "Later", {6});
  const Output moved = Add(s.WithDevice("PLAIN:0"), "Identity", {cube});
  std::cout << "shapes: " << StrCat(joined.shape(), Add(s, "Shaped", {ints, 3}).shape()) << '\n';

  Session session;
  std::vector<Tensor> out;
  OPFORGE_RETURN_IF_ERROR(session.Create(s));
  OPFORGE_RETURN_IF_ERROR(session.Run({}, {}, {set}, nullptr));
  OPFORGE_RETURN_IF_ERROR(session.Run(
      {{x, {2.f, -3.f}}}, {cube, slope, scribbled, ints, joined, cell, later, moved}, {}, &out));
  Print<float>("cube", out[0]);
  Print<float>("slope", out[1]);
  Print<int32>("scribbled", out[2]);
  Print<int32>("its input", out[3]);
  Print<string>("joined", out[4]);
  Print<int32>("cell", out[5]);
  Print<int32>("later", out[6]);
  Print<float>(copies > 0 ? "from the device" : "never moved", out[7]);
  for (int run = 0; run < 3; ++run) {
    OPFORGE_RETURN_IF_ERROR(session.Run({}, {count}, {}, &out));
    Print<int32>("count", out[0]);
  }
  return OkStatus();
}

// One step on (w * 2 + b - 0)^2, from w = 1 and b = 0.
Status Train() {
  nn::Net net;
  net.AddInput("x", DT_FLOAT, {-1, 1});
  net.AddInput("y", DT_FLOAT, {-1, 1});
  net.AddLayer(std::make_shared<nn::Linear>(1, 1), {"x"}, {"fit"});
  net.AddLayer(std::make_shared<nn::SquaredError>(), {"fit", "y"}, {"loss"});
  OPFORGE_RETURN_IF_ERROR(net.Compile(nn::SGD(0.0625f)));
  const auto matrix = [](float value) {
    Tensor tensor(DT_FLOAT, {1, 1});
    return tensor.flat<float>()(0) = value, tensor;
  };
  OPFORGE_RETURN_IF_ERROR(net.SetParam("fit/weight", matrix(1)));
  OPFORGE_RETURN_IF_ERROR(net.SetParam("fit/bias", {0.f}));
  double loss = 0;
  for (int step = 0; step < 2; ++step) {
    OPFORGE_RETURN_IF_ERROR(net.Step({{"x", matrix(2)}, {"y", matrix(0)}}, &loss));
    std::cout << "loss: " << loss << '\n';
  }
  return OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  Status status = LoadOpLibrary(argc > 1 ? argv[1] : "");
  for (const auto part : {CallOps, RunGraph, Train}) {
    if (status.ok()) status = part();
  }
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
