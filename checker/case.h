// Case: the inputs and attrs for one call of an op, and the JSON that examples and findings use.

#ifndef OPFORGE_CHECKER_CASE_H_
#define OPFORGE_CHECKER_CASE_H_

#include <string>
#include <vector>

#include "checker/elements.h"
#include "checker/subject.h"
#include "checker/values/json.h"
#include "opforge/base/attr_value.h"
#include "opforge/cc/signature.h"

namespace opforge::check {

using cli::Json;

// Copies share their tensors, so replace one and never write to it.
struct Case {
  const OF_ArgInfo& ArgumentOf(size_t input) const;
  // As in "values[2]".
  std::string InputName(size_t input) const;
  // As in "input 'values[2]'".
  std::string InputLabel(size_t input) const;
  int64_t CountElements() const;
  // Whether no float, attrs included, has a magnitude above `most`, nor an input's one below
  // `least`.
  bool FloatsAreWithin(Number least, Number most) const;
  // The types that the call has, where a list's first stands for the list.
  Variant variant() const;
  detail::Signature signature() const;
  // The type of device that is tried first: the CPU, unless only others have a kernel.
  std::string FirstDevice() const;
  // Whether one kernel object could serve both: they differ only in shapes and elements.
  bool SharesKernelWith(const Case& other) const;
  // Whether there are calls before it, and all go to the kernel object that it does.
  bool ReusesKernel() const;

  // Gives each list input whose length this attr decides `length` tensors, by repeating its last.
  void SetListLength(int attr, int32_t length);
  // Takes away the tensor of an optional input.
  void LeaveOut(size_t input);

  const Subject* subject = nullptr;
  // Parallel to the op's. One that holds nothing is left to the inputs or to its default.
  std::vector<AttrValue> attrs;
  std::vector<Tensor> inputs;           // A list argument has one for each item.
  std::vector<int32_t> argument_sizes;  // How many of those each input argument has.
  std::string label;
  // Calls that run first. Resource inputs get the last resource that they give.
  std::vector<Case> before;
};

// What every call of a random op is given as its seed, so that its results can be compared.
Tensor FixedSeed();

// One of a node's output tensors.
struct OutputInfo {
  std::string label;  // As in "output 'parts[2]'".
  const OF_ArgInfo* argument;
};
std::vector<OutputInfo> DescribeOutputs(const Subject& subject, const OF_Node& node);

// An object of values as `opforge call` reads them; docs/checking.md has the additions.
Json CaseToJson(const Case& call);
Status CaseFromJson(const Subject& subject, const Json& json, Case* call);
// The same by the op's name, and with the calls `_before`.
Status CaseFromJson(const Subjects& subjects, std::string_view op, const Json& json, Case* call);

// An object that has, for some ops, a list of cases.
Status ExamplesFromJson(const Subjects& subjects, const Json& json, std::vector<Case>* examples);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_CASE_H_
