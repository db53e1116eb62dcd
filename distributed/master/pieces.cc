#include "distributed/master/pieces.h"

#include <algorithm>
#include <string>

#include "distributed/worker/transfer_ops.h"
#include "runtime/files/saved_graph.h"
#include "runtime/graph/partition.h"

namespace opforge::distributed {
namespace {

using runtime::Device;
using runtime::Node;
using runtime::Output;
using runtime::SendRecv;

constexpr char kStep[] = "opforge>step";

// A task's CPU stands for the task, and null for the client.
class TaskPlaces final : public runtime::Places {
 public:
  TaskPlaces(const runtime::Placer& placer, const TasksByDevice& tasks)
      : placer_(placer), tasks_(tasks) {}

  const Device* OfNode(const Node* node) const override {
    return tasks_.at(&placer_.DeviceOf(node)).cpu;
  }
  const Device* OfOutput(Output tensor) const override { return OfNode(tensor.node); }
  const Device* OfInput(const Node* node, int /*index*/) const override { return OfNode(node); }
  const Device* OfFeeds() const override { return nullptr; }
  const Device* OfFetches() const override { return nullptr; }

 private:
  const runtime::Placer& placer_;
  const TasksByDevice& tasks_;
};

class Cutter {
 public:
  Cutter(uint32_t plan, const runtime::RunSpec& spec, const runtime::Subgraph& subgraph,
         const runtime::Placer& placer, const TasksByDevice& tasks)
      : plan_(plan),
        spec_(spec),
        subgraph_(subgraph),
        placer_(placer),
        tasks_(tasks),
        places_(placer, tasks),
        partition_(subgraph, spec.fetches, places_) {}

  void Cut(Route* route, std::vector<PieceGraph>* graphs) {
    const std::vector<SendRecv>& pairs = partition_.pairs();
    int64_t pair = 0;
    for (size_t position = 0; position < subgraph_.nodes().size(); ++position) {
      for (; pair < static_cast<int64_t>(pairs.size()) && pairs[pair].needed_at == position; ++pair)
        Mend(pair);
      AddNode(subgraph_.nodes()[position]);
    }
    for (const Node* target : spec_.targets) {
      if (subgraph_.PositionOf(target) >= 0) PieceOf(target).request.add_targets(target->name());
    }
    route->num_feeds = spec_.feeds.size();
    route->num_fetches = spec_.fetches.size();
    for (int i = 0; i < static_cast<int>(spec_.fetches.size()); ++i) AddFetch(i, route);

    for (auto& [task, piece] : pieces_) {
      if (piece.request.targets().empty() && piece.fetches.empty()) continue;  // Only constants.
      route->pieces.push_back({task, std::move(piece.feeds), std::move(piece.fetches)});
      graphs->push_back({std::move(piece.file), std::move(piece.request)});
    }
  }

 private:
  struct Piece : PieceGraph, Route::Piece {};

  Piece& PieceAt(const Device* place) {
    const auto [entry, is_new] = pieces_.try_emplace(tasks_.at(place).task);
    if (Piece& piece = entry->second; is_new) {
      piece.file.producer = runtime::kProducer;
      piece.request.set_plan(plan_);
      piece.request.add_feeds(kStep);
      piece.file.nodes.push_back(
          {kStep, "Placeholder", place->full_name(), {}, {{"dtype", DT_INT64}}, {}});
    }
    return entry->second;
  }
  Piece& PieceOf(const Node* node) { return PieceAt(places_.OfNode(node)); }

  void Add(const Device* place, std::string name, const char* op, std::vector<std::string> inputs,
           AttrList attrs) {
    PieceAt(place).file.nodes.push_back(
        {std::move(name), op, place->full_name(), std::move(inputs), std::move(attrs), {}});
  }

  // The node that gives a pair's tensor to its readers. Pieces share the kernels of nodes with one
  // name, so no two plans use the same.
  std::string EndOf(int64_t pair) const {
    return StrCat(partition_.pairs()[pair].tensor.node->name(), ">", plan_, ".", pair);
  }

