// opforge doctor: whether this machine can build and run ops, and why a plugin will not load.

#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "cli/command.h"
#include "cli/isolation.h"
#include "framework/host/cpu/cpu.h"
#include "framework/host/cpu/usable_cpus.h"
#include "opforge/cc/library.h"

namespace opforge::cli {
namespace {

using detail::View;

// Building and loading this tries the compiler, the headers, the cache and the loader.
constexpr char kProbe[] = R"(#include "opforge/op.h"
#ifdef __clang__
REGISTER_OP("Probe").Doc(__VERSION__);
#else
REGISTER_OP("Probe").Doc("GCC " __VERSION__);
#endif
)";

Status TryCompiler(std::string* report) {
  OF_BuildOptions options = {};
  options.struct_size = sizeof(options);
  options.source_text = detail::ToAbi(kProbe);
  OF_BuildResult* result = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_BuildPlugin(nullptr, 0, &options, &result)));
  const std::string plugin(View(result->plugin));
  OF_DeleteBuildResult(result);
  OpLibrary probe;
  OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(plugin, {"doctor"}, &probe));
  const char* cxx = std::getenv("CXX");
  *report = StrCat(View(probe.info()->ops[0]->summary),
                   cxx != nullptr && *cxx != '\0' ? StrCat(" (CXX=", cxx, ")") : "",
                   "; an op builds and loads");
  return probe.Unload();
}

Status DescribeCpus(std::string* report) {
  *report = StrCat(host::CountUsableCpus(), " usable");
  if (const char* threads = std::getenv("OPFORGE_NUM_THREADS")) {
    StrAppend(report, " (OPFORGE_NUM_THREADS=", threads, ")");
  }
  host::CpuFeatures allowed;
  OPFORGE_RETURN_IF_ERROR(host::AllowedCpuFeatures(&allowed));
  const host::CpuLevel level = host::CpuFeatures::OfThisCpu().LevelOffered();
  StrAppend(report, "; level ", host::NameOf(level));
  if (allowed.LevelOffered() != level) {
    StrAppend(report, ", but ", host::kCpuCeilingVariable, " allows only ",
              host::NameOf(allowed.LevelOffered()));
  }
  return Status();
}

std::string DescribeCpuLevels(const OF_LibraryInfo& plugin) {
  if (plugin.num_cpu_levels == 0) return "It does not record which CPU level it needs.";
  return StrCat("It has code for ",
                StrJoin(Span(plugin.cpu_levels, plugin.num_cpu_levels), ", ", View), "; ",
                View(plugin.cpu_level), " runs here.");
}

Status ListDevices(std::vector<std::string>* names) {
  const auto receive = [](void* user, OF_String name) {
    static_cast<std::vector<std::string>*>(user)->emplace_back(View(name));
  };
  return Status::Adopt(OF_ListDevices(receive, names));
}

std::string DescribeDevices(const std::vector<std::string>& names) {
  constexpr char kNextLine[] = "\n          ";
  OF_Device* device = nullptr;
  std::string text = StrJoin(names, kNextLine, [&](const std::string& name) {
    Status::Adopt(OF_FindDevice(detail::ToAbi(name), &device));
    return device == nullptr ? name : StrCat(name, " (", View(OF_DeviceDescription(device)), ")");
  });
  // The lines after the first say why there is none.
  const Status gpu = Status::Adopt(OF_FindDevice(detail::ToAbi("GPU"), &device));
  if (const size_t end = gpu.message().find('\n'); end != std::string_view::npos) {
    StrAppend(&text, kNextLine, gpu.message().substr(end + 1));
  }
  return text;
}

bool CanRun(const OF_LibraryInfo& library, OF_String op, const std::vector<std::string>& devices) {
  return std::any_of(
      library.kernels, library.kernels + library.num_kernels, [&](const OF_KernelInfo* kernel) {
        const std::string type = StrCat("/device:", View(kernel->device), ":");
        return View(kernel->op) == View(op) &&
               std::any_of(devices.begin(), devices.end(), [&](const std::string& device) {
                 return View(kernel->device) == "DEFAULT" || device.find(type) != std::string::npos;
               });
      });
}

Status TryPlugin(const std::string& path, const std::string& prefix,
                 const std::vector<std::string>& devices, std::string* report) {
  OpLibrary library;
  OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(path, {prefix}, &library));
  const OF_LibraryInfo& info = *library.info();
  *report = StrCat(path, " loads; ABI level ", info.abi_level, ", ops: ", info.num_ops,
                   ", kernels: ", info.num_kernels, ", gradients: ", info.num_gradients, "\n  ",
                   DescribeCpuLevels(info));
  for (int32_t i = 0; i < info.num_ops; ++i) {
    if (CanRun(info, info.ops[i]->name, devices)) continue;
    StrAppend(report, "\n  It has no kernel for ", View(info.ops[i]->name), " on these devices.");
  }
  return Status();
}

// In a child process, which must start before this one has any thread.
Status SurvivesLoading(const std::string& path) {
  ExitCode ignored = kDone;
  return RunIsolated([&] { return LoadOpLibrary(path).ok() ? kDone : kFailed; }, &ignored);
}

class DoctorCommand : public Command {
 public:
  Syntax syntax() override {
    return {"doctor",
            "Check the compiler, the CPU and the devices, and why a plugin will not load",
            {{"plugin", &path_, "LIB.so", "A plugin to try"},
             {"--prefix", &prefix_, "NAME", "Load its ops as NAME>Op"}},
            "The exit status is 1 if anything is marked PROBLEM."};
  }

  Outcome Run(std::string* output) override {
    Status plugin = path_.empty() ? Status() : errors::InContext(SurvivesLoading(path_), path_);
    int problems = 0;
    const auto add = [&](const char* title, const std::string& report, const Status& status = {}) {
      problems += status.ok() ? 0 : 1;
      StrAppend(output, title, status.ok() ? report : StrCat("PROBLEM: ", status.message()), "\n");
    };

    const OF_Installation* paths = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_DescribeInstallation(&paths)));
    add("OpForge:  ",
        StrCat(OF_Version(), ", ABI level ", OF_ABI_LEVEL, ", in ", View(paths->library_folder)));
    utsname system = {};
    uname(&system);
    add("System:   ",
        StrCat(system.sysname, " ", system.machine, ", glibc ", gnu_get_libc_version()));
    std::string report;
    const Status compiler = TryCompiler(&report);
    add("Compiler: ", report, compiler);
    const Status cpus = DescribeCpus(&report);
    add("CPUs:     ", report, cpus);
    std::vector<std::string> devices;
    const Status listed = ListDevices(&devices);
    add("Devices:  ", DescribeDevices(devices), listed);
    if (!path_.empty()) {
      if (plugin.ok()) plugin = TryPlugin(path_, prefix_, devices, &report);
      add("Plugin:   ", report, plugin);
    }
    if (problems == 0) return {};
    return errors::FailedPrecondition("Found ", problems,
                                      problems == 1 ? " problem." : " problems.");
  }

 private:
  std::string path_;
  std::string prefix_;
};

}  // namespace

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<DoctorCommand>(); }

}  // namespace opforge::cli
