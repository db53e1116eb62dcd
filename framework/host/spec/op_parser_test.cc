#include "framework/host/spec/op_parser.h"

#include <complex>
#include <string>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/spec/testing/matchers.h"
#include "framework/host/spec/testing/statements.h"

namespace opforge::host {
namespace {

Status Parse(const std::vector<OF_Clause>& clauses, OpDef* op = nullptr,
             std::string_view name = "Op") {
  OpDef ignored;
  return ParseOp(Declaration<OF_OpDecl>(name, clauses), op != nullptr ? op : &ignored);
}

OpDef Parsed(const std::vector<OF_Clause>& clauses) {
  OpDef op;
  EXPECT_TRUE(Succeeds(Parse(clauses, &op)));
  return op;
}

// `clause` in an op that has some attrs and inputs to refer to.
Status ParseAmongOthers(OF_Clause clause) {
  return Parse({Attr("T: type"), Attr("K: int"), Attr("Types: list(type)"), Attr("mode: string"),
                Input("first: T[rows, 3]"), clause});
}

struct Case {
  std::string_view spec;
  std::string_view expected;
};

TEST(AttrSpec, EachKindTakesItsDefaults) {
  const Case cases[] = {
      {"v:int=-7", "int -7"},
      {" v  :  int >= -9 = +4 ", "int 4"},
      {"v: int = -9223372036854775808", "int -9223372036854775808"},
      {"v: float = 1.", "float 1"},
      {"v: float = 2", "float 2"},
      {"v: float = -.25f", "float -0.25"},
      {"v: float = 1.5E+2", "float 150"},
      {"v: float = 1e-60", "float 0"},
      {"v: list(float) = [inf, -inf, nan, 1e-8]", "list(float) [inf, -inf, nan, 1e-08]"},
      {"v: list(bool) = [True, false, 1, 0]", "list(bool) [true, false, true, false]"},
      {R"(v: string = "o'clock")", R"(string 'o\'clock')"},
      {R"(v: string = '\x42\103\n\\\0')", R"(string 'BC\n\\\000')"},
      {"v: list (string) = [']', ',']", "list(string) [']', ',']"},
      {"v: {'same', \"valid\",} = 'valid'", "string 'valid'"},
      {"v: list({'a', 'b'}) >= 1 = ['b']", "list(string) ['b']"},
      {"v: type = DT_BFLOAT16", "type bfloat16"},
      {"v: {float16, float32, float64} = DT_HALF", "type half"},
      {"v: list(numbertype) = [DT_COMPLEX64]", "list(type) [complex64]"},
      {"v: {realnumbertype, bool} = DT_BOOL", "type bool"},
      {"v: list(int) >= 0 = []", "list(int) []"},
      {"v: shape = {}", "shape []"},
      {"v: shape = { unknown_rank: true }", "shape <unknown>"},
      {"v: shape = { dim: { size: -1 name: 'n' }, dim < size: 4 > }", "shape [?,4]"},
      {"v: list(shape) = [{ dim [{size: 1}, {size: 2}] }, {}]", "list(shape) [[1,2], []]"},
      {"v: list(tensor) = [{ dtype: DT_BOOL }]", "list(tensor) [bool[]]"},
  };
  for (const auto& [spec, expected] : cases) {
    const AttrDef attr = Parsed({Attr(spec)}).attrs.at(0);
    EXPECT_EQ(StrCat(AttrKindName(attr.kind, attr.is_list), " ", AttrToString(attr.default_value)),
              expected);
  }
}

TEST(AttrSpec, EachFaultIsNamed) {
  const Case cases[] = {
      {"", "expected a name"},
      {"9v: int", "found '9v'"},
      {"_v: int", "starts with a letter"},
      {"v w: int", "expected ':'"},
      {"v:", "the spec ends"},
      {"T: int", "'T' is taken"},
      {"first: int", "'first' is taken"},
      {"v: integer", "Did you mean 'int'?"},
      {"v: int32", "Did you mean 'int'?"},
      {"v: float32", "Did you mean 'float'?"},
      {"v: int 3", "expected the end of the spec"},
      {"v: int = 1.5", "expected an integer"},
      {"v: int = 99999999999999999999", "does not fit"},
      {"v: int >= 2 = 1", "at least minimum 2"},
      {"v: float >= 0", "only an int"},
      {"v: float = 1e", "expected a number"},
      {"v: bool = yes", "true or false"},
      {"v: string = same", "in quotes"},
      {"v: string = 'a\\", "no closing quote"},
      {"v: string = '\\q'", "not an escape"},
      {"v: {}", "at least one"},
      {"v: {float, 'a'}", "expected a type"},
      {"v: {'a', float}", "in quotes"},
      {"v: {half float}", "expected ',' or '}'"},
      {"v: {DT_FLOAT}", "Did you mean 'float'?"},
      {"v: {half} = DT_FLOAT", "allowed values: half"},
      {"v: realnumbertype = DT_COMPLEX64", "allowed values"},
      {"v: {'same'} = 'sane'", "Did you mean 'same'?"},
      {"v: type = float", "Did you mean 'DT_FLOAT'?"},
      {"v: type = DT_INVALID", "is not a type"},
      {"v: type = DT_QINT8", "'DT_QINT8' is not supported"},
      {"v: quantizedtype", "'quantizedtype' is not supported"},
      {"v: {float, variant}", "'variant' is not supported"},
      {"v: list(func)", "'func' is not supported"},
      {"v: list(list(float))", "cannot hold lists"},
      {"v: list(float", "expected ')'"},
      {"v: list(int) = 1", "expected '['"},
      {"v: list(int) = [1", "expected ',' or ']'"},
      {"v: list(int) >= -2", "cannot be negative"},
      {"v: list(int) >= 3 = [1, 2]", "Length for attr 'v' of 2"},
      {"v: shape = { dim { size: -2 } }", "cannot be negative"},
      {"v: shape = { dims { size: 2 } }", "Did you mean 'dim'?"},
      {"v: shape = { dim {} unknown_rank: true }", "has no dims"},
      {"v: tensor = { int_val: 1 }", "needs a type"},
      {"v: tensor = { dtype: DT_FLOAT int_val: 1 }", "belong in float_val"},
      {"v: tensor = { dtype: DT_INT8 int_val: 128 }", "does not fit in int8"},
      {"v: tensor = { dtype: DT_UINT8 int_val: -1 }", "does not fit in uint8"},
      {"v: tensor = { dtype: DT_INT32 int_val: [1, 2] }", "too many"},
      {"v: tensor = { dtype: DT_COMPLEX64 scomplex_val: 1 }", "two numbers"},
      {"v: tensor = { dtype: DT_INT32 tensor_content: 'ab' }", "the 4 bytes"},
      {"v: tensor = { dtype: DT_INT32 tensor_shape { dim { size: -1 } } }", "the shape [?]"},
      {"v: tensor = { dtype: DT_INT8 tensor_shape { dim { size: 9999999999 } } }", "too large"},
  };
  for (const auto& [spec, expected] : cases) {
    EXPECT_TRUE(FailsWith(ParseAmongOthers(Attr(spec)), {expected})) << spec;
  }
}

template <typename T>
std::vector<T> DefaultElements(std::string_view fields) {
  const std::string spec = StrCat("v: tensor = { tensor_shape { dim { size: 3 } } ", fields, " }");
  const Tensor tensor =
      detail::ToCppForm(Parsed({Attr(spec)}).attrs.at(0).default_value.tensors()[0]);
  return {tensor.flat<T>().data(), tensor.flat<T>().data() + 3};
}

TEST(AttrSpec, ATensorIsFilledWithItsLastValue) {
  using Complex = std::complex<double>;
  EXPECT_EQ(DefaultElements<int16_t>("int_val: -1 int_val: 2 dtype: DT_INT16"),
            (std::vector<int16_t>{-1, 2, 2}));
  EXPECT_EQ(DefaultElements<float>("dtype: DT_FLOAT"), (std::vector<float>{0, 0, 0}));
  EXPECT_EQ(DefaultElements<half>("dtype: DT_HALF half_val: 15360")[2], 1.0f);
  EXPECT_EQ(DefaultElements<Complex>("dtype: DT_COMPLEX128 dcomplex_val: [1, 2, 3, 4]"),
            (std::vector<Complex>{{1, 2}, {3, 4}, {3, 4}}));
  EXPECT_EQ(DefaultElements<std::string>("dtype: DT_STRING string_val: ['a', 'bc']"),
            (std::vector<std::string>{"a", "bc", "bc"}));
  EXPECT_EQ(DefaultElements<uint8_t>(R"(dtype: DT_UINT8 tensor_content: '\1\0\377')"),
            (std::vector<uint8_t>{1, 0, 255}));
}

TEST(ArgSpec, RefersToAttrsThatComeLater) {
  const OpDef op = Parsed({Input("Xs : N*dtype"), Input("v: Ref( float32 )"), Output("ys: Types"),
                           Attr("dtype: type"), Attr("N: int"), Attr("Types: list(type) >= 0")});
  EXPECT_EQ(op.inputs.at(0).name, "Xs");
  EXPECT_EQ(op.inputs[0].type_attr, 0);
  EXPECT_EQ(op.inputs[0].length_attr, 1);
  EXPECT_TRUE(op.inputs.at(1).is_ref);
  EXPECT_EQ(op.inputs[1].type, DT_FLOAT);
  EXPECT_EQ(op.outputs.at(0).type_list_attr, 2);
  EXPECT_EQ(op.attrs[1].minimum, 1);
  EXPECT_EQ(op.attrs[2].minimum, 0);
  EXPECT_TRUE(op.attrs[0].inferred && op.attrs[1].inferred);
  EXPECT_FALSE(op.attrs[2].inferred || op.has_dims || op.is_stateful);
}

TEST(ArgSpec, EachFaultIsNamed) {
  const Case cases[] = {
      {"x half", "expected ':'"},
      {"x: int", "'int32' or 'int64'"},
      {"x: Type", "Did you mean 'Types'?"},
      {"x: variant", "not supported"},
      {"x: mode", "is of kind string"},
      {"x: T * K", "no int attr"},
      {"x: K * Types", "is of kind list(type)"},
      {"x: K *", "the spec ends"},
      {"x: Ref()", "found ')'"},
      {"x: Ref(Ref(T))", "'Ref' is not a type"},
      {"x: list(T)", "'N * T'"},
      {"x: T)", "expected the end"},
      {"x: T[rows", "expected ',' or ']'"},
      {"x: T[rows + 1]", "only an output's"},
      {"x: T[-1]", "Write '?'"},
      {"x: T[..., 2, ...]", "only once"},
      {"x: T[mode]", "only an int attr"},
  };
  for (const auto& [spec, expected] : cases) {
    EXPECT_TRUE(FailsWith(ParseAmongOthers(Input(spec)), {expected})) << spec;
  }
  EXPECT_TRUE(FailsWith(Parse({Attr("N: int = 0"), Input("x: N * bool")}), {"'>= 0'"}));
  EXPECT_TRUE(FailsWith(Parse({Attr("N: int >= -1"), Input("x: N * bool")}), {"negative"}));
}

std::string Bracketed(const OpDef& op, const DimExpr& dim) {
  switch (dim.kind) {
    case DimExpr::kLiteral:
      return StrCat(dim.value);
    case DimExpr::kName:
      return op.dim_names.at(dim.value);
    case DimExpr::kAttr:
      return "attr " + op.attrs.at(dim.value).name;
    case DimExpr::kEllipsis:
      return "...";
    case DimExpr::kDataDependent:
      return "?";
    default:
      return StrCat("(", Bracketed(op, dim.operands.at(0)), "+-*/"[dim.value - OF_DIM_ADD],
                    Bracketed(op, dim.operands.at(1)), ")");
  }
}

TEST(DimsSpec, OutputsComputeWithWhatInputsAndAttrsSet) {
  const OpDef op =
      Parsed({Output("y: float[...,(H-k)/2+1 , H-W-1, W+3*k, ?]"), Attr("k: int"), Attr("N: int"),
              Input("xs: N * float[..., H]"), Input("v: Ref(float[W, H, k])"), Input("s: bool[]"),
              Input("any: bool")});
  EXPECT_EQ(StrJoin(*op.outputs.at(0).dims, " ", [&](auto& dim) { return Bracketed(op, dim); }),
            "... (((H-attr k)/2)+1) ((H-W)-1) (W+(3*attr k)) ?");
  EXPECT_EQ(op.outputs[0].dims_text, "[..., (H-k)/2+1, H-W-1, W+3*k, ?]");
  EXPECT_EQ(StrJoin(op.dim_names, " "), "H W");
  EXPECT_TRUE(op.has_dims && op.inputs[2].dims->empty());
  EXPECT_FALSE(op.inputs[3].dims || op.attrs[0].inferred);
}

TEST(DimsSpec, ASumSubtractsLastSoThatNoStepIsNegative) {
  const OpDef op = Parsed(
      {Input("x: float[A, B, C]"), Output("y: float[(A-B+2*C)/2, A+(B-C), A-(B-C), (A-1)+(B-2)]")});
  EXPECT_EQ(StrJoin(*op.outputs.at(0).dims, " ", [&](auto& dim) { return Bracketed(op, dim); }),
            "(((A+(2*C))-B)/2) ((A+B)-C) ((A+C)-B) (((A+B)-2)-1)");
}

TEST(DimsSpec, EachFaultInAnOutputIsNamed) {
  const Case cases[] = {
      {"y: T[row]", "Did you mean 'rows'?"}, {"y: T[...]", "no input has one"},
      {"y: T[rows / 0]", "divides by zero"}, {"y: T[(rows]", "expected ')'"},
      {"y: T[1 + ?]", "found '?'"},          {"y: T[2.5]", "expected an integer"},
  };
  for (const auto& [spec, expected] : cases) {
    EXPECT_TRUE(FailsWith(ParseAmongOthers(Output(spec)), {expected})) << spec;
  }
}

TEST(OpParser, LongAndDeepSpecsAreRefused) {
  const auto repeat = [](int count, std::string_view text) {
    return StrJoin(std::vector<std::string_view>(count, text), "");
  };
  EXPECT_TRUE(FailsWith(Parse({Output("y: bool[" + repeat(9000, "("))}), {"at most 32"}));
  EXPECT_TRUE(FailsWith(Parse({Output("y: bool[" + repeat(4000, "1+") + "1]")}), {"at most 32"}));
  EXPECT_TRUE(FailsWith(Parse({Input("x: bool[" + repeat(255, "1,") + "]")}), {"at most 254"}));
  EXPECT_TRUE(FailsWith(Parse({Attr("v: shape = {" + repeat(255, "dim {}") + "}")}), {"254"}));
  const Status status = Parse({Attr("v: int" + repeat(100000, " "))});
  EXPECT_TRUE(FailsWith(status, {"at most 16384 bytes"}));
  EXPECT_LT(status.message().size(), 500u);
}

TEST(OpParser, AFailurePointsAtItsFileLineAndColumn) {
  OF_Clause clause = Attr("T: {half, flaot}");
  clause.line = 14;
  EXPECT_EQ(
      Parse({clause}).message(),
      "ops.cc:14: in an attr of op Op, column 11: 'flaot' is not a type. Did you mean 'float'?\n"
      "  T: {half, flaot}\n"
      "            ^");
  EXPECT_TRUE(FailsWith(Parse({Attr("v: {'é' x}")}), {"ops.cc:10:", "column 9:"}));
}

TEST(OpParser, NamesAreCamelCaseInAnyNamespaces) {
  for (std::string_view name : {"A", "Conv2D", "Roi_Pool", "Addons>Text>Split"}) {
    EXPECT_TRUE(Succeeds(Parse({}, nullptr, name)));
  }
  for (std::string_view name : {"", "zero_out", "_Send", "2D", "A B", "A>", ">A", "A>b"}) {
    EXPECT_TRUE(FailsWith(Parse({}, nullptr, name), {"ops.cc:10", "CamelCase"})) << name;
  }
}

TEST(OpParser, ReadsMarksAndRefusesUnknownOnes) {
  const OpDef op = Parsed({Clause(OF_CLAUSE_STATEFUL), Clause(OF_CLAUSE_DEPRECATED, "Use B", 7)});
  EXPECT_TRUE(op.is_stateful);
  EXPECT_EQ(op.deprecation, "Use B");
  EXPECT_EQ(op.deprecated_since, 7);
  EXPECT_TRUE(Parsed({Input("handle: resource")}).is_stateful);
  EXPECT_TRUE(FailsWith(Parse({Clause(OF_CLAUSE_LABEL)}), {"kind 35"}));
}

TEST(Doc, IsSharedOutAndNothingIsLost) {
  const OpDef op =
      Parsed({Input("x: bool"), Output("y: bool"), Attr("k: int"), Clause(OF_CLAUSE_DOC, R"(
    Finds the nearest
    neighbours.

    Note: it is exact.
      knn(x, k)

    x: The points,
      one in a row.
    gone: No such input.
    k:= How many.
    y:
      Their indices.

    See also Sort.
  )")});
  EXPECT_EQ(op.summary, "Finds the nearest neighbours.");
  EXPECT_EQ(op.description,
            "Note: it is exact.\n  knn(x, k)\n\ngone: No such input.\nSee also Sort.");
  EXPECT_EQ(op.inputs.at(0).doc, "The points,\none in a row.");
  EXPECT_EQ(op.attrs.at(0).doc, "How many.");
  EXPECT_EQ(op.outputs.at(0).doc, "Their indices.");
}

}  // namespace
}  // namespace opforge::host
