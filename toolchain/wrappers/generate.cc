#include "toolchain/wrappers/generate.h"

#include <algorithm>

#include "framework/host/spec/suggest.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

struct NamedEmitter {
  std::string_view language;
  Emitter* emit;
};

constexpr NamedEmitter kEmitters[] = {
    {"cc", EmitCc},         {"go", EmitGo}, {"java", EmitJava}, {"markdown", EmitMarkdown},
    {"python", EmitPython},
};

Status FindEmitter(const std::string& language, Emitter** emit) {
  std::vector<std::string_view> known;
  for (const NamedEmitter& emitter : kEmitters) {
    *emit = emitter.emit;
    if (emitter.language == language) return Status();
    known.push_back(emitter.language);
  }
  return errors::InvalidArgument("Wrappers cannot be made for '", language,
                                 "'. The languages are: ", StrJoin(known, ", "), ".");
}

Status Skip(const std::string& name, std::vector<host::OpDef>* ops) {
  std::vector<std::string_view> names;
  for (const host::OpDef& op : *ops) names.push_back(op.name);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    return errors::InvalidArgument("There is no op '", name, "' to skip.",
                                   host::Suggest(name, names));
  }
  ops->erase(ops->begin() + (found - names.begin()));
  return Status();
}

}  // namespace

Status WriteWrappers(const host::Library& library, const GenerateOptions& options) {
  Emitter* emit = nullptr;
  OPFORGE_RETURN_IF_ERROR(FindEmitter(options.language, &emit));
  host::Library wrapped = library;
  for (const std::string& name : options.skipped_ops) {
    OPFORGE_RETURN_IF_ERROR(Skip(name, &wrapped.ops));
  }
  EmitOptions emit_options = options.emit;
  emit_options.folder = options.folder.empty() ? "." : options.folder;
  if (emit_options.name.empty()) {
    const std::string file = NameOf(library.path);
    const bool linked_in = library.digest.empty();
    emit_options.name = linked_in ? "ops" : file.substr(0, file.find('.', 1));
  }
  std::vector<GeneratedFile> files;
  OPFORGE_RETURN_IF_ERROR(emit(wrapped, emit_options, &files));

  std::vector<GeneratedFile> changed;
  for (GeneratedFile& file : files) {
    file.path = emit_options.folder + "/" + file.path;
    const std::string old = ReadFile(file.path).value_or("");
    if (!old.empty() && old.substr(0, old.find('\n')).find(kGeneratedMark) == std::string::npos) {
      return errors::AlreadyExists(file.path, " was not generated, so it will not be overwritten. ",
                                   "Choose another folder or another name.");
    }
    if (old != file.content) changed.push_back(std::move(file));
  }
  for (const GeneratedFile& file : changed) {
    OPFORGE_RETURN_IF_ERROR(WriteFile(file.path, file.content));
  }
  return Status();
}

}  // namespace opforge::toolchain
