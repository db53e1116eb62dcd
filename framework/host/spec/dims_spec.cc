#include "framework/host/spec/dims_spec.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/spec/suggest.h"

namespace opforge::host {
namespace {

// The limit for one dimension. It bounds the depth of the tree, and so of any recursion over it.
constexpr int kMaxOperators = 32;

bool HasEllipsis(const ArgDef& arg) {
  return arg.dims && std::any_of(arg.dims->begin(), arg.dims->end(),
                                 [](const DimExpr& dim) { return dim.kind == DimExpr::kEllipsis; });
}

// Reads one dimension other than "..." and "?".
class SizeReader {
 public:
  SizeReader(Scanner& scanner, bool is_output, OpDef* op)
      : scanner_(scanner), is_output_(is_output), op_(op) {}

  DimExpr Sum() {
    DimExpr sum = Product();
    for (;;) {
      const bool adds = AcceptOperator("+");
      if (!adds && !AcceptOperator("-")) return sum;
      sum = adds ? Add(std::move(sum), Product()) : Subtract(std::move(sum), Product());
    }
  }

 private:
  static DimExpr Operation(int64_t operation, DimExpr left, DimExpr right) {
    return {DimExpr::kOperation, operation, {std::move(left), std::move(right)}};
  }

  static bool IsDifference(const DimExpr& dim) {
    return dim.kind == DimExpr::kOperation && dim.value == OF_DIM_SUBTRACT;
  }

  // No intermediate size may be negative, so Add and Subtract move a sum's subtractions to the end:
  // `H - k + 2 * pad` becomes `H + 2 * pad - k`, which is valid even if H is less than k.
  static DimExpr Add(DimExpr left, DimExpr right) {
    if (IsDifference(left)) return Subtract(Add(left.operands[0], right), left.operands[1]);
    if (IsDifference(right)) return Subtract(Add(left, right.operands[0]), right.operands[1]);
    return Operation(OF_DIM_ADD, std::move(left), std::move(right));
  }
  static DimExpr Subtract(DimExpr left, DimExpr right) {
    if (IsDifference(right)) return Subtract(Add(left, right.operands[1]), right.operands[0]);
    return Operation(OF_DIM_SUBTRACT, std::move(left), std::move(right));
  }

  bool AcceptOperator(std::string_view token) {
    const size_t position = scanner_.Position();
    if (!scanner_.Accept(token)) return false;
    if (!is_output_) {
      scanner_.Fail(position, "only an output's dimensions may use arithmetic. Give this one a ",
                    "name of its own, and check it in the kernel.");
    }
    if (++operators_ > kMaxOperators) {
      scanner_.Fail(position, "a dimension may have at most ", kMaxOperators,
                    " operators and parentheses.");
    }
    return true;
  }

  DimExpr Product() {
    DimExpr product = Factor();
    for (;;) {
      const bool multiplies = AcceptOperator("*");
      if (!multiplies && !AcceptOperator("/")) return product;
      const size_t position = scanner_.Position();
      DimExpr factor = Factor();
      if (!multiplies && factor.kind == DimExpr::kLiteral && factor.value == 0) {
        scanner_.Fail(position, "this divides by zero.");
      }
      product = Operation(multiplies ? OF_DIM_MULTIPLY : OF_DIM_DIVIDE, std::move(product),
                          std::move(factor));
    }
  }

  DimExpr Factor() {
    if (AcceptOperator("(")) {
      DimExpr inner = Sum();
      scanner_.Expect(")");
      return inner;
    }
    const char next = scanner_.Peek();
    if (next == '-') {
      scanner_.Fail(scanner_.Position(),
                    "a size cannot be negative. Write '?' for an unknown one.");
    }
    if (absl::ascii_isdigit(next)) return {DimExpr::kLiteral, scanner_.Integer(), {}};
    return Named();
  }

  DimExpr Named() {
    const size_t position = scanner_.Position();
    const std::string_view name = scanner_.Name("a size or a name");
    if (const int index = op_->FindAttr(name); index >= 0) {
      const AttrDef& attr = op_->attrs[index];
      if (attr.kind == OF_ATTR_INT && !attr.is_list) return {DimExpr::kAttr, index, {}};
      scanner_.Fail(position, "only an int attr can be a size, but '", name, "' is of kind ",
                    AttrKindName(attr.kind, attr.is_list), ".");
    }
    std::vector<std::string>& names = op_->dim_names;
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index == names.size()) {
      if (is_output_) FailUnset(position, name);
      names.emplace_back(name);
    }
    return {DimExpr::kName, static_cast<int64_t>(index), {}};
  }

  [[noreturn]] void FailUnset(size_t position, std::string_view name) const {
    std::vector<std::string_view> known(op_->dim_names.begin(), op_->dim_names.end());
    for (const AttrDef& attr : op_->attrs) {
      if (attr.kind == OF_ATTR_INT && !attr.is_list) known.push_back(attr.name);
    }
    scanner_.Fail(position, "'", name, "' is neither a dimension of an input nor an int attr. ",
                  "Write '?' for a size that depends on the data.", Suggest(name, known));
  }

  Scanner& scanner_;
  const bool is_output_;
  OpDef* const op_;
  int operators_ = 0;
};

}  // namespace

void ReadDims(Scanner& scanner, bool is_output, OpDef* op, ArgDef* arg) {
  std::vector<DimExpr>& dims = arg->dims.emplace();
  std::vector<std::string_view> texts;
  scanner.List("]", [&] {
    const size_t position = scanner.Position();
    if (dims.size() == OF_MAX_RANK) {
      scanner.Fail(position, "a tensor may have at most ", OF_MAX_RANK, " dimensions.");
    }
    if (scanner.Accept("...")) {
      if (HasEllipsis(*arg)) scanner.Fail(position, "'...' may stand only once in an argument.");
      if (is_output && std::none_of(op->inputs.begin(), op->inputs.end(), HasEllipsis)) {
        scanner.Fail(position, "an output's '...' repeats an input's, but no input has one.");
      }
      dims.push_back({DimExpr::kEllipsis, 0, {}});
    } else if (scanner.Accept("?")) {
      dims.push_back({DimExpr::kDataDependent, 0, {}});
    } else {
      dims.push_back(SizeReader(scanner, is_output, op).Sum());
    }
    texts.push_back(scanner.Since(position));
  });
  arg->dims_text = StrCat("[", StrJoin(texts, ", "), "]");
  op->has_dims = true;
}

}  // namespace opforge::host
