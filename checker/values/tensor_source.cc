#include "checker/values/tensor_source.h"

#include <algorithm>
#include <memory>

#include "checker/values/json_element.h"
#include "checker/values/json_tensor.h"
#include "framework/host/text/strings.h"
#include "opforge/base/visit_type.h"
#include "opforge/cc/files.h"

namespace opforge::cli {
namespace {

// The type before the first bracket, or DT_INVALID.
DataType TypeOf(std::string_view text) {
  const size_t bracket = text.find('[');
  DataType dtype = DT_INVALID;
  const bool is_type =
      bracket != text.npos && DataTypeFromJson(Json::String(text.substr(0, bracket)), &dtype).ok();
  return is_type ? dtype : DT_INVALID;
}

template <typename Float>
void FillRandom(Tensor* tensor) {
  uint64_t state = 0;
  auto* elements = static_cast<Float*>(tensor->data());
  std::generate_n(elements, tensor->TotalBytes() / sizeof(Float), [&state] {
    state = state * 6364136223846793005u + 1442695040888963407u;  // Knuth's MMIX generator.
    return static_cast<Float>(static_cast<float>((state >> 40) + 1) / (1 << 24));
  });
}

Status Fill(Tensor* tensor) {
  const DataType dtype = tensor->dtype();
  if (DataTypeIsFloating(dtype) || DataTypeIsComplex(dtype)) {
    detail::VisitNumberType(dtype, [&](auto zero) { FillRandom<decltype(zero)>(tensor); });
    return Status();
  }
  const Json one = dtype == DT_BOOL     ? Json::Bool(true)
                   : dtype == DT_STRING ? Json::String("1")
                                        : Json::Number("1");
  for (int64_t i = 0, count = tensor->NumElements(); i < count; ++i)
    OPFORGE_RETURN_IF_ERROR(ElementFromJson(one, i, tensor));
  return Status();
}

Status ReadOne(std::string_view text, Json* value) {
  auto tensor = std::make_shared<Tensor>();
  Json sizes;
  if (PartialTensorShape shape; StartsWith(text, "@")) {
    const Status loaded = LoadTensor(text.substr(1), tensor.get());
    if (!loaded.ok()) return errors::DataLoss(loaded.message());
  } else if (TypeOf(text) != DT_INVALID && ParseJson(text.substr(text.find('[')), &sizes).ok() &&
             ShapeFromJson(sizes, &shape).ok() && shape.IsFullyDefined()) {
    *tensor = Tensor(TypeOf(text), shape);
    OPFORGE_RETURN_IF_ERROR(Fill(tensor.get()));
  } else {
    return errors::InvalidArgument("'", text, "' is neither @FILE.npy nor as in float[2,3]");
  }
  *value = Json::String(text);
  value->tensor = std::move(tensor);
  return Status();
}

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

bool IsTensorSource(std::string_view text) {
  if (StartsWith(text, "[")) text = Trim(text.substr(1));
  return StartsWith(text, "@") || TypeOf(text) != DT_INVALID;
}

Status ReadTensorSource(std::string_view text, Json* value) {
  if (text.front() != '[') return ReadOne(text, value);
  *value = Json::List();
  int depth = 1;
  for (size_t start = 1, i = 1; i < text.size() && depth > 0; ++i) {
    depth += (text[i] == '[') - (text[i] == ']');
    if (depth > 1 || (depth == 1 && text[i] != ',')) continue;
    OPFORGE_RETURN_IF_ERROR(
        ReadOne(Trim(text.substr(start, i - start)), &value->items.emplace_back()));
    start = i + 1;
    if (depth == 0 && start == text.size()) return Status();
  }
  return errors::InvalidArgument("the list '", text, "' must end with its closing bracket");
}

}  // namespace opforge::cli
