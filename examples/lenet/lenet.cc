// Trains LeNet on Fashion-MNIST, with an activation function that comes from a plugin; or tests a
// net that was trained elsewhere, by lenet.py for one.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "fashion_mnist.h"
#include "opforge/nn.h"
#include "report.h"

using namespace opforge;

namespace lenet {
namespace {

constexpr int64_t kBatchSize = 64;
constexpr float kLearningRate = 0.002f;

class LeNet : public nn::Layer {
 public:
  // The names match those in lenet.py, so each program can read the other's checkpoints.
  LeNet() : Layer("lenet") {
    conv1_.set_name("conv1");
    conv2_.set_name("conv2");
    fc1_.set_name("fc1");
    fc2_.set_name("fc2");
    fc3_.set_name("fc3");
  }

 private:
  OutputList Forward(const Scope& s, const OutputList& bottoms) override {
    Output x = pool_(s, relu_(s, conv1_(s, bottoms[0])));
    x = pool_(s, relu_(s, conv2_(s, x)));
    x = relu_(s, fc1_(s, flatten_(s, x)));
    x = swish_(s, fc2_(s, x));
    return {fc3_(s, x)};
  }

  nn::Conv2d conv1_{1, 6, 3}, conv2_{6, 16, 3};
  nn::Linear fc1_{576, 120}, fc2_{120, 84}, fc3_{84, 10};
  nn::MaxPool2d pool_{2};
  nn::Flatten flatten_;
  nn::ReLU relu_;
  nn::OpLayer swish_{"Swish"};
};

struct Options {
  std::string folder;
  std::string plugin;
  std::string restore;
  int epochs = 2;
  int64_t limit = INT64_MAX;
};

std::vector<int64_t> CountTo(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Status Train(nn::Net& net, const Options& options) {
  const FashionMnist data("train", options.limit);
  const auto steps = static_cast<int>(data.size() / kBatchSize);
  std::vector<int64_t> order = CountTo(data.size());
  std::mt19937 random(1);
  std::vector<double> losses;
  for (int epoch = 1; epoch <= options.epochs; ++epoch) {
    std::shuffle(order.begin(), order.end(), random);
    for (int step = 0; step < steps; ++step) {
      const Span<int64_t> batch(&order[step * kBatchSize], kBatchSize);
      const float done =
          static_cast<float>(losses.size()) / static_cast<float>(options.epochs * steps);
      OPFORGE_RETURN_IF_ERROR(net.Step({{"images", data.Images(batch)},
                                        {"labels", data.Labels(batch)},
                                        {"learning_rate", kLearningRate * (1 - done)}},
                                       &losses.emplace_back()));
      ShowProgress(epoch, step + 1, steps, losses.back());
    }
  }
  OPFORGE_RETURN_IF_ERROR(PlotLosses(losses, options.folder + "/loss.svg"));
  OPFORGE_RETURN_IF_ERROR(net.Save(options.folder + "/lenet.safetensors"));
  return net.Export(options.folder + "/lenet.pb", {"logits"});
}

Status Test(nn::Net& net, const Options& options) {
  const FashionMnist data("t10k", options.limit);
  const std::vector<int64_t> all = CountTo(data.size());
  std::vector<Tensor> logits;
  OPFORGE_RETURN_IF_ERROR(net.Run({{"images", data.Images(all)}}, {"logits"}, &logits));
  const float* row = logits[0].flat<float>().data();
  double right = 0;
  for (int32_t label : data.Labels(all)) {
    if (std::max_element(row, row + 10) == row + label) ++right;
    row += 10;
  }
  std::printf("test accuracy %.2f%%\n", 100 * right / static_cast<double>(data.size()));
  return SaveTensor(logits[0], options.folder + "/logits.npy");
}

Status Run(const Options& options) {
  std::filesystem::create_directories(options.folder);
  OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(options.plugin));
  nn::Net net(1);
  net.AddInput("images", DT_FLOAT, {-1, 32, 32, 1});
  net.AddInput("labels", DT_INT32, {-1});
  net.AddLayer(std::make_shared<LeNet>(), {"images"}, {"logits"});
  net.AddLayer(std::make_shared<nn::CrossEntropy>(), {"logits", "labels"}, {"loss"});
  OPFORGE_RETURN_IF_ERROR(net.Compile(nn::Adam(kLearningRate)));
  OPFORGE_RETURN_IF_ERROR(options.restore.empty() ? Train(net, options)
                                                  : net.Restore(options.restore));
  return Test(net, options);
}

}  // namespace
}  // namespace lenet

int main(int argc, char** argv) try {
  lenet::Options options;
  CLI::App app("Trains LeNet on Fashion-MNIST.");
  app.add_option("folder", options.folder, "Where to write what it learns")->required();
  app.add_option("--plugin", options.plugin, "swish.so")->required();
  app.add_option("--restore", options.restore, "Test this checkpoint, and do not train");
  app.add_option("--epochs", options.epochs)->check(CLI::Range(1, 1000));
  app.add_option("--limit", options.limit, "Use only this many images of each set")
      ->check(CLI::Range(lenet::kBatchSize, INT64_MAX));
  CLI11_PARSE(app, argc, argv);
  const Status status = lenet::Run(options);
  if (!status.ok()) throw Error(status);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
