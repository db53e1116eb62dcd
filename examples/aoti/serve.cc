// Runs the package that export.py has made, with no Python. It links libtorch and libopforge_torch.
//
//   serve swish.so model.pt2

#include <ATen/ops/linspace.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <cstdio>
#include <exception>

extern "C" const char* OF_LoadIntoPyTorch(const char* plugin, const char* prefix);

int main(int argc, char** argv) try {
  if (argc != 3) return std::fputs("Usage: serve PLUGIN.so MODEL.pt2\n", stderr), 2;
  if (const char* error = OF_LoadIntoPyTorch(argv[1], /*prefix=*/nullptr))
    return std::fprintf(stderr, "%s\n", error), 1;
  torch::inductor::AOTIModelPackageLoader model(argv[2]);

  const at::Tensor scores = model.run({at::linspace(-1, 1, 12).reshape({3, 4})})[0];
  for (int64_t i = 0; i < scores.numel(); ++i)
    std::printf("%.5f%c", scores[i].item<float>(), i + 1 < scores.numel() ? ' ' : '\n');
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
