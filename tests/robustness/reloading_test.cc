// Eight threads load, reload, unload and run a plugin at once.

#include <atomic>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "tests/robustness/fixture.h"

namespace opforge {
namespace {

constexpr int kThreads = 8;
constexpr int kRounds = 60;
constexpr int kVersions = 40;  // More than the loader keeps open.

// A session that tells which version of the plugin it has.
class Probe {
 public:
  explicit Probe(const std::string& prefix) {
    const Scope scope = Scope::NewRootScope();
    x_ = Add(scope, "Placeholder", {}, {{"dtype", DT_DOUBLE}});
    y_ = Add(scope, prefix + ">AddVersion", {x_});
    status_ = session_.Create(scope);
  }

  const Status& status() const { return status_; }
  OpTest::Result Run(double x) { return RunIn(&session_, {{x_, x}}, {y_}); }

 private:
  Session session_;
  Output x_, y_;
  Status status_;
};

class ReloadingTest : public ::testing::Test {
 protected:
  ReloadingTest() {
    for (int version = 1; version <= kVersions; ++version) paths_[version] = WritePlugin(version);
  }

  // `round` gets the thread's index and two versions.
  static void OnEachThread(const std::function<void(int, int, int)>& round) {
    std::vector<std::thread> threads;
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        std::mt19937 random(thread);
        std::uniform_int_distribution any_version(1, kVersions);
        for (int i = 0; i < kRounds && !HasFailure(); ++i) {
          const int first = any_version(random);
          round(thread, first, any_version(random));
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
  }

  std::string paths_[kVersions + 1];
};

TEST_F(ReloadingTest, AThreadWithItsOwnPrefixGetsJustWhatItLoaded) {
  OnEachThread([&](int thread, int first, int second) {
    const std::string prefix = StrCat("thread", thread);
    const OpTest op(prefix + ">AddVersion");
    OpLibrary library;
    ASSERT_EQ(LoadOpLibrary(paths_[first], {prefix}, &library), OkStatus());
    EXPECT_TRUE(op.Call({0.5}).Gives({first + 0.5}));
    Probe earlier(prefix);

    ASSERT_EQ(library.Reload(paths_[second]), OkStatus());
    EXPECT_TRUE(op.Call({0.5}).Gives({second + 0.5}));
    Probe later(prefix);

    ASSERT_EQ(library.Unload(), OkStatus());
    EXPECT_TRUE(op.Call({0.5}).FailsWith("No op named"));
    EXPECT_TRUE(earlier.Run(0.5).Gives({first + 0.5}));
    EXPECT_TRUE(later.Run(0.5).Gives({second + 0.5}));
  });
}

TEST_F(ReloadingTest, ThreadsThatContendForOneNameEachGetOneWholeVersion) {
  std::atomic<int> runs = 0;
  OnEachThread([&](int /*thread*/, int first, int second) {
    OpLibrary library;
    const Status loaded = LoadOpLibrary(paths_[first], {"shared"}, &library);
    ASSERT_TRUE(loaded.ok() || FailsWith(loaded, "is defined twice")) << loaded;
    Probe probe("shared");
    ASSERT_TRUE(probe.status().ok() || FailsWith(probe.status(), "No op named")) << probe.status();

    // Another thread that has loaded the same bytes has the same library, and may retire it first.
    if (loaded.ok()) {
      Status retired = library.Reload(paths_[second]);
      if (retired.ok()) retired = library.Unload();
      ASSERT_TRUE(retired.ok() || FailsWith(retired, "this version is not loaded")) << retired;
    }
    if (!probe.status().ok()) return;
    const OpTest::Result result = probe.Run(0);
    ASSERT_EQ(result.status, OkStatus());
    const double version = result.outputs[0].scalar<double>()();
    EXPECT_TRUE(version >= 1 && version <= kVersions) << version;
    EXPECT_TRUE(probe.Run(0.5).Gives({version + 0.5}));
    ++runs;
  });
  EXPECT_GT(runs, 0);
  EXPECT_TRUE(Probe("shared").status().code() == error::NOT_FOUND);
}

TEST_F(ReloadingTest, ASharedSessionKeepsItsCodeAndLosesNoUpdate) {
  OpLibrary library;
  ASSERT_EQ(LoadOpLibrary(paths_[3], &library), OkStatus());
  const Scope scope = Scope::NewRootScope();
  const Output total = AddVariable(scope), one = ops::Const(scope, 1.0);
  const Operation both =
      Add(scope, "Butterfly", {Add(scope, "AddVersion", {one}), Add(scope, "Detour", {one})}).op();
  Session session({"", "parallel", 4});
  ASSERT_EQ(session.Create(scope), OkStatus());
  ASSERT_TRUE(RunIn(&session, {}, {Add(scope, "Assign", {total, 0.0})}).Gives({0.0}));
  ASSERT_EQ(library.Unload(), OkStatus());

  OnEachThread([&](int /*thread*/, int first, int /*second*/) {
    OpLibrary rival;
    const bool is_loaded = LoadOpLibrary(paths_[first], &rival).ok();
    const Output update = Add(scope, "AssignAdd", {total, both.output(0)});
    EXPECT_TRUE(RunIn(&session, {}, {both.output(1)}, {update}).Gives({3.0}));
    if (is_loaded) rival.Unload().IgnoreError();
  });
  EXPECT_TRUE(RunIn(&session, {}, {total}).Gives({5.0 * kThreads * kRounds}));
}

}  // namespace
}  // namespace opforge
