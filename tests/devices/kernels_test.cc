// Every GPU kernel against the CPU's: for each type that it takes, in results and in refusals.

#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <set>

#include "tests/devices/device_fixture.h"

namespace opforge {
namespace {

struct Case {
  std::vector<Tensor> inputs;
  AttrList attrs = {};
  int variables = 0;  // The first inputs, which are Refs.
};
using Cases = std::vector<Case>;

Tensor Ints(Span<int32> values) {
  Tensor tensor(DT_INT32, {values.size()});
  std::copy(values.begin(), values.end(), tensor.flat<int32>().data());
  return tensor;
}

// With infinities and a NaN, if the type has them.
Tensor Extremes(DataType t) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<Tensor> cast;
  const Literal values = {0.0, -1.0, 50.0, -800.0, 1e30, kInfinity, -kInfinity, std::nan("")};
  EXPECT_TRUE(CallOp("Cast", {values.tensor()}, {{"DstT", t}}, &cast).ok());
  return cast.at(0);
}

const TensorShape kShapes[] = {{}, {1}, {1000}, {3, 1, 5}, {0, 10}, {2, 1, 2, 1, 2, 1, 3}};

Cases Unary(DataType t) {
  Cases cases = {{{Extremes(t)}}};
  for (const TensorShape& shape : kShapes) cases.push_back({{RandomTensor(t, shape, -9, 9)}});
  return cases;
}

Cases Binary(DataType t) {
  Cases cases = {{{Extremes(t), Extremes(t)}}, {{Extremes(t), RandomTensor(t, {8})}}};
  const std::pair<TensorShape, TensorShape> pairs[] = {
      {{}, {}},        {{700}, {700}},      {{5, 3}, {}},
      {{3}, {5, 3}},   {{4, 1, 3}, {5, 1}}, {{1, 3}, {3}},
      {{0, 10}, {10}}, {{2, 3}, {3, 2}},    {{2, 1, 3, 1, 2, 2}, {4, 1, 2, 2, 1}}};
  for (const auto& [x, y] : pairs) cases.push_back({{RandomTensor(t, x), RandomTensor(t, y)}});
  return cases;
}

Cases Reductions(DataType t) {
  Cases cases = {{{Extremes(t), Ints({0})}}};
  const std::pair<TensorShape, std::vector<int32>> all[] = {
      {{5000}, {0}},          {{70, 33}, {0}}, {{3, 70}, {-1}},  {{4, 35, 3, 2}, {1, 3}},
      {{2, 3, 4}, {0, 1, 2}}, {{2, 3}, {}},    {{3, 1}, {1}},    {{0, 10}, {0}},
      {{0, 10}, {1}},         {{2, 3}, {2}},   {{2, 3}, {0, -2}}};
  for (const auto& [shape, axes] : all) {
    for (bool keep : {false, true}) {
      cases.push_back({{RandomTensor(t, shape), Ints(axes)}, {{"keep_dims", keep}}});
    }
  }
  return cases;
}

Cases Rows(DataType t, const std::function<void(Case*, int64_t, int64_t)>& add_labels) {
  Cases cases;
  for (const auto& [rows, classes] : {std::pair(4, 10), {1, 1}, {3, 100}, {0, 10}, {2, 0}}) {
    add_labels(&cases.emplace_back(Case{{RandomTensor(t, {rows, classes}, -90, 90)}}), rows,
               classes);
  }
  return cases;
}

Cases Products(DataType t) {
  Cases cases = {{{RandomTensor(t, {2, 3}), RandomTensor(t, {2, 3})}},
                 {{RandomTensor(t, {3}), RandomTensor(t, {3, 1})}}};
  const auto matrix = [&](int rows, int columns, bool turned) {
    Tensor made(t, turned ? TensorShape{columns, rows} : TensorShape{rows, columns});
    if (!DataTypeIsComplex(t)) return RandomTensor(t, made.shape());
    const Tensor parts =
        RandomTensor(t == DT_COMPLEX64 ? DT_FLOAT : DT_DOUBLE, {2 * rows * columns});
    std::copy_n(static_cast<const char*>(parts.data()), made.TotalBytes(),
                static_cast<char*>(made.data()));
    return made;
  };
  for (const auto& [m, k, n] : {std::tuple(2, 3, 5), {17, 9, 1}, {1, 1, 4}, {0, 3, 2}, {2, 0, 3}}) {
    for (int turns = 0; turns < 4; ++turns) {
      const bool a = (turns & 1) != 0, b = (turns & 2) != 0;
      cases.push_back(
          {{matrix(m, k, a), matrix(k, n, b)}, {{"transpose_a", a}, {"transpose_b", b}}});
    }
  }
  return cases;
}

// In `layout`, V is a variable, s a scalar, and g the gradient.
Cases Updates(DataType t, std::string_view layout) {
  Cases cases;
  for (const auto& [held, given] : {std::pair(300, 300), {0, 0}, {4, 5}}) {
    Case made = {{}, {}, static_cast<int>(layout.rfind('V') + 1)};
    for (char kind : layout) {
      made.inputs.push_back(kind == 's'   ? RandomTensor(t, {}, 0.1, 0.9)
                            : kind == 'V' ? RandomTensor(t, {held}, 1, 9)
                                          : RandomTensor(t, {given}));
    }
    cases.push_back(made);
    if (made.variables > 1)
      cases.push_back({made.inputs, {{"use_nesterov", true}}, made.variables});
  }
  return cases;
}

Cases Biases(DataType t, bool with_bias) {
  Cases cases;
  for (const TensorShape& shape : {TensorShape{70, 3}, {2, 3, 4, 3}, {0, 3}, {2, 4}, {3}}) {
    for (const char* format : {"NHWC", "NCHW"}) {
      cases.push_back({{RandomTensor(t, shape)}, {{"data_format", format}}});
      if (with_bias) cases.back().inputs.push_back(RandomTensor(t, {3}));
    }
  }
  return cases;
}

Cases CasesOf(const std::string& op, DataType t) {
  const auto is = [&](std::set<std::string> ops) { return ops.count(op) != 0; };
  const auto random = [&](const TensorShape& shape) { return RandomTensor(t, shape); };
  if (is({"Neg", "Square", "Sqrt", "Exp", "Log", "Tanh", "Sigmoid", "Relu", "ZerosLike",
          "OnesLike"})) {
    return Unary(t);
  }
  if (is({"Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "Maximum", "Minimum", "Less", "LessEqual",
          "Greater", "GreaterEqual", "ReluGrad", "TanhGrad", "SigmoidGrad"})) {
    return Binary(t);
  }
  if (is({"Sum", "Mean", "Max"})) return Reductions(t);
  if (is({"Softmax", "LogSoftmax"})) return Rows(t, [](Case*, int64_t, int64_t) {});
  if (is({"AssignAdd", "AssignSub"})) return Updates(t, "Vg");
  if (op == "ApplyGradientDescent") return Updates(t, "Vsg");
  if (op == "ApplyMomentum") return Updates(t, "VVsgs");
  if (op == "ApplyAdam") return Updates(t, "VVVssssssg");
  if (op == "MatMul") return Products(t);
  if (is({"BiasAdd", "BiasAddGrad"})) return Biases(t, op == "BiasAdd");
  if (op == "AddN") return {{{random({9})}}, {{random({9}), random({9}), random({9})}}};
  if (op == "Fill")
    return {
        {{Ints({3, 4}), random({})}}, {{Ints({0, 10}), random({})}}, {{Ints({-1}), random({})}}};
  if (op == "BroadcastTo") {
    return {{{random({3, 1}), Ints({2, 3, 4})}},
            {{random({3}), Ints({1, 3})}},
            {{random({3}), Ints({4})}}};
  }
  if (op == "SelectV2")
    return {{{RandomTensor(DT_INT32, {6, 1}, 0, 2), random({6, 4}), random({})}}};
  Cases cases;
  if (op == "Equal") {
    cases = Binary(t);
    cases.push_back({{random({2}), random({3})}, {{"incompatible_shape_error", false}}});
  } else if (op == "Cast") {
    for (const Case& each : Unary(t)) {
      for (DataType to : {DT_FLOAT, DT_DOUBLE}) cases.push_back({each.inputs, {{"DstT", to}}});
    }
  } else if (op == "SoftmaxCrossEntropyWithLogits") {
    cases = Rows(t, [&](Case* c, int64_t rows, int64_t classes) {
      c->inputs.push_back(RandomTensor(t, {rows, classes}, 0, 1));
    });
    cases.push_back({{random({1, 4}), random({3, 4})}});
  } else if (op == "SparseSoftmaxCrossEntropyWithLogits") {
    cases = Rows(t, [](Case* c, int64_t rows, int64_t classes) {
      c->inputs.push_back(RandomTensor(DT_INT64, {rows}, 0, std::max<double>(classes, 1)));
    });
    cases.push_back({{random({2, 3}), Ints({1, 3})}});
  }
  return cases;
}

std::vector<std::complex<double>> Values(const Tensor& tensor) {
  std::vector<Tensor> cast;
  EXPECT_TRUE(CallOp("Cast", {tensor}, {{"DstT", DT_COMPLEX128}}, &cast).ok());
  const auto* values = static_cast<const std::complex<double>*>(cast.at(0).data());
  return {values, values + tensor.NumElements()};
}

void ExpectClose(const Tensor& found, const Tensor& expected) {
  ASSERT_EQ(found.DebugString(), expected.DebugString());
  const DataType t = found.dtype();
  const double tolerance = t == DT_HALF                         ? 2e-3
                           : t == DT_FLOAT || t == DT_COMPLEX64 ? 2e-5
                           : DataTypeIsInteger(t)               ? 0
                                                                : 1e-12;
  const auto xs = Values(found), ys = Values(expected);
  for (size_t i = 0; i < xs.size(); ++i) {
    const bool are_nans = std::isnan(xs[i].real()) && std::isnan(ys[i].real());
    const bool are_close =
        std::isfinite(ys[i].real()) && std::abs(xs[i] - ys[i]) <= tolerance * (1 + std::abs(ys[i]));
    ASSERT_TRUE(xs[i] == ys[i] || are_nans || are_close)
        << "element " << i << " is " << xs[i] << ", but on the CPU " << ys[i];
  }
}

class KernelsTest : public DeviceFixture {
 protected:
  // Inputs are fed, with no shapes known before, so that the kernels themselves must check them.
  OpTest::Result RunOn(std::string_view device, const std::string& op, Case given) {
    root_ = Scope::NewRootScope();
    session_.reset();
    if (op == "SelectV2") {
      std::vector<Tensor> cast;
      EXPECT_TRUE(CallOp("Cast", {given.inputs[0]}, {{"DstT", DT_BOOL}}, &cast).ok());
      given.inputs[0] = cast.at(0);
    }
    std::vector<Feed> feeds;
    OutputList inputs;
    for (const Tensor& value : given.inputs) {
      if (static_cast<int>(inputs.size()) < given.variables) {
        inputs.push_back(Variable(device, value).second);
      } else {
        feeds.emplace_back(inputs.emplace_back(Placeholder(value.dtype())), value);
      }
    }
    NodeBuilder builder(root_.WithDevice(device), op);
    if (op == "AddN") builder.InputList(inputs);
    for (size_t i = 0; op != "AddN" && i < inputs.size(); ++i) builder.Input(inputs[i]);
    const Operation node = builder.Attrs(given.attrs).Finish();
    EXPECT_TRUE(root_.ok()) << root_.status().message();
    std::vector<Fetch> fetches(inputs.begin(), inputs.begin() + given.variables);
    for (int i = 0; i < node.num_outputs(); ++i) fetches.emplace_back(node.output(i));
    return Run(feeds, fetches);
  }

