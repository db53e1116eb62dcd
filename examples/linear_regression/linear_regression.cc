// Fits a line by gradient descent, with a graph written by hand.

#include <cstdio>
#include <iostream>
#include <vector>

#include "opforge/client.h"
#include "opforge/ops.h"

using namespace opforge;

namespace {

Status Fit(const std::vector<float>& xs, const std::vector<float>& ys) {
  const Scope s = Scope::NewRootScope();
  const Output x = ops::Placeholder(s, DT_FLOAT), y = ops::Placeholder(s, DT_FLOAT);
  const Output slope = ops::VariableV2(s.WithOpName("slope"), TensorShape(), DT_FLOAT);
  const Output offset = ops::VariableV2(s.WithOpName("offset"), TensorShape(), DT_FLOAT);
  const OutputList init = {ops::Assign(s, slope, 0.f), ops::Assign(s, offset, 0.f)};

  const Output fit = ops::AddV2(s, ops::Mul(s, slope, x), offset);
  const Output loss = ops::Mean(s, ops::Square(s, ops::Sub(s, fit, y)), 0);
  const OutputList gradients = AddGradients(s, {loss}, {slope, offset});
  // A variable is read when its reader runs, so every update waits for every gradient.
  const Scope after = s.WithControlDependencies({gradients[0].op(), gradients[1].op()});
  const OutputList train = {ops::ApplyGradientDescent(after, slope, 0.3f, gradients[0]),
                            ops::ApplyGradientDescent(after, offset, 0.3f, gradients[1])};

  Session session;
  OPFORGE_RETURN_IF_ERROR(session.Create(s));
  OPFORGE_RETURN_IF_ERROR(session.Run({}, {}, init, nullptr));
  for (int step = 0; step < 100; ++step) {
    OPFORGE_RETURN_IF_ERROR(session.Run({{x, xs}, {y, ys}}, {}, train, nullptr));
  }
  std::vector<Tensor> line;
  OPFORGE_RETURN_IF_ERROR(session.Run({}, {slope, offset}, {}, &line));
  std::printf("y = %.3f x + %.3f\n", line[0].scalar<float>()(), line[1].scalar<float>()());
  return OkStatus();
}

}  // namespace

int main() {
  const Status status = Fit({-1, -0.5, 0, 0.5, 1}, {-1, 0.5, 2, 3.5, 5});
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
