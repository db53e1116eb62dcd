// Walk: visits the elements of several strided arrays in step, whatever their rank and type. It
// cuts them into tiles, so that all which is compiled for each op and type is one loop over a tile.

#ifndef OPFORGE_PLUGINS_STANDARD_WALK_H_
#define OPFORGE_PLUGINS_STANDARD_WALK_H_

#include <array>
#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/rounding.h"

namespace opforge::standard {

// Operand 0 is written, and the others are read.
inline constexpr int kMaxOperands = 4;
// For each operand, the bytes from one element to the next along some axis.
using Steps = std::array<int64_t, kMaxOperands>;

struct Axis {
  int64_t size;
  Steps steps;
};

struct Tile {
  template <typename T>
  T* Row(int operand, int64_t row) const {
    return reinterpret_cast<T*>(data[operand] + row * rows.steps[operand]);
  }
  // In elements, along a row.
  template <typename T>
  int64_t Stride(int operand) const {
    return columns.steps[operand] / static_cast<int64_t>(sizeof(T));
  }

  std::array<char*, kMaxOperands> data;
  Axis rows;
  Axis columns;
};

struct TileLoop {
  void (*run)(const Tile&) = nullptr;
  double cycles_per_element = 0;
};

class Walk {
 public:
  // The first element of each operand.
  explicit Walk(const std::array<const void*, kMaxOperands>& operands);

  // Adds an axis outside those that were added before. The sizes' product must fit in memory.
  void AddAxis(int64_t size, const Steps& steps);

  // The tiles do not depend on the number of threads, and so neither does any result.
  void Run(OpKernelContext* context, TileLoop loop);

 private:
  bool PairTransposedAxes();

  std::array<char*, kMaxOperands> data_;
  bool empty_ = false;
  // Innermost first. No size is 1, so there are fewer than a count has bits.
  int rank_ = 0;
  Axis axes_[64];
};

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_WALK_H_
