// Session: runs a graph, and holds its variables and resources.

#ifndef OPFORGE_CC_SESSION_H_
#define OPFORGE_CC_SESSION_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/short_array.h"
#include "opforge/base/text_tensor.h"
#include "opforge/cc/arguments.h"
#include "opforge/cc/call.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/literal.h"
#include "opforge/cc/scope.h"

namespace opforge {
namespace detail {

// An Output or an Operation, given as itself or by a name that is borrowed.
template <typename Handle>
class Named {
 public:
  Named(Handle handle) : handle_(handle) {}
  template <typename Text,
            std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>, int> = 0>
  Named(const Text& name) : name_(name) {}
  // A tensor stands for its node.
  template <typename H = Handle, std::enable_if_t<std::is_same_v<H, Operation>, int> = 0>
  Named(Output output) : handle_(output.op()) {}

  template <typename Abi>
  Status Resolve(const Graph& graph, Abi* abi) const {
    Handle handle = handle_;
    if (name_.has_value()) OPFORGE_RETURN_IF_ERROR(graph.Find(*name_, &handle));
    *abi = handle.handle();
    return OkStatus();
  }

 private:
  Handle handle_;
  std::optional<std::string_view> name_;
};

}  // namespace detail

// A Fetch names a tensor for a run: an Output, or borrowed text such as "node" or "node:1".
using Fetch = detail::Named<Output>;
// A Target names a node that runs for its effect: an Operation, its Output, or its borrowed name.
using Target = detail::Named<Operation>;

// A value that a run uses in place of a tensor of the graph, as in {x, {1.f, 2.f}} or {"x",
// tensor}.
struct Feed {
  // Pairs a tensor of the graph with its value for one run.
  Feed(Fetch fed, Literal given) : tensor(fed), value(std::move(given)) {}
  template <typename Key>
  Feed(const std::pair<Key, Tensor>& pair) : tensor(pair.first), value(pair.second) {}

  Fetch tensor;   // The run does not compute this tensor.
  Literal value;  // The run uses this value in the tensor's place.
};

// Says where and how a session runs its graph.
struct SessionOptions {
  std::string target;  // Empty for this process, or "grpc://host:port" for a cluster.
  // "inline" runs all nodes on the calling thread. "parallel", the default, also runs costly
  // independent branches at once.
  std::string executor;
  int num_threads = 0;  // 0 for OPFORGE_NUM_THREADS, or else as many as the process has CPUs.
  // Whether a node may run on another device when its requested device is missing or has no kernel
  // for it. Otherwise such a request is an error.
  bool soft_placement = false;
};

// Gives the name of a `node`, the `device` that it runs on, and the `reason` for that choice.
struct Placement {
  std::string node;
  std::string device;
  std::string reason;
};

// Runs a graph, and holds its variables and resources from one run to the next. No run may be in
// progress when the session is destroyed.
class Session {
 public:
  // Only keeps the options: Create checks them.
  explicit Session(SessionOptions options = {}) : options_(std::move(options)) {}

  // Gives the session its graph, once. Nodes that are added later can be run too. The session keeps
  // the plugin code that is loaded now.
  Status Create(const Graph& graph) {
    if (graph_.has_value()) return errors::FailedPrecondition("the session has a graph already");
    const OF_SessionOptions abi = {sizeof(abi), options_.num_threads,
                                   detail::ToAbi(options_.target), detail::ToAbi(options_.executor),
                                   options_.soft_placement};
    OF_Session* made = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_NewSession(graph.handle(), &abi, &made)));
    handle_.reset(made);
    graph_ = graph;
    return OkStatus();
  }
  // Gives the session the scope's graph, or returns the scope's failure if there is one.
  Status Create(const Scope& scope) { return scope.ok() ? Create(scope.graph()) : scope.status(); }

  // Runs the nodes that `fetches` and `targets` need. Tensors and nodes may be given by name.
  // `outputs` gets one tensor for each fetch, and may be null if there is none. Safe to call from
  // many threads. A run that has been done before, into the same vector, allocates nothing.
  Status Run(const detail::ListOf<Feed>& feeds, const detail::ListOf<Fetch>& fetches,
             const detail::ListOf<Target>& targets, std::vector<Tensor>* outputs) {
    if (!graph_.has_value())
      return errors::FailedPrecondition("the session has no graph: call Create first");
    std::vector<Tensor> none;
    if (outputs == nullptr) outputs = &none;

    detail::ShortArray<OF_Output> fed(feeds.size()), fetched(fetches.size());
    detail::ShortArray<const OF_Operation*> targeted(targets.size());
    detail::ShortArray<OF_Tensor> values(feeds.size());
    std::vector<Tensor> text;
    for (size_t i = 0; i < feeds.size(); ++i) {
      OPFORGE_RETURN_IF_ERROR(feeds[i].tensor.Resolve(*graph_, &fed[i]));
      OPFORGE_RETURN_IF_ERROR(feeds[i].value.status());
      const Tensor& value = feeds[i].value.tensor();
      values[i] =
          (detail::IsText(value.dtype()) ? text.emplace_back(detail::ToAbiForm(value)) : value)
              .abi();
    }
    for (size_t i = 0; i < fetches.size(); ++i)
      OPFORGE_RETURN_IF_ERROR(fetches[i].Resolve(*graph_, &fetched[i]));
    for (size_t i = 0; i < targets.size(); ++i)
      OPFORGE_RETURN_IF_ERROR(targets[i].Resolve(*graph_, &targeted[i]));

    const OF_RunSpec spec = {sizeof(spec),
                             static_cast<int32_t>(feeds.size()),
                             static_cast<int32_t>(fetches.size()),
                             static_cast<int32_t>(targets.size()),
                             fed.data(),
                             fetched.data(),
                             targeted.data()};
    outputs->clear();
    outputs->resize(fetches.size());
    Status status = Status::Adopt(
        OF_SessionRun(handle(), &spec, values.data(), detail::AbiArray(outputs), nullptr));
    if (!status.ok()) outputs->clear();
    detail::ConvertText(outputs);
    return status;
  }

  // Lists the device of each node that a run has needed so far.
  Status GetPlacement(std::vector<Placement>* placement) const {
    const auto receive = [](void* user, const OF_Operation* node, OF_String device, OF_String why) {
      static_cast<std::vector<Placement>*>(user)->push_back(
          {std::string(detail::View(OF_OperationNode(node)->name)),
           std::string(detail::View(device)), std::string(detail::View(why))});
    };
    placement->clear();
    return Status::Adopt(OF_SessionPlacement(handle(), receive, placement));
  }

  // Returns the session for the C API, which this object goes on owning. It is null before Create.
  OF_Session* handle() const { return handle_.get(); }

 private:
  SessionOptions options_;
  std::optional<Graph> graph_;
  std::unique_ptr<OF_Session, void (*)(OF_Session*)> handle_{nullptr, OF_DeleteSession};
};

// Makes a session of the kind that the target in `options` selects. Create reports an unknown
// target.
inline std::unique_ptr<Session> NewSession(const SessionOptions& options = {}) {
  return std::make_unique<Session>(options);
}

}  // namespace opforge

#endif  // OPFORGE_CC_SESSION_H_
