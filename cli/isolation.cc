#include "cli/isolation.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

namespace opforge::cli {

Status RunIsolated(const std::function<ExitCode()>& body, ExitCode* exit_code) {
  // The child's exit status cannot carry the result: a plugin may call exit(0).
  struct Result {
    bool returned;
    ExitCode exit_code;
  };
  const SharedWithChildren<Result> shared;
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) return errors::Unavailable("Cannot start a process: ", std::strerror(errno), ".");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    *shared = {true, body()};
    _exit(0);  // The plugin's destructors have nothing to add.
  }

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  const Result result = *shared;
  *exit_code = result.exit_code;
  if (result.returned) return Status();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) raise(SIGPIPE);  // As with `| head`.
  return errors::Aborted(
      WIFSIGNALED(status) ? StrCat("the plugin crashed (", strsignal(WTERMSIG(status)), ")")
                          : StrCat("the plugin called exit(", WEXITSTATUS(status), ")"),
      " while it was being loaded. Look at what the constructors of its global variables do.");
}

}  // namespace opforge::cli
