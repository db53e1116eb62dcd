// Runs a model that uses a plugin's ops in ONNX Runtime, with no Python and no OpForge headers.
//
//   serve libopforge_onnxruntime.so PLUGIN.so MODEL.onnx NUMBER...
//
// The numbers are one row of the model's input "x". It prints its output "y".

#include <onnxruntime_cxx_api.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

void Serve(const char* bridge, const char* plugin, const char* model, std::vector<float> row) {
  Ort::Env environment;
  Ort::SessionOptions options;
  options.AddConfigEntry("opforge.plugin.0", plugin);
  options.RegisterCustomOpsLibrary(bridge);
  Ort::Session session(environment, model, options);

  const int64_t shape[] = {1, static_cast<int64_t>(row.size())};
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  const Ort::Value x = Ort::Value::CreateTensor(memory, row.data(), row.size(), shape, 2);
  const char* input = "x";
  const char* output = "y";
  const auto y = session.Run({}, &input, &x, 1, &output, 1);
  for (size_t i = 0; i < y[0].GetTensorTypeAndShapeInfo().GetElementCount(); ++i)
    std::printf("%.9g\n", y[0].GetTensorData<float>()[i]);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) {
    std::fputs("usage: serve libopforge_onnxruntime.so PLUGIN.so MODEL.onnx NUMBER...\n", stderr);
    return 2;
  }
  std::vector<float> row;
  for (int i = 4; i < argc; ++i) row.push_back(std::strtof(argv[i], nullptr));
  try {
    Serve(argv[1], argv[2], argv[3], row);
  } catch (const Ort::Exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
