// Ops with no bug, for which valid inputs are hard to find, or which look as if they had one.

#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>

#include "plant.h"

namespace {

#define REQUIRE(condition, ...) OP_REQUIRES(c, condition, errors::InvalidArgument(__VA_ARGS__))

// No shape rule: only its messages tell what it wants.
REGISTER_OP("Fussy")
    .Attr("mode: string")
    .Attr("window: list(int)")
    .Input("images: float")
    .Input("boxes: float")
    .Input("owners: int32")
    .Input("scale: float")
    .Output("y: float");
PLANT(Fussy) {
  const Tensor &images = c->input(0), &boxes = c->input(1), &owners = c->input(2);
  REQUIRE(Attr<string>(c, "mode") == "bilinear", "mode must be 'bilinear'");
  REQUIRE(Attr<std::vector<int64>>(c, "window").size() == 2, "window must have 2 elements");
  REQUIRE(images.dims() == 4, "images must have rank 4");
  REQUIRE(images.dim_size(3) == 3, "images must have 3 channels");
  REQUIRE(boxes.dims() == 2 && boxes.dim_size(1) == 7, "boxes must be a matrix of 7 columns");
  REQUIRE(owners.shape() == TensorShape({boxes.dim_size(0)}), "owners must have one for each box");
  REQUIRE(c->input(3).dims() == 0, "scale must be a scalar");
  for (const int32 owner : owners.flat<int32>())
    REQUIRE(owner >= 0 && owner < images.dim_size(0), "owners must be indices of images");
  c->set_output(0, boxes);
}

// Only a shape function, with the same message for each input.
REGISTER_OP("ManyRanks")
    .Input("a: float")
    .Input("b: float")
    .Input("c: float")
    .Input("d: float")
    .Input("e: float")
    .Input("f: float")
    .Output("y: float")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      DimensionHandle size;
      int input = 0;
      for (const int rank : {3, 1, 5, 0, 2, 4})
        OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(input++), rank, &shape));
      OPFORGE_RETURN_IF_ERROR(c->WithValue(c->Dim(c->input(0), 2), 9, &size));
      OPFORGE_RETURN_IF_ERROR(c->Merge(c->Dim(c->input(1), 0), c->Dim(c->input(4), 1), &size));
      c->set_output(0, c->input(0));
      return OkStatus();
    });
PLANT(ManyRanks) { c->set_output(0, c->input(0)); }

// Nothing but an example could tell.
REGISTER_OP("Locked").Input("key: int64[]").Input("x: float[N]").Output("y: float[N]");
PLANT(Locked) {
  REQUIRE(*In<int64>(c) == 8675309, "the key is wrong");
  c->set_output(0, c->input(1));
}

REGISTER_OP("FloatsOnly").Attr("T: {float, bool}").Input("x: T").Output("y: T");
PLANT(FloatsOnly) {
  REQUIRE(c->input(0).dtype() == DT_FLOAT, "bool is not written yet");
  c->set_output(0, c->input(0));
}

REGISTER_OP("Declared").Input("x: float");

REGISTER_OP("Ticket").Output("number: int64[]").SetIsStateful();
PLANT(Ticket) {
  static std::atomic<int64> next;
  Tensor number(DT_INT64, {});
  number.scalar<int64>()() = ++next;
  c->set_output(0, number);
}

// Its rounding depends on the number of threads.
REGISTER_OP("Total").Input("x: float[N]").Output("y: float[]");
PLANT(Total) {
  std::vector<float> sums(c->num_threads());
  const float* x = In(c);
  c->ParallelFor(Count(c), 10, [&](int64 begin, int64 end, int worker) {
    sums[worker] += static_cast<float>(std::accumulate(x + begin, x + end, 0.0));
  });
  Tensor total(DT_FLOAT, {});
  total.scalar<float>()() = std::accumulate(sums.begin(), sums.end(), 0.f);
  c->set_output(0, total);
}

// It jumps at each whole number, and its slope is 1 everywhere else.
REGISTER_UNARY("Fraction");
REGISTER_OP_GRADIENT("Fraction", [](GradientContext* c) { return c->grad(); });
PLANT(Fraction) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In(c)[i] - std::floor(In(c)[i]);
}

// A mutable view of an input is a view of a copy.
REGISTER_UNARY("Doubles");
PLANT(Doubles) {
  Tensor x = c->input(0);
  for (float& value : x.flat<float>()) value *= 2;
  c->set_output(0, x);
}

// Each element is read before it is written, so it may share its input's memory.
REGISTER_UNARY("InPlace");
PLANT(InPlace) {
  Tensor* y = nullptr;
  OP_REQUIRES_OK(c, c->forward_input_or_allocate_output({0}, 0, c->input(0).shape(), &y));
  for (int64 i = 0; i < Count(c); ++i) y->flat<float>()(i) = -In(c)[i];
}

// Its weights are constants to its gradient, and it does not use `spare`.
REGISTER_UNARY("Weigh").Input("weights: float[N]").Input("spare: float");
REGISTER_OP_GRADIENT("Weigh", [](GradientContext* c) {
  return Gradients{c->grad() * c->input(1), {}, {}};
});
PLANT(Weigh) {
  float* y = Out(c);
  for (int64 i = 0; i < Count(c); ++i) y[i] = In(c)[i] * In(c, 1)[i];
}

// Its type is too coarse for finite differences.
REGISTER_OP("Narrow").Input("x: half").Output("y: half");
REGISTER_OP_GRADIENT("Narrow", [](GradientContext* c) { return c->grad(); });
PLANT(Narrow) { c->set_output(0, c->input(0)); }

// Its own threads' stacks take more memory than the checker allows at first.
REGISTER_UNARY("Crowd");
PLANT(Crowd) {
  [[maybe_unused]] static const bool kHasStarted = []() noexcept {
    std::vector<std::thread> threads;
    while (threads.size() < 64) threads.emplace_back([] {});
    for (std::thread& thread : threads) thread.join();
    return true;
  }();
  c->set_output(0, c->input(0));
}

// A table must be made, and then filled, before it can be read.
struct Table : ResourceBase {
  std::vector<float> values;
};

REGISTER_OP("NewTable").Output("table: resource[]");
PLANT(NewTable) {
  ResourcePtr<Table> table;
  OP_REQUIRES_OK(c, LookupOrCreateResource(c, "the table", &table));
  Out<ResourceHandle>(c, TensorShape())->name = "the table";
}

REGISTER_OP("FillTable").Input("table: resource[]").Input("values: float[N]");
PLANT(FillTable) {
  ResourcePtr<Table> table;
  OP_REQUIRES_OK(c, LookupResource(c, In<ResourceHandle>(c)->name, &table));
  table->values.assign(In(c, 1), In(c, 1) + Count(c, 1));
}

REGISTER_OP("ReadTable").Input("table: resource[]").Input("index: uint32[]").Output("y: float[]");
PLANT(ReadTable) {
  ResourcePtr<Table> table;
  OP_REQUIRES_OK(c, LookupResource(c, In<ResourceHandle>(c)->name, &table));
  REQUIRE(*In<uint32>(c, 1) < table->values.size(), "the table has no such element");
  *Out(c, 1) = table->values[*In<uint32>(c, 1)];
}

// Writes to whatever file it is given.
REGISTER_OP("Touch").Attr("path: string").SetIsStateful();
PLANT(Touch) {
  FILE* file = std::fopen(Attr<string>(c, "path").c_str(), "w");
  REQUIRE(file != nullptr, "cannot write");
  std::fclose(file);
}

}  // namespace
