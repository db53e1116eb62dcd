#include "framework/host/spec/op_parser.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "framework/host/spec/arg_spec.h"
#include "framework/host/spec/attr_spec.h"
#include "framework/host/spec/doc.h"
#include "framework/host/spec/scanner.h"

namespace opforge::host {
namespace {

using detail::View;

// CamelCase, after any number of "Namespace>".
bool IsOpName(std::string_view name) {
  for (;;) {
    const size_t end = name.find('>');
    if (!IsName(name.substr(0, end)) || name[0] > 'Z') return false;
    if (end == name.npos) return true;
    name.remove_prefix(end + 1);
  }
}

uint32_t LevelOf(const OpDef& op) {
  uint32_t level = op.is_random || op.is_batchable ? 2 : 1;
  const auto need = [&](uint32_t other) { level = std::max(level, other); };
  for (const std::vector<ArgDef>* arguments : {&op.inputs, &op.outputs}) {
    for (const ArgDef& arg : *arguments)
      need(arg.is_optional || arg.is_mutable || arg.is_strided ? 2 : detail::LevelOf(arg.type));
  }
  for (const AttrDef& attr : op.attrs) {
    if (attr.kind == OF_ATTR_DOUBLE) need(2);
    for (const DataType type : attr.allowed.types()) need(detail::LevelOf(type));
    for (const DataType type : attr.default_value.types()) need(detail::LevelOf(type));
  }
  return level;
}

class OpParser {
 public:
  OpParser(const OF_Statement& statement, OpDef* op)
      : statement_(statement), clauses_(statement.clauses, statement.num_clauses), op_(op) {}

  // Clauses may come in any order, so each kind is read after the kinds that it refers to.
  Status Parse() {
    ReadSpecs(OF_CLAUSE_ATTR, "attr", &op_->attrs, ReadAttrSpec);
    ReadSpecs(OF_CLAUSE_INPUT, "input", &op_->inputs,
              [&](Scanner& scanner, ArgDef* arg) { ReadArgSpec(scanner, false, op_, arg); });
    ReadSpecs(OF_CLAUSE_OUTPUT, "output", &op_->outputs,
              [&](Scanner& scanner, ArgDef* arg) { ReadArgSpec(scanner, true, op_, arg); });
    for (const OF_Clause& clause : clauses_) {
      switch (clause.kind) {
        case OF_CLAUSE_ATTR:
        case OF_CLAUSE_INPUT:
        case OF_CLAUSE_OUTPUT:
          break;
        case OF_CLAUSE_DOC:
          ApplyDoc(View(clause.text), op_);
          break;
        case OF_CLAUSE_STATEFUL:
          op_->is_stateful = true;
          break;
        case OF_CLAUSE_BATCHABLE:
          op_->is_batchable = true;
          break;
        case OF_CLAUSE_RANDOM:
          op_->is_random = true;
          break;
        case OF_CLAUSE_DEPRECATED:
          op_->deprecation = View(clause.text);
          op_->deprecated_since = clause.number;
          break;
        default:
          return UnknownClause(statement_, clause, "op");
      }
    }
    OPFORGE_RETURN_IF_ERROR(GiveDefaultsToOptionalTypes());
    AddNewValues();
    op_->abi_level = LevelOf(*op_);
    return OkStatus();
  }

 private:
  // A type attr that only optional inputs decide needs a value when all those inputs are left out.
  // If no output has that type, any value will do.
  Status GiveDefaultsToOptionalTypes() {
    for (const ArgDef& input : op_->inputs) {
      if (!input.is_optional || input.type_attr < 0) continue;
      AttrDef& attr = op_->attrs[input.type_attr];
      const auto needs_it = [&](const ArgDef& other) {
        return other.type_attr == input.type_attr && !other.is_optional;
      };
      if (attr.default_value.kind() != 0 ||
          std::any_of(op_->inputs.begin(), op_->inputs.end(), needs_it))
        continue;
      if (std::any_of(op_->outputs.begin(), op_->outputs.end(), needs_it)) {
        return errors::InvalidArgument(op_->source, ": an output of op ", op_->name,
                                       " has the type ", attr.name, ", which is unknown when '",
                                       input.name, "' is left out. Give the attr a default.");
      }
      attr.default_value = attr.allowed.types().empty() ? DT_FLOAT : attr.allowed.types()[0];
    }
    return OkStatus();
  }

  void AddNewValues() {
    for (size_t i = 0; i < op_->inputs.size(); ++i) {
      if (!op_->inputs[i].is_mutable) continue;
      ArgDef& output = op_->outputs.emplace_back(op_->inputs[i]);
      output.mutated_input = static_cast<int>(i);
      output.is_strided = false;
      output.dims.reset();  // It has the input's shape, whatever the spec leaves open.
      output.doc =
          "The input's new value. In NumPy and PyTorch, the input changes in place instead.";
    }
  }

  template <typename Def, typename ReadRest>
  void ReadSpecs(int32_t kind, std::string_view role, std::vector<Def>* defs, ReadRest read_rest) {
    for (const OF_Clause& clause : clauses_) {
      if (clause.kind != kind) continue;
      const std::string context =
          StrCat(SourceOf(statement_, clause), ": in an ", role, " of op ", op_->name);
      Scanner scanner(View(clause.text), context);
      Def def;
      def.spec = View(clause.text);
      def.name = ReadNewName(scanner);
      read_rest(scanner, &def);
      scanner.ExpectEnd();
      defs->push_back(std::move(def));
    }
  }

  std::string_view ReadNewName(Scanner& scanner) {
    const size_t position = scanner.Position();
    const std::string_view name = scanner.Name("a name that starts with a letter");
    scanner.Expect(":");
    if (!names_.insert(name).second) {
      scanner.Fail(position, "the name '", name,
                   "' is taken. An op's inputs, outputs and attrs each need a different name.");
    }
    return name;
  }

  const OF_Statement& statement_;
  const Span<OF_Clause> clauses_;
  OpDef* const op_;
  std::set<std::string_view> names_;
};

}  // namespace

SourceLocation SourceOf(const OF_Statement& statement, const OF_Clause& clause) {
  return {std::string(statement.file.size == 0 ? "<unknown file>" : View(statement.file)),
          clause.line != 0 ? clause.line : statement.line};
}

Status UnknownClause(const OF_Statement& statement, const OF_Clause& clause,
                     std::string_view what) {
  return errors::InvalidArgument(SourceOf(statement, clause), ": the ", what, " ",
                                 View(statement.op), " has a clause of kind ", clause.kind,
                                 ", which no ", what, " can have at ABI level ", OF_ABI_LEVEL, ".");
}

Status ParseOp(const OF_OpDecl& decl, OpDef* op) {
  *op = OpDef();
  op->name = View(decl.statement.op);
  op->source = SourceOf(decl.statement);
  op->infer_shapes = decl.infer_shapes;
  op->infer_shapes_user = decl.user;
  if (!IsOpName(op->name)) {
    return errors::InvalidArgument(
        op->source, ": '", op->name, "' cannot be the name of an op. Write it in CamelCase, with ",
        "a capital letter first, as in 'ZeroOut' or 'Namespace>ZeroOut'.");
  }
  try {
    return OpParser(decl.statement, op).Parse();
  } catch (const Error& error) {
    return error.status();
  }
}

}  // namespace opforge::host
