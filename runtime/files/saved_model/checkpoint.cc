#include "runtime/files/saved_model/checkpoint.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "framework/host/tensors.h"
#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/crc32c.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

using Entry = CheckpointIndex::Entry;
using KeyedEntry = std::pair<const std::string, Entry>;

Status CheckChecksum(uint32_t crc, const Entry& entry) {
  if (MaskedCrc32c(crc) == entry.checksum) return OkStatus();
  return errors::DataLoss("its bytes do not match their checksum");
}

// Here and below, `value` is null for a tensor that is only verified.
Status ReadNumbers(std::string_view bytes, const Entry& entry, const ModelFolder& folder,
                   Tensor* value) {
  // A piece stays in the CPU's cache between its checksum and its copy.
  constexpr size_t kPieceSize = size_t{1} << 18;
  if (host::TensorBytes(entry.dtype, entry.shape.abi()) != static_cast<int64_t>(bytes.size()))
    return errors::DataLoss(bytes.size(), " bytes cannot hold ", entry.dtype, entry.shape);
  if (value != nullptr)
    OPFORGE_RETURN_IF_ERROR(host::AllocateTensor(entry.dtype, entry.shape.abi(), &value->abi()));
  uint32_t crc = 0;
  for (size_t done = 0; done < bytes.size(); done += kPieceSize) {
    const std::string_view piece = bytes.substr(done, kPieceSize);
    crc = ExtendCrc32c(crc, piece);
    if (value != nullptr) piece.copy(static_cast<char*>(value->data()) + done, piece.size());
    folder.Release(piece);
  }
  if (value != nullptr && entry.dtype == DT_BOOL) CopyElements(value->tensor_data(), value);
  return CheckChecksum(crc, entry);
}

// The bytes are each string's length as a varint, a checksum of the lengths, and then the strings.
// The entry's checksum covers the lengths as integers of four bytes, or eight if they need that.
Status ReadStrings(std::string_view bytes, const Entry& entry, Tensor* value) {
  constexpr size_t kChecksumSize = 4;
  const auto misfit = [] { return errors::DataLoss("its strings do not fit their lengths"); };
  const int64_t count = entry.shape.num_elements();
  if (host::TensorBytes(entry.dtype, entry.shape.abi()) < 0) return misfit();
  std::string_view text = bytes;
  uint32_t crc = 0;
  uint64_t total = 0, size = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!TakeVarint(&text, &size) || size > bytes.size() - total) return misfit();
    total += size;
    crc = ExtendCrc32c(crc, WriteLittleEndian(size, size <= UINT32_MAX ? 4 : 8));
  }
  if (text.size() != kChecksumSize + total) return misfit();
  OPFORGE_RETURN_IF_ERROR(CheckChecksum(ExtendCrc32c(crc, text), entry));
  if (value == nullptr) return OkStatus();

  Tensor strings(entry.dtype, entry.shape);
  text.remove_prefix(kChecksumSize);
  for (int64_t i = 0; i < count && TakeVarint(&bytes, &size); ++i) {
    static_cast<std::string*>(strings.data())[i] = text.substr(0, size);
    text.remove_prefix(size);
  }
  *value = AsHostMade(strings);
  return OkStatus();
}

// Checks that the tensors, which are sorted by offset, fill the file.
Status CheckLayout(std::string_view bytes, const std::vector<const KeyedEntry*>& entries) {
  uint64_t end = 0;
  for (const KeyedEntry* keyed : entries) {
    const auto& [key, entry] = *keyed;
    if (entry.offset > bytes.size() || entry.size > bytes.size() - entry.offset) {
      return errors::DataLoss("it is cut short: it has ", bytes.size(), " bytes, but the tensor ",
                              Quote(key), " takes ", entry.size, " from byte ", entry.offset);
    }
    if (entry.offset < end)
      return errors::DataLoss("the index has the tensor ", Quote(key), " overlap another");
    end = entry.offset + entry.size;
  }
  // A writer may pad each tensor with zeros, to align the next.
  if (bytes.find_first_not_of('\0', end) == bytes.npos) return OkStatus();
  return errors::DataLoss("it has ", bytes.size(), " bytes, but its last tensor ends at ", end);
}

Status ReadShard(std::string_view bytes, const std::vector<const KeyedEntry*>& entries,
                 const ModelFolder& folder, TensorsByKey* wanted) {
  OPFORGE_RETURN_IF_ERROR(CheckLayout(bytes, entries));
  for (const KeyedEntry* keyed : entries) {
    const auto& [key, entry] = *keyed;
    // Some of the types that OpForge lacks have checksums of their own kind.
    if (entry.dtype == DT_INVALID) continue;
    const auto found = wanted->find(key);
    Tensor* value = found == wanted->end() ? nullptr : &found->second;
    const std::string_view own = bytes.substr(entry.offset, entry.size);
    const Status status = detail::IsText(entry.dtype) ? ReadStrings(own, entry, value)
                                                      : ReadNumbers(own, entry, folder, value);
    if (status.ok()) continue;
    return errors::InContext(status, errors::IsDataLoss(status) ? "it is damaged in " : "",
                             "the tensor ", Quote(key));
  }
  return OkStatus();
}

}  // namespace

Status ReadCheckpoint(const ModelFolder& folder, const CheckpointIndex& index,
                      TensorsByKey* wanted) {
  std::map<int32_t, std::vector<const KeyedEntry*>> shards;
  for (const KeyedEntry& keyed : index.entries) {
    if (!keyed.second.is_sliced) shards[keyed.second.shard].push_back(&keyed);
  }
  for (auto& shard : shards) {
    std::vector<const KeyedEntry*>& entries = shard.second;
    std::sort(entries.begin(), entries.end(), [](const KeyedEntry* a, const KeyedEntry* b) {
      return std::tie(a->second.offset, a->second.size) <
             std::tie(b->second.offset, b->second.size);
    });
    const std::string name =
        absl::StrCat("variables/variables.data-", absl::Dec(shard.first, absl::kZeroPad5), "-of-",
                     absl::Dec(index.num_shards, absl::kZeroPad5));
    OPFORGE_RETURN_IF_ERROR(folder.Read(
        name, [&](std::string_view bytes) { return ReadShard(bytes, entries, folder, wanted); }));
  }
  return OkStatus();
}

}  // namespace opforge::runtime
