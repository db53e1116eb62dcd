// Env and namespace port: the clock, the CPU, and reading local files.

#ifndef OPFORGE_COMPAT_ENV_H_
#define OPFORGE_COMPAT_ENV_H_

#include <glob.h>
#include <sched.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "opforge/compat/allocator.h"
#include "opforge/compat/status.h"

namespace tensorflow {
namespace port {

inline constexpr bool kLittleEndian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

inline int NumSchedulableCPUs() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}
inline int MaxParallelism() { return NumSchedulableCPUs(); }

inline void* AlignedMalloc(size_t bytes, int alignment) {
  return cpu_allocator()->AllocateRaw(alignment, bytes);
}
inline void AlignedFree(void* memory) { cpu_allocator()->DeallocateRaw(memory); }

enum PrefetchHint { PREFETCH_HINT_NTA = 0, PREFETCH_HINT_T0 = 3 };
template <PrefetchHint kHint>
void prefetch(const void* address) {
  __builtin_prefetch(address, 0, kHint);
}

}  // namespace port

// Several threads may read at once.
class RandomAccessFile {
 public:
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;
  ~RandomAccessFile() { std::fclose(file_); }

  // Fills `scratch`, and points `result` at what was read. Less than `count` is OUT_OF_RANGE.
  Status Read(uint64_t offset, size_t count, std::string_view* result, char* scratch) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::clearerr(file_);
    const bool is_there = fseeko(file_, static_cast<off_t>(offset), SEEK_SET) == 0;
    *result = {scratch, is_there ? std::fread(scratch, 1, count, file_) : 0};
    if (!is_there || std::ferror(file_) != 0) return LastError(path_);
    return result->size() == count ? OkStatus() : errors::OutOfRange(path_, " ended too early");
  }

 private:
  friend class Env;
  RandomAccessFile(const std::string& path, std::FILE* file) : path_(path), file_(file) {}

  static Status LastError(const std::string& path) {
    const int number = errno;
    return Status(number == ENOENT   ? error::NOT_FOUND
                  : number == EACCES ? error::PERMISSION_DENIED
                                     : error::FAILED_PRECONDITION,
                  path + ": " + std::strerror(number));
  }

  std::string path_;
  std::FILE* file_;
  mutable std::mutex mutex_;
};

// Paths are local: there are no schemes such as gs://.
class Env {
 public:
  static Env* Default() {
    static Env env;
    return &env;
  }

  uint64_t NowNanos() const {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }
  uint64_t NowMicros() const { return NowNanos() / 1'000; }
  uint64_t NowSeconds() const { return NowNanos() / 1'000'000'000; }
  template <typename Count>
  void SleepForMicroseconds(Count count) const {
    std::this_thread::sleep_for(std::chrono::duration<Count, std::micro>(count));
  }

  template <typename Pointer = std::unique_ptr<RandomAccessFile>>
  Status NewRandomAccessFile(const std::string& path, Pointer* file) const {
    std::FILE* opened = std::fopen(path.c_str(), "rbe");
    if (opened == nullptr) return RandomAccessFile::LastError(path);
    file->reset(new RandomAccessFile(path, opened));
    return OkStatus();
  }
  template <typename Size, typename Pointer = std::unique_ptr<RandomAccessFile>>
  Status GetFileSize(const std::string& path, Size* size) const {
    Pointer file;
    TF_RETURN_IF_ERROR(NewRandomAccessFile(path, &file));
    if (fseeko(file->file_, 0, SEEK_END) != 0) return RandomAccessFile::LastError(path);
    *size = ftello(file->file_);
    return OkStatus();
  }
  template <typename Paths>
  Status GetMatchingPaths(const std::string& pattern, Paths* paths) const {
    glob_t found = {};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
    if (glob(pattern.c_str(), 0, nullptr, &found) == GLOB_NOSPACE) throw std::bad_alloc();
    paths->assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    return OkStatus();
  }
  template <typename Size = uint64_t>
  Status FileExists(const std::string& path) const {
    Size size = 0;
    return GetFileSize(path, &size);
  }
};

template <typename Text, typename Pointer = std::unique_ptr<RandomAccessFile>>
Status ReadFileToString(Env* env, const std::string& path, Text* content) {
  Pointer file;
  Status status = env->NewRandomAccessFile(path, &file);
  char scratch[1 << 14];
  std::string_view piece;
  for (content->clear(); status.ok(); content->append(piece)) {
    status = file->Read(content->size(), sizeof(scratch), &piece, scratch);
  }
  return errors::IsOutOfRange(status) ? OkStatus() : status;
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_ENV_H_
