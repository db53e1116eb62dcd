// GraphDefBuilder: TensorFlow's older way to spell a graph, as a thin layer over Scope.
//
//   GraphDefBuilder b;
//   Node* a = Const({3, 2}, b.opts());
//   My(Const("my op!", b.opts()), a, b.opts().WithName("my_ops_out"));

#ifndef OPFORGE_CC_GRAPH_DEF_BUILDER_H_
#define OPFORGE_CC_GRAPH_DEF_BUILDER_H_

#include <algorithm>
#include <deque>
#include <string_view>
#include <utility>

#include "opforge/cc/node_builder.h"
#include "opforge/cc/scope.h"

namespace opforge {

// Node is TensorFlow's older name for an Operation. A GraphDefBuilder owns the Nodes it gives.
using Node = Operation;

// Builds a graph in TensorFlow's older style. Not safe to use from many threads.
class GraphDefBuilder {
 public:
  // Says how the next node is added. Each With... method returns a changed copy.
  class Options {
   public:
    // Names the next node. A name that is taken is an error.
    Options WithName(std::string_view name) const { return With(scope_.WithExactOpName(name)); }
    // Asks for a device, as Scope::WithDevice does.
    Options WithDevice(std::string_view device) const { return With(scope_.WithDevice(device)); }
    // Sets an attr of the next node, in place of any earlier value.
    Options WithAttr(std::string_view name, AttrValue value) const {
      Options options = *this;
      AttrList& attrs = options.attrs_;
      const auto is_same = [&](const auto& attr) { return attr.first == name; };
      attrs.erase(std::remove_if(attrs.begin(), attrs.end(), is_same), attrs.end());
      attrs.emplace_back(name, std::move(value));
      return options;
    }

    // scope() and attrs() return what a generated wrapper passes to its NodeBuilder.
    const Scope& scope() const { return scope_; }
    const AttrList& attrs() const { return attrs_; }
    // Returns a pointer to the node that lasts as long as the builder, or null if it is not
    // valid().
    Node* Keep(Operation node) const {
      return node.valid() ? &nodes_->emplace_back(node) : nullptr;
    }

   private:
    friend class GraphDefBuilder;

    Options(Scope scope, std::deque<Node>* nodes) : scope_(std::move(scope)), nodes_(nodes) {}

    Options With(Scope scope) const {
      Options options = *this;
      options.scope_ = std::move(scope);
      return options;
    }

    Scope scope_;
    AttrList attrs_;
    std::deque<Node>* nodes_;
  };

  GraphDefBuilder() = default;
  GraphDefBuilder(const GraphDefBuilder&) = delete;
  GraphDefBuilder& operator=(const GraphDefBuilder&) = delete;

  // Returns the default options, with which a wrapper adds its node to this builder's graph.
  const Options& opts() const { return options_; }
  // Returns the scope, which holds the graph and the first failure. Pass it to Session::Create.
  const Scope& scope() const { return options_.scope(); }

 private:
  std::deque<Node> nodes_;
  Options options_{Scope::NewRootScope(), &nodes_};
};

namespace ops {

// Adds a node that holds `value`. Returns null if building the graph has failed.
inline Node* Const(const Literal& value, const GraphDefBuilder::Options& options) {
  return options.Keep(Const(options.scope(), value).op());
}

}  // namespace ops
}  // namespace opforge

#endif  // OPFORGE_CC_GRAPH_DEF_BUILDER_H_
