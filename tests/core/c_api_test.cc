// What only the C API offers: a caller's own memory and threads, stopping a run, and bad pointers.

#include <thread>

#include "tests/core/graph_fixture.h"

namespace opforge {
namespace {

using detail::ToAbi;

OF_Tensor Over(int32_t* elements, int64_t size) {
  OF_Tensor tensor = {};
  tensor.dtype = OF_INT32;
  tensor.data = elements;
  tensor.shape = {1, {size}, nullptr, nullptr};
  return tensor;
}

// Calls Scribble, which adds 1, on {1, 2, 3}.
class CallTest : public ::testing::TestWithParam<const char*> {
 protected:
  CallTest() {
    EXPECT_EQ(detail::RegisterLinkedOps(), OkStatus());
    const detail::Signature signature = {{1}, {DT_INT32}, {{"how", GetParam()}}};
    kernel_ = detail::NewKernel(detail::FindOp("Scribble").get(), signature).release();
    options_.struct_size = sizeof(options_);
  }
  ~CallTest() override {
    EXPECT_EQ(x_, std::vector<int32_t>({1, 2, 3}));
    OF_DeleteKernel(kernel_);
    for (OF_Tensor& output : outputs_) OF_ReleaseTensor(&output);
  }

  Status Call() { return Status::Adopt(OF_CallKernel(kernel_, &input_, outputs_, &options_)); }

  OF_Kernel* kernel_ = nullptr;
  OF_CallOptions options_ = {};
  std::vector<int32_t> x_ = {1, 2, 3}, y_ = {0, 0, 0, 0};
  OF_Tensor input_ = Over(x_.data(), 3);
  OF_Tensor outputs_[2] = {};
  int callbacks_ = 0;
};
INSTANTIATE_TEST_SUITE_P(Each, CallTest, ::testing::Values("forward", "rows in parallel"));

TEST_P(CallTest, WritesIntoAnOutputThatIsAlreadyAllocated) {
  options_.has_outputs = 1;
  outputs_[0] = Over(y_.data(), 2);
  EXPECT_TRUE(
      FailsWith(Call(), "output 'y': it was allocated as int32[2], but the kernel makes int32[3]"));
  outputs_[0] = Over(y_.data(), 3);
  ASSERT_EQ(Call(), OkStatus());
  EXPECT_EQ(y_, std::vector<int32_t>({2, 3, 4, 0}));
  EXPECT_TRUE(TensorIs(Tensor::FromAbi(outputs_[1]), false));
}

TEST_P(CallTest, AsksTheCallersAllocatorOnceForEachOutput) {
  std::pair<int32_t*, int> memory_and_calls = {y_.data(), 0};
  options_.user = &memory_and_calls;
  options_.allocate_output = [](void* user, int32_t index, OF_Tensor* tensor) -> OF_Status* {
    auto& [memory, calls] = *static_cast<std::pair<int32_t*, int>*>(user);
    tensor->data = memory + (index == 0 ? 0 : 3);
    ++calls;
    return nullptr;
  };
  ASSERT_EQ(Call(), OkStatus());
  EXPECT_EQ(outputs_[0].data, y_.data());
  EXPECT_EQ(y_, std::vector<int32_t>({2, 3, 4, 0}));
  EXPECT_EQ(memory_and_calls.second, 2);
}

TEST_P(CallTest, UsesTheCallersThreads) {
  options_.user = &callbacks_;
  options_.num_threads = 2;
  options_.run_tasks = [](void* callbacks, int32_t count, void (*task)(void*, int32_t),
                          void* state) {
    *static_cast<int*>(callbacks) += count;
    for (int32_t i = 0; i < count; ++i) std::thread(task, state, i).join();
  };
  ASSERT_EQ(Call(), OkStatus());
  EXPECT_TRUE(TensorIs(Tensor::FromAbi(outputs_[0]), {2, 3, 4}));
  EXPECT_EQ(callbacks_, GetParam() == std::string("forward") ? 0 : 2);
}

TEST_P(CallTest, RefusesATensorThatCannotBeRight) {
  const auto refusal = [&](void (*spoil)(OF_Tensor*)) {
    input_ = Over(x_.data(), 3);
    spoil(&input_);
    return Call();
  };
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->dtype = OF_FLOAT; }),
                        "input 'x' must have type int32"));
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->dtype = 99; }), "99 is not an element type"));
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->data = nullptr; }), "no data"));
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->data = static_cast<char*>(t->data) + 1; }),
                        "aligned"));
  EXPECT_TRUE(
      FailsWith(refusal([](OF_Tensor* t) { t->shape.inline_dims[0] = -3; }), "negative size"));
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->shape.rank = 6; }), "no long_dims"));
  EXPECT_TRUE(FailsWith(refusal([](OF_Tensor* t) { t->shape.rank = 999; }), "rank must be"));
}

