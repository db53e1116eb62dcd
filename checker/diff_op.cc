#include "checker/diff_op.h"

#include <absl/strings/ascii.h>

#include <map>

#include "checker/subject.h"
#include "checker/values/json_attr.h"

namespace opforge::check {
namespace {

using detail::View;

std::string Text(const OF_AttrValue& value) { return cli::AttrToJson(value).Dump(); }

std::vector<std::string> Dimensions(std::string_view dims) {
  std::vector<std::string> all;
  for (const char c : dims.substr(1, dims.size() - 2)) {
    if (all.empty() || c == ',') all.emplace_back();
    if (c != ',' && c != ' ') all.back() += c;
  }
  return all;
}

// Without the new values of mutable inputs, which follow from the inputs.
Span<const OF_ArgInfo*> DeclaredOutputs(const OF_OpInfo& op) {
  int32_t count = op.num_outputs;
  while (count > 0 && op.outputs[count - 1]->is_mutable) --count;
  return All(op.outputs, count);
}

class OpDiff {
 public:
  OpDiff(const OF_OpInfo& old_op, const OF_OpInfo& new_op, std::vector<Change>* changes)
      : old_(old_op), new_(new_op), changes_(*changes) {}

  void Run() {
    for (const OF_AttrInfo* attr : All(old_.attrs, old_.num_attrs)) CompareAttr(*attr);
    for (const OF_AttrInfo* attr : All(new_.attrs, new_.num_attrs)) {
      if (FindAttr(old_, attr->name) != nullptr) continue;
      const bool is_needed = attr->default_value == nullptr && !attr->inferred;
      Add(is_needed, "attr '", View(attr->spec), "' is new",
          is_needed ? ", and has no default" : "");
    }
    CompareArguments(true, All(old_.inputs, old_.num_inputs), All(new_.inputs, new_.num_inputs));
    CheckNewLists();
    CompareArguments(false, DeclaredOutputs(old_), DeclaredOutputs(new_));
    if (old_.is_random != new_.is_random)
      Add(true, new_.is_random ? "the op is now random" : "the op is no longer random");
    if (old_.is_stateful != new_.is_stateful)
      Add(false, new_.is_stateful ? "the op is now stateful" : "the op is no longer stateful");
    if (!old_.is_deprecated && new_.is_deprecated)
      Add(false, "the op is now deprecated: ", View(new_.deprecation));
  }

 private:
  template <typename... Words>
  void Add(bool is_breaking, const Words&... words) {
    changes_.push_back({std::string(View(old_.name)), is_breaking, StrCat(words...)});
  }

  void CompareAttr(const OF_AttrInfo& was) {
    const std::string attr = StrCat("attr '", View(was.name), "'");
    const OF_AttrInfo* is = FindAttr(new_, was.name);
    if (is == nullptr) {
      return Add(true, attr, " is gone",
                 was.default_value ? ", so only nodes that left it at its default load" : "");
    }
    if (is->kind != was.kind || is->is_list != was.is_list) {
      const bool is_widened =
          was.kind == OF_ATTR_FLOAT && is->kind == OF_ATTR_DOUBLE && is->is_list == was.is_list;
      Add(!is_widened, "attr '", View(was.spec), "' is now '", View(is->spec), "'");
      if (!is_widened) return;
    }

    const std::string old_default = was.default_value ? Text(*was.default_value) : "";
    const std::string new_default = is->default_value ? Text(*is->default_value) : "";
    if (old_default.empty() && !new_default.empty()) {
      Add(false, attr, " now has the default ", new_default);
    } else if (old_default != new_default) {
      // The inputs overrule the default of an attr that they decide.
      Add(!is->inferred, "the default of ", attr, " was ", old_default, ", and is ",
          new_default.empty() ? "gone" : "now " + new_default);
    }

    const int64_t none = was.is_list ? 0 : INT64_MIN;
    const int64_t old_least = was.minimum ? *was.minimum : none;
    const int64_t new_least = is->minimum ? *is->minimum : none;
    if (old_least != new_least) {
      Add(new_least > old_least, attr,
          is->minimum ? StrCat(" now has the minimum ", new_least) : " has no minimum any more",
          was.minimum ? StrCat(", in place of ", old_least) : "");
    }
    if (const std::string lost = AllowedOnlyBy(was, *is); !lost.empty())
      Add(true, attr, " no longer allows ", lost);
    if (const std::string won = AllowedOnlyBy(*is, was); !won.empty())
      Add(false, attr, " now allows ", won);
  }

