#include "client/python/native/plan.h"

#include "client/python/native/arrays.h"
#include "client/python/native/operand.h"
#include "client/python/native/signal_watch.h"

namespace opforge::python {
namespace {

std::vector<OF_Output> ReadOutputs(nb::handle list) {
  std::vector<OF_Output> outputs;
  for (const nb::handle item : list) outputs.push_back(nb::cast<OutputHandle>(item).output);
  return outputs;
}

}  // namespace

Plan::Plan(SessionHandle session, nb::handle feeds, nb::handle fetches, nb::handle targets)
    : session_(std::move(session)), feeds_(ReadOutputs(feeds)), num_fetches_(nb::len(fetches)) {
  const std::vector<OF_Output> outputs = ReadOutputs(fetches);
  std::vector<const OF_Operation*> nodes;
  for (const nb::handle item : targets) nodes.push_back(nb::cast<NodeHandle>(item).operation);
  const OF_RunSpec spec = {sizeof(OF_RunSpec),
                           static_cast<int32_t>(feeds_.size()),
                           static_cast<int32_t>(outputs.size()),
                           static_cast<int32_t>(nodes.size()),
                           feeds_.data(),
                           outputs.data(),
                           nodes.data()};
  CheckWithoutGil([&] { return OF_SessionPrepare(session_.session.get(), &spec, &plan_); });
}

nb::list Plan::Run(const nb::dict& feeds, OF_RunOptions options) const {
  TensorArray inputs(feeds_.size());
  Py_ssize_t position = 0;
  for (const OF_Output feed : feeds_) {
    PyObject* item = nullptr;
    if (PyDict_Next(feeds.ptr(), &position, nullptr, &item) == 0) {
      Refuse(kWrongValue, "feed_dict changed while it was being read");
    }
    const DataType dtype = OutputHandle{feed}.dtype();
    const nb::object value = nb::borrow(item);
    InContext(
        [&] {
          return StrCat("the value fed to '", View(OF_OperationNode(feed.operation)->name), ":",
                        feed.index, "'");
        },
        [&] {
          if (!inputs.TryBorrow(value)) inputs.Add(ReadTensorAnywhere(value, dtype));
          const auto actual = static_cast<DataType>(inputs.data()[inputs.size() - 1].dtype);
          if (actual != dtype) RefuseToCast(actual, dtype);
        });
  }

  SignalWatch watch;
  options.struct_size = sizeof(options);
  options.should_stop = SignalWatch::ShouldStop;
  options.user = &watch;
  TensorArray outputs(num_fetches_);
  watch.Check([&] { return OF_PlanRun(plan_, inputs.data(), outputs.data(), &options); });
  outputs.Adopt(num_fetches_);
  watch.RaiseIfStopped();
  nb::list arrays;
  for (size_t i = 0; i < num_fetches_; ++i) arrays.append(ToArray(outputs.data() + i));
  return arrays;
}

OPFORGE_BINDING(Session, m) {
  nb::class_<SessionHandle>(m, "Session")
      .def("__init__", [](SessionHandle* self, const GraphHandle& graph, nb::handle target,
                          int32_t num_threads, nb::handle executor, bool soft_placement) {
        OF_SessionOptions options = {};
        options.struct_size = sizeof(options);
        options.num_threads = num_threads;
        options.soft_placement = soft_placement;
        options.target = TextOf(target);
        options.executor = TextOf(executor);
        OF_Session* session = nullptr;
        CheckWithoutGil([&] { return OF_NewSession(graph.graph.get(), &options, &session); });
        new (self) SessionHandle{{session, OF_DeleteSession}};
      });
  nb::class_<Plan>(m, "Plan")
      .def(nb::init<SessionHandle, nb::handle, nb::handle, nb::handle>())
      .def("run", [](const Plan& self, const nb::dict& feeds) { return self.Run(feeds); });
}

}  // namespace opforge::python
