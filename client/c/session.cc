#include <cstddef>

#include "client/c/companions.h"
#include "client/c/cuda_plugin.h"
#include "client/c/handles.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

// The arrays of a spec are read in place, so that a steady run allocates nothing.
static_assert(sizeof(OF_Output) == sizeof(runtime::Output) &&
              offsetof(OF_Output, index) == offsetof(runtime::Output, index));

template <typename To, typename From>
Span<To> Overlay(const From* items, int32_t count, const char* name) {
  return {reinterpret_cast<const To*>(items), Array(items, count, name).size()};
}

}  // namespace

OF_Status* OF_NewSession(OF_Graph* graph, const OF_SessionOptions* options, OF_Session** session) {
  return Guard([&] {
    Required(session, "session") = nullptr;
    const OF_SessionOptions given = Whole(options);
    if (given.target.size == 0) OfferCudaFor(*Required(graph, "graph").graph);
    if (View(given.target).rfind("grpc://", 0) == 0) Cluster();  // Registers the factory.
    auto made = std::make_unique<OF_Session>();
    OPFORGE_RETURN_IF_ERROR(
        runtime::NewSession(Required(graph, "graph").graph,
                            {std::string(View(given.target)), std::string(View(given.executor)),
                             given.num_threads, given.soft_placement != 0},
                            &made->session));
    *session = made.release();
    return OkStatus();
  });
}

void OF_DeleteSession(OF_Session* session) { delete session; }

OF_Status* OF_SessionPrepare(OF_Session* session, const OF_RunSpec* spec, OF_Plan** plan) {
  return Guard([&] {
    const OF_RunSpec given = Whole(&Required(spec, "spec"));
    const runtime::RunSpec read = {
        Overlay<runtime::Output>(given.feeds, given.num_feeds, "feeds"),
        Overlay<runtime::Output>(given.fetches, given.num_fetches, "fetches"),
        Overlay<const runtime::Node*>(given.targets, given.num_targets, "targets")};
    runtime::Plan* prepared = nullptr;
    OPFORGE_RETURN_IF_ERROR(Required(session, "session").session->Prepare(read, &prepared));
    Required(plan, "plan") = reinterpret_cast<OF_Plan*>(prepared);
    return OkStatus();
  });
}

OF_Status* OF_PlanRun(OF_Plan* plan, const OF_Tensor* feeds, OF_Tensor* fetches,
                      const OF_RunOptions* options) {
  return Guard([&] {
    const OF_RunOptions given = Whole(options);
    return Required(reinterpret_cast<runtime::Plan*>(plan), "plan")
        .Run(feeds, fetches, {given.should_stop, given.user});
  });
}

OF_Status* OF_SessionRun(OF_Session* session, const OF_RunSpec* spec, const OF_Tensor* feeds,
                         OF_Tensor* fetches, const OF_RunOptions* options) {
  OF_Plan* plan = nullptr;
  OF_Status* failure = OF_SessionPrepare(session, spec, &plan);
  return failure != nullptr ? failure : OF_PlanRun(plan, feeds, fetches, options);
}
