#include "plugins/standard/dense/fused/packed_matrices.h"

#include <algorithm>

#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/simd/product_kernels.h"

namespace opforge::standard::dense {
namespace {

// This much of a panel stays in the second-level cache, beside the next that is being fetched.
constexpr int64_t kBlockDepth = 512;
// A multiple of the height of every tile. The results of a block fit in the first-level cache.
constexpr int64_t kBlockRows = 72;
// A matrix of up to this many elements stays in the cache while all the rows pass by. With a larger
// one, it is the rows that stay, kLongBlockRows at a time.
constexpr int64_t kCachedElements = 96 * 1024;
constexpr int64_t kLongBlockRows = 288;

}  // namespace

PackedMatrices::PackedMatrices(OpKernelContext* context, int64_t count, int64_t depth,
                               int64_t columns)
    : depth_(depth), columns_(columns) {
  int64_t widest = 0;
  WithActiveIsa([&](auto bytes) {
    multiply_ = &MultiplyPackedPanel<bytes()>;
    lanes_ = bytes() / sizeof(float);
    widest = ProductKernelsFor<bytes(), float>().panel_columns;
  });
  // Panels of nearly one width leave no narrow one at the end.
  const int64_t vectors = DivideUp(columns, lanes_), panels = DivideUp(columns, widest);
  for (int64_t i = 0; i <= panels; ++i) starts_.push_back(DivideUp(i * vectors, panels) * lanes_);
  elements_ = Scratch<float>(context, {count, depth, starts_.back()});
}

void PackedMatrices::SetRow(int64_t matrix, int64_t row, const float* values, int64_t stride,
                            const float* scale) {
  float* const first = elements_.data() + matrix * depth_ * starts_.back();
  for (int64_t panel = 0; panel < num_panels(); ++panel) {
    const int64_t begin = starts_[panel], width = starts_[panel + 1] - begin;
    const int64_t count = std::min(width, columns_ - begin);
    float* const to = first + begin * depth_ + row * width;
    if (stride == 1) {
      for (int64_t j = 0; j < count; ++j) to[j] = values[begin + j] * scale[begin + j];
    } else {
      for (int64_t j = 0; j < count; ++j) to[j] = values[(begin + j) * stride] * scale[begin + j];
    }
    std::fill(to + count, to + width, 0.f);
  }
}

void PackedMatrices::MultiplyPanel(const PackedProduct& p, int64_t begin, int64_t end,
                                   int64_t panel) const {
  const int64_t column = starts_[panel], width = starts_[panel + 1] - column;
  const int64_t columns = std::min(width, columns_ - column);
  const int64_t block_depth = DivideUp(depth_, DivideUp(depth_, kBlockDepth));
  const int64_t blocks = DivideUp(end - begin, kBlockRows);
  const float* b = elements_.data() + (p.matrix * starts_.back() + column) * depth_;
  int64_t row_offsets[kBlockRows + kBlockRows / 4], depth_offsets[kBlockDepth];
  for (int64_t k = 0; k < depth_; k += block_depth) {
    const int64_t depth = std::min(block_depth, depth_ - k), size = depth * width;
    const bool is_dense = p.depth.is_dense(), is_last = k + depth == depth_;
    if (!is_dense) p.depth.List(k, depth, depth_offsets);
    for (int64_t block = 0, row = begin; row < end; ++block) {
      // A few rows that are left over join the block before them.
      const int64_t rows = end - row <= kBlockRows + kBlockRows / 4 ? end - row : kBlockRows;
      const int64_t first = row * p.c_stride + column;
      Finish<float> finish = p.epilogue.From(column, first).finish();
      if (k > 0) finish.bias = nullptr, finish.addend = p.c + first;
      if (!is_last) finish.low = -Activation::kInfinity, finish.high = Activation::kInfinity;
      p.rows.List(row, rows, row_offsets);
      const int64_t share = size / blocks;
      multiply_({p.a + (is_dense ? k : 0), row_offsets, rows, is_dense ? nullptr : depth_offsets,
                 depth, b, columns, p.c + first, p.c_stride, finish, size + block * share,
                 rows == end - row ? size - block * share : share});
      if (is_last) p.epilogue.activation.Curve(p.c + first, rows, columns, p.c_stride);
      row += rows;
    }
    b += size;
  }
}

void PackedMatrices::MultiplyHere(const PackedProduct& product) const {
  for (int64_t panel = 0; panel < num_panels(); ++panel)
    MultiplyPanel(product, 0, product.rows.size(), panel);
}

void PackedMatrices::Multiply(OpKernelContext* context, const PackedProduct& product) const {
  const int64_t rows = product.rows.size(), panels = num_panels();
  int64_t blocks =
      DivideUp(rows, depth_ * columns_ <= kCachedElements ? kBlockRows : kLongBlockRows);
  // How the rows are cut changes no sum, so it may suit the number of threads.
  const int64_t threads = context->num_threads();
  if (threads > 1) blocks = std::max(blocks, std::min(DivideUp(4 * threads, panels), rows / 24));
  const int64_t height = RoundUp(DivideUp(rows, blocks), 24);
  blocks = DivideUp(rows, height);
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task / panels * height;
      MultiplyPanel(product, first, std::min(first + height, rows), task % panels);
    }
  };
  context->ParallelFor(blocks * panels, std::clamp<int64_t>(rows, 8, height) * RowCost() / panels,
                       run);
}

}  // namespace opforge::standard::dense
