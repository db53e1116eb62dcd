#include "toolchain/compile/process.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace opforge::toolchain {
namespace {

std::vector<char*> EnvironmentWith(const Arguments& variables) {
  std::vector<char*> all;
  for (const std::string& variable : variables) all.push_back(const_cast<char*>(variable.c_str()));
  for (char** own = environ; *own != nullptr; ++own) {
    const auto replaces_it = [&](const std::string& variable) {
      return std::strncmp(*own, variable.c_str(), variable.find('=') + 1) == 0;
    };
    if (std::none_of(variables.begin(), variables.end(), replaces_it)) all.push_back(*own);
  }
  all.push_back(nullptr);
  return all;
}

// Makes the child close every descriptor but the standard three.
void CloseOtherDescriptors(posix_spawn_file_actions_t* actions) {
  // This came with glibc 2.34.
  static const auto close_from = reinterpret_cast<int (*)(posix_spawn_file_actions_t*, int)>(
      dlsym(RTLD_DEFAULT, "posix_spawn_file_actions_addclosefrom_np"));
  if (close_from != nullptr && close_from(actions, STDERR_FILENO + 1) == 0) return;
  // One that another thread opens after this listing closes on exec, if it is OpForge's.
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const int descriptor = std::atoi(entry->d_name);
    if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(actions, descriptor);
  }
  closedir(folder);
}

// Returns 0 or an errno. The child inherits no descriptor but `output`, so one that outlives us
// keeps none of our locks or pipes open.
int Spawn(const Arguments& command, const ProcessOptions& options, int output, pid_t* child) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const std::vector<char*> environment = EnvironmentWith(options.variables);

  // A child that we may have to stop leads a group. Any other stays in ours, where Ctrl-C finds it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (options.should_stop) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  CloseOtherDescriptors(&actions);
  const int error =
      posix_spawn(child, argv[0], &actions, &attributes, argv.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Returns false if it was stopped first.
bool ReadToEnd(int fd, const ShouldStop& should_stop, std::string* text) {
  const int patience = should_stop ? static_cast<int>(kStopCheckInterval.count()) : -1;
  char buffer[4096];
  while (!should_stop || !should_stop()) {
    if (pollfd wanted = {fd, POLLIN, 0}; poll(&wanted, 1, patience) <= 0) continue;
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer));
    if (count <= 0) return true;
    text->append(buffer, count);
  }
  return false;
}

bool IsExecutable(const std::string& path) {
  struct stat info;
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

Status RunProcess(const Arguments& command, ProcessResult* result, const ProcessOptions& options) {
  bool is_stopped = false;
  int ends[2];
  pid_t child = 0;
  int error = pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
  if (error == 0) {
    error = Spawn(command, options, ends[1], &child);
    close(ends[1]);
    is_stopped = !ReadToEnd(ends[0], options.should_stop, &result->output);
    close(ends[0]);
  }
  if (error != 0) {
    return errors::FailedPrecondition("Cannot run ", command[0], ": ", std::strerror(error), ".");
  }
  if (is_stopped) killpg(child, SIGKILL);
  // Where SIGCHLD is ignored there is no status to wait for, and the program's files must tell.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (is_stopped) return Stopped();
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