  static std::string AllowedOnlyBy(const OF_AttrInfo& a, const OF_AttrInfo& b) {
    if (b.allowed == nullptr) return "";
    if (a.allowed == nullptr) return StrCat("values other than ", Text(*b.allowed));
    const auto spell = [](const cli::Json& value) {
      return value.kind == cli::Json::kString ? value.text : value.Dump();
    };
    std::vector<std::string> only;
    for (const cli::Json& value : cli::AttrToJson(*a.allowed).items) only.push_back(spell(value));
    for (const cli::Json& value : cli::AttrToJson(*b.allowed).items)
      only.erase(std::remove(only.begin(), only.end(), spell(value)), only.end());
    return StrJoin(only, ", ");
  }

  void CompareArguments(bool is_input, Span<const OF_ArgInfo*> olds, Span<const OF_ArgInfo*> news) {
    const char* role = is_input ? "input '" : "output '";
    for (size_t i = 0; i < olds.size(); ++i) {
      const OF_ArgInfo& was = *olds[i];
      const size_t place =
          std::find_if(news.begin(), news.end(),
                       [&](const OF_ArgInfo* is) { return View(is->name) == View(was.name); }) -
          news.begin();
      if (place != i && place != news.size()) {
        Add(true, role, View(was.name), "' has moved from position ", i, " to ", place);
      } else if (i >= news.size()) {
        Add(true, role, View(was.spec), "' is gone");
      } else if (const bool fits = Fits(is_input, was, *news[i]);
                 !fits || Unspaced(was.spec) != Unspaced(news[i]->spec)) {
        Add(!fits, role, View(was.spec), "' is now '", View(news[i]->spec), "'");
      }
    }
    for (size_t i = olds.size(); i < news.size(); ++i) {
      const int length = LengthAttr(*news[i]);
      const OF_AttrInfo* attr = length < 0 ? nullptr : new_.attrs[length];
      const bool may_be_absent = attr != nullptr && FindAttr(old_, attr->name) == nullptr &&
                                 attr->minimum != nullptr && *attr->minimum == 0;
      // A new output would take the place of a new value.
      const bool moves_new_values =
          DeclaredOutputs(old_).size() != static_cast<size_t>(old_.num_outputs);
      Add(is_input ? !may_be_absent && !news[i]->is_optional : moves_new_values, role,
          View(news[i]->spec), "' is new");
    }
  }

  // A saved node lists its input tensors flat. One list with a new length can take those that the
  // other inputs leave, but two cannot share them out.
  void CheckNewLists() {
    std::vector<std::string_view> lists;
    bool has_tensors = false;
    for (int i = 0; i < new_.num_inputs; ++i) {
      const int length = LengthAttr(*new_.inputs[i]);
      if (length < 0 || FindAttr(old_, new_.attrs[length]->name) != nullptr) continue;
      lists.push_back(View(new_.inputs[i]->name));
      has_tensors |= i < old_.num_inputs;
    }
    if (has_tensors && lists.size() > 1)
      Add(true, "a saved node does not give the lengths of '", StrJoin(lists, "' and '"), "'");
  }

  static std::string Unspaced(OF_String spec) {
    std::string text(View(spec));
    text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
    return text;
  }

  // Whether the new argument has the old one's tensors, in every node that the old op allowed.
  bool Fits(bool is_input, const OF_ArgInfo& was, const OF_ArgInfo& is) {
    if (is_input ? is.is_ref && !was.is_ref : was.is_ref && !is.is_ref) return false;
    if (was.is_mutable != is.is_mutable || (was.is_optional && !is.is_optional)) return false;
    if ((was.type_list_attr >= 0) != (is.type_list_attr >= 0)) return false;
    const auto type = [](const OF_ArgInfo& argument) {
      return StrCat('"', static_cast<DataType>(argument.dtype), '"');
    };
    return Agrees(TypeAttr(was), type(was), TypeAttr(is), type(is), is_input) &&
           Agrees(was.length_attr, "1", is.length_attr, "1", is_input) &&
           DimsAgree(is_input, View(was.dims), View(is.dims));
  }

