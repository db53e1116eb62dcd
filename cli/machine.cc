#include "cli/machine.h"

#include <chrono>
#include <cstring>
#include <future>
#include <vector>

namespace opforge::cli {
namespace {

double MeasureCopyOnThisThread(size_t size, double seconds) {
  const std::vector<char> from(size, 1);
  std::vector<char> to(size, 2);
  // The clock is read once for each megabyte or so.
  const size_t batch = 1 + (size_t{1} << 20) / (size + 64);
  const auto start = std::chrono::steady_clock::now();
  double copied = 0, took = 0;
  while (took <= seconds) {
    for (size_t i = 0; i < batch; ++i) {
      std::memcpy(to.data(), from.data(), size);
      asm volatile("" : : "r"(to.data()) : "memory");  // Keeps the compiler from dropping the copy.
    }
    copied += static_cast<double>(batch * size);
    took = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return 2 * copied / took;
}

}  // namespace

double MeasureCopy(size_t bytes, int threads, double seconds) {
  if (bytes == 0) return 0;
  std::vector<std::future<double>> parts;
  parts.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    parts.push_back(std::async(std::launch::async, MeasureCopyOnThisThread,
                               (bytes / 2 + threads) / threads, seconds));
  }
  double rate = 0;
  for (std::future<double>& part : parts) rate += part.get();
  return rate;
}

}  // namespace opforge::cli
