#include "checker/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::check {
namespace {

constexpr double kSlowShare = 0.1;  // Of the time limit.
constexpr int kTickMilliseconds = 10;

// The memory that child and parent share. Each task is a run of messages in `log`.
struct Board {
  std::atomic<uint64_t> steps;
  std::atomic<bool> may_be_slow;
  bool has_finished;
  char step[64];
  size_t tasks;
  std::atomic<size_t> used;
  char log[size_t{64} << 20];
};

// Goes before each field of a message.
struct Field {
  uint32_t task;
  uint32_t size;
  bool starts_message;
};

// Set in a child.
Board* board = nullptr;
size_t spare_memory = 0;
double slow_seconds = 0;
double step_start = 0;

double Now(clockid_t clock) {
  timespec now = {};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void Require(bool condition, const char* what) {
  if (!condition)
    throw Error(errors::Unavailable("Cannot ", what, ": ", std::strerror(errno), "."));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) { Require(number >= 0, "open a descriptor"); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }
  operator int() const { return number_; }

 private:
  int number_;
};

// A kernel may take an invented string for the name of a file to write.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "opforge-check-XXXXXX") {
    Require(mkdtemp(path_.data()) != nullptr, "make a temporary folder");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  void Enter() const { Require(chdir(path_.c_str()) == 0, "enter a temporary folder"); }

 private:
  std::string path_;
};

void SetMemoryLimit(rlim_t bytes) {
  rlimit limit = {};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  setrlimit(RLIMIT_DATA, &limit);
}

void LimitMemory() {
  size_t pages = 0;
  if (FILE* usage = std::fopen("/proc/self/statm", "r")) {
    const bool is_read = std::fscanf(usage, "%*u %*u %*u %*u %*u %zu", &pages) == 1;
    std::fclose(usage);
    if (is_read) SetMemoryLimit(pages * getpagesize() + spare_memory);
  }
}

void Confine(const ScratchFolder& folder, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  LimitMemory();
  folder.Enter();
  dup2(Descriptor(open("/dev/null", O_RDONLY)), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
}

// Waits for the child, and ends it if a step takes too long. `alive` closes when it exits.
Death Await(pid_t child, int alive, const Board& shared, double seconds) {
  clockid_t child_clock = CLOCK_MONOTONIC;
  clock_getcpuclockid(child, &child_clock);
  Death death;
  int status = 0;
  uint64_t step = 0;
  double step_cpu = 0, last_cpu = 0, last_progress = Now(CLOCK_MONOTONIC);
  for (pollfd end = {alive, POLLIN, 0}; waitpid(child, &status, WNOHANG) == 0;) {
    // Once it has closed there is only the last of the exit to wait for.
    if (poll(&end, 1, kTickMilliseconds) > 0) usleep(100);
    const double cpu = Now(child_clock), now = Now(CLOCK_MONOTONIC);
    if (std::exchange(step, shared.steps.load()) != step) step_cpu = cpu;
    if (std::exchange(last_cpu, cpu) != cpu) last_progress = now;
    const bool may_be_slow = shared.may_be_slow;
    const bool is_stuck = now - last_progress > seconds || cpu - step_cpu > seconds;
    if (death.is_timeout || !(is_stuck || (may_be_slow && cpu - step_cpu > seconds * kSlowShare)))
      continue;
    death.is_timeout = true;
    death.is_excused = may_be_slow && !is_stuck;
    kill(child, SIGKILL);
  }
  death.step.assign(shared.step, strnlen(shared.step, sizeof(shared.step)));
  death.cause =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : StrCat("exit(", WEXITSTATUS(status), ")");
  return death;
}

// A sanitizer's summary, or else the last line.
std::string LastWords(int output) {
  std::string text(8192, '\0');
  const off_t start = std::max<off_t>(lseek(output, 0, SEEK_END) - text.size(), 0);
  text.resize(std::max<ssize_t>(pread(output, text.data(), text.size(), start), 0));
  text.erase(text.find_last_not_of("\n ") + 1);
  const size_t summary = text.rfind("SUMMARY: ");
  text.erase(0, summary != text.npos ? summary : text.rfind('\n') + 1);
  return text.substr(0, std::min<size_t>(text.find('\n'), 300));
}

// Trusts nothing, as a kernel may have written anywhere.
std::vector<TaskResult> ReadLog(const Board& shared, size_t most_tasks) {
  std::vector<TaskResult> results(std::clamp<size_t>(shared.tasks, 1, most_tasks));
  std::string_view log(shared.log, std::min(shared.used.load(), sizeof(shared.log)));
  for (Field field; log.size() >= sizeof(field); log.remove_prefix(sizeof(field) + field.size)) {
    std::memcpy(&field, log.data(), sizeof(field));
    if (field.task >= results.size() || field.size > log.size() - sizeof(field)) break;
    std::vector<Message>& messages = results[field.task].messages;
    if (field.starts_message || messages.empty()) messages.emplace_back();
    messages.back().emplace_back(log.substr(sizeof(field), field.size));
  }
  return results;
}

}  // namespace

std::vector<TaskResult> Sandbox::Run(size_t first, size_t end,
                                     const std::function<void(size_t)>& task) const {
  if (first == end) return {};
  void* pages = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Require(pages != MAP_FAILED, "share memory");
  const std::unique_ptr<Board, void (*)(Board*)> shared(
      static_cast<Board*>(pages), [](Board* mapped) { munmap(mapped, sizeof(Board)); });
  const ScratchFolder folder;
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  int ends[2];
  Require(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
  const Descriptor alive(ends[0]);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    board = shared.get();
    spare_memory = memory;
    slow_seconds = seconds * kSlowShare;
    [&]() noexcept {
      Confine(folder, shows_output ? STDERR_FILENO : output);
      for (; first < end; task(first++)) {
        ++board->tasks;
        if (!shows_output && lseek(output, 0, SEEK_CUR) > 0 && ftruncate(output, 0) == 0)
          lseek(output, 0, SEEK_SET);
      }
    }();
    board->has_finished = true;
    std::fflush(nullptr);
    _exit(0);
  }
  close(ends[1]);
  Require(child > 0, "start a process");

  Death death = Await(child, alive, *shared, seconds);
  std::vector<TaskResult> results = ReadLog(*shared, end - first);
  death.last_words = LastWords(output);
  if (!shared->has_finished) results.back().death = std::move(death);
  return results;
}

void BeginStep(std::string_view name, bool may_be_slow) {
  ++board->steps;
  board->may_be_slow = may_be_slow;
  RenameStep(name);
  step_start = Now(CLOCK_PROCESS_CPUTIME_ID);
}

std::string RenameStep(std::string_view name) {
  std::string old(board->step, strnlen(board->step, sizeof(board->step)));
  board->step[name.copy(board->step, sizeof(board->step) - 1)] = '\0';
  return old;
}

bool StepIsSlow() { return Now(CLOCK_PROCESS_CPUTIME_ID) - step_start > slow_seconds / 2; }

void WithAnyMemory(const std::function<void()>& task) {
  SetMemoryLimit(RLIM_INFINITY);
  task();
  LimitMemory();
}

void Send(const Message& message) {
  std::string bytes;
  for (const std::string& text : message) {
    const Field field = {static_cast<uint32_t>(board->tasks - 1),
                         static_cast<uint32_t>(text.size()), bytes.empty()};
    bytes.append(reinterpret_cast<const char*>(&field), sizeof(field)).append(text);
  }
  const size_t at = board->used.fetch_add(bytes.size());
  if (at + bytes.size() <= sizeof(board->log)) bytes.copy(board->log + at, bytes.size());
}

}  // namespace opforge::check
