#include "runtime/files/safetensors.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/foreign_types.h"
#include "runtime/files/content.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.
constexpr char kMetadata[] = "__metadata__";
// In the metadata: the oldest version of OpForge's use of the format that can read this file.
constexpr char kFormatKey[] = "opforge_format";
constexpr char kFormat[] = "1";

// Reads {"name": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}, ...} as it is parsed, so
// that a header of any other form is refused before it takes memory.
class HeaderReader : public nlohmann::json_sax<nlohmann::json> {
 public:
  HeaderReader(std::string_view data, StoredTensors* tensors) : data_(data), tensors_(tensors) {}

  const Status& failure() const { return failure_; }

  bool start_object(size_t /*size*/) override { return ++depth_ <= kEntry || Unexpected(); }
  bool end_object() override { return depth_-- != kEntry || name_ == kMetadata || AddTensor(); }
  bool key(std::string& text) override {
    (depth_ == kEntry ? field_ : name_) = std::move(text);
    return true;
  }
  bool start_array(size_t /*size*/) override {
    if (depth_++ != kEntry || (field_ != "shape" && field_ != "data_offsets")) return Unexpected();
    list_ = &(field_ == "shape" ? entry_.shape : entry_.offsets).emplace();
    return true;
  }
  bool end_array() override { return --depth_ == kEntry; }
  bool number_unsigned(uint64_t number) override {
    if (depth_ != kList || number > INT64_MAX || list_->size() == OF_MAX_RANK) return Unexpected();
    list_->push_back(static_cast<int64_t>(number));
    return true;
  }
  bool string(std::string& text) override {
    if (depth_ != kEntry) return Unexpected();
    if (name_ != kMetadata) return field_ == "dtype" ? (entry_.dtype = text, true) : Unexpected();
    if (field_ != kFormatKey || text == kFormat) return true;
    return Fail(errors::Unimplemented("it is in OpForge's variables format ", Quote(text),
                                      ", but this OpForge reads ", kFormat, ": use a newer one"));
  }
  bool null() override { return (depth_ == 1 && name_ == kMetadata) || Unexpected(); }
  bool boolean(bool /*value*/) override { return Unexpected(); }
  bool number_integer(int64_t /*number*/) override { return Unexpected(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override {
    return Unexpected();
  }
  bool binary(binary_t& /*bytes*/) override { return Unexpected(); }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return Fail(errors::DataLoss("its header is not JSON from byte ", position, " on"));
  }

 private:
  static constexpr int kEntry = 2, kList = 3;  // Depths.

  struct Entry {
    std::optional<std::string> dtype;
    std::optional<std::vector<int64_t>> shape;
    std::optional<std::vector<int64_t>> offsets;
  };

  bool AddTensor() {
    const Entry entry = std::exchange(entry_, {});
    if (!entry.dtype || !entry.shape || !entry.offsets || entry.offsets->size() != 2)
      return Unexpected();
    const int64_t begin = entry.offsets->front(), end = entry.offsets->back();
    if (begin > end) return Unexpected();
    if (static_cast<size_t>(end) > data_.size()) {
      return Fail(errors::DataLoss("it is cut short: ", Quote(name_), " ends at byte ", end,
                                   " of the data, but there are only ", data_.size()));
    }
    const DataType dtype = detail::FromForeign(&detail::ForeignType::safetensors, *entry.dtype);
    StoredTensor tensor = {dtype, TensorShape(*entry.shape), data_.substr(begin, end - begin)};
    if (tensor.dtype != DT_INVALID &&
        detail::ByteSize(tensor.shape.abi(), DataTypeSize(tensor.dtype)) != end - begin) {
      return Fail(errors::DataLoss(Quote(name_), " has ", end - begin, " bytes, which is not the ",
                                   "size of ", tensor.dtype, tensor.shape));
    }
    return tensors_->emplace(name_, std::move(tensor)).second ||
           Fail(errors::DataLoss("it has two tensors named ", Quote(name_)));
  }

  bool Unexpected() {
    return Fail(errors::DataLoss("its header is malformed at ", Quote(name_), ": a tensor has a ",
                                 "dtype, a shape and two data_offsets, and metadata is text"));
  }
  bool Fail(Status status) {
    failure_ = std::move(status);
    return false;
  }

  const std::string_view data_;
  StoredTensors* const tensors_;
  int depth_ = 0;
  std::string name_;
  std::string field_;
  Entry entry_;
  std::vector<int64_t>* list_ = nullptr;
  Status failure_;
};

// The format demands that each byte of the data belongs to exactly one tensor.
bool Covers(const StoredTensors& tensors, std::string_view data) {
  std::vector<std::pair<const char*, size_t>> parts;
  for (const auto& [name, tensor] : tensors)
    parts.emplace_back(tensor.elements.data(), tensor.elements.size());
  std::sort(parts.begin(), parts.end());
  for (const auto& [start, size] : parts) {
    if (start != data.data()) return false;
    data.remove_prefix(size);
  }
  return data.empty();
}

}  // namespace

Status DecodeSafetensors(std::string_view bytes, StoredTensors* tensors) {
  tensors->clear();
  const uint64_t length = ReadLittleEndian(bytes.substr(0, 8));
  if (bytes.size() <= 8 || bytes[8] != '{' || length > UINT32_MAX) {
    const std::string_view content = RecognizeContent(bytes);
    return errors::InvalidArgument("it is not a safetensors file: it ",
                                   content.empty() ? "does not start as one" : "is ", content);
  }
  if (length > kMaxHeaderBytes) return errors::ResourceExhausted("its header is over 100 MB long");
  if (length > bytes.size() - 8) return errors::DataLoss("it is cut short in its header");
  const std::string_view header = bytes.substr(8, length), data = bytes.substr(8 + length);
  HeaderReader reader(data, tensors);
  if (!nlohmann::json::sax_parse(header, &reader)) return reader.failure();
  if (Covers(*tensors, data)) return OkStatus();
  return errors::DataLoss("its tensors overlap, or leave some of its bytes unused");
}

Status EncodeSafetensors(const StoredTensors& tensors, std::string* head,
                         std::vector<std::string_view>* tail) {
  std::string header = StrCat("{\"", kMetadata, "\":{\"", kFormatKey, "\":\"", kFormat, "\"}");
  size_t offset = 0;
  // The widest elements go first, so that each tensor is aligned. Size 0 is that of strings.
  for (const int element_size : {16, 0, 8, 4, 2, 1}) {
    for (const auto& [name, tensor] : tensors) {
      if (DataTypeSize(tensor.dtype) != element_size) continue;
      const std::string_view type = detail::ForeignNamesOf(tensor.dtype).safetensors;
      if (type.empty() || name == kMetadata) {
        return errors::Unimplemented("safetensors cannot hold ", Quote(name), ", a tensor of type ",
                                     tensor.dtype);
      }
      const size_t begin = std::exchange(offset, offset + tensor.elements.size());
      StrAppend(&header, ",\"", name, R"(":{"dtype":")", type, R"(","shape":[)",
                StrJoin(tensor.shape.dim_sizes(), ","), R"(],"data_offsets":[)", begin, ",", offset,
                "]}");
      tail->push_back(tensor.elements);
    }
  }
  header += "}";
  header.append(-header.size() % 8, ' ');
  if (header.size() > kMaxHeaderBytes)
    return errors::ResourceExhausted("its header would be over 100 MB long");
  *head = WriteLittleEndian(header.size(), 8) + header;
  return OkStatus();
}

}  // namespace opforge::runtime
