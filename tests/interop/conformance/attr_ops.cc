// An op that says, as text, which attr values have reached its kernel.

#include <algorithm>
#include <string>
#include <vector>

#include "kernel.h"
#include "opforge/base/str_cat.h"
#include "opforge/op.h"

using namespace opforge;

namespace {

REGISTER_OP("ShowAttrs")
    .Attr("an_int: int = -3")
    .Attr("a_float: float = 0.5")
    .Attr("a_bool: bool = true")
    .Attr("a_string: string = 'it is'")
    .Attr("a_choice: {'same', 'valid'} = 'same'")
    .Attr("a_type: type = DT_INT32")
    .Attr("a_shape: shape = { dim { size: 2 } }")
    .Attr("a_tensor: tensor = { dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 7 }")
    .Attr("ints: list(int) = [1, 2]")
    .Attr("floats: list(float) = []")
    .Attr("bools: list(bool) = []")
    .Attr("strings: list(string) = []")
    .Attr("types: list(type) = []")
    .Attr("shapes: list(shape) = []")
    .Attr("tensors: list(tensor) = []")
    .Input("x: float")
    .Output("text: uint8[512]");

template <typename T>
std::string Show(const T& value) {
  return StrCat(value);
}
std::string Show(bool value) { return value ? "true" : "false"; }
std::string Show(const Tensor& value) {
  std::string text = StrCat(value.shape());
  for (const int32 element : value.flat<int32>()) text += StrCat(" ", element);
  return text;
}
template <typename T>
std::string Show(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += Show(value) + ";";
  return text;
}

class ShowAttrsOp : public OpKernel {
 public:
  explicit ShowAttrsOp(OpKernelConstruction* c) : OpKernel(c) {
    Add<int64>(c, "an_int");
    Add<float>(c, "a_float");
    Add<bool>(c, "a_bool");
    Add<string>(c, "a_string");
    Add<string>(c, "a_choice");
    Add<DataType>(c, "a_type");
    Add<PartialTensorShape>(c, "a_shape");
    Add<Tensor>(c, "a_tensor");
    Add<std::vector<int64>>(c, "ints");
    Add<std::vector<float>>(c, "floats");
    Add<std::vector<bool>>(c, "bools");
    Add<std::vector<string>>(c, "strings");
    Add<std::vector<DataType>>(c, "types");
    Add<std::vector<PartialTensorShape>>(c, "shapes");
    Add<std::vector<Tensor>>(c, "tensors");
    text_.resize(512);
  }

  void Compute(OpKernelContext* c) override {
    std::copy(text_.begin(), text_.end(), Allocate(c, 0)->flat<uint8>().begin());
  }

 private:
  template <typename T>
  void Add(OpKernelConstruction* c, const char* name) {
    T value{};
    OP_REQUIRES_OK(c, c->GetAttr(name, &value));
    text_ += StrCat(name, "=", Show(value), "\n");
  }

  std::string text_;
};
REGISTER_KERNEL_BUILDER(Name("ShowAttrs").Device(DEVICE_CPU), ShowAttrsOp);

}  // namespace
