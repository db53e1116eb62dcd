#include "toolchain/compile/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace opforge::toolchain {
namespace {

// Returns 0 or an errno. The child inherits no descriptor but `output`, so one that outlives us
// keeps none of our locks or pipes open.
int Spawn(const Arguments& command, int output, pid_t* child) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const int error = posix_spawn(child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string ReadToEnd(int fd) {
  std::string text;
  char buffer[4096];
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) {
    if (count < 0) break;
    text.append(buffer, count);
  }
  return text;
}

bool IsExecutable(const std::string& path) {
  struct stat info;
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Status RunProcess(const Arguments& command, ProcessResult* result) {
  int ends[2];
  pid_t child = 0;
  int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
  if (error == 0) {
    error = Spawn(command, ends[1], &child);
    close(ends[1]);
    result->output = ReadToEnd(ends[0]);
    close(ends[0]);
  }
  if (error != 0) {
    return errors::FailedPrecondition("Cannot run ", command[0], ": ", std::strerror(error), ".");
  }
  // Where SIGCHLD is ignored there is no status to wait for, and the program's files must tell.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  result->succeeded = status == 0;
  if (WIFSIGNALED(status)) {
    result->output += command[0] + " ended: " + strsignal(WTERMSIG(status)) + "\n";
  }
  return Status();
}

std::optional<std::string> FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return IsExecutable(name) ? std::optional(name) : std::nullopt;
  }
  std::istringstream folders(Environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (IsExecutable(path)) return path;
  }
  return std::nullopt;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace opforge::toolchain
