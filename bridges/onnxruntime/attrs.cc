#include "bridges/onnxruntime/attrs.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "bridges/onnxruntime/near_spellings.h"
#include "opforge/base/text_tensor.h"

namespace opforge::bridges::ort {
namespace {

// ---- Attributes as ONNX has them: int, float, string, tensor, and lists of ints or floats
// --------

// Only the API's error message distinguishes an absent attribute from an attribute of another type.
bool IsAbsent(const OrtKernelInfo* node, const char* name) {
  int64_t ignored = 0;
  const Owned<OrtStatus> status(api->KernelInfoGetAttribute_int64(node, name, &ignored),
                                api->ReleaseStatus);
  return status != nullptr &&
         std::strstr(api->GetErrorMessage(status.get()), "No attribute with name") != nullptr;
}

const OrtOpAttr* FindAttribute(const OrtShapeInferContext* node, const char* name) {
  const OrtOpAttr* attribute = nullptr;
  Succeeded(api->ShapeInferContext_GetAttribute(node, name, &attribute));
  return attribute;
}

// Reads an attribute through a getter that returns the size when it is called with no buffer.
template <typename T, typename Getter>
bool ReadSized(Getter get, const OrtKernelInfo* node, const char* name, std::vector<T>* items) {
  size_t size = 0;
  if (!Succeeded(get(node, name, nullptr, &size))) return false;
  items->resize(size);
  return size == 0 || Succeeded(get(node, name, items->data(), &size));
}

AttrValue ReadTensorAttribute(const OrtKernelInfo* node, const char* name) {
  OrtAllocator* allocator = nullptr;
  Check(api->GetAllocatorWithDefaultOptions(&allocator));
  OrtValue* value = nullptr;
  if (!Succeeded(api->KernelInfoGetAttribute_tensor(node, name, allocator, &value))) return {};
  return TakeTensor(value);
}

// Returns an empty value if the API cannot read the attribute's type.
AttrValue ReadAttribute(const OrtKernelInfo* node, const char* name) {
  if (int64_t i = 0; Succeeded(api->KernelInfoGetAttribute_int64(node, name, &i))) return i;
  if (float f = 0; Succeeded(api->KernelInfoGetAttribute_float(node, name, &f))) return f;
  if (std::vector<char> text; ReadSized(api->KernelInfoGetAttribute_string, node, name, &text))
    return std::string_view(text.data(), text.size() - 1);
  if (AttrValue tensor = ReadTensorAttribute(node, name); tensor.kind() != 0) return tensor;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  const bool has_ints = ReadSized(api->KernelInfoGetAttributeArray_int64, node, name, &ints);
  const bool has_floats = ReadSized(api->KernelInfoGetAttributeArray_float, node, name, &floats);
  if (!floats.empty()) return floats;
  return has_ints || has_floats ? AttrValue(ints) : AttrValue();
}

template <typename T>
std::vector<T> ReadItems(const OrtOpAttr* attribute, OrtOpAttrType type, bool* is_read) {
  size_t bytes = 0;
  Succeeded(api->ReadOpAttr(attribute, type, nullptr, 0, &bytes));  // Fails, but gives the size.
  std::vector<T> items(bytes / sizeof(T) + 1);
  *is_read = Succeeded(api->ReadOpAttr(attribute, type, items.data(), bytes, &bytes));
  items.resize(*is_read ? bytes / sizeof(T) : 0);
  return items;
}

// Reads an attribute during shape inference, for which the API has separate functions.
AttrValue ReadAttribute(const OrtOpAttr* attribute) {
#if ORT_API_VERSION >= 23
  OrtValue* tensor = nullptr;
  if (api_version >= 23 && Succeeded(api->OpAttr_GetTensorAttributeAsOrtValue(attribute, &tensor)))
    return TakeTensor(tensor);
#endif
  size_t bytes = 0;
  if (int64_t i = 0; Succeeded(api->ReadOpAttr(attribute, ORT_OP_ATTR_INT, &i, sizeof(i), &bytes)))
    return i;
  if (float f = 0; Succeeded(api->ReadOpAttr(attribute, ORT_OP_ATTR_FLOAT, &f, sizeof(f), &bytes)))
    return f;
  bool has_floats = false, has_ints = false, has_text = false;
  const auto floats = ReadItems<float>(attribute, ORT_OP_ATTR_FLOATS, &has_floats);
  const auto ints = ReadItems<int64_t>(attribute, ORT_OP_ATTR_INTS, &has_ints);
  auto text = ReadItems<char>(attribute, ORT_OP_ATTR_STRING, &has_text);
  if (!floats.empty()) return floats;
  if (!ints.empty()) return ints;
  if (!text.empty() && text.back() == '\0') text.pop_back();  // Only some versions add it.
  if (!text.empty()) return std::string_view(text.data(), text.size());
  // Older versions read an attribute of any other type as empty, so emptiness proves nothing.
  if (has_text == (has_ints || has_floats)) return {};
  return has_text ? AttrValue("") : AttrValue(ints);
}

// ---- The kinds that ONNX lacks ------------------------------------------------------------------

template <typename Convert>
AttrValue FromInts(const AttrValue& raw, Convert convert) {
  std::vector<decltype(convert(0))> items;
  for (int64_t value : raw.ints()) items.push_back(convert(value));
  return raw.is_list() ? AttrValue(items) : AttrValue(convert(raw.ints()[0]));
}

bool ToBool(int64_t value) {
  if (value != 0 && value != 1) Refuse("a bool must be 0 or 1, but is ", value);
  return value == 1;
}

AttrValue ToShapes(Span<int64_t> ints) {
  std::vector<PartialTensorShape> shapes;
  for (const int64_t* next = ints.begin(); next != ints.end();) {
    const int64_t rank = *next++;
    if (rank < -1 || rank > ints.end() - next)
      Refuse("a list(shape) must give each shape's rank and then its sizes, as in [2, 3, 4, 1, 5]");
    const Span<int64_t> sizes(next, std::max<int64_t>(rank, 0));
    shapes.push_back(rank < 0 ? PartialTensorShape() : PartialTensorShape(sizes));
    next = sizes.end();
  }
  return shapes;
}

AttrValue ToStrings(const AttrValue& raw) {
  if (raw.kind() != OF_ATTR_TENSOR || raw.tensors()[0].dtype() != DT_STRING)
    Refuse("give a list(string) as a tensor of strings: a custom op cannot read ONNX's STRINGS");
  std::vector<std::string_view> strings;
  for (OF_String text : detail::AbiStrings(raw.tensors()[0])) strings.push_back(View(text));
  return strings;
}

// Leaves a value of the wrong kind as it is, for the host to refuse.
AttrValue ToKind(const OF_AttrInfo& attr, const AttrValue& raw) {
  if (attr.kind == OF_ATTR_STRING && attr.is_list != 0) return ToStrings(raw);
  if (raw.kind() == 0)
    Refuse("the ONNX attribute has a type that cannot be read as \"", View(attr.spec), "\"");
  if (raw.kind() != OF_ATTR_INT) return raw;
  if (attr.kind == OF_ATTR_BOOL) return FromInts(raw, ToBool);
  if (attr.kind == OF_ATTR_TYPE) return FromInts(raw, FromOnnx);
  if (attr.kind != OF_ATTR_SHAPE) return raw;
  if (attr.is_list != 0) return ToShapes(raw.ints());
  return !raw.is_list() && raw.ints()[0] == -1 ? AttrValue(PartialTensorShape()) : raw;
}

void AddAttr(const Op& op, const OF_AttrInfo& attr, const AttrValue& raw, KernelRequest* use) {
  try {
    use->attrs.emplace_back(View(attr.name), ToKind(attr, raw));
  } catch (const Error& error) {
    Refuse(op.name(), ": attr '", View(attr.name), "': ", error.what());
  }
}

// ONNX Runtime does not list a node's attributes. So if the node lacks an attr, this function asks
// `has` about each likely misspelling of the attr's name.
template <typename Has>
void RefuseNearSpellings(const Op& op, const OF_AttrInfo& attr, Has has) {
  if (attr.inferred != 0) return;
  for (const std::string& near : NearSpellings(View(attr.name))) {
    const auto is_named_so = [&](const OF_AttrInfo* own) { return View(own->name) == near; };
    if (!has(near.c_str()) || std::any_of(op.attrs().begin(), op.attrs().end(), is_named_so))
      continue;
    Refuse(op.name(), ": the node has the attribute '", near,
           "', which the op lacks. Did you mean '", View(attr.name), "'?");
  }
}

// ---- Arguments ----------------------------------------------------------------------------------

// Returns the number of tensors in an argument, or -1 if the node's attrs do not give it.
int64_t StatedSize(const Op& op, const OF_ArgInfo& input, const AttrList& attrs) {
  if (ListAttr(input) < 0) return 1;
  for (const auto& [name, value] : attrs) {
    if (name != View(op.attrs()[ListAttr(input)]->name)) continue;
    return value.is_list() ? value.size() : value.ints().empty() ? -1 : value.ints()[0];
  }
  return -1;
}

// A node may omit its trailing optional inputs, unless a list of unstated length makes the number
// of inputs ambiguous.
void AddMissingOptionals(const Op& op, KernelRequest* use) {
  int64_t position = 0;
  for (const OF_ArgInfo* input : op.inputs()) {
    const int64_t size = StatedSize(op, *input, use->attrs);
    if (size < 0 || size > INT32_MAX) return;
    if (input->is_optional != 0 && position == static_cast<int64_t>(use->input_types.size()))
      use->input_types.push_back(DT_INVALID);
    position += size;
  }
}

void DropLeftOut(const Op& op, KernelRequest* use) {
  auto type = use->input_types.begin();
  for (size_t i = 0; i < op.inputs().size(); type += use->argument_sizes[i++]) {
    if (std::count(type, type + use->argument_sizes[i], DT_INVALID) == 0) continue;
    if (op.inputs()[i]->is_optional == 0)
      Refuse(op.name(), ": the input '", View(op.inputs()[i]->name),
             "' is not optional, but has an empty name");
    type = use->input_types.erase(type);
    use->argument_sizes[i] = 0;
  }
}

// A node's inputs are one flat list. The lists whose length is not stated divide the remaining
// inputs equally.
void SplitInputs(const Op& op, KernelRequest* use) {
  AddMissingOptionals(op, use);
  const auto total = static_cast<int64_t>(use->input_types.size());
  int64_t left = total, num_open = 0;
  int32_t open_attr = -1;
  for (const OF_ArgInfo* input : op.inputs()) {
    const int64_t size = std::clamp<int64_t>(StatedSize(op, *input, use->attrs), -1, total + 1);
    use->argument_sizes.push_back(static_cast<int32_t>(size));
    left -= std::max<int64_t>(size, 0);
    if (size >= 0) continue;
    if (num_open++ > 0 && open_attr != ListAttr(*input)) {
      Refuse(op.name(), ": the node must give attr '", View(op.attrs()[open_attr]->name),
             "', as the op has several lists among which to divide its inputs");
    }
    open_attr = ListAttr(*input);
  }
  if (left < 0 || (num_open == 0 ? left : left % num_open) != 0) {
    Refuse(op.name(), ": the node's ", total, " inputs cannot be divided among ",
           StrJoin(op.inputs(), "; ", [](const OF_ArgInfo* input) { return View(input->spec); }));
  }
  for (int32_t& size : use->argument_sizes) {
    if (size < 0) size = static_cast<int32_t>(left / std::max<int64_t>(num_open, 1));
  }
  DropLeftOut(op, use);
}

}  // namespace

KernelRequest ReadUse(const Op& op, std::vector<DataType> input_types, const OrtKernelInfo* node) {
  KernelRequest use = {{{}, std::move(input_types), {}}, {}};
  for (const OF_AttrInfo* attr : op.attrs()) {
    const std::string name(View(attr->name));
    if (IsAbsent(node, name.c_str())) {
      RefuseNearSpellings(op, *attr, [&](const char* near) { return !IsAbsent(node, near); });
    } else {
      AddAttr(op, *attr, ReadAttribute(node, name.c_str()), &use);
    }
  }
  SplitInputs(op, &use);
  return use;
}

std::optional<KernelRequest> ReadUse(const Op& op, std::vector<DataType> input_types,
                                     const OrtShapeInferContext* node) {
  KernelRequest use = {{{}, std::move(input_types), {}}, {}};
  for (const OF_AttrInfo* attr : op.attrs()) {
    const OrtOpAttr* attribute = FindAttribute(node, std::string(View(attr->name)).c_str());
    if (attribute == nullptr) {
      // The kernel checks optional attrs for misspellings. A missing required attr fails the load
      // before the kernel exists, so check for that here.
      if (attr->default_value == nullptr)
        RefuseNearSpellings(op, *attr, [&](const char* near) { return FindAttribute(node, near); });
      continue;
    }
    const AttrValue raw = ReadAttribute(attribute);
    if (raw.kind() == 0) return std::nullopt;
    AddAttr(op, *attr, raw, &use);
  }
  SplitInputs(op, &use);
  return use;
}

}  // namespace opforge::bridges::ort
