// What a graph costs beyond its kernels' work. Answers each request on its input with one number:
//
//   node          nanoseconds for each node of a chain of 1000
//   run           nanoseconds for a run of one node
//   allocations   heap allocations in 100 steady runs of that chain
//   million       seconds to build, run and destroy a chain of a million nodes
//   peak          the most memory that the process has held, in MiB

#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "opforge/client.h"

namespace {

std::atomic<long> allocations = 0;

}  // namespace

// Every allocation in the process, the library's included, passes through these.
// NOLINTBEGIN
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_memalign(size_t, size_t);
void* malloc(size_t size) { return ++allocations, __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return ++allocations, __libc_calloc(count, size); }
int posix_memalign(void** memory, size_t alignment, size_t size) {
  ++allocations;
  *memory = __libc_memalign(alignment, size);
  return *memory == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND

namespace {

using namespace opforge;

void Check(const Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::exit(1);
}

// A placeholder, and `length` Twice nodes after it.
class Chain {
 public:
  explicit Chain(int length) {
    const Scope scope = Scope::NewRootScope();
    last_ = first_ = NodeBuilder(scope, "Placeholder").Attr("dtype", DT_FLOAT).Finish().output(0);
    for (int i = 0; i < length; ++i)
      last_ = NodeBuilder(scope, "Twice").Input(last_).Finish().output(0);
    Check(session_.Create(scope));
    Run(2);
  }

  void Run(int times) {
    for (int i = 0; i < times; ++i) Check(session_.Run({{first_, input_}}, {last_}, {}, &outputs_));
  }

 private:
  Session session_;
  Output first_, last_;
  const Tensor input_ = MakeTensor({0.f, 0.f});
  std::vector<Tensor> outputs_;
};

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Answer(const std::string& request) {
  static Chain one(1), thousand(1000);
  if (request == "node") return Seconds([] { thousand.Run(1000); }) * 1e9 / 1e6;
  if (request == "run") return Seconds([] { one.Run(100'000); }) * 1e9 / 1e5;
  if (request == "million") return Seconds([] { Chain{1'000'000}; });
  if (request == "allocations") {
    const long before = allocations;
    thousand.Run(100);
    return static_cast<double>(allocations - before);
  }
  if (request != "peak") Check(errors::InvalidArgument("unknown request '", request, "'"));
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

int main(int argc, char** argv) {
  Check(argc == 2 ? LoadOpLibrary(argv[1])
                  : errors::InvalidArgument("usage: graph_costs twice.so"));
  for (std::string request; std::getline(std::cin, request);)
    std::cout << Answer(request) << '\n' << std::flush;
}
