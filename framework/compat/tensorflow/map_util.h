// gtl's look-ups and insertions, for any kind of map.

#ifndef OPFORGE_COMPAT_MAP_UTIL_H_
#define OPFORGE_COMPAT_MAP_UTIL_H_

#include "opforge/logging.h"

namespace tensorflow::gtl {

template <typename Map>
auto* FindOrNull(Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

template <typename Map>
typename Map::mapped_type FindPtrOrNull(const Map& map, const typename Map::key_type& key) {
  const auto* found = gtl::FindOrNull(map, key);
  return found == nullptr ? nullptr : *found;
}

template <typename Map>
const auto& FindWithDefault(const Map& map, const typename Map::key_type& key,
                            const typename Map::mapped_type& otherwise) {
  const auto* found = gtl::FindOrNull(map, key);
  return found == nullptr ? otherwise : *found;
}

template <typename Map>
auto& FindOrDie(Map& map, const typename Map::key_type& key) {
  return *CHECK_NOTNULL(gtl::FindOrNull(map, key));
}

// InsertIfNotPresent and InsertOrUpdate return whether the key is new.
template <typename Map>
bool InsertIfNotPresent(Map* map, const typename Map::key_type& key,
                        const typename Map::mapped_type& value) {
  return map->emplace(key, value).second;
}
template <typename Map>
bool InsertOrUpdate(Map* map, const typename Map::key_type& key,
                    const typename Map::mapped_type& value) {
  return map->insert_or_assign(key, value).second;
}

template <typename Map>
auto& LookupOrInsert(Map* map, const typename Map::key_type& key,
                     const typename Map::mapped_type& value) {
  return map->emplace(key, value).first->second;
}

}  // namespace tensorflow::gtl

#endif  // OPFORGE_COMPAT_MAP_UTIL_H_
