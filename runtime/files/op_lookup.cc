#include "runtime/files/op_lookup.h"

#include <memory>

#include "framework/host/registry/standard.h"
#include "framework/host/text/strings.h"
#include "runtime/files/bridged_nodes.h"
#include "runtime/files/content.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

struct Feature {
  std::string_view ops;  // Names are set apart by blanks. A star stands for any ending.
  std::string_view reason;
};

constexpr Feature kUnsupported[] = {
    {"If StatelessIf While StatelessWhile Case StatelessCase For Switch RefSwitch Merge Enter "
     "RefEnter Exit NextIteration LoopCond",
     "OpForge has no control flow, which tf.cond, tf.while_loop and recurrent layers use."},
    {"TensorList* EmptyTensorList TensorArray*", "OpForge has no tensor lists, which loops use."},
    {"HashTable* MutableHashTable* MutableDenseHashTable* LookupTable* InitializeTable*",
     "OpForge has no lookup tables. Look the values up before you feed them."},
    {"ResourceScatter* ResourceApply* ResourceSparseApply* ResourceStridedSliceAssign",
     "a variable can only be read, assigned, added to or subtracted from."},
    {"PyFunc PyFuncStateless EagerPyFunc", "it calls Python code, which is not in the file."},
    {"XlaCallModule", "it holds a program for XLA, as JAX exports. Export TensorFlow's own ops."},
};

std::string_view LibraryOf(const GraphFile::Node& node) {
  const Span<OF_String> note = FindAttr(node.attrs, kLibraryNote).strings();
  return note.empty() ? "" : detail::View(note[0]);
}

}  // namespace

std::shared_ptr<const host::Op> OpOf(const GraphFile::Node& node, const host::Snapshot& ops) {
  const std::string_view library = LibraryOf(node);
  if (library == host::kStandardPath) return ops.FindStandard(node.op);
  const auto found = ops.ops.find(node.op);
  if (found == ops.ops.end()) return nullptr;
  return library.empty() || !host::GivesWay(*found->second) ? found->second : nullptr;
}

std::string_view WhyUnsupported(std::string_view op) {
  for (const auto& [ops, reason] : kUnsupported) {
    for (const std::string_view name : Split(ops, " ")) {
      if (name.back() == '*' ? StartsWith(op, name.substr(0, name.size() - 1)) : op == name)
        return reason;
    }
  }
  return {};
}

std::string HowToGetOp(const GraphFile::Node& node, const host::Snapshot& ops) {
  if (const std::string_view library = LibraryOf(node); library == host::kStandardPath) {
    return "it is a standard op of a newer OpForge.";
  } else if (StartsWith(library, "<")) {
    return "it was linked into the program that saved the graph. Load a plugin that defines it.";
  } else if (!library.empty()) {
    const size_t end = node.op.rfind('>');
    return StrCat("load the plugin ", Quote(library),
                  end == node.op.npos ? "" : " under the prefix " + Quote(node.op.substr(0, end)),
                  " first.");
  }
  if (StartsWith(node.op, kBridgeNamespace))
    return "opforge.tensorflow added it. Load the plugin that defines its op first.";
  for (const char* op : {"VarHandleOp", "ReadVariableOp", "RestoreV2", "SaveV2"}) {
    if (node.op == op) return "freeze the graph in TensorFlow, or save it as a SavedModel.";
  }
  if (const std::string_view why = WhyUnsupported(node.op); !why.empty()) return std::string(why);
  std::shared_ptr<const host::Op> none;
  return std::string(ops.Find(node.op.substr(0, 200), &none).message());
}

}  // namespace opforge::runtime
