#include "checker/guarded.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <list>
#include <mutex>

namespace opforge::check {
namespace {

// Only addresses, and wide so that an index which is far out still names its tensor.
constexpr size_t kGuardBytes = size_t{256} << 20;
// Smaller blocks are used again, which spares most calls any system call.
constexpr size_t kKeptBytes = size_t{16} << 10;

// Pages between two guards.
struct Block : OF_Buffer {
  char* pages;
  size_t capacity;
  bool is_taken;
  // Of the tensor that it holds, or held last.
  char* data;
  size_t bytes;
  int element_size;
  uint8_t poison;
  std::string name;
  std::string type_and_shape;
};

struct Blocks {
  std::mutex mutex;
  std::list<Block> all;
  ReportOverrun report = nullptr;
  struct sigaction earlier_action = {};
};

Blocks& TheBlocks() {
  static Blocks* const blocks = new Blocks;
  return *blocks;
}

void Release(OF_Buffer* buffer) {
  auto* block = static_cast<Block*>(buffer);
  const std::lock_guard lock(TheBlocks().mutex);
  block->is_taken = false;
  if (block->capacity <= kKeptBytes) return;
  munmap(block->pages - kGuardBytes, block->capacity + 2 * kGuardBytes);
  TheBlocks().all.remove_if([block](const Block& other) { return &other == block; });
}

Block* Take(size_t capacity) {
  const std::lock_guard lock(TheBlocks().mutex);
  for (Block& block : TheBlocks().all) {
    if (block.capacity == capacity && !std::exchange(block.is_taken, true)) return &block;
  }
  const size_t whole = capacity + 2 * kGuardBytes;
  void* start = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  char* pages = static_cast<char*>(start) + kGuardBytes;
  if (mprotect(pages, capacity, PROT_READ | PROT_WRITE) != 0) {
    munmap(start, whole);
    return nullptr;
  }
  Block& block = TheBlocks().all.emplace_back();
  block.pages = pages;
  block.capacity = capacity;
  block.is_taken = true;
  return &block;
}

void Report(const Block& block, const char* address, const char* verb, ReportOverrun report) {
  const int64_t offset = address - block.data, size = block.element_size;
  const int64_t element = (offset < 0 ? offset - size + 1 : offset) / size;
  report(block.name, StrCat(verb, " element ", element, " of ", block.name, ", ",
                            block.type_and_shape, ", which has ", block.bytes / size));
}

const char* VerbFor([[maybe_unused]] const void* context) {
#if defined(__x86_64__)
  const greg_t error_code = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR];
  return (error_code & 2) != 0 ? "writes" : "reads";
#else
  return "touches";
#endif
}

// It may lock and allocate: the code that runs into a guard is a kernel's, and not malloc's or
// ours.
void OnFault(int signal, siginfo_t* info, void* context) {
  Blocks& blocks = TheBlocks();
  const std::lock_guard lock(blocks.mutex);
  const auto* address = static_cast<const char*>(info->si_addr);
  for (const Block& block : blocks.all) {
    if (block.is_taken && address >= block.pages - kGuardBytes &&
        address < block.pages + block.capacity + kGuardBytes) {
      Report(block, address, VerbFor(context), blocks.report);
    }
  }
  // The instruction runs again, and a sanitizer or a debugger sees the fault as it was.
  sigaction(signal, &blocks.earlier_action, nullptr);
  if (info->si_code <= 0) raise(signal);
}

}  // namespace

bool AllocateGuarded(const std::string& name, Guard guard, uint8_t poison, OF_Tensor* tensor) {
  const Tensor& wanted = Tensor::FromAbi(*tensor);
  const size_t page = getpagesize(), bytes = wanted.TotalBytes();
  Block* block = Take((bytes + page - 1) / page * page);
  if (block == nullptr) return false;
  static_cast<OF_Buffer&>(*block) = {sizeof(OF_Buffer), OF_BUFFER_UNCHANGING, 1, Release, nullptr};
  block->data = block->pages + (guard == Guard::kAfter ? block->capacity - bytes : 0);
  block->bytes = bytes;
  block->element_size = DataTypeSize(wanted.dtype());
  block->poison = poison;
  block->name = name;
  block->type_and_shape = wanted.DebugString();
  std::memset(block->pages, poison, block->capacity);
  tensor->data = block->data;
  tensor->buffer = block;
  return true;
}

void CheckPadding(const Tensor& tensor, ReportOverrun report) {
  const Block& block = *static_cast<const Block*>(tensor.abi().buffer);
  const char* begin = block.data == block.pages ? block.data + block.bytes : block.pages;
  const size_t size = block.capacity - block.bytes;
  const auto is_changed = [&](char byte) { return static_cast<uint8_t>(byte) != block.poison; };
  if (size != 0 && (is_changed(*begin) || std::memcmp(begin, begin + 1, size - 1) != 0))
    Report(block, std::find_if(begin, begin + size, is_changed), "writes", report);
}

void WatchGuards(ReportOverrun report) {
  Blocks& blocks = TheBlocks();
  if (std::exchange(blocks.report, report) != nullptr) return;
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &blocks.earlier_action);
}

}  // namespace opforge::check
