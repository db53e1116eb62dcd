// Model: a graph as plain data, and an interpreter for it that shares no code with the runtime.

#ifndef OPFORGE_TESTS_ROBUSTNESS_MODEL_H_
#define OPFORGE_TESTS_ROBUSTNESS_MODEL_H_

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace opforge::model {

// A row of `width` elements, or two such rows as a matrix.
using Values = std::vector<double>;

// A node's index, and that of one of its outputs.
using Edge = std::pair<int, int>;

struct Node {
  std::string op;
  std::vector<Edge> inputs;
  std::set<int> after;
  int rows = 1;       // Of each output.
  int variable = -1;  // The node of the variable that its output stands for, if any.
  Values constant;
  std::string device;

  int num_outputs() const { return op == "Butterfly" || op == "Unpack" ? 2 : 1; }
};

struct Model {
  int width = 1;
  std::vector<Node> nodes;
};

struct Request {
  std::map<Edge, Values> feeds;
  std::vector<Edge> fetches;
  std::vector<int> targets;
};

// Keeps the variables from one run to the next, as a session does.
class Interpreter {
 public:
  explicit Interpreter(const Model& model) : model_(model) {}

  std::vector<Values> Run(const Request& request) {
    tensors_ = request.feeds;
    needed_.clear();
    for (Edge fetch : request.fetches) Need(fetch);
    for (int target : request.targets) Need(target);
    for (int index : needed_) {
      const std::vector<Values> outputs = Compute(model_.nodes[index]);
      for (int i = 0; i < static_cast<int>(outputs.size()); ++i) {
        tensors_.emplace(Edge(index, i), outputs[i]);  // A feed stays.
      }
    }
    std::vector<Values> fetched;
    for (Edge fetch : request.fetches) fetched.push_back(Read(fetch));
    return fetched;
  }

 private:
  void Need(Edge edge) {
    if (tensors_.count(edge) == 0) Need(edge.first);
  }

  // A node all of whose outputs are fed never runs.
  void Need(int index) {
    const Node& node = model_.nodes[index];
    if (tensors_.count({index, 0}) != 0 && tensors_.count({index, node.num_outputs() - 1}) != 0)
      return;
    if (!needed_.insert(index).second) return;
    for (Edge input : node.inputs) Need(input);
    for (int earlier : node.after) Need(earlier);
  }

  const Values& Read(Edge edge) {
    const int variable = model_.nodes[edge.first].variable;
    return variable >= 0 ? variables_[variable] : tensors_.at(edge);
  }

  std::vector<Values> Compute(const Node& node) {
    const std::string& op = node.op;
    if (op == "VariableV2") return {};
    if (op == "Const") return {node.constant};
    const Values a = Read(node.inputs.front()), b = Read(node.inputs.back());
    const auto each = [&](auto function) {
      Values result(std::max(a.size(), b.size()));
      for (size_t i = 0; i < result.size(); ++i)
        result[i] = function(a[i % a.size()], b[i % b.size()]);
      return result;
    };
    if (op == "Assign" || op == "AssignAdd") {
      variables_[node.variable] = op == "Assign" ? b : each(std::plus());
      return {};
    }
    if (op == "Identity" || op == "Detour") return {a};
    if (op == "Neg") return {each([](double x, double) { return -x; })};
    if (op == "AddVersion") return {each([](double x, double) { return x + 1; })};
    if (op == "Maximum") return {each([](double x, double y) { return std::max(x, y); })};
    if (op == "Sub") return {each(std::minus())};
    if (op == "Add" || op == "AddN") return {each(std::plus())};
    if (op == "Butterfly") return {each(std::plus()), each(std::minus())};
    if (op == "Unpack") {
      const auto middle = a.begin() + model_.width;
      return {Values(a.begin(), middle), Values(middle, a.end())};
    }
    Values packed = a;
    packed.insert(packed.end(), b.begin(), b.end());
    return {packed};
  }

  const Model& model_;
  std::map<int, Values> variables_;
  std::map<Edge, Values> tensors_;
  std::set<int> needed_;
};

}  // namespace opforge::model

#endif  // OPFORGE_TESTS_ROBUSTNESS_MODEL_H_
