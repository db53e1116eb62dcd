// LevelDB's sorted table, which is the form of a checkpoint's index.
//
// The file is a row of blocks and a footer. The footer points to the index block, whose values
// point to the data blocks. Each block is followed by its kind of compression and a checksum.

#ifndef OPFORGE_RUNTIME_FILES_SORTED_TABLE_H_
#define OPFORGE_RUNTIME_FILES_SORTED_TABLE_H_

#include <functional>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

using EntryVisitor = std::function<Status(std::string_view key, std::string_view value)>;

// Decodes untrusted bytes, and calls `visit` for each entry until a call fails. A block's checksum
// is verified before its entries are visited.
Status ReadSortedTable(std::string_view bytes, const EntryVisitor& visit);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SORTED_TABLE_H_
