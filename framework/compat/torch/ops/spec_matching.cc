// MatchSpec, which finds the parameters of a function in the spec of its op.

#include <algorithm>
#include <set>
#include <sstream>

#include "framework/compat/torch/ops/spec.h"

namespace opforge::aten {
namespace {

struct Entry {
  std::string name;
  std::set<std::string> words;  // The words between the name and any dimensions.
  bool is_shaped;
};

// The names and words in a spec's clauses. Nothing is validated here, because the host parses the
// spec and reports any mistake in it.
struct Spec {
  explicit Spec(const OF_Statement& statement) {
    for (const OF_Clause& clause : Span(statement.clauses, statement.num_clauses)) {
      if (clause.kind > OF_CLAUSE_ATTR) continue;
      const std::string_view text = detail::View(clause.text);
      std::string spaced(text.substr(0, text.find('[')));
      std::replace_if(
          spaced.begin(), spaced.end(), [](char c) { return c == ':' || c == '*'; }, ' ');
      std::istringstream words(spaced);
      Entry entry = {"", {}, text.find('[') != text.npos && text.find('?') == text.npos};
      words >> entry.name;
      for (std::string word; words >> word;) entry.words.insert(word);
      (clause.kind == OF_CLAUSE_INPUT    ? inputs
       : clause.kind == OF_CLAUSE_OUTPUT ? outputs
                                         : attrs)
          .push_back(entry);
    }
  }

  // Drops the attrs that give the type or the length of an input, and of an output unless
  // `keeps_output_types` is set. Only the remaining attrs can stand for parameters.
  void DropDecidedAttrs(bool keeps_output_types) {
    const auto is_decided = [&](const Entry& attr) {
      const auto uses_it = [&](const Entry& argument) {
        return argument.words.count(attr.name) != 0;
      };
      return std::any_of(inputs.begin(), inputs.end(), uses_it) ||
             (!keeps_output_types && std::any_of(outputs.begin(), outputs.end(), uses_it));
    };
    attrs.erase(std::remove_if(attrs.begin(), attrs.end(), is_decided), attrs.end());
  }

  std::vector<Entry> inputs, outputs, attrs;
};

Source SourceOf(Source::Kind kind, const Entry& entry) {
  return {kind, entry.name, entry.words.count("mutable") != 0};
}

// Matches each parameter to the input, output or attr of the same name. Attrs that match no
// parameter are allowed, since they may give the sizes of outputs.
bool MatchByName(const Spec& spec, Function* function) {
  std::vector<Source> sources;
  for (const Parameter& parameter : function->parameters) {
    const std::string name = SpecName(parameter, "arg", sources.size());
    const size_t count = sources.size();
    const auto look = [&](Source::Kind kind, const std::vector<Entry>& entries) {
      for (const Entry& entry : entries) {
        if (entry.name == name && parameter.holds_tensors() == (kind != Source::kAttr))
          sources.push_back(SourceOf(kind, entry));
      }
    };
    look(Source::kInput, spec.inputs), look(Source::kOutput, spec.outputs),
        look(Source::kAttr, spec.attrs);
    if (sources.size() == count && parameter.is_optional())
      sources.push_back({Source::kDefault, name});
    if (sources.size() != count + 1) return false;
  }
  const auto count_of = [&](Source::Kind kind) {
    return static_cast<size_t>(std::count_if(
        sources.begin(), sources.end(), [&](const Source& source) { return source.kind == kind; }));
  };
  // If a parameter fell back to its default while an attr is unmatched, the attr is probably that
  // parameter under another name, so matching by name fails.
  if (count_of(Source::kInput) != spec.inputs.size() ||
      (count_of(Source::kDefault) > 0 && count_of(Source::kAttr) < spec.attrs.size()))
    return false;
  function->sources = sources;
  return true;
}

// Matches the parameters to the spec by position. Required tensor parameters that are left over
// after the inputs stand for the op's last outputs, which the function fills.
bool MatchInOrder(const Spec& spec, Function* function) {
  const std::vector<Parameter>& parameters = function->parameters;
  const auto is_needed = [](const Parameter& parameter) {
    return parameter.holds_tensors() && !parameter.is_optional();
  };
  const size_t num_needed = std::count_if(parameters.begin(), parameters.end(), is_needed);
  const size_t num_filled = num_needed - std::min(num_needed, spec.inputs.size());
  if (num_filled > spec.outputs.size()) return false;
  size_t input = 0, attr = 0, output = spec.outputs.size() - num_filled;
  for (const Parameter& parameter : parameters) {
    if (parameter.holds_tensors() && input < spec.inputs.size()) {
      function->sources.push_back(SourceOf(Source::kInput, spec.inputs[input++]));
    } else if (is_needed(parameter) && output < spec.outputs.size()) {
      function->sources.push_back(SourceOf(Source::kOutput, spec.outputs[output++]));
    } else if (!parameter.holds_tensors() && attr < spec.attrs.size()) {
      function->sources.push_back(SourceOf(Source::kAttr, spec.attrs[attr++]));
    } else if (parameter.is_optional()) {
      function->sources.push_back({Source::kDefault, parameter.name});
    } else {
      return false;
    }
  }
  return input == spec.inputs.size();
}

}  // namespace

void MatchSpec(const OF_Statement& statement, Function* function) {
  Spec spec(statement);
  const auto takes_type = [](const Parameter& parameter) { return parameter.type == "ScalarType"; };
  spec.DropDecidedAttrs(
      function->is_specified &&
      std::any_of(function->parameters.begin(), function->parameters.end(), takes_type));
  if (!MatchByName(spec, function) && !MatchInOrder(spec, function)) {
    AT_ERROR(detail::View(statement.file), ":", statement.line, ": the op ", function->op,
             " does not fit the function ", function->Schema(), ". The spec has ",
             spec.inputs.size(), " input(s), and ", spec.attrs.size(),
             " attr(s) that the inputs do not decide. It needs ",
             "an input or an output for each tensor parameter, and an attr for each ",
             "other parameter, as in:\n\n", SuggestedFile(*function));
  }
  for (const Entry& output : spec.outputs) {
    const auto is_this = [&](const Source& source) {
      return source.kind == Source::kOutput && source.name == output.name;
    };
    if (std::none_of(function->sources.begin(), function->sources.end(), is_this))
      function->outputs.push_back(output.name);
    if (output.is_shaped) function->shaped_outputs.push_back(output.name);
  }
}

}  // namespace opforge::aten
