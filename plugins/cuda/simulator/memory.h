// Memory: that of a simulated GPU. Its addresses lie in a range that faults when it is touched, and
// only queued work may ask where the bytes really are.

#ifndef OPFORGE_PLUGINS_CUDA_SIMULATOR_MEMORY_H_
#define OPFORGE_PLUGINS_CUDA_SIMULATOR_MEMORY_H_

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

namespace opforge::simulator {

// Safe to use from many threads.
class Memory {
 public:
  static constexpr size_t kBytes = size_t{256} << 20;

  Memory();

  // Null if there is no room. New memory holds NaNs.
  void* Allocate(size_t bytes);
  bool Free(void* address);

  // Throws unless the bytes lie within a live allocation.
  void* Reach(const void* address, size_t bytes);

 private:
  char* const base_;
  std::mutex mutex_;
  std::map<const char*, std::vector<char>> allocations_;
};

}  // namespace opforge::simulator

#endif  // OPFORGE_PLUGINS_CUDA_SIMULATOR_MEMORY_H_
