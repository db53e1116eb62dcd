// An op's specs and its doc. A line that starts with i, o or a is the spec of an input, an output
// or an attr, and the rest from a line that starts with d is the doc.

#include <memory>

#include "framework/binding/shape_inference.h"
#include "framework/host/registry/registry.h"
#include "framework/host/spec/attrs.h"
#include "framework/host/spec/op_parser.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

// Works out the dimensions in the specs, for inputs whose sizes are all `size`.
void InferShapes(const std::shared_ptr<const host::Op>& op, int64_t size) {
  host::Signature signature;
  std::vector<PartialTensorShape> shapes;
  for (const host::ArgDef& input : op->def().inputs) {
    signature.argument_sizes.push_back(1);
    signature.input_types.push_back(input.type == DT_INVALID ? DT_FLOAT : input.type);
    PartialTensorShape& shape = shapes.emplace_back(TensorShape());
    for (const host::DimExpr& dim : input.dims.value_or(std::vector<host::DimExpr>()))
      shape.AddDim(dim.kind == host::DimExpr::kLiteral ? dim.value : size);
  }
  std::shared_ptr<const host::BoundOp> bound;
  if (!Accepts([&] { return host::BoundOp::Bind(op, "node", signature, &bound); })) return;
  std::vector<binding::KnownInput> known(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) known[i].shape = &shapes[i];
  Accepts([&] { return binding::ShapeInference(*bound, known).Run(); });
}

}  // namespace

void Fuzz(std::string_view bytes) {
  const std::vector<std::vector<char>> lines = Lines(bytes);
  std::vector<OF_Clause> clauses;
  for (const std::vector<char>& line : lines) {
    const char letter = line.empty() ? '\n' : line[0];
    if (letter == 'd') {
      clauses.push_back({OF_CLAUSE_DOC, 0, detail::ToAbi(bytes.substr(1)), 0});
      break;
    }
    bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
    if (letter != 'i' && letter != 'o' && letter != 'a') continue;
    const int32_t kind = letter == 'i'   ? OF_CLAUSE_INPUT
                         : letter == 'o' ? OF_CLAUSE_OUTPUT
                                         : OF_CLAUSE_ATTR;
    clauses.push_back({kind, 0, detail::ToAbi(View(line).substr(1)), 0});
  }
  OF_OpDecl decl = {};
  decl.struct_size = sizeof(decl);
  decl.statement = {OF_LITERAL("Op"), OF_LITERAL("op.cc"), 1, static_cast<int32_t>(clauses.size()),
                    clauses.data()};

  const auto library = std::make_shared<host::Library>();
  host::OpDef& def = library->ops.emplace_back();
  if (!Accepts([&] { return host::ParseOp(decl, &def); })) return;
  for (const host::AttrDef& attr : def.attrs) {
    if (attr.default_value.kind() == 0) continue;
    AttrValue value = attr.default_value;
    Require(host::ConformAttr(attr, &value));
    Require(host::SameAttr(value, attr.default_value), host::AttrToString(value));
  }

  host::Registry registry;
  Require(registry.Update(nullptr, library));
  for (const int64_t size : {-1, 0, 3}) {
    Accepts([&] {
      InferShapes(registry.snapshot()->ops.at("Op"), size);
      return OkStatus();
    });
  }
}

}  // namespace opforge::fuzz
