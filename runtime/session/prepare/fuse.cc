#include "runtime/session/prepare/fuse.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/session/prepare/activation.h"
#include "runtime/session/prepare/affine.h"
#include "runtime/session/prepare/product.h"

namespace opforge::runtime::prepare {
namespace {

class Chain {
 public:
  explicit Chain(Rewrite* rewrite) : rewrite_(*rewrite) {}

  void FuseProduct(Entry* first, Product product) {
    nodes_ = {first};
    Affine affine = Affine::Identity(product.channels);
    for (std::optional<Affine> next; (next = NextAffine());) {
      // A constant of a higher rank would add dimensions to the result.
      if (std::max(next->shape.dims(), next->least_rank) > product.least_rank ||
          !affine.Append(*next))
        break;
      nodes_.push_back(Next());
    }
    const std::optional<Output> addend = product.takes_addend ? TakeAddend() : std::nullopt;
    TakeActivation();
    std::vector<int32_t> sizes = {1, addend ? 1 : 0};
    sizes.resize(product.inputs.size() + 1, 1);
    if (addend) product.inputs.insert(product.inputs.begin() + 1, *addend);
    AttrList attrs = affine.Attrs({product.channels.num_elements()});
    attrs.insert(attrs.end(), product.attrs.begin(), product.attrs.end());
    Replace(product.op, std::move(product.inputs), std::move(sizes), std::move(attrs));
  }

  // With no product whose rounding errors they would join, a scale and a bias are only taken in
  // that order, and one of each. A graph that subtracts a large mean first keeps its precision.
  void FuseElementwise(Entry* first, Output x) {
    if (FuseActivation(first, x)) return;
    std::optional<Affine> affine = Affine::Of(*first, x, &rewrite_);
    if (!affine || affine->least_rank > std::max(x.shape().dims(), 2)) return;
    TensorShape shape = affine->shape;
    if (shape.dims() > 0 && shape.dim_size(shape.dims() - 1) != shape.num_elements()) return;
    nodes_ = {first};
    const std::optional<Affine> next = affine->shifts ? std::nullopt : NextAffine();
    if (next && !next->scales && next->least_rank == 0 && next->shape.dims() <= shape.dims() &&
        affine->Append(*next)) {
      nodes_.push_back(Next());
    }
    TakeActivation();
    if (nodes_.size() > 1 || first->op == "FusedBatchNormV3") ReplaceElementwise(x, *affine);
  }

 private:
  bool FuseActivation(Entry* first, Output x) {
    const Entry* source = rewrite_.SourceOf(x);
    activation_ = FindActivation(x, source == nullptr ? std::vector{first} : source->readers,
                                 /*takes_all=*/false, &rewrite_);
    nodes_ = activation_.nodes;
    if (nodes_.size() < 2 || nodes_[0] != first) return false;
    ReplaceElementwise(x, Affine::Identity(TensorShape()));
    return true;
  }

  // Returns the node that may join the chain, or null.
  Entry* Next() const { return Rewrite::SoleReaderOf(*nodes_.back()); }

  std::optional<Affine> NextAffine() const {
    if (Next() == nullptr) return std::nullopt;
    return Affine::Of(*Next(), nodes_.back()->output(), &rewrite_);
  }

  std::optional<Output> TakeAddend() {
    Entry* sum = Next();
    if (sum == nullptr || (sum->op != "AddV2" && sum->op != "Add")) return std::nullopt;
    const Output own = nodes_.back()->output(), other = sum->inputs[sum->inputs[0] == own ? 1 : 0];
    // The fused op takes a slow way if the two broadcast.
    if (!own.shape().IsCompatibleWith(other.shape())) return std::nullopt;
    nodes_.push_back(sum);
    return other;
  }

  void TakeActivation() {
    const Entry& last = *nodes_.back();
    activation_ = last.is_pinned
                      ? Activation()
                      : FindActivation(last.output(), last.readers, /*takes_all=*/true, &rewrite_);
    nodes_.insert(nodes_.end(), activation_.nodes.begin(), activation_.nodes.end());
  }

  void ReplaceElementwise(Output x, const Affine& affine) {
    AttrList attrs = affine.Attrs(affine.shape);
    attrs.emplace_back("is_bias_add", affine.least_rank != 0);
    Replace("OpForge>FusedScale", {x}, {1, 0}, std::move(attrs));
  }

  void Replace(std::string_view op, std::vector<Output> inputs, std::vector<int32_t> sizes,
               AttrList attrs) {
    attrs.emplace_back("activation", activation_.name);
    attrs.emplace_back("alpha", activation_.alpha);
    Replacement made = {op, nodes_[0]->node, {std::move(sizes), {}, std::move(attrs)}, {}};
    std::vector<const Node*> controls;
    for (Entry* entry : nodes_) {
      made.key.push_back(entry->node->id);
      controls.insert(controls.end(), entry->controls.begin(), entry->controls.end());
      entry->op = "";
    }
    for (const Output input : inputs) {
      made.signature.input_types.push_back(input.dtype());
      made.key.insert(made.key.end(), {-1, input.node->id, input.index});
    }
    Entry& last = *nodes_.back();
    last.inputs = std::move(inputs);
    last.controls = std::move(controls);
    last.replacement = std::make_unique<Replacement>(std::move(made));
  }

  Rewrite& rewrite_;
  std::vector<Entry*> nodes_;
  Activation activation_;
};

}  // namespace

void Fuse(Rewrite* rewrite) {
  rewrite->FindReaders();
  for (Entry& entry : rewrite->entries()) {
    if (!entry.is_needed) continue;
    if (std::optional<Product> product = Product::Of(entry, rewrite))
      Chain(rewrite).FuseProduct(&entry, std::move(*product));
  }
  rewrite->FindReaders();
  for (Entry& entry : rewrite->entries()) {
    if (!entry.is_needed || entry.op.empty()) continue;
    const auto x = std::find_if(entry.inputs.begin(), entry.inputs.end(),
                                [&](Output input) { return rewrite->ValueOf(input) == nullptr; });
    if (x != entry.inputs.end() && x->dtype() == DT_FLOAT)
      Chain(rewrite).FuseElementwise(&entry, *x);
  }
}

}  // namespace opforge::runtime::prepare
