#include "runtime/session/prepare/product.h"

#include <algorithm>
#include <set>
#include <string>

#include "framework/host/text/strings.h"

namespace opforge::runtime::prepare {
namespace {

// Returns the explicit_paddings that do what the node does, or none if it is no such Pad.
std::vector<int64_t> PaddingsOf(const Entry* pad, Rewrite* rewrite) {
  if (pad == nullptr || pad->op != "Pad" || !pad->controls.empty()) return {};
  const Tensor* value = rewrite->ValueOf(pad->inputs[1]);
  if (value == nullptr || value->shape() != TensorShape{4, 2}) return {};
  std::vector<int64_t> list(8);
  for (int i = 0; i < 8; ++i) {
    list[i] = value->dtype() == DT_INT32 ? value->flat<int32>()(i) : value->flat<int64>()(i);
    if (list[i] < 0 || list[i] > (i >= 2 && i < 6 ? INT32_MAX : 0)) return {};
  }
  return list;
}

std::optional<Product> OfConvolution(const Entry& entry, const Tensor& filter, Rewrite* rewrite) {
  if (filter.dims() != 4) return std::nullopt;
  Product product = {"OpForge>FusedConv2D",  {entry.inputs[0]}, {}, {filter.dim_size(3)}, 4,
                     filter.dim_size(2) != 1};
  if (entry.op == "DepthwiseConv2dNative") {
    product.op = "OpForge>FusedDepthwiseConv2D";
    product.channels = {filter.dim_size(2) * filter.dim_size(3)};
    product.takes_addend = false;
  }
  std::vector<int64_t> paddings;
  if (entry.op == "Conv2DBackpropInput") {
    // With a longer stride or a dilation, most of the fused op's weights would be zeros.
    for (int d : {1, 2}) {
      if (entry.attr("dilations").ints()[d] != 1 ||
          entry.attr("strides").ints()[d] > filter.dim_size(d - 1))
        return std::nullopt;
    }
    product = {"OpForge>FusedConv2DTranspose",
               {entry.inputs[2], entry.inputs[0]},
               {},
               {filter.dim_size(2)},
               4,
               false};
  } else if (entry.text("padding") == "VALID") {
    paddings = PaddingsOf(rewrite->SourceOf(entry.inputs[0]), rewrite);
  }
  for (const char* name : {"strides", "data_format", "dilations"})
    product.attrs.emplace_back(name, entry.attr(name));
  const bool pads = !paddings.empty();
  product.attrs.emplace_back("padding", pads ? "EXPLICIT" : entry.attr("padding"));
  product.attrs.emplace_back("explicit_paddings",
                             pads ? paddings : entry.attr("explicit_paddings"));
  if (pads) product.inputs[0] = rewrite->SourceOf(entry.inputs[0])->inputs[0];
  return product;
}

// How the weights of a matrix product meet its input.
struct Contraction {
  int depth_axes = 1;
  int rank = 2;  // Of the input, or the least if it is open.
  bool is_open = false, is_transposed = false;
};

// Takes an equation such as "abc,cde->abde": the input's last labels are the weights' first.
std::optional<Contraction> OfEquation(std::string_view equation, const Tensor& weights) {
  const bool is_open = StartsWith(equation, "...");
  if (is_open) equation.remove_prefix(3);
  const std::string_view input = equation.substr(0, equation.find(','));
  if (input.size() == equation.size()) return std::nullopt;
  const std::string_view own = equation.substr(input.size() + 1, weights.dims());
  for (size_t depth = 1; depth < own.size() && depth <= input.size(); ++depth) {
    const std::string_view rows = input.substr(0, input.size() - depth),
                           columns = own.substr(depth);
    const std::string labels = StrCat(input, columns);
    const std::set<char> distinct(labels.begin(), labels.end());
    if (distinct.size() == labels.size() && *distinct.begin() >= 'A' &&
        equation == StrCat(input, ",", input.substr(rows.size()), columns, "->",
                           is_open ? "..." : "", rows, columns)) {
      return Contraction{static_cast<int>(depth), static_cast<int>(input.size()), is_open};
    }
  }
  return std::nullopt;
}

std::optional<Product> OfMatrices(const Entry& entry, const Tensor& weights) {
  std::optional<Contraction> how;
  if (entry.op == "Einsum") {
    how = OfEquation(entry.text("equation"), weights);
  } else if (const bool is_batch = entry.op == "BatchMatMulV2";
             weights.dims() == 2 && !entry.flag(is_batch ? "adj_x" : "transpose_a")) {
    how = {1, 2, is_batch, entry.flag(is_batch ? "adj_y" : "transpose_b")};
  }
  if (!how) return std::nullopt;
  TensorShape channels;
  for (int d = how->depth_axes; d < weights.dims(); ++d)
    channels.AddDim(weights.dim_size(how->is_transposed ? 0 : d));
  return Product{"OpForge>FusedMatMul",
                 {entry.inputs[0]},
                 {{"depth_axes", how->depth_axes},
                  {"least_rank", how->rank},
                  {"most_rank", how->is_open ? int{OF_MAX_RANK} : how->rank},
                  {"is_transposed", how->is_transposed}},
                 channels,
                 how->rank - how->depth_axes + channels.dims(),
                 true};
}

}  // namespace

std::optional<Product> Product::Of(const Entry& entry, Rewrite* rewrite) {
  const std::string_view op = entry.op;
  const bool slides =
      op == "Conv2D" || op == "DepthwiseConv2dNative" || op == "Conv2DBackpropInput";
  const bool multiplies = op == "MatMul" || op == "BatchMatMulV2" || op == "Einsum";
  if ((!slides && !multiplies) || entry.inputs.size() < 2) return std::nullopt;
  const Tensor* weights = rewrite->FloatsOf(entry.inputs[1]);
  if (weights == nullptr || weights->NumElements() == 0) return std::nullopt;
  std::optional<Product> product =
      slides ? OfConvolution(entry, *weights, rewrite) : OfMatrices(entry, *weights);
  if (!product) return std::nullopt;
  product->attrs.emplace_back("weights", *weights);
  product->least_rank = std::max(product->least_rank, entry.output().shape().dims());
  return product;
}

}  // namespace opforge::runtime::prepare
