// Product: a convolution or a matrix product whose weights are constant, as a fused op takes it.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_PRODUCT_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_PRODUCT_H_

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

struct Product {
  // Returns the node as a Product, or nothing if no fused op can compute it.
  static std::optional<Product> Of(const Entry& entry, Rewrite* rewrite);

  std::string_view op;
  std::vector<Output> inputs;  // The fused op's first input, then any that follow its addend.
  AttrList attrs;
  TensorShape channels;  // The last sizes of the result, which the weights decide.
  int least_rank;        // The least rank that the result can have.
  bool takes_addend;
};

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_PRODUCT_H_
