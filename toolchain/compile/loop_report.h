// `opforge build --explain`: which of the user's loops the compiler did not vectorise, and why.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_LOOP_REPORT_H_
#define OPFORGE_TOOLCHAIN_COMPILE_LOOP_REPORT_H_

#include <map>
#include <string>
#include <utility>

#include "toolchain/compile/process.h"

namespace opforge::toolchain {

// The flags that make a compiler print its remarks on vectorisation.
Arguments RemarkFlags(bool is_clang);

class LoopReport {
 public:
  // Loops in the system's headers, and in those under `sdk_folder`, are left out.
  explicit LoopReport(std::string sdk_folder) : sdk_folder_(std::move(sdk_folder)) {}

  // Takes what a compile with RemarkFlags printed.
  void AddRemarks(const std::string& remarks);

  // Lists the innermost loops that were not vectorised, and then counts those that were.
  std::string Text(const std::string& cpu_level) const;

 private:
  // A template or an inline function gives several copies of one loop.
  struct Loop {
    int vectorised = 0;
    int missed = 0;
    std::string reason;
  };
  using Loops = std::map<int, Loop>;  // By line.

  // Null for a loop that is left out.
  Loop* LoopAt(const std::string& file, int line);

  const std::string sdk_folder_;
  std::map<std::string, Loops> files_;
};

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_LOOP_REPORT_H_
