// Affine: a scale and a bias for each channel. A bias, a batch norm and arithmetic with a constant
// all have this form.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_

#include <optional>
#include <vector>

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

// x * scale + bias, where both are constants that broadcast along the last axes of x.
struct Affine {
  // Returns the map that the node applies to its input `x`, if the map is affine and finite.
  static std::optional<Affine> Of(const Entry& entry, Output x, Rewrite* rewrite);
  // Returns the map that changes nothing.
  static Affine Identity(const TensorShape& shape);

  // Composes this map with `next`, which applies second. Returns false, and changes nothing, unless
  // the shape of `next` is a suffix of `shape`, apart from leading sizes of 1, and the result is
  // finite.
  bool Append(const Affine& next);

  // Returns the attrs "scale" and "bias" of a fused op, each with this shape.
  AttrList Attrs(const TensorShape& attr_shape) const;

  TensorShape shape;
  std::vector<double> scale, bias;
  bool scales = false, shifts = false;
  // If nonzero, the node refuses an x of a lower rank, or an x whose shape does not end in `shape`.
  int least_rank = 0;
};

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_
