// Ops that misuse what ABI level 2 offers, or that use its corners.

#include <vector>

#include "../interop/conformance/kernel.h"
#include "opforge/op.h"
#include "opforge/random.h"

using namespace opforge;

namespace {

REGISTER_OP("FlatOfStrided").Input("x: strided float[...]").Output("y: float[]");
KERNEL(FlatOfStrided) { Allocate(c, 0)->scalar<float>()() = c->input(0).flat<float>()(1); }

REGISTER_OP("WritesToConstant").Input("x: float[N]");
KERNEL(WritesToConstant) { c->mutable_input(0).vec<float>()(0) = 1; }

REGISTER_OP("ReadsLeftOut").Input("x: optional float[]").Output("y: float[]");
KERNEL(ReadsLeftOut) { Allocate(c, 0)->scalar<float>()() = c->input(0).scalar<float>()(); }

REGISTER_OP("SeedsUndeclared").Output("y: int64[]");
KERNEL(SeedsUndeclared) {
  Allocate(c, 0)->scalar<int64>()() = static_cast<int64>(c->random_seed());
}

// Calls the op that its attr names on its input.
REGISTER_OP("CallByName").Attr("op: string").Input("x: float").Output("y: float");
KERNEL(CallByName) {
  std::string op;
  std::vector<Tensor> outputs;
  OP_REQUIRES_OK(c, GetAttr("op", &op));
  OP_REQUIRES_OK(c, c->Call(op, {c->input(0)}, {}, &outputs));
  c->set_output(0, outputs[0]);
}

// Passes on its input as the one that WriteRow changes.
REGISTER_OP("FillFirstRow").Input("cache: mutable float[N, D]").Input("row: float[D]");
REGISTER_OP("FillsConstant").Input("cache: float[N, D]").Input("row: float[D]");
void WriteFirstRow(OpKernelContext* c) {
  Tensor zero(DT_INT32, {});
  zero.scalar<int32>()() = 0;
  std::vector<Tensor> none;
  OP_REQUIRES_OK(c, c->Call("WriteRow", {c->input(0), c->input(1), zero}, {}, &none));
}
KERNEL(FillFirstRow) { WriteFirstRow(c); }
KERNEL(FillsConstant) { WriteFirstRow(c); }

REGISTER_OP("DropByCall").Input("x: float[N]").Output("y: float[N]").SetIsRandom();
KERNEL(DropByCall) {
  std::vector<Tensor> dropped;
  OP_REQUIRES_OK(c, c->Call("DropHalf", {c->input(0)}, {}, &dropped));
  c->set_output(0, dropped[0]);
}
REGISTER_OP_GRADIENT("DropByCall",
                     [](GradientContext* c) { return c->Op("DropHalf", {c->grad()}); });

REGISTER_OP("DropTwice")
    .Input("x: float[N]")
    .Input("splits: bool[]")
    .Output("a: float[N]")
    .Output("b: float[N]")
    .SetIsRandom();
KERNEL(DropTwice) {
  Tensor seed(DT_INT32, {2});
  Philox random(c->random_seed(), /*stream=*/1);
  std::vector<Tensor> dropped;
  for (const int output : {0, 1}) {
    for (int32& word : seed.flat<int32>()) word = static_cast<int32>(random.Next());
    OP_REQUIRES_OK(c, c->input(1).scalar<bool>()()
                          ? c->Call("DropHalf", {c->input(0), seed}, {}, &dropped)
                          : c->Call("DropHalf", {c->input(0)}, {}, &dropped));
    c->set_output(output, dropped[0]);
  }
}

// Its companion has no output for the mask, which stands before an input that has one.
REGISTER_OP("Masked")
    .Input("mask: optional int32[]")
    .Input("bias: optional float[]")
    .Input("x: float[]")
    .Output("y: float[]");
KERNEL(Masked) { c->set_output(0, c->input(2)); }
REGISTER_OP("MaskedGrad")
    .Input("grad: float[]")
    .Output("grad_bias: float[]")
    .Output("grad_x: float[]");
KERNEL(MaskedGrad) {
  Allocate(c, 0);
  c->set_output(1, c->input(0));
}
REGISTER_OP_GRADIENT("Masked", GradientOp("MaskedGrad", "grad(y)"));

// Its gradient function forgets the new value.
REGISTER_OP("Forgetful").Input("total: mutable float[]").Input("x: float[]").Output("y: float[]");
KERNEL(Forgetful) {
  c->mutable_input(0).scalar<float>()() += c->input(1).scalar<float>()();
  c->set_output(0, c->input(1));
}
REGISTER_OP_GRADIENT("Forgetful", [](GradientContext* c) {
  return Gradients{Value(), c->grad(0)};
});

REGISTER_OP("PhiloxWords").Input("start: uint64[3]").Output("words: uint32[4]");
KERNEL(PhiloxWords) {
  const auto start = c->input(0).vec<uint64>();
  Philox random(start(0), start(1), start(2));
  for (uint32& word : Allocate(c, 0)->flat<uint32>()) word = random.Next();
}

REGISTER_OP("Draws").Output("uniform: double[20000]").Output("normal: float[20000]").SetIsRandom();
KERNEL(Draws) {
  Philox random(c->random_seed(), 0);
  for (double& number : Allocate(c, 0)->flat<double>()) number = random.Uniform<double>();
  for (float& number : Allocate(c, 1)->flat<float>()) number = random.Normal();
}

// The words keep their meaning as the names of attrs.
REGISTER_OP("OldNames").Attr("optional: type").Input("x: optional").Output("y: optional");
KERNEL(OldNames) { c->set_output(0, c->input(0)); }

}  // namespace
