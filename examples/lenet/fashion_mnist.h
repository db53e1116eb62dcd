// Reads Fashion-MNIST, as Debian's package dataset-fashion-mnist installs it.

#ifndef OPFORGE_EXAMPLES_LENET_FASHION_MNIST_H_
#define OPFORGE_EXAMPLES_LENET_FASHION_MNIST_H_

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "opforge/client.h"

namespace lenet {

class FashionMnist {
 public:
  // Reads up to `limit` examples of "train" or "t10k". Throws an Error.
  FashionMnist(const std::string& part, int64_t limit)
      : labels_(Read(part + "-labels-idx1-ubyte.gz", 8, std::min(limit, kMostExamples))),
        pixels_(Read(part + "-images-idx3-ubyte.gz", 16, size() * kSide * kSide)) {
    labels_.resize(pixels_.size() / (kSide * kSide));
  }

  int64_t size() const { return static_cast<int64_t>(labels_.size()); }

  // Returns the images, padded to [count, 32, 32, 1], with values in [0, 1].
  opforge::Tensor Images(opforge::Span<int64_t> examples) const {
    opforge::Tensor images(opforge::DT_FLOAT, {examples.size(), 32, 32, 1});
    const auto out = images.tensor<float, 4>();
    out.setZero();
    for (size_t i = 0; i < examples.size(); ++i) {
      const uint8_t* pixel = &pixels_[examples[i] * kSide * kSide];
      for (int y = 0; y < kSide; ++y) {
        for (int x = 0; x < kSide; ++x)
          out(i, y + 2, x + 2, 0) = static_cast<float>(*pixel++) / 255;
      }
    }
    return images;
  }

  std::vector<int32_t> Labels(opforge::Span<int64_t> examples) const {
    std::vector<int32_t> labels;
    for (int64_t example : examples) labels.push_back(labels_[example]);
    return labels;
  }

 private:
  static constexpr int64_t kSide = 28;
  static constexpr int64_t kMostExamples = 60000;

  static std::vector<uint8_t> Read(const std::string& name, int header_size, int64_t most) {
    const std::string path = "/usr/share/datasets/fashion-mnist/" + name;
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::vector<uint8_t> bytes(most);
    const int size = file != nullptr && gzseek(file.get(), header_size, SEEK_SET) == header_size
                         ? gzread(file.get(), bytes.data(), static_cast<unsigned>(most))
                         : 0;
    if (size <= 0) {
      throw opforge::Error(opforge::errors::NotFound(
          path, " cannot be read: apt-get install dataset-fashion-mnist"));
    }
    bytes.resize(size);
    return bytes;
  }

  std::vector<uint8_t> labels_;
  std::vector<uint8_t> pixels_;
};

}  // namespace lenet

#endif  // OPFORGE_EXAMPLES_LENET_FASHION_MNIST_H_
