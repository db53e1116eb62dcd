// Affine: a scale and a bias for each channel, as a bias, a batch norm and arithmetic with a
// constant each are.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_

#include <optional>
#include <vector>

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

// x * scale + bias, where both are constants that broadcast along the last axes of x.
struct Affine {
  // Returns what the node makes of its input `x`, if that is such a map with finite numbers.
  static std::optional<Affine> Of(const Entry& entry, Output x, Rewrite* rewrite);
  // Returns the map that changes nothing.
  static Affine Identity(const TensorShape& shape);

  // Makes this the map that applies `next` afterwards. Returns false, and changes nothing, unless
  // the shape of `next` is an end of this one's, apart from sizes of 1 at its front.
  bool Append(const Affine& next);

  // Returns the attrs of a fused op, in which both have this shape.
  AttrList Attrs(const TensorShape& attr_shape) const;

  TensorShape shape;
  std::vector<double> scale, bias;
  bool scales = false, shifts = false;
  // If it is not 0, the node refuses an x of a lower rank, or with other than `shape` at its end.
  int least_rank = 0;
};

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_AFFINE_H_
