// Testing an op's kernel and its shapes with GoogleTest.
//
//   TEST(ZeroOutTest, KeepsTheChosenElement) {
//     const OpTest op("ZeroOut", {{"preserve_index", 1}});
//     EXPECT_TRUE(op.Call({{5, 4, 3}}).Gives({{0, 4, 0}}));
//     EXPECT_TRUE(op.Infer({{DT_INT32, {-1}}}).Gives({"[?]"}));
//   }
//
// Link the op into the test, or load it first with LoadOpLibrary.

#ifndef OPFORGE_TESTING_H_
#define OPFORGE_TESTING_H_

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/visit_type.h"
#include "opforge/client.h"

namespace opforge {
namespace detail {

// One element of a tensor, in a form that holds an element of any type exactly.
struct Element {
  std::complex<long double> number;
  std::string text;
};

inline Element ElementAt(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() == DT_STRING) return {{}, tensor.flat<std::string>()(i)};
  if (tensor.dtype() == DT_RESOURCE) return {{}, tensor.flat<ResourceHandle>()(i).name};
  return VisitNumberType(tensor.dtype(), [&](auto zero) -> Element {
    const auto part = [&](int64_t k) -> long double {
      return Widened<decltype(zero)>(static_cast<const decltype(zero)*>(tensor.data())[k]);
    };
    if (DataTypeIsComplex(tensor.dtype())) return {{part(2 * i), part(2 * i + 1)}, ""};
    return {part(i), ""};
  });
}

inline ::testing::Message Show(const Tensor& tensor, int64_t i) {
  const Element element = ElementAt(tensor, i);
  if (IsText(tensor.dtype())) return ::testing::Message() << ::testing::PrintToString(element.text);
  if (DataTypeIsComplex(tensor.dtype())) return ::testing::Message() << element.number;
  return ::testing::Message() << element.number.real();
}

inline bool IsNear(long double a, long double b, double tolerance) {
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= tolerance * std::max(1.0L, std::abs(b));
}

}  // namespace detail

// Checks that a tensor has the type, shape and elements of `expected`. An element may be off by
// `tolerance` times the larger of 1 and the expected magnitude. NaN equals NaN.
inline ::testing::AssertionResult TensorIs(const Tensor& actual, const Literal& expected,
                                           double tolerance = 0) {
  if (!expected.status().ok()) return ::testing::AssertionFailure() << expected.status();
  const Tensor& wanted = expected.tensor();
  if (actual.dtype() != wanted.dtype() || !actual.IsSameSize(wanted)) {
    return ::testing::AssertionFailure()
           << "it is " << actual.DebugString() << ", not " << wanted.DebugString();
  }
  for (int64_t i = 0; i < actual.NumElements(); ++i) {
    const detail::Element a = detail::ElementAt(actual, i), b = detail::ElementAt(wanted, i);
    if (a.text != b.text || !detail::IsNear(a.number.real(), b.number.real(), tolerance) ||
        !detail::IsNear(a.number.imag(), b.number.imag(), tolerance)) {
      return ::testing::AssertionFailure() << "element " << i << " is " << detail::Show(actual, i)
                                           << ", not " << detail::Show(wanted, i);
    }
  }
  return ::testing::AssertionSuccess();
}

