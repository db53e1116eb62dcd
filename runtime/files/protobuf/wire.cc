#include "runtime/files/protobuf/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {
namespace {

namespace protobuf = google::protobuf;

constexpr int kMaxTextNesting = 100;
// The full name of each message that stands for an ignored part starts with this.
constexpr char kIgnoredMessages[] = "opforge.graph_def.Ignored";

// Keeps the first complaint. Protobuf reports an unknown field as a warning.
class TextErrors : public protobuf::io::ErrorCollector {
 public:
  explicit TextErrors(UnknownFields unknown) : unknown_(unknown) {}

  void AddError(int line, int column, const std::string& message) override {
    if (!first.empty()) return;
    first = StrCat("line ", line + 1, ", column ", column + 1, ": ", message.substr(0, 300));
  }
  void AddWarning(int line, int column, const std::string& message) override {
    if (unknown_ == UnknownFields::kRefuse && message.find(kIgnoredMessages) == std::string::npos)
      AddError(line, column, message);
  }

  std::string first;

 private:
  UnknownFields unknown_;
};

protobuf::io::ArrayInputStream StreamOf(std::string_view text) {
  if (StartsWith(text, "\xef\xbb\xbf")) text.remove_prefix(3);
  return {text.data(), static_cast<int>(text.size())};
}

}  // namespace

const char* TakeField(std::string_view* bytes, Field* field) {
  constexpr uint32_t kVarint = 0, kLengthAndBytes = 2;  // A tag's low three bits.
  protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes->data()),
                                        static_cast<int>(bytes->size()));
  const uint32_t tag = stream.ReadTag();
  uint64_t size = 0;
  if (tag < 8 || (tag % 8 != kVarint && tag % 8 != kLengthAndBytes)) return "damaged";
  if (!stream.ReadVarint64(&size)) return "cut short";
  bytes->remove_prefix(stream.CurrentPosition());
  *field = {};
  if (tag % 8 == kVarint) return nullptr;
  if (size > bytes->size()) return "cut short";
  *field = {tag >> 3, bytes->substr(0, size)};
  bytes->remove_prefix(size);
  return nullptr;
}

size_t CountFields(std::string_view bytes, uint32_t number) {
  size_t count = 0;
  for (Field field; !bytes.empty() && TakeField(&bytes, &field) == nullptr;)
    count += field.number == number ? 1 : 0;
  return count;
}

Status CheckFileSize(size_t size) {
  if (size <= GraphFile::kMaxBytes) return OkStatus();
  return errors::ResourceExhausted("it takes ", size, " bytes, but a graph's file must be under ",
                                   "2 GiB. Keep large tensors in variables");
}

// A binary graph has a control character, the tag of `op`, right after its first node's name.
bool IsText(std::string_view bytes) {
  return std::none_of(bytes.begin(), bytes.end(),
                      [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); });
}

Status CheckTextNodeCount(std::string_view text, std::initializer_list<std::string_view> names,
                          int depth) {
  // A node takes at least its two brackets, so a shorter text needs no counting.
  if (text.size() <= 2 * GraphFile::kMaxNodes) return OkStatus();
  protobuf::io::ArrayInputStream stream = StreamOf(text);
  TextErrors ignored(UnknownFields::kSkip);
  protobuf::io::Tokenizer tokens(&stream, &ignored);
  tokens.set_comment_style(protobuf::io::Tokenizer::SH_COMMENT_STYLE);
  size_t count = 0;
  // The name of the latest field at each depth decides, as a list gives one name to many messages.
  std::vector<bool> is_node(depth + 1);
  for (int open = 0; open >= 0 && tokens.Next();) {
    const std::string_view token = tokens.current().text;
    if (token == "{" || token == "<") {
      if (open <= depth && is_node[open]) ++count;
      ++open;
    } else if (token == "}" || token == ">") {
      --open;
    } else if (open <= depth && tokens.current().type == protobuf::io::Tokenizer::TYPE_IDENTIFIER) {
      is_node[open] = std::find(names.begin(), names.end(), token) != names.end();
    }
  }
  return CheckNodeCount(count);
}

Status ParseText(std::string_view text, std::string_view what, UnknownFields unknown,
                 protobuf::Message* message) {
  protobuf::io::ArrayInputStream stream = StreamOf(text);
  TextErrors complaints(unknown);
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxTextNesting);
  if (!parser.Parse(&stream, message)) complaints.AddError(0, 0, "it cannot be parsed");
  if (complaints.first.empty()) return OkStatus();
  return errors::InvalidArgument("it is not ", what,
                                 " in protobuf's text format: ", complaints.first);
}

}  // namespace opforge::runtime