using RunTest = ExecutorFixture;
INSTANTIATE_FOR_EACH_EXECUTOR(RunTest);

TEST_P(RunTest, StopsBetweenNodesWhenAsked) {
  Output last = ops::Const(root_, 0);
  for (int i = 0; i < 30; ++i)
    last = AddTo(root_.WithControlDependencies(last), "ThreadId").output(0);
  const OF_Operation* targets[] = {last.op().handle(), Add("ThreadId").op().handle()};
  ASSERT_TRUE(Run({}, {}).Gives({}));
  const OF_RunSpec spec = {sizeof(spec), 0, 0, 2, nullptr, nullptr, targets};
  const OF_RunOptions options = {sizeof(options), [](void*) { return 1; }, nullptr};
  EXPECT_EQ(
      Status::Adopt(OF_SessionRun(session_->handle(), &spec, nullptr, nullptr, &options)).code(),
      error::CANCELLED);
  EXPECT_EQ(Status::Adopt(OF_SessionRun(session_->handle(), &spec, nullptr, nullptr, nullptr)),
            OkStatus());
}

TEST(CApiTest, ANullArgumentIsAnError) {
  const auto refused = [](OF_Status* failure) {
    return FailsWith(Status::Adopt(failure), "must not be null");
  };
  OF_Session* session = nullptr;
  OF_Kernel* kernel = nullptr;
  const OF_Operation* operation = nullptr;
  EXPECT_TRUE(refused(OF_NewGraph(nullptr)));
  EXPECT_TRUE(refused(OF_GraphAddOperation(Graph().handle(), nullptr, &operation)));
  EXPECT_TRUE(refused(OF_NewSession(nullptr, nullptr, &session)));
  EXPECT_TRUE(refused(OF_SessionRun(nullptr, nullptr, nullptr, nullptr, nullptr)));
  EXPECT_TRUE(refused(OF_NewKernel(nullptr, nullptr, &kernel)));
  EXPECT_TRUE(refused(OF_CallKernel(nullptr, nullptr, nullptr, nullptr)));
  EXPECT_TRUE(refused(OF_UnloadLibrary(nullptr)));
}

TEST(CApiTest, FieldsPastAStructsSizeReadAsZero) {
  OF_SessionOptions options = {offsetof(OF_SessionOptions, executor), 0, {}, ToAbi("nonesuch"), 0};
  OF_Session* session = nullptr;
  EXPECT_EQ(Status::Adopt(OF_NewSession(Graph().handle(), &options, &session)), OkStatus());
  OF_DeleteSession(session);
  options.struct_size = 0;
  EXPECT_TRUE(
      FailsWith(Status::Adopt(OF_NewSession(Graph().handle(), &options, &session)), "struct_size"));
}

TEST(CApiTest, TheStandardOpsStayLoaded) {
  OF_Library* handle = nullptr;
  ASSERT_EQ(Status::Adopt(OF_StandardLibrary(&handle)), OkStatus());
  OpLibrary standard(handle);
  EXPECT_TRUE(FailsWith(standard.Unload(), "cannot be unloaded"));
  EXPECT_TRUE(FailsWith(standard.Reload(), "cannot be unloaded"));
}

}  // namespace
}  // namespace opforge