  // Returns whether the call worked.
  bool ExpectAsOnTheCpu(const std::string& op, const Case& given) {
    SCOPED_TRACE(StrCat(op, " of ", StrJoin(given.inputs, ", ")));
    const OpTest::Result cpu = RunOn("CPU:0", op, given);
    const OpTest::Result gpu = RunOn(has_two_ ? "GPU:1" : "GPU:0", op, given);
    EXPECT_EQ(gpu.status.message(), cpu.status.message());
    for (size_t i = 0; i < std::min(cpu.outputs.size(), gpu.outputs.size()); ++i) {
      ExpectClose(gpu.outputs[i], cpu.outputs[i]);
    }
    return gpu.status.ok();
  }
};

TEST_F(KernelsTest, EachGivesWhatTheCpusGives) {
  int checked = 0;
  for (const OF_KernelInfo* kernel : Span(plugin_.info()->kernels, plugin_.info()->num_kernels)) {
    const std::string op(detail::View(kernel->op));
    if (op.rfind("Simulator>", 0) == 0) continue;
    const OF_AttrValue& types = kernel->constraints[0].value;
    for (DataType t : Span(static_cast<const DataType*>(types.values), types.count)) {
      int worked = 0;
      for (const Case& given : CasesOf(op, t)) worked += ExpectAsOnTheCpu(op, given) ? 1 : 0;
      EXPECT_GT(worked, 0) << "no case works for " << op << " on " << DataTypeString(t);
      checked += worked;
    }
  }
  EXPECT_GT(checked, 1000);
}

}  // namespace
}  // namespace opforge
