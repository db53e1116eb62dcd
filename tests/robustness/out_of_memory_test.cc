// Fails the first allocation of some work, then the second, and so on until none fails. The step
// that meets the failure must say so, succeed when it is tried again, and leak nothing.

#include <functional>
#include <optional>
#include <thread>

#include "tests/robustness/failing_heap.h"
#include "tests/robustness/fixture.h"

namespace opforge {
namespace {

// One go at the work, in which one allocation is due to fail.
class Attempt {
 public:
  Attempt(int64_t successes, int64_t failures) : successes_(successes), failures_(failures) {}

  // The allocations of all of an attempt's steps are counted together. `if_refused` runs between a
  // step's failure and its second try.
  void Step(
      const std::function<Status()>& step, const std::function<void()>& if_refused = [] {}) {
    failing_heap::FailAfter(successes_, has_failed_ ? 0 : failures_);
    Status status = Status::Adopt(detail::Guard(step));
    const bool has_failed_now = failing_heap::Recover();
    successes_ = failing_heap::SuccessesLeft();
    has_failed_ |= has_failed_now;
    if (has_failed_now && !status.ok()) {
      was_refused_ = true;
      EXPECT_EQ(status.code(), error::RESOURCE_EXHAUSTED) << status;
      if_refused();
      status = step();
    }
    EXPECT_EQ(status, OkStatus());
  }

  bool has_failed() const { return has_failed_; }
  bool was_refused() const { return was_refused_; }

 private:
  int64_t successes_;
  const int64_t failures_;
  bool has_failed_ = false;
  bool was_refused_ = false;  // Some failures can be worked around.
};

// Where memory is meant to outlive the work, leaks are left to LeakSanitizer.
enum class Memory { kAllFreed, kSomeKept };

// The parameter is how many allocations fail in a row.
class OutOfMemoryTest : public ::testing::TestWithParam<int64_t> {
 protected:
  using Work = std::function<void(Attempt*)>;

  void SetUp() override { ASSERT_EQ(LoadOpLibrary(path_), OkStatus()); }

  static void FailEachAllocation(Memory memory, const Work& work) {
    Try(work, 0, 0);  // For what only a first use allocates.
    int64_t refusals = 0;
    for (int64_t successes = 0;; ++successes) {
      const int64_t blocks = failing_heap::LiveBlocks();
      const Attempt attempt = Try(work, successes, GetParam());
      const int64_t leaked = failing_heap::LiveBlocks() - blocks;
      EXPECT_TRUE(memory == Memory::kSomeKept || leaked <= 0) << leaked << " blocks have leaked";
      ASSERT_FALSE(HasFailure()) << "after " << successes << " allocations had succeeded";
      if (!attempt.has_failed()) break;
      refusals += attempt.was_refused();
    }
    EXPECT_GT(refusals, 10);
  }

  // A new thread has no blocks at hand for tensors, and gives back those that it keeps as it ends.
  static Attempt Try(const Work& work, int64_t successes, int64_t failures) {
    Attempt attempt(successes, failures);
    std::thread(work, &attempt).join();
    return attempt;
  }

  const std::string path_ = WritePlugin(1);
};

INSTANTIATE_TEST_SUITE_P(Once, OutOfMemoryTest, ::testing::Values(1));
INSTANTIATE_TEST_SUITE_P(ForGood, OutOfMemoryTest, ::testing::Values(INT64_MAX));

// Adds nodes through a scope of their own, as one that has failed stays so.
template <typename Build>
Status Extend(const Graph& graph, Build build) {
  const Scope scope(graph);
  build(scope);
  return scope.status();
}

// 0 if there is no such op.
double LoadedVersion() {
  const OpTest::Result result = OpTest("other>AddVersion").Call({0.0});
  return errors::IsNotFound(result.status) ? 0 : result.outputs.at(0).scalar<double>()();
}

// The C API, as the C++ handle allocates after the library has changed.
class Loading {
 public:
  explicit Loading(Attempt* attempt) : attempt_(*attempt) {}
  ~Loading() { OF_DeleteLibrary(library_); }

  void Load(const std::string& path, int version) {
    const OF_LoadOptions options = {sizeof(options), 0, OF_LITERAL("other")};
    Change(version, [&] { return OF_LoadLibrary(detail::ToAbi(path), &options, &library_); });
  }
  void Reload(const std::string& path, int version) {
    const OpLibrary old(library_);
    Change(version, [&] { return OF_ReloadLibrary(old.handle(), detail::ToAbi(path), &library_); });
  }
  void Unload() {
    Change(0, [&] { return OF_UnloadLibrary(library_); });
  }

 private:
  void Change(int version, const std::function<OF_Status*()>& change) {
    attempt_.Step([&] { return Status::Adopt(change()); },
                  [&] { EXPECT_EQ(LoadedVersion(), version_); });
    EXPECT_EQ(LoadedVersion(), version_ = version);
  }

