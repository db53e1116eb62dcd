#include "cli/compile_commands.h"

#include <algorithm>

#include "checker/values/json.h"
#include "framework/host/file/read_file.h"
#include "opforge/c/toolchain.h"
#include "toolchain/compile/files.h"

namespace opforge::cli {
namespace {

namespace fs = std::filesystem;

fs::path SourceOf(const Json& entry) {
  const Json *folder = entry.Find("directory"), *file = entry.Find("file");
  return folder && file ? (fs::path(folder->text) / file->text).lexically_normal() : "";
}

Status ReadEntries(const fs::path& path, Json* entries) {
  std::string text;
  if (fs::exists(path)) OPFORGE_RETURN_IF_ERROR(host::ReadFileOrPipe(path, &text));
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) text = "[]";
  if (ParseJson(text, entries).ok() && entries->kind == Json::kList) return Status();
  return errors::FailedPrecondition(path.native(), " is not a JSON list, so it was left as it is. ",
                                    "Mend it or remove it.");
}

}  // namespace

Status WriteCompileCommands(const fs::path& folder, const std::vector<OF_String>& arguments) {
  std::vector<Json> commands;
  const auto receive = [](void* user, const OF_String* words, int32_t count) {
    Json& command = static_cast<std::vector<Json>*>(user)->emplace_back(Json::List());
    for (const OF_String word : Span(words, count)) {
      command.items.push_back(Json::String(detail::View(word)));
    }
  };
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_ListCompiles(
      arguments.data(), static_cast<int32_t>(arguments.size()), nullptr, receive, &commands)));

  const fs::path path = folder / kCompileCommands;
  Json list;
  OPFORGE_RETURN_IF_ERROR(ReadEntries(path, &list));
  std::vector<Json>& entries = list.items;
  for (const Json& command : commands) {
    Json entry = Json::Object();
    entry.Add("directory", Json::String(folder.native()))
        .Add("file", command.items.back())
        .Add("arguments", command);
    const auto is_replaced = [&](const Json& old) { return SourceOf(old) == SourceOf(entry); };
    entries.erase(std::remove_if(entries.begin(), entries.end(), is_replaced), entries.end());
    entries.push_back(std::move(entry));
  }
  const std::string lines = StrJoin(entries, ",\n", [](const Json& entry) { return entry.Dump(); });
  return toolchain::SaveFile(path, {"[\n", lines, "\n]\n"});
}

}  // namespace opforge::cli
