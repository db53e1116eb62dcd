// Cleanup: calls a function when it goes out of scope.

#ifndef OPFORGE_COMPAT_CLEANUP_H_
#define OPFORGE_COMPAT_CLEANUP_H_

#include <optional>
#include <utility>

namespace opforge::compat {

template <typename Function>
class [[nodiscard]] Cleanup {
 public:
  Cleanup(Function function) : function_(std::move(function)) {}
  Cleanup(Cleanup&& other) noexcept : function_(std::move(other.function_)) {
    other.function_.reset();
  }
  ~Cleanup() {
    if (function_) (*function_)();
  }

  // After Cancel, Invoke or release, the destructor does not call the function.
  void Cancel() && { function_.reset(); }
  void Invoke() && { Cleanup now(std::move(*this)); }
  Function release() {
    Function function = std::move(*function_);
    function_.reset();
    return function;
  }

 private:
  std::optional<Function> function_;
};

template <typename Function>
Cleanup<Function> MakeCleanup(Function function) {
  return function;
}

}  // namespace opforge::compat

namespace tensorflow::gtl {

using ::opforge::compat::Cleanup;
using ::opforge::compat::MakeCleanup;

}  // namespace tensorflow::gtl

#endif  // OPFORGE_COMPAT_CLEANUP_H_