  Attempt& attempt_;
  OF_Library* library_ = nullptr;
  int version_ = 0;
};

TEST_P(OutOfMemoryTest, LoadingAPluginForTheFirstTime) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP()
      << "ThreadSanitizer goes over every library at each dlopen, which takes minutes here";
#endif
  static int version = 2;
  FailEachAllocation(Memory::kSomeKept, [](Attempt* attempt) {  // Code is never unmapped.
    const std::string path = WritePlugin(++version);
    Loading loading(attempt);
    loading.Load(path, version);
    loading.Unload();
    std::remove(path.c_str());
  });
}

TEST_P(OutOfMemoryTest, LoadingReloadingAndUnloading) {
  const std::string second = WritePlugin(2);
  FailEachAllocation(Memory::kAllFreed, [&](Attempt* attempt) {
    Loading loading(attempt);
    loading.Load(path_, 1);
    loading.Reload(second, 2);
    loading.Unload();
  });
}

TEST_P(OutOfMemoryTest, BuildingAndDifferentiatingAGraph) {
  FailEachAllocation(Memory::kAllFreed, [](Attempt* attempt) {
    std::optional<Graph> graph;
    Output x, next, y, gradient;
    attempt->Step([&] { return graph.emplace(), OkStatus(); });
    const auto add = [&](auto build) { attempt->Step([&] { return Extend(*graph, build); }); };
    add([&](const Scope& s) { x = Add(s, "Placeholder", {}, {{"dtype", DT_DOUBLE}}); });
    add([&](const Scope& s) {
      next = Add(s.NewSubScope("first").WithDevice("CPU"), "AddVersion", {x});
    });
    add([&](const Scope& s) { y = Add(s.WithControlDependencies(x), "Mul", {next, x}); });
    add([&](const Scope& s) { gradient = AddGradients(s, {y}, {x})[0]; });

    Session session({"", "inline", 1});
    ASSERT_EQ(session.Create(*graph), OkStatus());
    EXPECT_TRUE(RunIn(&session, {{x, 3.0}}, {y, gradient}).Gives({12.0, 7.0}));
  });
}

// Has branches, an asynchronous kernel, a variable, a resource, strings and a loop on the pool.
std::function<void(Attempt*)> Running(const SessionOptions& options) {
  const Scope scope = Scope::NewRootScope();
  const Output x = Add(scope, "Placeholder", {}, {{"dtype", DT_DOUBLE}});
  const Output variable = Add(scope, "Assign", {AddVariable(scope), x});
  const Output detour = Add(scope, "Detour", {x}, {{"at_once", true}});
  const Operation both = Add(scope, "Butterfly", {Add(scope, "AddVersion", {x}), detour}).op();
  const Output total = Add(scope, "AssignAdd", {variable, both.output(0)});
  const Output greeting = Add(scope, "Greet", {"whoever you are"});
  return [=](Attempt* attempt) {
    Session session(options);
    OpTest::Result result;
    attempt->Step([&] { return session.Create(scope); });
    for (int run = 0; run < 2; ++run) {
      attempt->Step([&] {
        result = RunIn(&session, {{x, {1.0, 2.0}}}, {total, both.output(1), greeting});
        return result.status;
      });
      EXPECT_TRUE(result.Gives({{4.0, 7.0}, {1.0, 1.0}, "Good morning to you, whoever you are"}));
    }
  };
}

TEST_P(OutOfMemoryTest, RunningInOrder) {
  FailEachAllocation(Memory::kAllFreed, Running({"", "inline", 1}));
}

TEST_P(OutOfMemoryTest, RunningAsDataflow) {
  FailEachAllocation(Memory::kAllFreed, Running({"", "parallel", 1}));
}

TEST_P(OutOfMemoryTest, RunningOnSeveralThreads) {
  FailEachAllocation(Memory::kSomeKept, Running({"", "parallel", 3}));  // They keep small blocks.
}

TEST_P(OutOfMemoryTest, CallingAnOpWithNoGraph) {
  FailEachAllocation(Memory::kAllFreed, [](Attempt* attempt) {
    OpTest::Result result;
    attempt->Step([&] { return (result = OpTest("AddVersion").Call({{1.0, 2.0}})).status; });
    EXPECT_TRUE(result.Gives({{2.0, 3.0}}));
  });
}

// The first use of the library loads the standard ops. That takes many allocations, so only a
// sample of them fails.
TEST(OutOfMemoryDeathTest, StartingUp) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // Which starts the program anew.
  const auto start = [] {
    int64_t refusals = 0;
    for (int64_t successes = 0;; successes += 1 + successes / 50) {
      OF_Op* op = nullptr;
      failing_heap::FailAfter(successes, 1);
      const Status status = Status::Adopt(OF_FindOp(OF_LITERAL("Neg"), &op));
      failing_heap::Recover();
      OF_DeleteOp(op);
      if (status.code() != error::RESOURCE_EXHAUSTED) break;
      ++refusals;
    }
    return refusals > 100 && OpTest("Neg").Call({1.0}).Gives({-1.0});
  };
  EXPECT_EXIT(std::exit(start() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace opforge
