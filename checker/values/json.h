// JSON with numbers kept as text, so that each is converted once, to the type that it is meant for.

#ifndef OPFORGE_CHECKER_VALUES_JSON_H_
#define OPFORGE_CHECKER_VALUES_JSON_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/errors.h"

namespace opforge {
class Tensor;
}

namespace opforge::cli {

struct Json {
  enum Kind { kNull, kBool, kNumber, kString, kList, kObject };

  static Json Bool(bool value) { return {kBool, value ? "true" : "false", {}, {}}; }
  static Json Number(std::string digits) { return {kNumber, std::move(digits), {}, {}}; }
  static Json String(std::string_view bytes) { return {kString, std::string(bytes), {}, {}}; }
  static Json List() { return {kList, "", {}, {}}; }
  static Json Object() { return {kObject, "", {}, {}}; }

  // For an object.
  Json& Add(std::string_view key, Json value) {
    keys.emplace_back(key);
    items.push_back(std::move(value));
    return *this;
  }
  const Json* Find(std::string_view key) const;

  // Returns valid JSON on one line. A byte that is not part of a UTF-8 character is spelt as in
  // "\xff", which suits messages only: use TextToJson for a value that must be read back.
  std::string Dump() const;

  // The same, cut short for a message.
  std::string DebugString() const;

  Kind kind = kNull;
  std::string text;  // Of a bool, a number or a string.
  std::vector<Json> items;
  std::vector<std::string> keys;  // Parallel to `items`, in an object.
  // What a string such as "@x.npy" stands for; see tensor_source.h.
  std::shared_ptr<const Tensor> tensor = nullptr;
  bool is_bare = false;  // A string that was written with no quotes.
};

// Beyond standard JSON, reads NaN, Infinity and -Infinity as strings, and skips a byte-order mark.
Status ParseJson(std::string_view text, Json* value);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_JSON_H_
