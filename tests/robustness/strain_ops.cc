// Ops on doubles that put an executor, the loader and the heap to work.

#include <chrono>
#include <string>
#include <thread>

#include "opforge/op.h"

namespace {

using namespace opforge;

// Tests make versions of the plugin by changing this text in the built file. Reading it allocates,
// as the static constructors of real plugins do.
const char* volatile version_text = "the plugin's version 0000";
const int kVersion = std::stoi(std::string(version_text).substr(21));

REGISTER_OP("AddVersion").Input("x: double[...]").Output("y: double[...]");
REGISTER_OP_GRADIENT("AddVersion", [](GradientContext* c) { return c->grad(); });

class AddVersionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  // Writes through its input, which the host must copy for it.
  void Compute(OpKernelContext* context) override {
    Tensor x = context->input(0);
    for (double& element : x.flat<double>()) element += kVersion;
    context->set_output(0, x);
  }
};
REGISTER_KERNEL_BUILDER(Name("AddVersion").Device(DEVICE_CPU), AddVersionOp);

REGISTER_OP("Butterfly")
    .Input("a: double[...]")
    .Input("b: double[...]")
    .Output("sum: double[...]")
    .Output("difference: double[...]");

// Works in place where it may, on all threads, and takes long enough to be given one of its own.
class ButterflyOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const TensorShape shape = context->input(0).shape();
    const double* a = context->input(0).flat<double>().data();
    const double* b = context->input(1).flat<double>().data();
    Tensor *sum = nullptr, *difference = nullptr;
    OP_REQUIRES_OK(context, context->forward_input_or_allocate_output({1, 0}, 0, shape, &sum));
    OP_REQUIRES_OK(context,
                   context->forward_input_or_allocate_output({0, 1}, 1, shape, &difference));
    double *sums = sum->flat<double>().data(), *differences = difference->flat<double>().data();
    std::this_thread::sleep_for(std::chrono::microseconds(30));
    context->ParallelFor(shape.num_elements(), 1 << 20, [&](int64 begin, int64 end) {
      for (int64 i = begin; i < end; ++i) {
        const double x = a[i], y = b[i];
        sums[i] = x + y;
        differences[i] = x - y;
      }
    });
  }
};
REGISTER_KERNEL_BUILDER(Name("Butterfly").Device(DEVICE_CPU), ButterflyOp);

REGISTER_OP("Detour")
    .Attr("at_once: bool = false")
    .Input("x: double[...]")
    .Output("y: double[...]");

// Passes its input on, from a thread of its own unless `at_once`.
class DetourOp : public AsyncOpKernel {
 public:
  explicit DetourOp(OpKernelConstruction* context) : AsyncOpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("at_once", &at_once_));
  }

  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    const auto work = [context, done] {
      context->set_output(0, context->input(0));
      done();
    };
    at_once_ ? work() : std::thread(work).detach();
  }

 private:
  bool at_once_ = false;
};
REGISTER_KERNEL_BUILDER(Name("Detour").Device(DEVICE_CPU), DetourOp);

REGISTER_OP("Greet").Input("name: string[]").Output("greeting: string[]").SetIsStateful();

// Keeps its first word in a resource.
class GreetOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    ResourcePtr<Word> word;
    OP_REQUIRES_OK(context, LookupOrCreateResource(context, name(), &word));
    Tensor* greeting = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &greeting));
    greeting->scalar<string>()() = word->text + context->input(0).scalar<string>()();
  }

 private:
  struct Word : ResourceBase {
    const string text = "Good morning to you, ";
  };
};
REGISTER_KERNEL_BUILDER(Name("Greet").Device(DEVICE_CPU), GreetOp);

}  // namespace
