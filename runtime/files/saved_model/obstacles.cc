#include "runtime/files/saved_model/obstacles.h"

#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/function_bodies.h"
#include "runtime/files/op_lookup.h"
#include "runtime/files/saved_model/variable_uses.h"

namespace opforge::runtime {
namespace {

constexpr size_t kMostShown = 200;
constexpr size_t kLongestReason = 400;

std::string Describe(const GraphFile::Node& node) {
  return StrCat(Quote(node.op), " (node ", Quote(node.name), ")");
}

}  // namespace

void Obstacles::Add(const std::string& what, std::string_view why) {
  if (++count_ <= kMostShown) StrAppend(&lines_, "\n  ", what, ": ", why.substr(0, kLongestReason));
}

void Obstacles::Inspect(const GraphFile::Node& node) {
  for (std::vector<const GraphFile::Node*> waiting = {&node}; !waiting.empty();) {
    const GraphFile::Node& next = *waiting.back();
    waiting.pop_back();
    const auto search = [&](std::string_view name) {
      const auto found = file_.functions.find(name);
      if (found == file_.functions.end() || !searched_functions_.insert(found->first).second)
        return;
      const std::vector<GraphFile::Node>& body = found->second.nodes;
      for (auto inner = body.rbegin(); inner != body.rend(); ++inner) waiting.push_back(&*inner);
    };
    for (const std::string& name : next.functions) search(name);
    if (const std::string_view callee = CalleeOf(next, file_, ops_); !callee.empty()) {
      search(callee);
    } else if (const HandleOp* op = FindHandleOp(next.op)) {
      if (ops_.ops.count(op->replacement) == 0)
        InspectOne({next.name, std::string(op->replacement), "", {}, {}, {}});
    } else if (!IsVariable(next.op)) {
      InspectOne(next);
    }
  }
}

void Obstacles::InspectOne(const GraphFile::Node& node) {
  if (const auto op = ops_.ops.find(node.op); op != ops_.ops.end())
    return InspectAttrs(node, op->second->def());
  if (!seen_.insert(node.op).second) return;
  if (WhyUnsupported(node.op).empty()) ++num_missing_ops_;
  // The search for near names takes time, so it is left out for what will not be shown.
  Add(Describe(node), count_ < kMostShown ? HowToGetOp(node, ops_) : "");
}

void Obstacles::InspectAttrs(const GraphFile::Node& node, const host::OpDef& def) {
  if (!node.unsupported.ok() && seen_.insert(node.op).second)
    Add(Quote(node.op), StrCat(node.unsupported.message(), "."));
  for (const auto& [name, given] : node.attrs) {
    if (StartsWith(name, "_")) continue;
    const int index = def.FindAttr(name);
    AttrValue value = given;
    const Status status = index < 0 ? errors::NotFound("the op has no attr ", Quote(name))
                                    : host::ConformAttr(def.attrs[index], &value);
    if (!status.ok() && seen_.insert(StrCat(node.op, " ", status.message())).second)
      Add(Describe(node), StrCat(status.message(), "."));
  }
}

Status Obstacles::ToStatus(std::string_view signature) const {
  if (count_ == 0) return OkStatus();
  return Status(
      num_missing_ops_ == count_ ? error::NOT_FOUND : error::UNIMPLEMENTED,
      StrCat("its signature ", Quote(signature), " needs ", count_,
             count_ == 1 ? " thing" : " things",
             " that OpForge and the loaded plugins lack:", lines_,
             count_ > kMostShown ? StrCat("\n  ... and ", count_ - kMostShown, " more.") : ""));
}

}  // namespace opforge::runtime
