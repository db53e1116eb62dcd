// Joins the reader of SavedModels, which knows only bytes, to the file system.

#include "runtime/files/saved_model/saved_model.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "client/c/companions.h"
#include "client/c/handles.h"
#include "framework/host/file/read_file.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

class FolderOnDisk : public runtime::ModelFolder {
 public:
  explicit FolderOnDisk(std::filesystem::path path) : path_(std::move(path)) {}

  // A file whose status cannot be read counts as present, so that reading it reports the reason.
  bool Has(std::string_view name) const override {
    std::error_code failure;
    return std::filesystem::exists(path_ / name, failure) || failure;
  }

  Status Read(std::string_view name, const Reader& read) const override {
    const std::string path = path_ / name;
    host::MappedFile file;
    Status status = file.Open(path);
    if (status.ok()) status = Status::Adopt(Guard([&] { return read(file.bytes()); }));
    return errors::InContext(status, "the file ", path);
  }

  // The pages are backed by the file, so a released page is loaded again if it is read.
  void Release(std::string_view bytes) const override {
    const size_t lead = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
    madvise(const_cast<char*>(bytes.data()) - lead, lead + bytes.size(), MADV_DONTNEED);
  }

 private:
  std::filesystem::path path_;
};

Status Import(const std::string& folder, std::string_view signature, OF_Graph** graph) {
  std::error_code failure;
  if (!std::filesystem::is_directory(folder, failure)) {
    return failure ? errors::NotFound("there is no such folder")
                   : errors::InvalidArgument("it is a file, and only a folder has signatures");
  }
  auto made = std::make_unique<OF_Graph>();
  OPFORGE_RETURN_IF_ERROR(runtime::ImportSavedModel(FolderOnDisk(folder), signature, Codec(),
                                                    &Process::Get().registry, &made->graph));
  made->signature = runtime::ReadSignature(*made->graph);
  *graph = made.release();
  return OkStatus();
}

OF_Output EntryAt(const std::vector<runtime::GraphSignature::Entry>& entries, int32_t index,
                  OF_String* name) {
  if (static_cast<size_t>(index) >= entries.size()) return {};
  if (name != nullptr) *name = ToAbi(entries[index].name);
  return ToC(entries[index].tensor);
}

}  // namespace

OF_Status* OF_LoadSavedModel(OF_String folder, OF_String signature, OF_Graph** graph) {
  return Guard([&] {
    Required(graph, "graph") = nullptr;
    const std::string path = PathFrom(folder);
    return errors::InContext(
        Status::Adopt(Guard([&] { return Import(path, View(signature), graph); })),
        "Cannot load the SavedModel ", path);
  });
}

OF_Output OF_GraphSignatureInput(const OF_Graph* graph, int32_t index, OF_String* name) {
  return graph == nullptr ? OF_Output{} : EntryAt(graph->signature.inputs, index, name);
}

OF_Output OF_GraphSignatureOutput(const OF_Graph* graph, int32_t index, OF_String* name) {
  return graph == nullptr ? OF_Output{} : EntryAt(graph->signature.outputs, index, name);
}
