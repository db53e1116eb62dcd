// A fixture for tests that build a graph and run it.

#ifndef OPFORGE_TESTS_CORE_GRAPH_FIXTURE_H_
#define OPFORGE_TESTS_CORE_GRAPH_FIXTURE_H_

#include <memory>
#include <string_view>
#include <vector>

#include "opforge/testing.h"

namespace opforge {

class GraphFixture : public ::testing::Test {
 protected:
  // Adds a node none of whose arguments is a list.
  static Operation AddTo(const Scope& scope, std::string_view op, const InputList& inputs = {},
                         const AttrList& attrs = {}) {
    NodeBuilder builder(scope, op);
    for (const Input& input : inputs) builder.Input(input);
    return builder.Attrs(attrs).Finish();
  }
  Output Add(std::string_view op, const InputList& inputs = {}, const AttrList& attrs = {}) const {
    return AddTo(root_, op, inputs, attrs).output(0);
  }
  Output Placeholder(DataType dtype, const PartialTensorShape& shape = {}) const {
    return Add("Placeholder", {}, {{"dtype", dtype}, {"shape", shape}});
  }

  // The first run makes the session, from `options_`.
  OpTest::Result Run(const detail::ListOf<Feed>& feeds, const detail::ListOf<Fetch>& fetches,
                     const detail::ListOf<Target>& targets = {}) {
    OpTest::Result result = {root_.status(), {}};
    if (result.status.ok() && session_ == nullptr) {
      session_ = NewSession(options_);
      result.status = session_->Create(root_);
    }
    if (result.status.ok()) result.status = session_->Run(feeds, fetches, targets, &result.outputs);
    return result;
  }

  Scope root_ = Scope::NewRootScope();
  SessionOptions options_;
  std::unique_ptr<Session> session_;
};

// For tests that must hold on every executor.
class ExecutorFixture : public GraphFixture, public ::testing::WithParamInterface<const char*> {
 protected:
  ExecutorFixture() { options_.executor = GetParam(); }
};

#define INSTANTIATE_FOR_EACH_EXECUTOR(suite) \
  INSTANTIATE_TEST_SUITE_P(Each, suite, ::testing::Values("inline", "parallel"))

}  // namespace opforge

#endif  // OPFORGE_TESTS_CORE_GRAPH_FIXTURE_H_
