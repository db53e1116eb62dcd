// Ops that each use one feature of the SDK as it is meant to be used.

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "opforge/op.h"

namespace {

using namespace opforge;

// A kernel that is just a function.
template <void (*kCompute)(OpKernelContext*)>
class FunctionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { kCompute(context); }
};

#define CPU_KERNEL(op)                                                   \
  void op(OpKernelContext* context);                                     \
  REGISTER_KERNEL_BUILDER(Name(#op).Device(DEVICE_CPU), FunctionOp<op>); \
  void op(OpKernelContext* context)

template <typename T>
void SetScalar(OpKernelContext* context, int index, T value) {
  Tensor* output = nullptr;
  OP_REQUIRES_OK(context, context->allocate_output(index, {}, &output));
  output->scalar<T>()() = value;
}

// ---- Arguments and attrs ----

REGISTER_OP("Reversed")
    .Attr("Ts: list(type) >= 0")
    .Attr("Us: list(type) >= 0")
    .Input("values: Ts")
    .Output("reversed: Us");
CPU_KERNEL(Reversed) {
  OpInputList values;
  OP_REQUIRES_OK(context, context->input_list("values", &values));
  int index = values.size();
  for (const Tensor& value : values) context->set_output(--index, value);
}

REGISTER_OP("SumPairs")
    .Attr("N: int >= 2")
    .Attr("T: {int32, float}")
    .Input("a: N * T[K]")
    .Input("b: N * T[K]")
    .Output("sums: N * T[K]");
CPU_KERNEL(SumPairs) {
  for (int i = 0; i < context->num_outputs(); ++i) {
    Tensor* sum = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(i, &sum));
    for (int k = 0; k < context->dim("K"); ++k) {
      sum->vec<int32>()(k) = context->input(i).vec<int32>()(k) +
                             context->input(context->num_outputs() + i).vec<int32>()(k);
    }
  }
}

REGISTER_OP("ShowAttrs")
    .Attr("i: int = 7")
    .Attr("f: float = 0.5")
    .Attr("b: bool = true")
    .Attr("s: {'x', 'y'} = 'x'")
    .Attr("t: type = DT_HALF")
    .Attr("shape: shape = { dim { size: -1 } }")
    .Attr("value: tensor = { dtype: DT_STRING string_val: 'text' }")
    .Attr("ints: list(int) = [1, 2]")
    .Attr("bools: list(bool) = [true, false]")
    .Attr("strings: list(string) = []")
    .Output("text: string[]");
CPU_KERNEL(ShowAttrs) {
  const auto get = [&](const char* name, auto value) {
    context->SetStatus(context->GetAttr(name, &value));
    return value;
  };
  SetScalar(context, 0,
            StrCat(get("i", 0), " ", get("f", 0.0), " ", get("b", false), " ", get("s", string()),
                   " ", get("t", DT_INVALID), " ", get("shape", PartialTensorShape()), " ",
                   get("value", Tensor()).scalar<string>()(), " ",
                   StrJoin(get("ints", std::vector<int>()), "+"), " ",
                   get("bools", std::vector<bool>()).size(), " ",
                   StrJoin(get("strings", std::vector<string>()), "+")));
}

// Gives the number of the kernel that was chosen.
REGISTER_OP("Which").Attr("T: type").Input("x: T").Output("kernel: int32[]");
template <int kNumber>
void Which(OpKernelContext* context) {
  SetScalar(context, 0, kNumber);
}
REGISTER_KERNEL_BUILDER(Name("Which").Device(DEVICE_CPU).TypeConstraint("T", {DT_FLOAT, DT_INT32}),
                        FunctionOp<Which<1>>);
REGISTER_KERNEL_BUILDER(Name("Which").Device(DEVICE_CPU).TypeConstraint<int32>("T").Priority(1),
                        FunctionOp<Which<2>>);
REGISTER_KERNEL_BUILDER(Name("Which").Device(DEVICE_CPU).Label("other"), FunctionOp<Which<3>>);
REGISTER_KERNEL_BUILDER(
    Name("Which").Device(DEVICE_GPU).TypeConstraint<double>("T").HostMemory("x"),
    FunctionOp<Which<4>>);
REGISTER_KERNEL_BUILDER(Name("Which").Device(DEVICE_DEFAULT).TypeConstraint<bool>("T"),
                        FunctionOp<Which<5>>);

// ---- Memory ----

// Adds 1 in place, reaching its input's memory in the way that `how` says.
REGISTER_OP("Scribble")
    .Attr("how: string")
    .Input("x: int32[...]")
    .Output("y: int32[...]")
    .Output("in_place: bool[]");
CPU_KERNEL(Scribble) {
  string how;
  OP_REQUIRES_OK(context, context->GetAttr("how", &how));
  const Tensor& x = context->input(0);
  const int32* original = x.flat<int32>().data();
  const int64 size = x.NumElements();
  int32* elements = nullptr;
  if (how == "forward") {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->forward_input_or_allocate_output({0}, 0, x.shape(), &y));
    elements = y->flat<int32>().data();
    for (int64 i = 0; i < size; ++i) elements[i] = original[i] + 1;
  } else if (how == "rows in parallel") {
    context->ParallelFor(size, 1 << 20, [&](int64 begin, int64 end) {
      for (int32& element : x.Slice(begin, end).flat<int32>()) ++element;
    });
    context->set_output(0, x);
  } else {
    if (how == "output") context->set_output(0, x);
    elements = how == "output" ? context->mutable_output(0)->flat<int32>().data()
               : how == "cast" ? const_cast<Tensor&>(x).flat<int32>().data()
                               : Tensor(x).flat<int32>().data();  // The view outlives the copy.
    for (int64 i = 0; i < size; ++i) ++elements[i];
    if (how != "output") context->set_output(0, how == "read again" ? context->input(0) : x);
  }
  SetScalar(context, 1, elements == original);
}