  // Of a type or a length, which on each side is an attr's, or else fixed. A fixed one is in JSON.
  bool Agrees(int old_attr, const std::string& old_fixed, int new_attr,
              const std::string& new_fixed, bool is_input) {
    const std::string was =
        old_attr < 0 ? old_fixed : std::string(View(old_.attrs[old_attr]->name));
    if (new_attr < 0) return was == new_fixed;
    const OF_AttrInfo& attr = *new_.attrs[new_attr];
    const std::string name(View(attr.name));
    if (FindAttr(old_, attr.name) != nullptr) return was == name;
    if (!attr.inferred) return attr.default_value != nullptr && was == Text(*attr.default_value);
    // A new attr takes its value from the first input that has it, and must allow that value.
    if (is_input && meanings_.count(name) == 0) {
      if (attr.kind == OF_ATTR_INT && old_attr < 0 && attr.minimum && *attr.minimum > 1)
        return false;
      if (attr.allowed != nullptr &&
          (old_attr < 0 ? Text(*attr.allowed).find(was) == std::string::npos
                        : !AllowedOnlyBy(*old_.attrs[old_attr], attr).empty())) {
        return false;
      }
    }
    return meanings_.emplace(name, was).first->second == was;
  }

  // An input may ask for less than it did, and an output must not promise anything else.
  bool DimsAgree(bool is_input, std::string_view old_dims, std::string_view new_dims) {
    if (new_dims.empty() || (!is_input && old_dims.empty())) return true;
    const std::vector<std::string> news = Dimensions(new_dims);
    std::vector<std::string> olds = Dimensions(old_dims.empty() ? "[...]" : old_dims);
    if (old_dims.empty()) olds[0] += StrCat(++unknowns_);
    if (news == std::vector<std::string>{"..."}) olds = {StrJoin(olds, ",")};
    if (olds.size() != news.size()) return false;
    for (size_t i = 0; i < olds.size(); ++i) {
      const bool is_open = olds[i].find("...") != std::string::npos;
      if (is_open && news[i] != "...") return false;
      if (news[i] == "?" || (!is_input && olds[i] == "?")) continue;
      for (size_t at = 0; (at = olds[i].find('?', at)) != std::string::npos;)
        olds[i].replace(at, 1, StrCat("#", ++unknowns_));
      if (is_input && IsSizeName(news[i])) meanings_.emplace(news[i], olds[i]);
      if (InOldNames(news[i]) != olds[i]) return false;
    }
    return true;
  }

  bool IsSizeName(const std::string& word) const {
    return !absl::ascii_isdigit(word[0]) && FindAttr(new_, detail::ToAbi(word)) == nullptr;
  }

  std::string InOldNames(const std::string& expression) const {
    std::string result;
    for (size_t at = 0, end = 0; at < expression.size(); at = end) {
      end = std::max(std::min(expression.find_first_of("+-*/()", at), expression.size()), at + 1);
      const std::string word = expression.substr(at, end - at);
      const OF_AttrInfo* attr = FindAttr(new_, detail::ToAbi(word));
      if (const auto meaning = meanings_.find(word); meaning != meanings_.end()) {
        result += meaning->second;
      } else {
        const bool is_new = attr && attr->default_value && FindAttr(old_, attr->name) == nullptr;
        result += is_new ? Text(*attr->default_value) : word;
      }
    }
    return result;
  }

  const OF_OpInfo& old_;
  const OF_OpInfo& new_;
  std::vector<Change>& changes_;
  // What the new op's own attrs and named sizes come to, in the old op's terms.
  std::map<std::string, std::string> meanings_;
  int unknowns_ = 0;
};

}  // namespace

const OF_AttrInfo* FindAttr(const OF_OpInfo& op, OF_String name) {
  for (const OF_AttrInfo* attr : All(op.attrs, op.num_attrs)) {
    if (View(attr->name) == View(name)) return attr;
  }
  return nullptr;
}

void DiffOp(const OF_OpInfo& old_op, const OF_OpInfo& new_op, std::vector<Change>* changes) {
  OpDiff(old_op, new_op, changes).Run();
}

}  // namespace opforge::check
