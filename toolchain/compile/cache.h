// The build cache: a folder for each step, named by the step's key.
//
// A step's folder holds its output, named by content, and a manifest of all that the step
// depends on. Both appear by an atomic rename, so a killed or concurrent build can leave only
// unused temporary files. Locks merely save work: nothing is wrong if one is not held.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_CACHE_H_
#define OPFORGE_TOOLCHAIN_COMPILE_CACHE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "toolchain/compile/dependency.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {

// What a step made.
struct Artifact {
  Status Read(std::string* content) const;

  const std::string& path() const { return file.name; }
  const std::string& digest() const { return file.value; }

  Dependency file;
  std::string messages;  // The tool's warnings, which a cache hit repeats.
  std::vector<Dependency> inputs;
};

// What a step has just made, not yet in the cache.
struct NewArtifact {
  std::string file;                               // Inside the entry's folder.
  std::string extension;                          // For its final name.
  std::optional<std::vector<Dependency>> inputs;  // Nothing if they are not known for certain.
  std::string messages;
};

class CacheEntry {
 public:
  CacheEntry(std::string root, const Arguments& key, ShouldStop should_stop = {});
  CacheEntry(const CacheEntry&) = delete;
  CacheEntry& operator=(const CacheEntry&) = delete;
  ~CacheEntry();

  std::string PathOf(const std::string& name) const { return folder_ + "/" + name; }

  // With a slash at its end. A file in there is named by its content, so it is nobody's input.
  std::string FolderOfEntries() const;

  // The stored artifact, if it is intact and no input has changed.
  std::optional<Artifact> Find() const;

  // Makes the folder, and waits (for a bounded time) until no other build is filling it. The
  // claim lasts until this object or the process ends.
  Status Claim();

  // Sets `artifact` if it is in the cache, now or once another build that is making it has ended.
  // If it is not, the entry is claimed.
  Status FindOrClaim(std::optional<Artifact>* artifact);

  // Moves the file to its final name. Find() will return it unless its inputs are not known, in
  // which case the artifact's `inputs` are empty.
  Status Store(NewArtifact made, Artifact* artifact) const;

  // The error for a cache that cannot be written, with what to do about it.
  Status Unusable(const std::string& reason) const;

 private:
  std::string root_;
  std::string folder_;
  ShouldStop should_stop_;
  int lock_ = -1;
};

// Makes `folder` absolute. If it is empty it becomes $OPFORGE_CACHE_DIR, or else opforge/plugins in
// the user's cache folder.
Status ResolveCacheFolder(std::string* folder);

// Removes superseded outputs, and the least recently used entries beyond `max_bytes`. Spares what
// was written or used in the last hour. Does nothing if it ran in the last hour.
void TrimCache(const std::string& root, uint64_t max_bytes);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_CACHE_H_
