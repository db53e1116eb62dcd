#include "runtime/files/sorted_table.h"

#include <string>

#include "opforge/base/errors.h"
#include "runtime/files/crc32c.h"
#include "runtime/files/elements.h"

namespace opforge::runtime {
namespace {

constexpr size_t kFooterSize = 48;
constexpr size_t kMagicSize = 8;
constexpr uint64_t kMagic = 0xdb4775248b80fb57;
constexpr size_t kTrailerSize = 5;

Status Damaged(std::string_view how) { return errors::DataLoss("it is damaged: ", how); }

// Takes an offset and a size off the front of `pointer`, and finds that block of `blocks`.
Status TakeBlock(std::string_view blocks, std::string_view* pointer, std::string_view* block) {
  uint64_t offset = 0, size = 0;
  if (!TakeVarint(pointer, &offset) || !TakeVarint(pointer, &size) || offset > blocks.size() ||
      size > blocks.size() - offset || blocks.size() - offset - size < kTrailerSize) {
    return Damaged("a block lies outside the file");
  }
  const uint64_t checksum = ReadLittleEndian(blocks.substr(offset + size + 1, kTrailerSize - 1));
  if (MaskedCrc32c(ExtendCrc32c(0, blocks.substr(offset, size + 1))) != checksum)
    return Damaged(StrCat("the block at byte ", offset, " does not match its checksum"));
  if (blocks[offset + size] != 0)
    return errors::Unimplemented("it is compressed, which TensorFlow's own checkpoints never are");
  *block = blocks.substr(offset, size);
  return OkStatus();
}

// Each key starts with some bytes of the one before it. The block ends with offsets for a binary
// search, and then their number.
Status ReadBlock(std::string_view block, const EntryVisitor& visit) {
  constexpr size_t kWord = 4;
  if (block.size() < kWord) return Damaged("a block is too short");
  const uint64_t tail = (ReadLittleEndian(block.substr(block.size() - kWord)) + 1) * kWord;
  if (tail > block.size()) return Damaged("a block is too short");
  block.remove_suffix(tail);
  for (std::string key; !block.empty();) {
    uint64_t shared = 0, own = 0, size = 0;
    if (!TakeVarint(&block, &shared) || !TakeVarint(&block, &own) || !TakeVarint(&block, &size) ||
        shared > key.size() || own > block.size() || size > block.size() - own) {
      return Damaged("an entry does not fit its block");
    }
    key.resize(shared);
    key += block.substr(0, own);
    OPFORGE_RETURN_IF_ERROR(visit(key, block.substr(own, size)));
    block.remove_prefix(own + size);
  }
  return OkStatus();
}

}  // namespace

Status ReadSortedTable(std::string_view bytes, const EntryVisitor& visit) {
  if (bytes.size() < kFooterSize ||
      ReadLittleEndian(bytes.substr(bytes.size() - kMagicSize)) != kMagic) {
    return errors::DataLoss("it is cut short, or is not a checkpoint's index");
  }
  const std::string_view blocks = bytes.substr(0, bytes.size() - kFooterSize);
  std::string_view footer = bytes.substr(blocks.size(), kFooterSize - kMagicSize), filters, index;
  OPFORGE_RETURN_IF_ERROR(TakeBlock(blocks, &footer, &filters));
  OPFORGE_RETURN_IF_ERROR(TakeBlock(blocks, &footer, &index));
  if (footer.find_first_not_of('\0') != footer.npos) return Damaged("its footer is not padded");

  const char* end_of_last = blocks.data();
  return ReadBlock(index, [&](std::string_view /*key*/, std::string_view pointer) {
    std::string_view block;
    OPFORGE_RETURN_IF_ERROR(TakeBlock(blocks, &pointer, &block));
    // Reading no block twice keeps the time in step with the file's size.
    if (block.data() < end_of_last) return Damaged("its blocks overlap");
    end_of_last = block.data() + block.size();
    return ReadBlock(block, visit);
  });
}

}  // namespace opforge::runtime
