#include "checker/values/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "framework/host/text/strings.h"
#include "opforge/base/utf8.h"

namespace opforge::cli {
namespace {

// Far beyond any tensor's rank, and far short of overflowing the stack.
constexpr size_t kMaxDepth = 300;

class Builder : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add(Json::Bool(value)); }
  bool number_integer(int64_t value) override { return Add(Json::Number(StrCat(value))); }
  bool number_unsigned(uint64_t value) override { return Add(Json::Number(StrCat(value))); }
  bool number_float(double /*value*/, const std::string& text) override {
    std::string digits = text;
    std::replace(digits.begin(), digits.end(), ',', '.');  // The lexer's, in some locales.
    return Add(Json::Number(std::move(digits)));
  }
  bool string(std::string& text) override { return Add(Json::String(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_array(size_t /*size*/) override { return Open(Json::List()); }
  bool start_object(size_t /*size*/) override { return Open(Json::Object()); }
  bool end_array() override { return Close(); }
  bool end_object() override {
    std::unordered_set<std::string_view> seen;
    for (const std::string& key : open_.back().keys) {
      if (!seen.insert(key).second) return Fail(StrCat("the key \"", key, "\" is given twice"));
    }
    return Close();
  }
  bool key(std::string& text) override {
    open_.back().keys.push_back(text);
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();  // It opens with "[json.exception.NAME] ".
    return Fail(std::string(message.substr(message.find(' ') + 1)));
  }

  Status Finish(Json* value) {
    if (!error_.empty()) return errors::InvalidArgument(error_);
    *value = std::move(open_[0].items.at(0));
    return Status();
  }

 private:
  bool Add(Json value) {
    open_.back().items.push_back(std::move(value));
    return true;
  }
  bool Open(Json container) {
    if (open_.size() > kMaxDepth)
      return Fail(StrCat("it is nested too deeply: over ", kMaxDepth, " levels"));
    open_.push_back(std::move(container));
    return true;
  }
  bool Close() {
    Json container = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(container));
  }
  bool Fail(std::string error) {
    error_ = std::move(error);
    return false;
  }

  std::vector<Json> open_ = {Json::List()};
  std::string error_;
};

// Quotes the numbers that are not finite.
std::string MakeStandard(std::string_view text) {
  std::string result;
  bool in_string = false;
  while (!text.empty()) {
    std::string_view token = text.substr(0, in_string && text[0] == '\\' ? 2 : 1);
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !StartsWith(text, word)) continue;
      token = word;
      quote = "\"";
    }
    in_string ^= token == "\"";
    result.append(quote).append(token).append(quote);
    text.remove_prefix(token.size());
  }
  return result;
}

void DumpString(std::string_view text, std::string* out) {
  *out += nlohmann::json(detail::EscapeBytes(text, [](char32_t) { return true; })).dump();
}

void DumpValue(const Json& value, std::string* out) {
  if (value.kind == Json::kString) return DumpString(value.text, out);
  if (value.kind < Json::kString) {
    *out += value.kind == Json::kNull ? "null" : value.text;
    return;
  }
  *out += value.kind == Json::kList ? '[' : '{';
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0) *out += ", ";
    if (value.kind == Json::kObject) {
      DumpString(value.keys[i], out);
      *out += ": ";
    }
    DumpValue(value.items[i], out);
  }
  *out += value.kind == Json::kList ? ']' : '}';
}

}  // namespace

const Json* Json::Find(std::string_view key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

std::string Json::Dump() const {
  std::string out;
  DumpValue(*this, &out);
  return out;
}

std::string Json::DebugString() const {
  const std::string all = Dump();
  return all.size() <= 60 ? all : all.substr(0, 57) + "...";
}

Status ParseJson(std::string_view text, Json* value) {
  const std::string standard = MakeStandard(text);
  Builder builder;
  nlohmann::json::sax_parse(standard, &builder);
  return builder.Finish(value);
}

}  // namespace opforge::cli
