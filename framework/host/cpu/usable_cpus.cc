#include "framework/host/cpu/usable_cpus.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace opforge::host {
namespace {

bool AsksOpenMpToPin() {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"}) {
    if (std::getenv(name) != nullptr) return true;
  }
  return false;
}

// Wheels bundle their runtimes under names such as libgomp-a34b3233.so.1.
std::vector<std::string> LoadedOpenMpRuntimes() {
  std::vector<std::string> paths;
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* found) {
    for (const char* stem : {"/libgomp", "/libomp", "/libiomp"}) {
      if (std::strstr(library->dlpi_name, stem) != nullptr)
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(visit, &paths);
  return paths;
}

// A runtime makes its places from the CPUs that the process had before any thread was pinned.
void AddOpenMpPlaces(const std::string& path, cpu_set_t* cpus) {
  void* const runtime = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (runtime == nullptr) return;
  const auto count = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
  for (int place = count && size && list ? count() : 0; place-- > 0;) {
    std::vector<int> members(size(place));
    list(place, members.data());
    for (const int cpu : members) CPU_SET(cpu, cpus);
  }
  dlclose(runtime);
}

// Returns the lines of a file, if it can be read. A stream would add a megabyte to a static
// program.
std::vector<std::string> LinesOf(const std::string& path) {
  std::vector<std::string> lines;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  for (char line[PATH_MAX + 128]; file != nullptr && std::fgets(line, sizeof(line), file.get());)
    lines.emplace_back(line, std::strcspn(line, "\n"));
  return lines;
}

// The CPUs' worth of time that one control group allows; 0 if it sets no limit.
double QuotaOf(const std::string& group) {
  std::string numbers;
  for (const char* name : {"/cpu.max", "/cpu.cfs_quota_us", "/cpu.cfs_period_us"}) {
    for (const std::string& line : LinesOf(group + name)) numbers += line + ' ';
  }
  char* rest = nullptr;
  const double quota = std::strtod(numbers.c_str(), &rest), period = std::strtod(rest, nullptr);
  return quota > 0 && period > 0 ? quota / period : 0;
}

// A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers in version 2. The limit
// of each parent holds too, and a container may see its own group as the root.
int LimitByQuota(int count) {
  for (const std::string& line : LinesOf("/proc/self/cgroup")) {
    const size_t start = line.find(':') + 1, end = line.find(':', start);
    if (end == std::string::npos) continue;
    const std::string controllers = line.substr(start, end - start);
    std::string path = line.substr(end + 1);
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string root = controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    for (path += '/'; path.rfind('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      if (const double quota = QuotaOf(root + path); quota > 0 && quota < count)
        count = static_cast<int>(std::ceil(quota));
    }
  }
  return count;
}

}  // namespace

cpu_set_t UsableCpus() {
  cpu_set_t own, cpus;
  if (sched_getaffinity(0, sizeof(own), &own) != 0 ||
      sched_getaffinity(getpid(), sizeof(cpus), &cpus) != 0) {
    std::memset(&cpus, 0xff, sizeof(cpus));  // The machine has more CPUs than the set can hold.
    return cpus;
  }
  CPU_OR(&cpus, &cpus, &own);
  if (!AsksOpenMpToPin()) return cpus;
  for (const std::string& path : LoadedOpenMpRuntimes()) AddOpenMpPlaces(path, &cpus);
  sched_setaffinity(0, sizeof(own), &own);  // LLVM's runtime pins any thread that calls it.
  return cpus;
}

int CountUsableCpus() {
  const cpu_set_t cpus = UsableCpus();
  return LimitByQuota(CPU_COUNT(&cpus));
}

}  // namespace opforge::host
