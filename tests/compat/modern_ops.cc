// Ops as they are written for TensorFlow 2: in its namespace, on functors and Eigen's device. They
// are declared in declarations.cc.

#define EIGEN_USE_THREADS
#if GOOGLE_CUDA
#define EIGEN_USE_GPU
#endif

#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/register_types.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/util/work_sharder.h"

namespace tensorflow {

using CPUDevice = Eigen::ThreadPoolDevice;
using GPUDevice = Eigen::GpuDevice;

template <typename Device, typename T>
struct RowSums {
  void operator()(const Device& device, typename TTypes<T>::ConstMatrix x,
                  typename TTypes<T>::Vec sums) {
    sums.device(device) = x.sum(Eigen::array<Eigen::DenseIndex, 1>{1});
  }
};

template <typename Device, typename T>
class RowSumsOp : public OpKernel {
 public:
  explicit RowSumsOp(OpKernelConstruction* context) : OpKernel(context) {}

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    OP_REQUIRES(context, TensorShapeUtils::IsMatrix(x.shape()),
                absl::InvalidArgumentError(absl::StrCat("x is ", x.shape().DebugString())));
    Tensor* sums = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output("sums", {x.dim_size(0)}, &sums));
    RowSums<Device, T>()(context->eigen_device<Device>(), x.matrix<T>(), sums->vec<T>());
  }

 private:
  TF_DISALLOW_COPY_AND_ASSIGN(RowSumsOp);
};

#define REGISTER(T)                                                                  \
  REGISTER_KERNEL_BUILDER(Name("RowSums").Device(DEVICE_CPU).TypeConstraint<T>("T"), \
                          RowSumsOp<CPUDevice, T>);
TF_CALL_half(REGISTER) TF_CALL_float(REGISTER) TF_CALL_int64(REGISTER);

// Squares each element on threads that it gets in the way that `how` names.
class SquareOp : public OpKernel {
 public:
  explicit SquareOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("how", &how_));
  }

  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat<int32>();
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &output));
    auto y = output->flat<int32>();
    const auto work = [&](int64 begin, int64 end) {
      for (int64 i = begin; i < end; ++i) {
        CHECK_GE(x(i), 0) << "at " << i;
        y(i) = x(i) * x(i);
      }
    };
    const DeviceBase::CpuWorkerThreads& threads =
        *context->device()->tensorflow_cpu_worker_threads();
    if (how_ == "shard") {
      Shard(threads.num_threads, threads.workers, x.size(), 10000, work);
    } else if (how_ == "pool") {
      threads.workers->ParallelFor(x.size(), 10000, work);
    } else if (how_ == "own pool") {
      thread::ThreadPool(context->env(), "own", 3).ParallelFor(x.size(), 10000, work);
    } else if (how_ == "schedule") {
      BlockingCounter pending(2);
      threads.workers->Schedule([&] { work(0, 1), pending.DecrementCount(); });
      threads.workers->Schedule([&] { work(1, x.size()), pending.DecrementCount(); });
      pending.Wait();
    } else {
      context->eigen_cpu_device().parallelFor(x.size(), Eigen::TensorOpCost(4, 4, 10000), work);
    }
  }

 private:
  string how_;
};
REGISTER_KERNEL_BUILDER(Name("SquareOnThreads").Device(DEVICE_CPU), SquareOp);

class FailOp : public OpKernel {
 public:
  explicit FailOp(OpKernelConstruction* context) : OpKernel(context) {
    TF_CHECK_OK(context->GetAttr("how", &how_));
    CHECK_NE(how_, "constructor");
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    for (int i = 0; i < 3 && how_ == "log"; ++i) {
      LOG_EVERY_N_SEC(WARNING, 1e6) << "only " << x.NumElements() << " elements";
    }
    VLOG(1) << "not shown";
    CHECK_LE(x.dims(), how_.size() + 1);
    CHECK(how_ != "check") << "with a reason";
    DCHECK_LT(how_ == "dcheck" ? x.dims() : 0, 1);
    if (how_ == "fatal") LOG(FATAL) << "the end";
    if (how_ == "status") TF_CHECK_OK(errors::NotFound("it is gone"));
    if (how_ == "input") return context->set_output(0, context->input(5));
    if (how_ == "type") x.flat<float>();
    if (how_ == "rank") x.matrix<int32>();
    if (how_ == "eigen")
      Eigen::VectorXf(Eigen::VectorXf::Zero(x.dims()) + Eigen::VectorXf::Zero(5));
    if (how_ == "throw") throw std::runtime_error("boom");
    context->set_output(0, x);
  }

 private:
  std::string how_;
};
REGISTER_KERNEL_BUILDER(Name("Fail").Device(DEVICE_CPU), FailOp);

// Gives its attrs as text, and a copy of its list of inputs.
class ShowOp : public OpKernel {
 public:
  explicit ShowOp(OpKernelConstruction* context) : OpKernel(context) {
    DataTypeVector types;
    std::vector<bool> flags;
    std::vector<tstring> words;
    PartialTensorShape shape;
    Padding padding;
    OP_REQUIRES_OK(context, context->GetAttr("Types", &types));
    OP_REQUIRES_OK(context, context->GetAttr("flags", &flags));
    OP_REQUIRES_OK(context, context->GetAttr("words", &words));
    OP_REQUIRES_OK(context, GetNodeAttr(def(), "shape", &shape));
    OP_REQUIRES_OK(context, context->GetAttr("padding", &padding));
    text_ =
        strings::StrCat(DataTypeSliceString(types), " ", flags.size(), " ",
                        absl::StrJoin(words, "+"), " ", shape.DebugString(), " ", padding == SAME);
  }

  void Compute(OpKernelContext* context) override {
    OpInputList values;
    OpOutputList copies;
    OP_REQUIRES_OK(context, context->input_list("values", &values));
    OP_REQUIRES_OK(context, context->output_list("copies", &copies));
    for (int i = 0; i < values.size(); ++i) copies.set(i, values[i]);
    Tensor* text = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output("text", TensorShape({}), &text));
    text->scalar<tstring>()() = text_;
  }

 private:
  string text_;
};
REGISTER_KERNEL_BUILDER(Name("Show").Device(DEVICE_CPU).HostMemory("text"), ShowOp);

struct Total : ResourceBase {
  std::string DebugString() const override { return "a total"; }
  mutex mu;
  int64_t sum TF_GUARDED_BY(mu) = 0;
};
REGISTER_RESOURCE_HANDLE_OP(Total);
REGISTER_RESOURCE_HANDLE_KERNEL(Total);

class AddToTotalOp : public AsyncOpKernel {
 public:
  using AsyncOpKernel::AsyncOpKernel;

  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    core::RefCountPtr<Total> total;
    const auto create = [](Total** made) { return *made = new Total, absl::OkStatus(); };
    OP_REQUIRES_OK_ASYNC(
        context,
        LookupOrCreateResource<Total>(context, HandleFromInput(context, 0), &total, create), done);
    const mutex_lock lock(total->mu);
    context->set_output(0, Tensor(total->sum += context->input(1).scalar<int64_t>()()));
    done();
  }
};
REGISTER_KERNEL_BUILDER(Name("AddToTotal").Device(DEVICE_CPU), AddToTotalOp);

}  // namespace tensorflow
