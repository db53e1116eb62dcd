// opforge serve: one task of a cluster, until it is told to stop.

#include <csignal>
#include <cstdio>

#include "cli/command.h"
#include "cli/number.h"
#include "cli/plugin.h"
#include "framework/host/file/read_file.h"
#include "opforge/cc/cluster.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge serve --cluster cluster.json --job ps --task 0

The file is JSON, as in {"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]}. Any task can be a
session's target. SIGHUP reloads the plugins' files, and SIGTERM or SIGINT ends the server.)";

void Say(const std::string& text) { std::fprintf(stderr, "opforge serve: %s\n", text.c_str()); }

class ServeCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        "serve", "Serve one task of a cluster",
        plugins_.OptionsAfter({
            {"--cluster", &path_, "FILE", "The jobs, and their tasks' addresses",
             /*required=*/true},
            {"--job", &options_.job, "NAME", "This task's job", /*required=*/true},
            {"--task", &task_, "N", "This task's number in its job; 0 by default"},
            {"--tls", &options_.tls, "FOLDER",
             "Use TLS with client certificates, from ca.pem, cert.pem and key.pem"},
            {"--insecure", &options_.insecure, "", "Let other users and machines in without TLS"},
            {"--transport", &options_.transport, "NAME",
             "For large tensors between tasks: grpc, the default, or ucx"},
            {"--max-sessions", &max_sessions_, "N", "Open at once; 64 by default"},
            {"--max-message-bytes", &max_message_bytes_, "N",
             "Of the tensors in one message to this task; 16 GiB by default"},
        }),
        kDetails};
  }

  std::vector<std::string> plugins() const override { return plugins_.paths(); }

  Outcome Run(std::string* /*output*/) override {
    if (Status status = ReadNumbers(); !status.ok()) return Outcome::OfArguments(status);
    OPFORGE_RETURN_IF_ERROR(host::ReadFileOrPipe(path_, &options_.cluster));

    // Before any thread starts, as each inherits this.
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    std::vector<OpLibrary> libraries;
    if (Outcome loaded = plugins_.Load(&libraries); !loaded.status.ok()) return loaded;
    Server server;
    OPFORGE_RETURN_IF_ERROR(server.Start(options_));
    Say(StrCat("/job:", options_.job, "/task:", options_.task, " is at ", server.target()));
    for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) Reload(&libraries);

    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);  // A second signal does not wait for kernels.
    server.Stop();
    Say("stopped");
    return Status();
  }

 private:
  Status ReadNumbers() {
    Status status = ParseWhole("--task", task_, 0, &options_.task);
    status.Update(ParseWhole("--max-sessions", max_sessions_, 1, &options_.max_sessions));
    status.Update(
        ParseWhole("--max-message-bytes", max_message_bytes_, 1, &options_.max_message_bytes));
    return status;
  }

  static void Reload(std::vector<OpLibrary>* libraries) {
    for (OpLibrary& library : *libraries) {
      const Status status = library.Reload();
      Say(status.ok() ? StrCat("reloaded ", detail::View(library.info()->path))
                      : StrCat(status.message(), "\nThe version before stays in use."));
    }
  }

  PluginList plugins_;
  ServerOptions options_;
  std::string path_, task_, max_sessions_, max_message_bytes_;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace opforge::cli
