// The NAME=VALUE arguments of `opforge call`, one to a line, for an op that takes every kind of
// input and attr. A tensor that is read prints as JSON that reads as the same tensor.

#include "checker/values/json_attr.h"
#include "checker/values/json_tensor.h"
#include "checker/values/op_arguments.h"
#include "opforge/cc/library.h"
#include "opforge/cc/signature.h"
#include "opforge/op.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

REGISTER_OP("Anything")
    .Input("x: T")
    .Input("many: N * U")
    .Input("mixed: Types")
    .Attr("T: type")
    .Attr("U: {half, bfloat16, int8, uint64, complex64} = DT_HALF")
    .Attr("N: int >= 0")
    .Attr("Types: list(type) >= 0")
    .Attr("i: list(int)")
    .Attr("f: float")
    .Attr("b: bool")
    .Attr("s: string")
    .Attr("shape: list(shape)")
    .Attr("t: tensor");

const OF_Op* Anything() {
  static const OF_Op* const kOp = [] {
    Require(detail::RegisterLinkedOps());
    return detail::FindOp("Anything").release();
  }();
  return kOp;
}

void RequireRoundTrip(const Tensor& tensor) {
  if (tensor.NumElements() > 1000) return;  // It would only slow the search.
  cli::Json json;
  Tensor back;
  if (!Accepts([&] { return json = cli::TensorToJson(tensor, /*typed=*/true), OkStatus(); }))
    return;
  const std::string text = json.Dump();
  Require(cli::ParseJson(text, &json));
  Require(cli::TensorFromJson(json, tensor.dtype(), &back));
  Require(cli::TensorToJson(back, /*typed=*/true).Dump() == text, text);
}

}  // namespace

void Fuzz(std::string_view bytes) {
  // Keeps @FILE to the working folder.
  if (bytes.find('@') != bytes.npos && bytes.find('/') != bytes.npos) return;
  std::vector<std::string> assignments;
  for (const std::vector<char>& line : Lines(bytes)) assignments.emplace_back(View(line));
  cli::Json values;
  if (!Accepts([&] { return cli::ParseAssignments(assignments, &values); })) return;
  for (const char* list : {"many", "mixed"}) {
    if (values.Find(list) == nullptr) values.Add(list, cli::Json::List());
  }
  cli::OpArguments arguments;
  if (!Accepts([&] { return cli::BindArguments(Anything(), values, &arguments); })) return;
  for (const Tensor& input : arguments.inputs) RequireRoundTrip(input);
  for (const auto& [name, value] : arguments.signature.attrs)
    Accepts([&value = value] { return cli::AttrToJson(value.abi()).Dump(), OkStatus(); });
}

}  // namespace opforge::fuzz
