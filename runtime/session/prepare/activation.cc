#include "runtime/session/prepare/activation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace opforge::runtime::prepare {
namespace {

// More than any spelling of an activation takes.
constexpr size_t kMostNodes = 16;

// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

// plain(x) + factor(x) * function(argument(x)), where `function` is an op's name, or is empty.
struct Formula {
  Cubic plain = {}, factor = {};
  std::string_view function = {};
  Cubic argument = {};
  float alpha = 0;
};
using MaybeFormula = std::optional<Formula>;

constexpr Cubic kOne = {1}, kX = {0, 1}, kHalfX = {0, 0.5};
constexpr double kRootHalf = 0.7071067811865476, kRootTwoOverPi = 0.7978845608028654;

constexpr std::pair<std::string_view, Formula> kActivations[] = {
    {"relu", {{}, kOne, "Relu", kX}},
    {"relu6", {{}, kOne, "Relu6", kX}},
    {"leaky_relu", {{}, kOne, "LeakyRelu", kX}},
    {"elu", {{}, kOne, "Elu", kX}},
    {"sigmoid", {{}, kOne, "Sigmoid", kX}},
    {"tanh", {{}, kOne, "Tanh", kX}},
    {"swish", {{}, kX, "Sigmoid", kX}},
    {"hard_swish", {{}, {0, 1. / 6}, "Relu6", {3, 1}}},
    {"gelu", {kHalfX, kHalfX, "Erf", {0, kRootHalf}}},
    {"gelu", {{}, kHalfX, "Erfc", {0, -kRootHalf}}},
    {"tanh_gelu", {kHalfX, kHalfX, "Tanh", {0, kRootTwoOverPi, 0, 0.044715 * kRootTwoOverPi}}},
};

// A graph's constants have been rounded to float, perhaps several times.
bool IsNear(const Cubic& a, const Cubic& b) {
  return std::equal(a.begin(), a.end(), b.begin(),
                    [](double x, double y) { return std::abs(x - y) <= 3e-7 * std::abs(y); });
}

// Returns false if the degree is too high.
bool MultiplyBy(const Cubic& other, Cubic* cubic) {
  Cubic product = {};
  for (size_t i = 0; i < product.size(); ++i) {
    for (size_t j = 0; j < product.size(); ++j) {
      if ((*cubic)[i] == 0 || other[j] == 0) continue;
      if (i + j >= product.size()) return false;
      product[i + j] += (*cubic)[i] * other[j];
    }
  }
  *cubic = product;
  return true;
}

// In these two, only one of the operands may have a function.
MaybeFormula Product(Formula a, Formula b) {
  if (a.function.empty()) std::swap(a, b);
  const bool fits =
      b.function.empty() && MultiplyBy(b.plain, &a.plain) && MultiplyBy(b.plain, &a.factor);
  return fits ? MaybeFormula(a) : std::nullopt;
}

MaybeFormula Sum(Formula a, Formula b) {
  if (a.function.empty()) std::swap(a, b);
  for (size_t i = 0; i < a.plain.size(); ++i) a.plain[i] += b.plain[i];
  return b.function.empty() ? MaybeFormula(a) : std::nullopt;
}

Formula Number(double number) { return {{number}}; }

MaybeFormula Apply(const Entry& entry, const Formula& a, const Formula& b) {
  const std::string_view op = entry.op;
  const bool b_is_number = b.function.empty() && b.plain == Number(b.plain[0]).plain;
  if (op == "Add" || op == "AddV2") return Sum(a, b);
  if (op == "Sub") return Sum(a, *Product(b, Number(-1)));
  if (op == "Mul") return Product(a, b);
  if (op == "Neg") return Product(a, Number(-1));
  if ((op == "RealDiv" || op == "Div") && b_is_number) return Product(a, Number(1 / b.plain[0]));
  if (op == "Square") return Product(a, a);
  if (op == "Pow" && b_is_number && b.plain[0] == 3) {
    const MaybeFormula square = Product(a, a);
    return square ? Product(*square, a) : std::nullopt;
  }
  for (const auto& [name, known] : kActivations) {
    if (op != known.function || !a.function.empty()) continue;
    return Formula{{}, kOne, op, a.plain, op == "LeakyRelu" ? entry.attr("alpha").floats()[0] : 0};
  }
  return std::nullopt;
}

// Entries lie in one array, so the order of their addresses is one to run them in.
class Search {
 public:
  Search(Output x, Rewrite* rewrite) : x_(x), rewrite_(*rewrite) {}

  Activation Run(const std::vector<Entry*>& first, bool takes_all) {
    if (first.size() > kMostNodes) return {};
    std::set<Entry*> open(first.begin(), first.end());
    while (!open.empty() && formulas_.size() < kMostNodes) {
      Entry* entry = open.extract(open.begin()).value();
      if (entry->op.empty() || entry->inputs.empty() || entry->inputs.size() > 2) continue;
      const MaybeFormula a = FormulaOf(entry->inputs.front()), b = FormulaOf(entry->inputs.back());
      const MaybeFormula result = a && b ? Apply(*entry, *a, *b) : std::nullopt;
      if (!result) continue;
      formulas_.emplace(entry, *result);
      if (entry->readers.size() <= kMostNodes)
        open.insert(entry->readers.begin(), entry->readers.end());
    }
    for (auto last = formulas_.rbegin(); last != formulas_.rend(); ++last) {
      const Formula& found = last->second;
      for (const auto& [name, known] : kActivations) {
        if (found.function != known.function || !IsNear(found.plain, known.plain) ||
            !IsNear(found.factor, known.factor) || !IsNear(found.argument, known.argument)) {
          continue;
        }
        const std::set<Entry*> nodes = NodesBehind(last->first);
        const auto holds = [&](const std::vector<Entry*>& some) {
          return std::all_of(some.begin(), some.end(),
                             [&](Entry* e) { return nodes.count(e) != 0; });
        };
        const auto is_inner = [&](const Entry* e) { return !e->is_pinned && holds(e->readers); };
        if ((!takes_all || holds(first)) && std::all_of(nodes.begin(), --nodes.end(), is_inner))
          return {name, found.alpha, {nodes.begin(), nodes.end()}};
      }
    }
    return {};
  }

 private:
  MaybeFormula FormulaOf(Output tensor) const {
    if (tensor == x_) return Formula{kX};
    const Tensor* value = rewrite_.FloatsOf(tensor);
    if (value != nullptr && value->dims() == 0) return Number(value->scalar<float>()());
    const auto found = formulas_.find(rewrite_.SourceOf(tensor));
    return found == formulas_.end() ? std::nullopt : MaybeFormula(found->second);
  }

  std::set<Entry*> NodesBehind(Entry* last) const {
    std::set<Entry*> nodes = {last};
    for (auto entry = formulas_.rbegin(); entry != formulas_.rend(); ++entry) {
      if (nodes.count(entry->first) == 0) continue;
      for (const Output input : entry->first->inputs) {
        if (formulas_.count(rewrite_.SourceOf(input)) != 0) nodes.insert(rewrite_.SourceOf(input));
      }
    }
    return nodes;
  }

  const Output x_;
  Rewrite& rewrite_;
  std::map<Entry*, Formula> formulas_;
};

}  // namespace

Activation FindActivation(Output x, const std::vector<Entry*>& first, bool takes_all,
                          Rewrite* rewrite) {
  return Search(x, rewrite).Run(first, takes_all);
}

}  // namespace opforge::runtime::prepare
