// An op that uses much of what glibc and libstdc++ gained, or gave a new version, after 2018.

#include <dlfcn.h>
#include <sys/stat.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <future>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "opforge/op.h"

using namespace opforge;

namespace {

std::string Report(double x) {
  std::ostringstream report;
  char digits[32];
  const auto number = std::make_shared<double>(std::pow(x, x) + std::hypot(x, 4.0));
  report << std::string(digits, std::to_chars(digits, digits + sizeof(digits), *number).ptr);

  struct stat facts;
  report << ' ' << (std::filesystem::path("/usr") / "lib/../bin").lexically_normal().string() << ' '
         << std::filesystem::is_directory("/") << (stat("/", &facts) == 0 && S_ISDIR(facts.st_mode))
         << (dlsym(RTLD_DEFAULT, "malloc") != nullptr);

  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto start = std::chrono::steady_clock::now();
  const auto wait = std::chrono::milliseconds(20);
  std::condition_variable().wait_for(lock, wait, [] { return false; });
  report << (std::chrono::steady_clock::now() - start >= wait);
  std::thread([&] {
    promise.set_exception(std::make_exception_ptr(std::range_error("thrown")));
  }).join();
  try {
    future.get();
  } catch (const std::range_error& error) {
    report << ' ' << error.what();
  }
  try {
    report << std::filesystem::file_size("/no/such/file");
  } catch (const std::system_error& error) {
    report << ' ' << (error.code() == std::errc::no_such_file_or_directory);
  }
  return report.str();
}

struct ModernOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Tensor* report = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, TensorShape(), &report));
    report->flat<std::string>()(0) = Report(context->input(0).flat<double>()(0));
  }
};

}  // namespace

REGISTER_OP("Modern").Input("x: double").Output("report: string");
REGISTER_KERNEL_BUILDER(Name("Modern").Device(DEVICE_CPU), ModernOp);
