// A·x through two placeholders, in int32 and in int64.

#include <iostream>
#include <vector>

#include "opforge/client.h"
#include "opforge/ops.h"

using namespace opforge;

template <typename T>
Status Multiply() {
  const DataType dtype = DataTypeToEnum<T>::value;
  const Scope root = Scope::NewRootScope();
  const Output a =
      ops::Placeholder(root.NewSubScope("input"), dtype, ops::PlaceholderAttrs().shape({2, 2}));
  const Output x =
      ops::Placeholder(root.NewSubScope("input"), dtype, ops::PlaceholderAttrs().shape({2, 1}));
  const Output product = ops::MatMul(root, a, x);

  const auto session = NewSession();
  OPFORGE_RETURN_IF_ERROR(session->Create(root));
  std::vector<Tensor> outputs;
  OPFORGE_RETURN_IF_ERROR(
      session->Run({{a, MakeTensor<T>({{1, 2}, {-1, -2}})}, {x, MakeTensor<T>({{10}, {100}})}},
                   {product}, {}, &outputs));

  const auto y = outputs[0].matrix<T>();
  std::cout << DataTypeString(dtype) << ": " << a.op().name() << " · " << x.op().name() << " = [["
            << y(0, 0) << "],[" << y(1, 0) << "]]\n";
  return OkStatus();
}

int main() {
  Status status = Multiply<int32>();
  status.Update(Multiply<int64>());
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
