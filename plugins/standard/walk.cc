#include "plugins/standard/walk.h"

#include <algorithm>
#include <cstdlib>

namespace opforge::standard {
namespace {

constexpr int64_t kTileElements = 4096;
// A square tile, whose cache lines all stay in the first-level cache while it is transposed.
constexpr int64_t kTransposedColumns = 64;

bool Continues(const Axis& inner, const Steps& steps) {
  for (int i = 0; i < kMaxOperands; ++i) {
    if (steps[i] != inner.steps[i] * inner.size) return false;
  }
  return true;
}

void Advance(const Axis& axis, int64_t count, Tile* tile) {
  for (int i = 0; i < kMaxOperands; ++i) tile->data[i] += count * axis.steps[i];
}

// Narrows one of the tile's axes to its piece with this index.
void Narrow(int64_t index, int64_t piece, Axis* axis, Tile* tile) {
  Advance(*axis, index * piece, tile);
  axis->size = std::min(piece, axis->size - index * piece);
}

}  // namespace

Walk::Walk(const std::array<const void*, kMaxOperands>& operands) {
  for (int i = 0; i < kMaxOperands; ++i) {
    data_[i] = static_cast<char*>(const_cast<void*>(operands[i]));
  }
}

void Walk::AddAxis(int64_t size, const Steps& steps) {
  empty_ |= size == 0;
  if (empty_ || size == 1) return;
  if (rank_ > 0 && Continues(axes_[rank_ - 1], steps)) {
    axes_[rank_ - 1].size *= size;
  } else {
    axes_[rank_++] = {size, steps};
  }
}

// If the first input is densest along an outer axis, makes that axis the rows.
bool Walk::PairTransposedAxes() {
  const auto step = [&](int d) { return std::abs(axes_[d].steps[1]); };
  int densest = 0;
  for (int d = 1; d < rank_; ++d) {
    if (step(d) != 0 && step(d) < step(densest)) densest = d;
  }
  if (densest != 0) std::swap(axes_[1], axes_[densest]);
  return densest != 0;
}

void Walk::Run(OpKernelContext* context, TileLoop loop) {
  if (empty_) return;
  while (rank_ < 2) axes_[rank_++] = {1, {}};
  if (rank_ == 2 && axes_[0].size * axes_[1].size <= kTileElements) {
    return loop.run({data_, axes_[1], axes_[0]});
  }

  const int64_t widest = PairTransposedAxes() ? kTransposedColumns : kTileElements;
  const int64_t width = std::min(axes_[0].size, widest);
  const int64_t height = std::min(axes_[1].size, kTileElements / width);
  const int64_t across = DivideUp(axes_[0].size, width), down = DivideUp(axes_[1].size, height);
  int64_t tiles = across * down;
  for (int d = 2; d < rank_; ++d) tiles *= axes_[d].size;

  const auto cost = static_cast<int64_t>(loop.cycles_per_element * width * height) + 10 * rank_;
  context->ParallelFor(tiles, cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      Tile tile = {data_, axes_[1], axes_[0]};
      Narrow(index % across, width, &tile.columns, &tile);
      Narrow(index / across % down, height, &tile.rows, &tile);
      int64_t outer = index / across / down;
      for (int d = 2; d < rank_; outer /= axes_[d++].size) {
        Advance(axes_[d], outer % axes_[d].size, &tile);
      }
      loop.run(tile);
    }
  });
}

}  // namespace opforge::standard
