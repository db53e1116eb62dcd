// opforge run: runs a saved graph, and prints what it fetches as JSON.

#include <cstdio>
#include <map>
#include <set>

#include "checker/values/json_tensor.h"
#include "checker/values/op_arguments.h"
#include "cli/graph_source.h"
#include "cli/number.h"
#include "cli/plugin.h"
#include "cli/profile.h"
#include "opforge/cc/files.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] =
    R"(Example: opforge run model.pb --plugin my_op.so --variables model.safetensors \
             --feed x=@images.npy --fetch logits=@logits.npy --fetch label

A tensor is named as "node" or "node:1", or as a SavedModel's signature names it. A signature that is
fed with no --fetch prints all its outputs. With nothing to do, it lists the graph's inputs and outputs.)";

struct Wanted {
  std::string name;
  std::string path;  // Empty to print it.
  Output tensor = {};
};

Status ParseFetches(const std::vector<std::string>& words, std::vector<Wanted>* wanted) {
  std::set<std::string> destinations;
  for (const std::string& word : words) {
    const size_t equals = std::min(word.find('='), word.size());
    if (equals != word.size() && (word[equals + 1] != '@' || equals + 2 == word.size()))
      return errors::InvalidArgument("--fetch takes NAME or NAME=@FILE.npy, but got '", word, "'.");
    const std::string destination = equals == word.size() ? word : word.substr(equals + 1);
    if (!destinations.insert(destination).second)
      return errors::InvalidArgument("--fetch names '", destination, "' twice.");
    wanted->push_back({word.substr(0, equals), word.substr(std::min(equals + 2, word.size()))});
  }
  return Status();
}

// A name in the signature comes before that of a node.
Status FindTensor(const Graph& graph, const std::map<std::string, Output>& named,
                  const std::string& name, Output* tensor) {
  if (const auto found = named.find(name); found != named.end()) {
    *tensor = found->second;
    return Status();
  }
  const Status status = graph.Find(name, tensor);
  if (status.ok() || named.empty()) return status;
  return errors::NotFound(status.message(), " The signature has: ",
                          StrJoin(named, ", ", [](const auto& entry) { return entry.first; }));
}

// Each takes the type of the tensor that it stands for.
Status BindFeeds(const Graph& graph, const Json& values, std::vector<Feed>* feeds) {
  const GraphSignature signature = graph.signature();
  for (size_t i = 0; i < values.keys.size(); ++i) {
    Output fed;
    Tensor value;
    OPFORGE_RETURN_IF_ERROR(FindTensor(graph, signature.inputs, values.keys[i], &fed));
    OPFORGE_RETURN_IF_ERROR(errors::InContext(TensorFromJson(values.items[i], fed.type(), &value),
                                              "feed '", values.keys[i], "'"));
    feeds->emplace_back(fed, value);
  }
  return Status();
}

std::string ListSignature(const GraphSignature& signature) {
  std::string lines;
  for (const auto& [name, tensor] : signature.inputs)
    StrAppend(&lines, "\n  --feed ", name, "  ", tensor.type(), tensor.shape());
  for (const auto& [name, tensor] : signature.outputs)
    StrAppend(&lines, "\n  --fetch ", name, "  ", tensor.type(), tensor.shape());
  return lines;
}

// The placeholders, and the nodes that no other needs.
std::string ListEnds(const Graph& graph) {
  constexpr int kMostShown = 40;
  std::set<const OF_Operation*> needed;
  for (int64_t i = 0; i < graph.num_operations(); ++i) {
    const Operation node = graph.operation(i);
    for (int j = 0; j < node.num_inputs(); ++j) needed.insert(node.input(j).op().handle());
    for (int j = 0; const auto* control = OF_OperationControlInput(node.handle(), j); ++j)
      needed.insert(control);
  }
  std::string lines;
  for (int64_t i = 0, shown = 0; i < graph.num_operations(); ++i) {
    const Operation node = graph.operation(i);
    const bool is_input = node.type() == "Placeholder", is_target = node.num_outputs() == 0;
    if (!is_input && needed.count(node.handle()) != 0) continue;
    if (++shown > kMostShown) return lines + "\n  ...";
    StrAppend(&lines,
              is_input    ? "\n  --feed "
              : is_target ? "\n  --target "
                          : "\n  --fetch ",
              node.name());
    if (!is_target) StrAppend(&lines, "  ", node.output(0).type(), node.output(0).shape());
  }
  return lines;
}

Status ShowPlacement(const Session& session) {
  std::vector<Placement> placement;
  OPFORGE_RETURN_IF_ERROR(session.GetPlacement(&placement));
  for (const auto& [node, device, reason] : placement) {
    std::fputs(StrCat(node, ": ", device, ", as ", reason, "\n").c_str(), stderr);
  }
  return Status();
}

class RunCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        "run", "Run a saved graph, and print what it fetches as JSON",
        plugins_.OptionsAfter({
            source_.PathOption(),
            source_.SignatureOption(),
            {"--feed", &feeds_, "NAME=VALUE",
             "JSON, @FILE.npy, or a type and shape such as float[2,3]; may be repeated"},
            {"--fetch", &fetches_, "NAME[=@FILE.npy]",
             "A tensor to print or save; may be repeated"},
            {"--target", &targets_, "NODE", "A node to run for its effect; may be repeated"},
            {"--init", &initialisers_, "NODE",
             "A node to run once before all else; may be repeated"},
            {"--variables", &variables_, "FILE", "A safetensors file to restore before the run"},
            {"--save-variables", &saved_variables_, "FILE", "One to write after it"},
            {"--repeat", &repeat_, "N", "How many times to run; the last run's values count"},
            {"--trace", &trace_, "FILE", "Write a timeline of the nodes, for Perfetto"},
            {"--profile", &profile_, "", "Print the time by op, on stderr"},
            {"--threads", &threads_, "N", "How many threads to use; by default all"},
            {"--soft-placement", &soft_placement_, "",
             "Let nodes run on other devices than they ask for"},
            {"--show-placement", &show_placement_, "", "Say where each node ran, and why"},
            {"--typed", &typed_, "", "Print each tensor with its dtype and shape"},
        }),
        kDetails};
  }

  std::vector<std::string> plugins() const override { return plugins_.paths(); }

  Outcome Run(std::string* output) override {
    SessionOptions options;
    Json values;
    Status parsed = ParseFetches(fetches_, &wanted_);
    parsed.Update(ParsePositive("--repeat", repeat_, &runs_));
    parsed.Update(ParsePositive("--threads", threads_, &options.num_threads));
    parsed.Update(ParseAssignments(feeds_, &values));
    if (!parsed.ok()) return Outcome::OfArguments(parsed);

    Graph graph;
    if (Outcome loaded = plugins_.Load(); !loaded.status.ok()) return loaded;
    OPFORGE_RETURN_IF_ERROR(source_.Load(&graph));
    OPFORGE_RETURN_IF_ERROR(FindFetches(graph));
    if (wanted_.empty() && targets_.empty() && saved_variables_.empty()) {
      const std::string named = ListSignature(graph.signature());
      return Outcome::WrongUsage("Give a --fetch or a --target. The graph has:",
                                 named.empty() ? ListEnds(graph) : named);
    }
    std::vector<Feed> feeds;
    OPFORGE_RETURN_IF_ERROR(BindFeeds(graph, values, &feeds));

    options.soft_placement = soft_placement_;
    Session session(options);
    std::vector<Tensor> results;
    OPFORGE_RETURN_IF_ERROR(session.Create(graph));
    for (const std::string& node : initialisers_)
      OPFORGE_RETURN_IF_ERROR(session.Run(feeds, {}, {node}, nullptr));
    if (!variables_.empty()) OPFORGE_RETURN_IF_ERROR(RestoreVariables(&session, variables_));
    OPFORGE_RETURN_IF_ERROR(RunTraced(&session, feeds, &results));
    if (show_placement_) OPFORGE_RETURN_IF_ERROR(ShowPlacement(session));

    // One file that cannot be written does not lose the others.
    Status status = Deliver(results, output);
    if (!saved_variables_.empty()) status.Update(SaveVariables(session, saved_variables_));
    status.Update(trace_failure_);
    return status;
  }

 private:
  Status FindFetches(const Graph& graph) {
    const GraphSignature signature = graph.signature();
    if (fetches_.empty() && targets_.empty() && !feeds_.empty()) {
      for (const auto& [name, tensor] : signature.outputs) wanted_.push_back({name, ""});
    }
    for (Wanted& wanted : wanted_)
      OPFORGE_RETURN_IF_ERROR(FindTensor(graph, signature.outputs, wanted.name, &wanted.tensor));
    return Status();
  }

  Status RunTraced(Session* session, const std::vector<Feed>& feeds, std::vector<Tensor>* results) {
    std::vector<Fetch> fetches;
    for (const Wanted& wanted : wanted_) fetches.emplace_back(wanted.tensor);
    const std::vector<Target> targets(targets_.begin(), targets_.end());
    Status status = trace_.empty() && !profile_ ? Status() : StartTrace(session);
    for (int32_t i = 0; i < runs_ && status.ok(); ++i)
      status = session->Run(feeds, fetches, targets, results);
    if (profile_) {
      trace_failure_ = StopTraceAndPrintProfile(session, trace_);
    } else if (!trace_.empty()) {
      trace_failure_ = StopTrace(session, trace_);
    }
    return status;
  }

  Status Deliver(const std::vector<Tensor>& results, std::string* output) const {
    Status status;
    Json printed = Json::Object();
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i].path.empty()) {
        printed.Add(wanted_[i].name, TensorToJson(results[i], typed_));
      } else {
        status.Update(SaveTensor(results[i], wanted_[i].path));
      }
    }
    *output = printed.Dump() + "\n";
    return status;
  }

  PluginList plugins_;
  GraphSource source_;
  std::string variables_, saved_variables_, repeat_, trace_, threads_;
  std::vector<std::string> feeds_, fetches_, targets_, initialisers_;
  bool typed_ = false, soft_placement_ = false, show_placement_ = false;

  std::vector<Wanted> wanted_;
  int32_t runs_ = 1;
  bool profile_ = false;
  Status trace_failure_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace opforge::cli
