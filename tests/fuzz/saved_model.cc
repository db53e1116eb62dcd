// SavedModels: the model's file in either form, the checkpoint's index and its data, with the line
// "=====" between them. An index that lacks a table's ending is taken as one block and given sound
// checksums, so that changes to it reach the code behind them.

#include "runtime/files/saved_model/saved_model.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "framework/host/text/strings.h"
#include "loader/loader.h"
#include "opforge/op.h"
#include "runtime/files/crc32c.h"
#include "runtime/files/elements.h"
#include "runtime/files/signature.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

// These are the ops that the importer writes, and one of each kind that it treats apart. The target
// `graph` covers the standard ops themselves.
REGISTER_OP("Const").Output("output: dtype").Attr("value: tensor").Attr("dtype: type");
REGISTER_OP("Placeholder")
    .Output("output: dtype")
    .Attr("dtype: type")
    .Attr("shape: shape = { unknown_rank: true }");
REGISTER_OP("Identity").Input("input: T").Output("output: T").Attr("T: type");
REGISTER_OP("IdentityN").Input("input: T").Output("output: T").Attr("T: list(type)");
REGISTER_OP("NoOp");
REGISTER_OP("VariableV2").Output("ref: Ref(dtype)").Attr("shape: shape").Attr("dtype: type");
REGISTER_OP("Assign")
    .Input("ref: Ref(T)")
    .Input("value: T")
    .Output("output_ref: Ref(T)")
    .Attr("T: type")
    .Attr("validate_shape: bool = true");
REGISTER_OP("GatherV2")
    .Input("params: T")
    .Input("indices: int32")
    .Input("axis: int64")
    .Output("output: T")
    .Attr("T: type")
    .Attr("batch_dims: int = 0");
REGISTER_OP("Custom")
    .Input("table: resource")
    .Input("bias: optional float")
    .Output("parts: N * float")
    .Output("total: float")
    .Attr("N: int = 2")
    .Attr("eps: double = 1");

std::string Varint(size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// Appends a block with its trailer, and returns the pointer to it.
std::string AddBlock(std::string_view block, std::string* table) {
  const std::string pointer = Varint(table->size()) + Varint(block.size());
  const std::string checked = StrCat(block, std::string(1, '\0'));
  const uint32_t checksum = runtime::MaskedCrc32c(runtime::ExtendCrc32c(0, checked));
  *table += checked + runtime::WriteLittleEndian(checksum, 4);
  return pointer;
}

std::string AsTable(std::string_view bytes) {
  const std::string magic = runtime::WriteLittleEndian(0xdb4775248b80fb57, 8), no_restarts(4, '\0');
  if (bytes.find(magic) != bytes.npos) return std::string(bytes);
  std::string table;
  const std::string data = AddBlock(bytes, &table);
  std::string footer = AddBlock(no_restarts, &table);
  footer += AddBlock(std::string(2, '\0') + Varint(data.size()) + data + no_restarts, &table);
  footer.resize(40);
  return table + footer + magic;
}

class FolderInMemory : public runtime::ModelFolder {
 public:
  explicit FolderInMemory(std::string_view bytes) {
    std::vector<std::string_view> parts = Split(bytes, "\n=====\n");
    parts.resize(3);
    const std::string index = AsTable(parts[1]);
    files_["saved_model.pb"].assign(parts[0].begin(), parts[0].end());
    files_["variables/variables.index"].assign(index.begin(), index.end());
    files_["variables/variables.data-00000-of-00001"].assign(parts[2].begin(), parts[2].end());
  }

  bool Has(std::string_view name) const override { return files_.count(name) != 0; }

  Status Read(std::string_view name, const Reader& read) const override {
    return Has(name) ? read(View(files_.at(name))) : errors::NotFound("there is no ", name);
  }

 private:
  std::map<std::string_view, std::vector<char>> files_;
};

const host::Registry* Ops() {
  static const host::Registry* const registry = [] {
    static host::Registry made;
    static host::Loader loader(&made);
    std::shared_ptr<const host::Library> library;
    Require(loader.LoadManifest(OF_PluginManifest(), "fuzzer", &library));
    return &made;
  }();
  return registry;
}

}  // namespace

void Fuzz(std::string_view bytes) {
  const FolderInMemory folder(bytes);
  std::shared_ptr<runtime::Graph> graph;
  const bool loaded = Accepts([&] {
    return runtime::ImportSavedModel(folder, runtime::kDefaultSignature,
                                     runtime::opforge_graph_codec, Ops(), &graph);
  });
  Require(loaded == (graph != nullptr), "the graph does not match the status");
  if (!loaded) return;
  for (const auto& output : runtime::ReadSignature(*graph).outputs)
    Require(graph->Check(output.tensor));
}

}  // namespace opforge::fuzz
