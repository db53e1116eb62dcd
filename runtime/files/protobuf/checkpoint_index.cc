// Reads variables.index: a sorted table whose values are protobufs.

#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/protobuf/codec.h"
#include "runtime/files/protobuf/saved_model.pb.h"
#include "runtime/files/protobuf/wire.h"
#include "runtime/files/sorted_table.h"

namespace opforge::runtime {
namespace {

constexpr int kCheckpointVersion = 1;

Status ReadHeader(std::string_view bytes, CheckpointIndex* index) {
  saved_model::CheckpointHeader header;
  if (!Field{0, bytes}.ParseInto(&header) || header.num_shards() <= 0)
    return errors::DataLoss("its header is damaged");
  if (header.endianness() != 0) return errors::Unimplemented("it is from a big-endian machine");
  if (header.version().min_consumer() > kCheckpointVersion) {
    return errors::Unimplemented("it is in checkpoint format ", header.version().min_consumer(),
                                 ", but OpForge reads format ", kCheckpointVersion);
  }
  index->num_shards = header.num_shards();
  return OkStatus();
}

// Returns whether the entry is sound.
bool ReadEntry(std::string_view bytes, int32_t num_shards, CheckpointIndex::Entry* entry) {
  saved_model::CheckpointEntry message;
  if (!Field{0, bytes}.ParseInto(&message) || message.shape().dim_size() > OF_MAX_RANK)
    return false;
  if (detail::IsValidType(message.dtype())) entry->dtype = static_cast<DataType>(message.dtype());
  for (const graph_def::Shape::Dim& dim : message.shape().dim()) {
    if (dim.size() < 0) return false;
    entry->shape.AddDim(dim.size());
  }
  entry->is_sliced = message.slices_size() != 0;
  entry->shard = message.shard_id();
  entry->offset = message.offset();
  entry->size = message.size();
  entry->checksum = message.crc32c();
  return entry->shard >= 0 && entry->shard < num_shards;
}

}  // namespace

Status DecodeCheckpointIndex(std::string_view bytes, CheckpointIndex* index) {
  *index = {};
  OPFORGE_RETURN_IF_ERROR(CheckFileSize(bytes.size()));
  // The first pass takes no memory, so an index that is past a limit is refused without it.
  size_t count = 0, key_bytes = 0;
  OPFORGE_RETURN_IF_ERROR(ReadSortedTable(bytes, [&](std::string_view key, std::string_view) {
    if (!key.empty() && ++count > CheckpointIndex::kMaxEntries)
      return errors::ResourceExhausted("it has over ", CheckpointIndex::kMaxEntries, " tensors");
    if ((key_bytes += key.size()) <= CheckpointIndex::kMaxKeyBytes) return OkStatus();
    return errors::ResourceExhausted("the names of its tensors take over ",
                                     CheckpointIndex::kMaxKeyBytes >> 20, " MiB");
  }));
  OPFORGE_RETURN_IF_ERROR(ReadSortedTable(bytes, [&](std::string_view key, std::string_view value) {
    if (key.empty()) return ReadHeader(value, index);
    const auto [entry, is_new] = index->entries.try_emplace(std::string(key));
    if (is_new && ReadEntry(value, index->num_shards, &entry->second)) return OkStatus();
    return errors::DataLoss("its entry for ", Quote(key), " is damaged");
  }));
  return index->num_shards > 0 ? OkStatus() : errors::DataLoss("it has no header");
}

}  // namespace opforge::runtime