  void Mend(int64_t index) {
    const SendRecv& pair = partition_.pairs()[index];
    const Output tensor = pair.tensor;
    if (pair.from == nullptr) {
      Add(pair.to, EndOf(index), "Placeholder", {},
          {{"dtype", tensor.dtype()}, {"shape", tensor.shape()}});
      PieceAt(pair.to).request.add_feeds(EndOf(index));
      PieceAt(pair.to).feeds.push_back(subgraph_.FeedOf(tensor));
    } else if (tensor.node->op->def().name == "Const" && tensor.node->control_inputs.empty()) {
      // A copy goes with the graph, once.
      Add(pair.to, EndOf(index), "Const", {}, runtime::ExportNode(*tensor.node, nullptr).attrs);
    } else {
      AddSendAndRecv(index, pair);
    }
  }

  // For a control edge, the step's handle is sent, as any small tensor would do.
  void AddSendAndRecv(int64_t key, const SendRecv& pair) {
    const bool is_control = pair.tensor.index == SendRecv::kControl;
    std::vector<std::string> inputs = {kStep, is_control ? kStep : pair.tensor.DebugString()};
    if (is_control) inputs.push_back("^" + pair.tensor.node->name());
    for (const Node* change : pair.after) inputs.push_back("^" + change->name());
    const int to = tasks_.at(pair.to).task;
    Add(pair.from, EndOf(key), kSendOp, std::move(inputs), {{"task", to}, {"key", key}});
    wire::RegisterGraph& sender = PieceAt(pair.from).request;
    sender.add_targets(EndOf(key));
    if (std::count(sender.peers().begin(), sender.peers().end(), to) == 0) sender.add_peers(to);

    Add(pair.to, EndOf(key), kRecvOp, {kStep},
        {{"dtype", is_control ? DT_INT64 : pair.tensor.dtype()},
         {"shape", is_control ? PartialTensorShape() : pair.tensor.shape()},
         {"key", key}});
  }

  void AddNode(const Node* node) {
    runtime::GraphFile::Node saved = runtime::ExportNode(*node, nullptr);
    saved.device = placer_.DeviceOf(node).full_name();
    saved.inputs.resize(node->inputs.size());
    for (int i = 0; i < static_cast<int>(node->inputs.size()); ++i) {
      if (const int64_t pair = partition_.PairOfInput(node, i); pair >= 0)
        saved.inputs[i] = EndOf(pair);
    }
    for (int i = 0; i < static_cast<int>(node->control_inputs.size()); ++i) {
      if (subgraph_.PositionOf(node->control_inputs[i]) < 0) continue;  // It is fed.
      const int64_t pair = partition_.PairOfControlInput(node, i);
      saved.inputs.push_back("^" + (pair < 0 ? node->control_inputs[i]->name() : EndOf(pair)));
    }
    PieceOf(node).file.nodes.push_back(std::move(saved));
  }

  void AddFetch(int index, Route* route) {
    const Output fetch = spec_.fetches[index];
    if (const int feed = subgraph_.FeedOf(fetch); feed >= 0) {
      route->fed_fetches.emplace_back(index, feed);
    } else {
      PieceOf(fetch.node).request.add_fetches(fetch.DebugString());
      PieceOf(fetch.node).fetches.push_back(index);
    }
  }

  const uint32_t plan_;
  const runtime::RunSpec& spec_;
  const runtime::Subgraph& subgraph_;
  const runtime::Placer& placer_;
  const TasksByDevice& tasks_;
  const TaskPlaces places_;
  const runtime::Partition partition_;
  std::map<int, Piece> pieces_;  // By task.
};

}  // namespace

void CutIntoPieces(uint32_t plan, const runtime::RunSpec& spec, const runtime::Subgraph& subgraph,
                   const runtime::Placer& placer, const TasksByDevice& tasks, Route* route,
                   std::vector<PieceGraph>* graphs) {
  Cutter(plan, spec, subgraph, placer, tasks).Cut(route, graphs);
}

}  // namespace opforge::distributed
