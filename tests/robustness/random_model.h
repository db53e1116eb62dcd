// RandomModel: a seeded model, and requests for it, whose results no order of running can change.

#ifndef OPFORGE_TESTS_ROBUSTNESS_RANDOM_MODEL_H_
#define OPFORGE_TESTS_ROBUSTNESS_RANDOM_MODEL_H_

#include <algorithm>
#include <initializer_list>
#include <map>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "tests/robustness/model.h"

namespace opforge::model {

class RandomModel : public Model {
 public:
  explicit RandomModel(int seed) : random_(seed) {
    width = OneOf({1, 3, 3, 3, 3, 3, 3, 1100});  // Two rows of the last are a large block.
    for (int rows : {1, 2}) {
      placeholders_.push_back(Append(NewNode("Placeholder", {}, rows)));
      Node constant = NewNode("Const", {}, rows);
      constant.constant = NewValues(rows);
      AddVariable(Append(constant));
    }
    for (int count = 5 + Below(35); count > 0; --count) AddAnyNode();
  }

  // Gives the variables their first values.
  const Request& initialization() const { return initialization_; }

  Request NewRequest() {
    Request request;
    for (int placeholder : placeholders_) request.feeds[{placeholder, 0}];
    for (int count = Below(4); count > 0; --count) {
      const Edge edge = edges_[Below(edges_.size())];
      if (nodes[edge.first].variable < 0) request.feeds[edge];
    }
    for (int count = 1 + Below(5); count > 0; --count) request.fetches.push_back(AnyEdge());
    for (int count = Below(3); count > 0; --count) request.targets.push_back(AnyEdge().first);
    return request;
  }

  void FillFeeds(Request* request) {
    for (auto& [edge, values] : request->feeds) values = NewValues(nodes[edge.first].rows);
  }

 private:
  // The nodes that the next use of a variable must wait for.
  struct Uses {
    std::set<int> writer;  // The last, if there is one.
    std::set<int> readers;
  };

  int Below(size_t end) { return static_cast<int>(random_() % end); }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Values NewValues(int rows) {
    Values values(static_cast<size_t>(rows) * width);
    for (double& value : values) value = Below(199) - 99;
    return values;
  }

  // Mostly a recent one, which makes graphs deep. Of any shape if `rows` is 0.
  Edge AnyEdge(int rows = 0) {
    for (;;) {
      const size_t reach = Below(3) == 0 ? edges_.size() : std::min<size_t>(edges_.size(), 6);
      const Edge edge = edges_.rbegin()[Below(reach)];
      if (rows == 0 || nodes[edge.first].rows == rows) return edge;
    }
  }

  Node NewNode(const char* op, std::vector<Edge> inputs, int rows) {
    return {op, std::move(inputs), {}, rows, -1, {}, OneOf({"", "CPU:0", "GPU:0", "GPU:1"})};
  }

  void AddVariable(int first_value) {
    Node node = NewNode("VariableV2", {}, nodes[first_value].rows);
    node.variable = static_cast<int>(nodes.size());
    variables_.push_back(Append(node));
    initialization_.targets.push_back(static_cast<int>(nodes.size()));
    nodes.push_back(NewChange("Assign", node.variable, {first_value, 0}));
  }

  Node NewChange(const char* op, int variable, Edge value) {
    return {op, {{variable, 0}, value}, {}, nodes[variable].rows, variable, {}, ""};
  }

  void AddAnyNode() {
    const Edge a = AnyEdge();
    const int rows = nodes[a.first].rows;
    const Edge like_a = AnyEdge(rows), b = AnyEdge();
    Node node = OneOf({
        NewNode(OneOf({"Identity", "Neg", "AddVersion", "Detour"}), {a}, rows),
        NewNode(OneOf({"Add", "Sub", "Maximum"}), {a, b}, std::max(rows, nodes[b.first].rows)),
        NewNode(OneOf({"AddN", "Butterfly", "Butterfly"}), {a, like_a}, rows),
        rows == 1 ? NewNode("Pack", {a, like_a}, 2) : NewNode("Unpack", {a}, 1),
        NewChange(OneOf({"Assign", "AssignAdd", "AssignAdd"}), variables_[rows - 1], a),
    });
    if (Below(4) == 0) node.after.insert(AnyEdge().first);
    Append(std::move(node));
  }

  // Adds the control edges without which a variable's readers and writers would race.
  int Append(Node node) {
    const int index = static_cast<int>(nodes.size());
    for (Edge input : node.inputs) {
      const int variable = nodes[input.first].variable;
      if (variable < 0) continue;
      node.after.insert(uses_[variable].writer.begin(), uses_[variable].writer.end());
      if (variable != node.variable) uses_[variable].readers.insert(index);
    }
    if (node.variable >= 0 && node.variable != index) {
      node.after.merge(std::exchange(uses_[node.variable], {{index}, {}}).readers);
    }
    for (int i = 0; i < node.num_outputs(); ++i) edges_.emplace_back(index, i);
    nodes.push_back(std::move(node));
    return index;
  }

  std::mt19937 random_;
  std::vector<Edge> edges_;
  std::vector<int> placeholders_;
  std::vector<int> variables_;  // One for each number of rows.
  std::map<int, Uses> uses_;
  Request initialization_;
};

}  // namespace opforge::model

#endif  // OPFORGE_TESTS_ROBUSTNESS_RANDOM_MODEL_H_