// Checks that a status is a failure whose message contains `text`.
inline ::testing::AssertionResult FailsWith(const Status& status, std::string_view text) {
  if (!status.ok() && status.message().find(text) != std::string_view::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "the status is " << status << "\nbut should be a failure with: " << text;
}

// One op with its attrs. Each method takes one item for each input argument.
class OpTest {
 public:
  // What a call gave: its `status`, and after a success its `outputs`.
  struct Result {
    // Checks that the call succeeded, and compares each output as TensorIs does.
    ::testing::AssertionResult Gives(const detail::ListOf<Literal>& expected,
                                     double tolerance = 0) const {
      if (!status.ok()) return ::testing::AssertionFailure() << status;
      if (outputs.size() != expected.size()) {
        return ::testing::AssertionFailure()
               << "there are " << outputs.size() << " outputs, not " << expected.size();
      }
      for (size_t i = 0; i < outputs.size(); ++i) {
        const ::testing::AssertionResult same = TensorIs(outputs[i], expected[i], tolerance);
        if (!same) return ::testing::AssertionFailure() << "output " << i << ": " << same.message();
      }
      return ::testing::AssertionSuccess();
    }
    // Checks that the status is a failure whose message has this text in it.
    ::testing::AssertionResult FailsWith(std::string_view text) const {
      return opforge::FailsWith(status, text);
    }

    Status status;
    std::vector<Tensor> outputs;
  };

  // What shape inference gave: its `status`, and after a success the shapes of the `outputs`.
  struct Shapes {
    // Checks that inference succeeded with these shapes, each written as "[?,3]", "[]" or
    // "<unknown>".
    ::testing::AssertionResult Gives(std::initializer_list<std::string> expected) const {
      if (!status.ok()) return ::testing::AssertionFailure() << status;
      const std::string actual = StrJoin(outputs, " "), wanted = StrJoin(expected, " ");
      if (actual == wanted) return ::testing::AssertionSuccess();
      return ::testing::AssertionFailure() << "the shapes are " << actual << ", not " << wanted;
    }
    // Checks that the status is a failure whose message has this text in it.
    ::testing::AssertionResult FailsWith(std::string_view text) const {
      return opforge::FailsWith(status, text);
    }

    Status status;
    std::vector<PartialTensorShape> outputs;
  };

  // What a shape function is told about an argument: {DT_FLOAT, {-1, 3}}; {DT_FLOAT} for an unknown
  // rank; a Tensor for a known value; or List({...}) of such descriptions.
  class Known {
   public:
    // Describes one tensor by its type and shape, or by its value.
    Known(DataType dtype, PartialTensorShape shape = {})
        : tensors_{{dtype, std::move(shape), {}}} {}
    Known(const Tensor& value) : tensors_{{value.dtype(), value.shape(), value}} {}
    // Describes the tensors of a list argument.
    static Known List(std::initializer_list<Known> items) {
      Known list;
      for (const Known& item : items)
        list.tensors_.insert(list.tensors_.end(), item.tensors_.begin(), item.tensors_.end());
      return list;
    }

   private:
    friend class OpTest;

    struct Item {
      DataType dtype;
      PartialTensorShape shape;
      Tensor value;
    };

    Known() = default;

    std::vector<Item> tensors_;
  };

  // Takes the name of a loaded op, and the attrs for all its calls.
  explicit OpTest(std::string op, AttrList attrs = {})
      : op_(std::move(op)), attrs_(std::move(attrs)) {}

  // Runs the kernel, with the checks that every call has.
  Result Call(const detail::ListOf<Argument>& arguments) const {
    Result result;
    result.status = CallOp(op_, arguments, attrs_, &result.outputs);
    return result;
  }

  // Applies the spec's dimensions and the shape function, as adding a node to a graph does.
  Shapes Infer(const detail::ListOf<Known>& arguments) const {
    const Scope scope = Scope::NewRootScope();
    NodeBuilder builder(scope, op_);
    for (const Known& argument : arguments) {
      OutputList inputs;
      for (const auto& [dtype, shape, value] : argument.tensors_) {
        inputs.push_back(value.IsInitialized() ? ops::Const(scope, value)
                                               : NodeBuilder(scope, "Placeholder")
                                                     .Attr("dtype", dtype)
                                                     .Attr("shape", shape)
                                                     .Finish()
                                                     .output(0));
      }
      builder.InputList(inputs);
    }
    const Operation node = builder.Attrs(attrs_).Finish();
    Shapes shapes = {scope.status(), {}};
    for (int i = 0; i < node.num_outputs(); ++i) shapes.outputs.push_back(node.output(i).shape());
    return shapes;
  }

 private:
  std::string op_;
  AttrList attrs_;
};

}  // namespace opforge

#endif  // OPFORGE_TESTING_H_
