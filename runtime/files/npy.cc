#include "runtime/files/npy.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "framework/host/spec/scanner.h"
#include "framework/host/tensors.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "opforge/base/foreign_types.h"
#include "runtime/files/content.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

struct Header {
  DataType dtype = DT_INVALID;
  int64_t item_size = 0;
  int64_t word_size = 1;  // Of the parts of an item that have an endianness.
  bool is_big_endian = false;
  std::optional<bool> is_fortran_order;
  PartialTensorShape shape;
};

[[noreturn]] void FailUnsupported(std::string_view what) {
  throw Error(errors::Unimplemented(
      "it holds ", what, ", and only arrays of numbers, bools, bytes ", "and text can be tensors"));
}

// As in "<f4" or "|S12".
void ReadType(std::string_view descr, Header* header) {
  std::string_view code = descr;
  header->is_big_endian = StartsWith(code, ">");
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (const DataType dtype = detail::FromForeign(&detail::ForeignType::npy, code);
      dtype != DT_INVALID) {
    header->dtype = dtype;
    header->item_size = DataTypeSize(dtype);
    header->word_size = header->item_size / (DataTypeIsComplex(dtype) ? 2 : 1);
    return;
  }
  int32_t length = 0;
  if (code.find_first_of("SU") != 0 || !ParseNumber(code.substr(1), &length) || length <= 0) {
    FailUnsupported(code == "O" ? "pickled Python objects" : "items of type " + Quote(descr));
  }
  header->dtype = DT_STRING;
  header->word_size = code[0] == 'U' ? 4 : 1;
  header->item_size = length * header->word_size;
}

// The text is a Python dict.
Header ReadHeader(std::string text) {
  for (size_t i = 1; i < text.size(); ++i) {  // Python 2 wrote sizes as in "3L".
    if (text[i] == 'L' && absl::ascii_isdigit(text[i - 1])) text[i] = ' ';
  }
  text.erase(text.find_last_not_of(" \n") + 1);
  Header header;
  host::Scanner scanner(text, "its header");
  scanner.Expect("{");
  scanner.List("}", [&] {
    const size_t position = scanner.Position();
    const std::string key = scanner.String();
    scanner.Expect(":");
    if (key == "descr") {
      if (scanner.Peek() == '[') FailUnsupported("records");
      ReadType(scanner.String(), &header);
    } else if (key == "fortran_order") {
      header.is_fortran_order = scanner.Accept("True");
      if (!*header.is_fortran_order) scanner.Expect("False");
    } else if (key == "shape") {
      header.shape = TensorShape();
      scanner.Expect("(");
      scanner.List(")", [&] { header.shape.AddDim(scanner.Integer()); });
    } else {
      scanner.Fail(position, "the key ", Quote(key), " is unknown.");
    }
  });
  scanner.ExpectEnd();
  if (header.dtype == DT_INVALID || !header.is_fortran_order || header.shape.unknown_rank())
    scanner.Fail(0, "it must have 'descr', 'fortran_order' and 'shape'.");
  return header;
}

// The items in C's order and little-endian.
std::string Rearrange(std::string_view data, const Header& header) {
  // Dimensions of size 1 are left out, so that the carry below takes constant time on average.
  std::vector<int64_t> sizes, strides;
  int64_t stride = header.item_size;
  for (const int64_t size : header.shape.dim_sizes()) {
    if (size == 1) continue;
    sizes.push_back(size);
    strides.push_back(std::exchange(stride, stride * size));
  }
  std::string items(data);
  std::vector<int64_t> index(sizes.size());
  for (size_t to = 0, from = 0; *header.is_fortran_order && to < items.size();
       to += header.item_size) {
    data.copy(&items[to], header.item_size, from);
    for (size_t d = sizes.size(); d-- > 0;) {
      from += strides[d];
      if (++index[d] < sizes[d]) break;
      from -= strides[d] * std::exchange(index[d], 0);
    }
  }
  for (auto word = items.begin(); header.is_big_endian && word != items.end();
       word += header.word_size) {
    std::reverse(word, word + header.word_size);
  }
  return items;
}

std::string Utf8FromUtf32(std::string_view words) {
  std::string text;
  for (; !words.empty(); words.remove_prefix(4)) {
    const uint64_t code = ReadLittleEndian(words.substr(0, 4));
    if (code > 0x10ffff) throw Error(errors::DataLoss("its text is not Unicode"));
    int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>((tail == 0 ? 0 : 0xff80 >> tail) | code >> 6 * tail);
    while (tail-- > 0) text += static_cast<char>(0x80 | (code >> 6 * tail & 0x3f));
  }
  return text;
}

