// One run of a case, or of its shape function, through the C API. For a sandbox's child only.

#ifndef OPFORGE_CHECKER_EXECUTE_H_
#define OPFORGE_CHECKER_EXECUTE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "checker/case.h"
#include "checker/guarded.h"
#include "checker/layouts.h"
#include "opforge/c/inference.h"

namespace opforge::check {

// What a correct kernel's results do not depend on.
struct Conditions {
  Guard guard = Guard::kAfter;
  uint8_t poison = 0xff;  // As a float it is NaN, and as an integer -1.
  int threads = 1;
  std::string device;  // A type. Empty for the first that has a kernel.
  // Whether the kernel is the last to read its inputs, and so may put its outputs in their memory.
  bool frees_inputs = false;

  // These are for a case that IsEager.
  Layout layout = Layout::kDense;  // Of the `strided` inputs.
  bool shows_lost_writes = false;  // Whether a write through a copy of an input reaches the input.
};

struct Result {
  std::string name;  // As in "output 'y'".
  Tensor value;      // Holds nothing for a Ref output.
};

struct Execution {
  Status status;
  bool has_device = false;
  std::vector<Result> results;  // The outputs, and then the variables behind Ref inputs.
};

// Makes a kernel and calls it; in a new session if the case or the conditions need a graph.
// Tells of a changed input and of an access out of bounds.
Execution Execute(const Case& call, Conditions conditions = {});

// Whether a case needs no graph, and runs on the CPU.
bool IsEager(const Case& call);

// Calls one kernel object for some milliseconds, while another thread calls it with `rival`, which
// must share it. Gives the first run that `is_odd` picks, or else the last.
Execution ExecuteBeside(const Case& call, const Case& rival,
                        const std::function<bool(const Execution&)>& is_odd);

// `known` has an entry for each input.
Status InferShapes(const Case& call, const std::vector<OF_KnownInput>& known,
                   std::vector<PartialTensorShape>* shapes);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_EXECUTE_H_
