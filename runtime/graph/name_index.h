// NameIndex: a graph's nodes by name.

#ifndef OPFORGE_RUNTIME_GRAPH_NAME_INDEX_H_
#define OPFORGE_RUNTIME_GRAPH_NAME_INDEX_H_

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/graph/node.h"

namespace opforge::runtime {

// An open-addressed hash table. With std::unordered_map, cache misses on its links took a quarter
// of the time that a graph of a million nodes takes to build and destroy.
class NameIndex {
 public:
  // Null if there is none.
  const Node* Find(std::string_view name) const {
    const size_t hash = std::hash<std::string_view>()(name);
    for (size_t i = hash; entries_[i &= entries_.size() - 1].node != nullptr; ++i) {
      if (entries_[i].hash == hash && entries_[i].node->name() == name) return entries_[i].node;
    }
    return nullptr;
  }
  size_t count(std::string_view name) const { return Find(name) == nullptr ? 0 : 1; }

  // Makes room for this many nodes, so that adding them cannot throw.
  void Reserve(size_t count) {
    if (3 * count <= 2 * entries_.size()) return;
    std::vector<Entry> old(2 * entries_.size());
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (entry.node != nullptr) Place(entry);
    }
    Reserve(count);
  }

  // The name must be new.
  void Add(const Node* node) noexcept {
    Place({std::hash<std::string_view>()(node->name()), node});
  }

 private:
  struct Entry {
    size_t hash;
    const Node* node;
  };

  void Place(Entry entry) noexcept {
    size_t i = entry.hash;
    while (entries_[i &= entries_.size() - 1].node != nullptr) ++i;
    entries_[i] = entry;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);  // The size is a power of two.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_NAME_INDEX_H_
