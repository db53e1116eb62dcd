#include "plugins/standard/equation/equation.h"

#include <string_view>

namespace opforge::standard {
namespace {

// Takes labels and at most one ellipsis off the front of `text`.
std::string TakeTerm(std::string_view* text) {
  std::string term;
  while (!text->empty()) {
    const char c = text->front();
    if (text->substr(0, 3) == "..." && term.find(Equation::kEllipsis) == std::string::npos) {
      text->remove_prefix(2);
    } else if (c != ' ' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')) {
      break;
    }
    if (c != ' ') term += c;
    text->remove_prefix(1);
  }
  return term;
}

bool Take(std::string_view word, std::string_view* text) {
  if (text->substr(0, word.size()) != word) return false;
  text->remove_prefix(word.size());
  return true;
}

}  // namespace

Status Equation::Read(const NodeInfo& node) {
  std::string_view whole;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("equation", &whole));
  if (node.num_inputs() > 2)
    return errors::InvalidArgument("inputs must be 1 or 2 tensors, but are ", node.num_inputs());
  std::string_view text = whole;
  inputs = {TakeTerm(&text)};
  while (Take(",", &text)) inputs.push_back(TakeTerm(&text));
  const bool has_arrow = Take("->", &text);
  output = TakeTerm(&text);
  if (!has_arrow || !text.empty() || static_cast<int>(inputs.size()) != node.num_inputs()) {
    return errors::InvalidArgument(
        "equation must have a term of letters for each input and for the output, as in ",
        node.num_inputs() == 1 ? "'ij->ji'" : "'ij,jk->ik'", ", but is '", whole, "'");
  }
  for (const char label : output) {
    if (label == kEllipsis || (inputs.front() + inputs.back()).find(label) != std::string::npos)
      continue;
    return errors::InvalidArgument("the output of equation '", whole, "' has the label ",
                                   std::string(1, label), ", which no input has");
  }
  return OkStatus();
}

std::string Equation::Text() const {
  std::string text;
  for (const char c : StrCat(StrJoin(inputs, ","), "->", output))
    text.append(c == kEllipsis ? 3 : 1, c);
  return text;
}

}  // namespace opforge::standard
