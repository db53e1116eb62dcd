// _core.Plan: a run of a session, ready to start.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_PLAN_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_PLAN_H_

#include <vector>

#include "client/python/native/handles.h"

namespace opforge::python {

class Plan {
 public:
  // `feeds` and `fetches` are lists of _core.Output, and `targets` is a list of _core.Node.
  Plan(SessionHandle session, nb::handle feeds, nb::handle fetches, nb::handle targets);

  // Takes a dict with a value for each feed, in order, and returns an array for each fetch. It
  // sets `should_stop` and `user` in the options, so that a signal's handler can end the run.
  nb::list Run(const nb::dict& feeds, OF_RunOptions options = {}) const;

 private:
  SessionHandle session_;
  std::vector<OF_Output> feeds_;
  size_t num_fetches_;
  OF_Plan* plan_ = nullptr;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_PLAN_H_
