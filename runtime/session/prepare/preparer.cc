#include "runtime/session/prepare/preparer.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "framework/binding/find_op.h"
#include "opforge/base/errors.h"
#include "runtime/session/prepare/fold.h"
#include "runtime/session/prepare/fuse.h"
#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime {
namespace {

Status NewKernel(prepare::Replacement replacement, const host::Snapshot& ops,
                 std::string_view device, std::unique_ptr<host::Kernel>* kernel) {
  const host::Library& standard = *replacement.named_after->op->registered()->definition.library;
  std::shared_ptr<const host::Op> op;
  OPFORGE_RETURN_IF_ERROR(binding::FindOpFor(standard.for_sessions, ops, replacement.op, &op));
  std::shared_ptr<const host::BoundOp> node;
  OPFORGE_RETURN_IF_ERROR(host::BoundOp::Bind(std::move(op), replacement.named_after->name(),
                                              std::move(replacement.signature), &node));
  return host::Kernel::Create(std::move(node), nullptr, device, kernel);
}

}  // namespace

Status Preparer::Start(std::shared_ptr<const host::Snapshot> ops,
                       const host::CallEnvironment* environment) {
  ops_ = std::move(ops);
  environment_ = environment;
  const char* found = std::getenv("OPFORGE_PREPARE");
  const std::string_view setting = found == nullptr ? "" : found;
  is_on_ = setting != "0";
  if (setting.empty() || setting == "0" || setting == "1") return OkStatus();
  return errors::InvalidArgument("OPFORGE_PREPARE must be 0 or 1, but is '", setting, "'");
}

Status Preparer::Prepare(const RunSpec& spec, Steps* steps) {
  const auto trains = [](const host::Kernel* kernel) { return kernel->node().changes_variables(); };
  const auto is_plain = [](const host::Kernel* kernel) {
    return !prepare::PlainOp(*kernel).empty();
  };
  if (!is_on_ || spec.feeds.empty() ||
      std::none_of(steps->kernels.begin(), steps->kernels.end(), is_plain) ||
      std::any_of(steps->kernels.begin(), steps->kernels.end(), trains))
    return OkStatus();
  prepare::Rewrite rewrite(steps->subgraph, spec, steps->kernels);
  prepare::FoldConstants(*environment_, &rewrite);
  prepare::Fuse(&rewrite);
  rewrite.FindReaders();

  std::vector<const Node*> nodes;
  steps->kernels.clear();
  for (prepare::Entry& entry : rewrite.entries()) {
    if (!entry.is_needed) continue;
    const Node* node = entry.node;
    std::shared_ptr<const host::BoundOp> op = node->op;
    if (entry.replacement) {
      std::unique_ptr<host::Kernel>& kernel = kernels_[entry.replacement->key];
      if (kernel == nullptr) {
        OPFORGE_RETURN_IF_ERROR(
            NewKernel(std::move(*entry.replacement), *ops_, environment_->device, &kernel));
      }
      entry.kernel = kernel.get();
      op = {std::shared_ptr<void>(), &kernel->node()};  // The kernel outlives the stand-in.
    }
    if (op != node->op || entry.inputs != node->inputs || entry.controls != node->control_inputs) {
      node = &steps->stand_ins.emplace_back(Node{node->graph, node->id, std::move(op),
                                                 std::move(entry.inputs), std::move(entry.controls),
                                                 node->output_shapes, node->device});
    }
    nodes.push_back(node);
    steps->kernels.push_back(entry.kernel);
  }
  steps->subgraph.Replace(std::move(nodes));
  return OkStatus();
}

}  // namespace opforge::runtime
