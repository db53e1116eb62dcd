// Runs a plugin's code in a child process, which it is free to crash, hang or fill with memory.

#ifndef OPFORGE_CHECKER_SANDBOX_H_
#define OPFORGE_CHECKER_SANDBOX_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opforge::check {

using Message = std::vector<std::string>;

// How a task ended that did not return.
struct Death {
  bool is_timeout = false;
  bool is_excused = false;  // A timeout in a step that was allowed to be slow.
  std::string step;
  std::string cause;       // As in "Segmentation fault", or "exit(3)".
  std::string last_words;  // A line that it printed, which may be a failed assertion's.
};

struct TaskResult {
  std::vector<Message> messages;
  std::optional<Death> death;
};

inline constexpr size_t kLittleMemory = size_t{256} << 20;
inline constexpr size_t kAmpleMemory = size_t{2} << 30;

struct Sandbox {
  // Calls `task` for each index in [first, end) in one child, until one dies. Gives
  // a result for each that was started. Throws an Error if there can be no child. This process must
  // have no other thread.
  std::vector<TaskResult> Run(size_t first, size_t end,
                              const std::function<void(size_t)>& task) const;

  // For one step: of CPU time, or of waiting with no use of the CPU. So a busy machine does not
  // make a kernel look as if it hung.
  double seconds;
  // What the child may add to its memory. With little, a huge request fails at once.
  size_t memory = kAmpleMemory;
  bool shows_output = false;  // Whether what the child prints reaches stderr.
};

// For tasks.

// Starts the clock again. `name` is as in "the shape function". A step that `may_be_slow` is given
// up on much sooner, and is then excused.
void BeginStep(std::string_view name, bool may_be_slow = false);
// Gives the name that the step had. Its clock runs on.
std::string RenameStep(std::string_view name);
// Whether this step has taken so long that repeating it might be mistaken for a hang.
bool StepIsSlow();
// Lifts the limit on memory while `task` runs, and does not count what it keeps.
void WithAnyMemory(const std::function<void()>& task);
// The message arrives even if the task then dies.
void Send(const Message& message);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_SANDBOX_H_