// Gives out a tensor that it keeps, and changes in the next call.
REGISTER_OP("KeptCount").Attr("temp: bool").Output("count: int32[]").SetIsStateful();
class KeptCountOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    if (!count_.IsInitialized()) {
      bool temp = false;
      OP_REQUIRES_OK(context, GetAttr("temp", &temp));
      count_ = Tensor(DT_INT32, {});
      if (temp) OP_REQUIRES_OK(context, context->allocate_temp(DT_INT32, {}, &count_));
      count_.scalar<int32>()() = 0;
    }
    ++count_.scalar<int32>()();
    context->set_output(0, count_);
  }

 private:
  Tensor count_;
};
REGISTER_KERNEL_BUILDER(Name("KeptCount").Device(DEVICE_CPU), KeptCountOp);

// ---- State ----

REGISTER_OP("Cell").Attr("T: type = DT_INT32").Output("cell: Ref(T)").SetIsStateful();
CPU_KERNEL(Cell) { context->set_output_variable(0, context->name()); }

REGISTER_OP("SetCell")
    .Attr("T: type")
    .Input("cell: Ref(T)")
    .Input("value: T")
    .Output("out: Ref(T)");
CPU_KERNEL(SetCell) {
  context->replace_ref_input(0, context->input(1));
  context->forward_ref_input_to_ref_output(0, 0);
}

REGISTER_OP("BumpCell").Input("cell: Ref(int32[])").Output("out: Ref(int32)");
CPU_KERNEL(BumpCell) {
  ++context->mutable_input(0).scalar<int32>()();
  context->forward_ref_input_to_ref_output(0, 0);
}

struct Tally : ResourceBase {
  static inline std::atomic<int32> alive = 0;
  Tally() { ++alive; }
  ~Tally() override { --alive; }

  std::atomic<int32> count = 0;
};

REGISTER_OP("OpenTally").Output("handle: resource[]");
CPU_KERNEL(OpenTally) {
  ResourcePtr<Tally> tally;
  OP_REQUIRES_OK(context, LookupOrCreateResource(context, context->name(), &tally));
  SetScalar(context, 0, ResourceHandle{context->name()});
}

REGISTER_OP("UseTally")
    .Attr("close: bool = false")
    .Input("handle: resource[]")
    .Output("count: int32[]");
CPU_KERNEL(UseTally) {
  const string& name = context->input(0).scalar<ResourceHandle>()().name;
  bool close = false;
  ResourcePtr<Tally> tally;
  OP_REQUIRES_OK(context, context->GetAttr("close", &close));
  OP_REQUIRES_OK(context, LookupResource(context, name, &tally));
  if (close) OP_REQUIRES_OK(context, DeleteResource<Tally>(context, name));
  SetScalar(context, 0, ++tally->count);
}

REGISTER_OP("TalliesAlive").Output("count: int32[]").SetIsStateful();
CPU_KERNEL(TalliesAlive) { SetScalar<int32>(context, 0, Tally::alive); }

// ---- Threads ----

// Whether a second caller came while this one waited. It is a failure, not a hang, if none does.
bool Meet() {
  static std::mutex mutex;
  static std::condition_variable changed;
  static int64 arrivals = 0;
  std::unique_lock lock(mutex);
  const int64 pair = arrivals++ / 2;
  changed.notify_all();
  return changed.wait_for(lock, std::chrono::seconds(30), [&] { return arrivals / 2 > pair; });
}

REGISTER_OP("Meets").Output("met: bool[]").SetIsStateful();
CPU_KERNEL(Meets) {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  SetScalar(context, 0, Meet());
}

REGISTER_OP("ThreadId").Output("id: uint64[]").SetIsStateful();
CPU_KERNEL(ThreadId) {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  SetScalar<uint64>(context, 0, pthread_self());
}

REGISTER_OP("Later").Attr("how: string").Input("x: string").Output("y: string");
class LaterOp : public AsyncOpKernel {
 public:
  explicit LaterOp(OpKernelConstruction* context) : AsyncOpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("how", &how_));
  }

  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    if (how_ == "throws") throw std::runtime_error("boom");
    const auto work = [context, done, how = how_] {
      if (how == "forgets") return;
      OP_REQUIRES_ASYNC(context, how != "fails" && (how != "meets" || Meet()),
                        errors::Aborted("no luck"), done);
      Tensor* y = nullptr;
      OP_REQUIRES_OK_ASYNC(context, context->allocate_output(0, {}, &y), done);
      y->scalar<string>()() = context->input(0).scalar<string>()() + "!";
      done();
      if (how == "done twice") done();
    };
    how_ == "at once" ? work() : std::thread(work).detach();
  }

 private:
  string how_;
};
REGISTER_KERNEL_BUILDER(Name("Later").Device(DEVICE_CPU), LaterOp);

}  // namespace