Status ReadItems(std::string_view data, const Header& header, Tensor* tensor) {
  if (header.dtype != DT_STRING) {
    OPFORGE_RETURN_IF_ERROR(host::AllocateTensor(header.dtype, header.shape.abi(), &tensor->abi()));
    CopyElements(data, tensor);
    return OkStatus();
  }
  Tensor strings(DT_STRING, header.shape);
  for (auto* out = static_cast<std::string*>(strings.data()); !data.empty(); ++out) {
    const std::string_view item = data.substr(0, header.item_size);
    *out = header.word_size == 1 ? std::string(item) : Utf8FromUtf32(item);
    out->erase(out->find_last_not_of('\0') + 1);
    data.remove_prefix(item.size());
  }
  return host::CopyTensor(strings, tensor);
}

Status Decode(std::string_view bytes, Tensor* tensor) {
  if (!StartsWith(bytes, kNpyMagic)) {
    const std::string_view content = RecognizeContent(bytes);
    return errors::InvalidArgument("it is not a .npy file: it ",
                                   content.empty() ? "does not start as one" : "is ", content);
  }
  const Status cut_short = errors::DataLoss("it is cut short in its header");
  if (bytes.size() < 12) return cut_short;
  const int version = bytes[6] & 0xff;
  if (version < 1 || version > 3)
    return errors::Unimplemented("it is of .npy version ", version, ", and only 1 to 3 are known");
  const size_t start = version == 1 ? 10 : 12,
               length = ReadLittleEndian(bytes.substr(8, start - 8));
  if (length > bytes.size() - start) return cut_short;
  if (length > UINT16_MAX) return errors::ResourceExhausted("its header is over 64 KiB long");
  const Header header = ReadHeader(std::string(bytes.substr(start, length)));

  const std::string_view data = bytes.substr(start + length);
  int64_t size = header.shape.num_elements(), extent = header.item_size;
  bool overflows = size < 0;
  for (const int64_t dim : header.shape.dim_sizes())
    overflows |= __builtin_mul_overflow(extent, std::max<int64_t>(dim, 1), &extent);
  if (overflows)
    return errors::InvalidArgument("no array has the shape ", TensorShape(header.shape));
  size *= header.item_size;
  if (data.size() != static_cast<size_t>(size)) {
    return errors::DataLoss(data.size() < static_cast<size_t>(size) ? "it is cut short: " : "",
                            "its array ", header.dtype, header.shape, " takes ", size,
                            " bytes, but it has ", data.size());
  }
  const bool is_plain = !header.is_big_endian && !*header.is_fortran_order;
  return is_plain ? ReadItems(data, header, tensor)
                  : ReadItems(Rearrange(data, header), header, tensor);
}

// NumPy pads each with zero bytes to the length of the longest.
Status PadStrings(const Tensor& tensor, std::string* code, std::string* items) {
  size_t length = 1;
  for (const OF_String text : detail::AbiStrings(tensor)) {
    if (text.size != 0 && text.data[text.size - 1] == '\0')
      return errors::InvalidArgument("a .npy file cannot hold a string that ends in a zero byte");
    length = std::max<size_t>(length, text.size);
  }
  for (const OF_String text : detail::AbiStrings(tensor))
    items->append(detail::View(text)).append(length - text.size, '\0');
  *code = StrCat("|S", length);
  return OkStatus();
}

}  // namespace

Status DecodeNpy(std::string_view bytes, Tensor* tensor) {
  *tensor = Tensor();
  return Status::Adopt(detail::Guard([&] { return Decode(bytes, tensor); }));
}

Status EncodeNpy(const Tensor& tensor, std::string* head, std::string_view* tail) {
  std::string code, strings;
  if (tensor.dtype() == DT_STRING) OPFORGE_RETURN_IF_ERROR(PadStrings(tensor, &code, &strings));
  if (const std::string_view known = detail::ForeignNamesOf(tensor.dtype()).npy; !known.empty())
    code = StrCat(DataTypeSize(tensor.dtype()) == 1 ? "|" : "<", known);
  if (code.empty())
    return errors::Unimplemented("NumPy has no type ", tensor.dtype(), ": cast the tensor first");
  std::string header =
      StrCat("{'descr': '", code, "', 'fortran_order': False, 'shape': (",
             StrJoin(tensor.shape().dim_sizes(), ", "), tensor.dims() == 1 ? "," : "", "), }");
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');  // Aligns the elements.
  *head = StrCat(kNpyMagic, WriteLittleEndian(1, 2), WriteLittleEndian(header.size(), 2), header,
                 strings);
  *tail = tensor.dtype() == DT_STRING ? "" : tensor.tensor_data();
  return OkStatus();
}

}  // namespace opforge::runtime
