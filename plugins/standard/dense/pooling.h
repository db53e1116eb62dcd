// What maximum and average pooling share: their shapes, and the loop over their windows.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_POOLING_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_POOLING_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/dense/window.h"

// The end of the doc of every pooling op.
#define OPFORGE_POOLING_DOC                                                                    \
  "ksize: The window's size, as [1, height, width, 1].\n"                                      \
  "strides: How far the window moves, as [1, down, across, 1].\n"                              \
  "padding: With VALID, windows stay inside the image. With SAME, they reach out far enough\n" \
  "  for ceil(size / stride) outputs. What lies outside is left out.\n"                        \
  "data_format: Only NHWC is supported.\n"

namespace opforge::standard::dense {

inline TensorShape PooledShape(const Geometry& pool) {
  return {pool.batch, pool.y.output, pool.x.output, pool.channels};
}

// Gives output 0 the shape that pooling input 0 has. `name` is that input's.
inline Status InferPooledShape(InferenceContext* c, const char* name, Geometry* pool) {
  Window window;
  OPFORGE_RETURN_IF_ERROR(window.Read(*c));
  OPFORGE_RETURN_IF_ERROR(window.Place(name, InputShape(c, 0), nullptr, pool));
  c->set_output(0, window.OutputShape(c, c->input(0), *pool, c->Dim(c->input(0), 3)));
  return OkStatus();
}

// The windows of a pooling whose output has elements. The output's rows are counted through the
// whole batch, and offsets are from the start of the whole input.
class PoolWindows {
 public:
  PoolWindows(OpKernelContext* context, const Geometry& pool)
      : pool_(pool), columns_(context, {pool.x.output}) {
    for (int64_t x = 0; x < pool.x.output; ++x) {
      const Taps inputs = pool.x.InputsOf(x);
      columns_.data()[x] = {inputs.first * pool.channels, inputs.count};
    }
  }

  int64_t RowCost() const {
    const int64_t taps = pool_.y.InputsOf(0).count * pool_.x.InputsOf(0).count;
    return pool_.x.output * DivideUp(pool_.channels, 8) * (taps + 4);
  }

  // Calls `body(windows, offset of the row in the output)` for the rows [begin, end).
  template <typename Body>
  void ForRows(int64_t begin, int64_t end, Body body) const {
    const int64_t pixel = pool_.channels, input_row = pool_.x.input * pixel;
    WindowRow windows = {{}, input_row, columns_.data(), pixel, pool_.x.output, pixel, pixel};
    for (int64_t row = begin; row < end; ++row) {
      const Taps inputs = pool_.y.InputsOf(row % pool_.y.output);
      const int64_t first = row / pool_.y.output * pool_.y.input + inputs.first;
      windows.rows = {first * input_row, inputs.count};
      body(windows, row * pool_.x.output * pixel);
    }
  }

  // The same for all rows, on the context's threads.
  template <typename Body>
  void ForAllRows(OpKernelContext* context, Body body) const {
    context->ParallelFor(pool_.batch * pool_.y.output, RowCost(),
                         [&](int64_t begin, int64_t end) { ForRows(begin, end, body); });
  }

 private:
  const Geometry& pool_;
  const Scratch<Taps> columns_;
};

// Sets output 0 to what `reduce` makes of the windows of input 0, whose name is `name`.
template <typename T>
Status Pool(OpKernelContext* context, const Window& window, const char* name,
            typename WindowKernels<T>::Reduce reduce) {
  const Tensor& input = context->input(0);
  Geometry pool;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(window.Place(name, input.shape(), nullptr, &pool));
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, PooledShape(pool), &output));
  if (output->NumElements() == 0) return OkStatus();
  const T* images = input.flat<T>().data();
  T* pooled = output->flat<T>().data();
  PoolWindows(context, pool).ForAllRows(context, [&](const WindowRow& windows, int64_t row) {
    reduce(windows, images, pooled + row);
  });
  return OkStatus();
}

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_POOLING_H_
