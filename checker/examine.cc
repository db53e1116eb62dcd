#include "checker/examine.h"

#include <malloc.h>

#include "checker/execute.h"
#include "checker/gradient.h"
#include "checker/verdict.h"

namespace opforge::check {
namespace {

constexpr int kThreads = 4;
constexpr uint8_t kOtherPoison = 0x5a;
// Above this many input elements, a kernel that takes long may only have much to do.
constexpr int64_t kMuchWork = 2048;
// With fewer, two calls are seldom in the kernel at the same time.
constexpr int64_t kEnoughToRace = 512;

// What a shape function is told of the inputs.
enum Knowledge { kValues, kShapes, kRanks, kNothing };

Status Infer(const Case& call, Knowledge knowledge, std::vector<PartialTensorShape>* shapes) {
  std::vector<Tensor> values;
  std::vector<PartialTensorShape> given;
  for (const Tensor& input : call.inputs) {
    values.push_back(detail::ToAbiForm(input));
    given.push_back(knowledge == kNothing ? PartialTensorShape()
                    : knowledge == kRanks ? PartialTensorShape(Sizes(input.dims(), -1))
                                          : PartialTensorShape(input.shape()));
  }
  std::vector<OF_KnownInput> known;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool may_be_constant = !call.ArgumentOf(i).is_ref && values[i].dtype() != DT_RESOURCE;
    known.push_back(
        {&given[i].abi(), knowledge == kValues && may_be_constant ? &values[i].abi() : nullptr});
  }
  return InferShapes(call, known, shapes);
}

void CheckShapes(const Case& call, const Execution& execution) {
  constexpr const char* kKnowing[] = {"", ", without the inputs' values",
                                      ", with only the inputs' ranks", ", with unknown ranks"};
  for (const Knowledge knowledge : {kValues, kShapes, kRanks, kNothing}) {
    const std::string step =
        StrCat("the shape function", kKnowing[knowledge], knowledge ? "," : "");
    BeginStep(step);
    std::vector<PartialTensorShape> shapes;
    if (!Infer(call, knowledge, &shapes).ok()) continue;
    for (size_t i = 0; i < shapes.size(); ++i) {
      const auto& [name, value] = execution.results[i];
      if (value.dtype() == DT_INVALID || shapes[i].IsCompatibleWith(value.shape())) continue;
      return tell::Found(
          Kind::kWrongShape, name,
          StrCat(name, " has shape ", value.shape(), ", but ", step, " says ", shapes[i]));
    }
  }
}

// The host catches some of a kernel's mistakes itself, and words them so.
void TellFailure(const Case& call, const Status& status) {
  const std::string_view message = status.message();
  const auto says = [&](std::string_view words) { return message.find(words) != message.npos; };
  if (errors::IsInternal(status) && says("the kernel did not set output")) {
    tell::Found(Kind::kUnwrittenOutput, "", message.substr(message.find("the kernel did")));
  } else if (errors::IsInternal(status) && (says("the kernel gave") || says("kernel allocated"))) {
    tell::Found(Kind::kWrongShape, "", message.substr(message.find(": ") + 2));
  } else if (says("an optional input that is left out")) {
    for (size_t i = 0; i < call.argument_sizes.size(); ++i) {
      const OF_ArgInfo& input = *call.subject->inputs()[i];
      if (!input.is_optional || call.argument_sizes[i] != 0) continue;
      tell::Found(Kind::kMissingInput, "",
                  StrCat("reads an input that is left out, as '", detail::View(input.name),
                         "' is. Ask has_input() first"));
      break;
    }
  }
  tell::Refused(message, /*by_shape=*/false);
}

// How `b` differs from a run that has succeeded.
struct Difference {
  // The two say where each ran, as in "on the CPU".
  void Tell(Kind kind, std::string_view here, std::string_view there) const {
    tell::Found(kind, about, StrCat(in_a, " ", here, ", but ", in_b, " ", there, error));
  }

  std::string about, in_a, in_b, error;
};

std::optional<Difference> Compare(const Execution& a, const Execution& b) {
  if (errors::IsResourceExhausted(b.status)) return std::nullopt;
  if (!b.status.ok()) return Difference{"", "succeeds", "fails", StrCat(": ", b.status.message())};
  for (size_t i = 0; i < a.results.size(); ++i) {
    const auto& [name, x] = a.results[i];
    const Tensor& y = b.results[i].value;
    if (!x.IsSameSize(y))
      return Difference{name, StrCat(name, " has shape ", x.shape()), StrCat(y.shape()), ""};
    if (const std::optional<int64_t> at = FirstDifference(x, y)) {
      return Difference{name, StrCat(ElementName(x, *at, name), " is ", ElementText(x, *at)),
                        ElementText(y, *at), ""};
    }
  }
  return std::nullopt;
}

bool IsPoison(const Tensor& tensor, int64_t element, uint8_t poison) {
  const int size = DataTypeSize(tensor.dtype());
  const std::string_view bytes = tensor.tensor_data().substr(element * size, size);
  return bytes.find_first_not_of(static_cast<char>(poison)) == bytes.npos;
}

// No result can look like both poisons.
bool LeavesPoison(const Execution& first, const Execution& second) {
  for (size_t i = 0; second.status.ok() && i < first.results.size(); ++i) {
    const auto& [name, a] = first.results[i];
    const Tensor& b = second.results[i].value;
    if (DataTypeSize(a.dtype()) == 0 || !a.IsSameSize(b) || a.tensor_data() == b.tensor_data())
      continue;
    int64_t count = 0, earliest = 0;
    for (int64_t at = a.NumElements(); at-- > 0;) {
      if (!IsPoison(a, at, Conditions().poison) || !IsPoison(b, at, kOtherPoison)) continue;
      earliest = at;
      ++count;
    }
    if (count == 0) continue;
    tell::Found(Kind::kUnwrittenOutput, name,
                StrCat("leaves ", ElementName(a, earliest, name), ", ", a, ", unwritten",
                       count == 1 ? "" : StrCat(", and ", count - 1, " more")));
    return true;
  }
  return false;
}

Execution ExecuteOnOtherPoison(const Case& call) {
  mallopt(M_PERTURB, kOtherPoison);  // Reaches the memory that a kernel gets for itself.
  Execution execution = Execute(call, {Guard::kAfter, kOtherPoison, 1, ""});
  mallopt(M_PERTURB, 0);
  return execution;
}

// Whether no number is so large, or so odd, that the order of a sum matters.
bool IsTame(const Case& call) { return call.FloatsAreWithin(0, 100); }

void CompareDevices(const Case& call, const Execution& first) {
  if (call.subject->devices.size() < 2) return;
  const std::vector<std::string> devices = call.subject->DevicesFor(call.variant());
  for (size_t i = 1; i < devices.size(); ++i) {
    const std::string& device = devices[i];
    BeginStep(StrCat("the ", device, " kernel"));
    const Execution there = Execute(call, {Guard::kAfter, kOtherPoison, 1, device});
    if (!there.has_device || errors::IsUnimplemented(there.status)) continue;
    if (call.subject->info().is_stateful && there.status.ok()) continue;
    if (const auto difference = Compare(first, there))
      difference->Tell(Kind::kDeviceMismatch, "on the " + devices[0], "on the " + device);
  }
}

void CompareWithNewKernel(Case call, const Execution& used) {
  call.before.clear();
  BeginStep("the kernel");
  const Execution fresh = Execute(call);
  if (!fresh.status.ok()) return;
  if (const auto difference = Compare(fresh, used))
    difference->Tell(Kind::kVaries, "from a new kernel", "from one that has been called before");
}

// Whether some output would fit in the memory of some input.
bool MayForward(const Case& call, const Execution& execution) {
  for (const auto& [name, output] : execution.results) {
    for (const Tensor& input : call.inputs) {
      if (input.dtype() == output.dtype() && input.NumElements() == output.NumElements())
        return true;
    }
  }
  return false;
}

// An eager call never lets forward_input_or_allocate_output have an input's memory. A graph does.
void CompareForwarded(const Case& call, const Execution& first) {
  if (!MayForward(call, first)) return;
  BeginStep("the kernel, free to reuse its inputs,");
  Conditions conditions;
  conditions.frees_inputs = true;
  const Execution forwarded = Execute(call, conditions);
  // The shape function may have refused the graph, in which it knows nothing.
  if (!forwarded.status.ok()) return;
  if (const auto difference = Compare(first, forwarded))
    difference->Tell(Kind::kVaries, "in memory of its own", "when it may take an input's");
}

// A kernel may refuse strides that it does not like, in its own words.
void CompareStrided(const Case& call, const Execution& first) {
  const Span<const OF_ArgInfo*> inputs = call.subject->inputs();
  if (std::none_of(inputs.begin(), inputs.end(), [](auto* input) { return input->is_strided; }))
    return;
  for (const Layout layout : {Layout::kPadded, Layout::kScrambled}) {
    const char* how = layout == Layout::kPadded ? "with gaps between the rows of its strided inputs"
                                                : "with its strided inputs transposed and reversed";
    BeginStep(StrCat("the kernel, ", how, ","));
    Conditions conditions;
    conditions.layout = layout;
    const Execution strided = Execute(call, conditions);
    if (!strided.status.ok() &&
        strided.status.message().find("is not dense") == std::string_view::npos)
      continue;
    if (const auto difference = Compare(first, strided))
      return difference->Tell(Kind::kIgnoredStrides, "with dense inputs", how);
  }
}

// Execute tells of what it finds.
void LookForLostWrites(const Case& call) {
  BeginStep("the kernel");
  Conditions conditions;
  conditions.shows_lost_writes = true;
  Execute(call, conditions);
}

// The same call with other numbers. Integers beside floats may be indices or sizes, so they stay.
Case RivalOf(Case call) {
  const auto is_floating = [](const Tensor& input) {
    return DataTypeIsDifferentiable(input.dtype());
  };
  const bool has_floats = std::any_of(call.inputs.begin(), call.inputs.end(), is_floating);
  for (Tensor& input : call.inputs) {
    if (has_floats ? is_floating(input) : input.NumElements() >= kEnoughToRace / 2)
      input = Repeated(input, SizesOf(input), /*first=*/1);
  }
  return call;
}

// Sessions and frameworks call one kernel object from many threads.
void CompareBesideRival(const Case& call, const Execution& first) {
  if (call.CountElements() < kEnoughToRace) return;
  BeginStep("the kernel, called from two threads at once,");
  const auto differs = [&](const Execution& other) { return Compare(first, other).has_value(); };
  if (const auto difference = Compare(first, ExecuteBeside(call, RivalOf(call), differs)))
    difference->Tell(Kind::kVaries, "in a call alone",
                     "while another thread calls the same kernel object");
}

}  // namespace

void Examine(const Case& call, Depth depth) {
  BeginStep("the shape function");
  std::vector<PartialTensorShape> shapes;
  const Status shaped = Infer(call, kValues, &shapes);
  if (!shaped.ok()) tell::Refused(shaped.message(), /*by_shape=*/true);
  // A kernel cannot count on its shape function, which knows less in a graph and is not asked at
  // all in an eager call.
  if (!shaped.ok() && depth == Depth::kProbe) return;

  BeginStep("the kernel", /*may_be_slow=*/call.CountElements() > kMuchWork);
  const Execution first = Execute(call);
  if (first.status.ok()) {
    const auto is_empty = [](const Result& result) {
      return result.value.dtype() != DT_INVALID && result.value.NumElements() == 0;
    };
    tell::Ran(!first.results.empty() &&
              std::all_of(first.results.begin(), first.results.end(), is_empty));
  } else {
    TellFailure(call, first.status);
  }
  if (depth == Depth::kProbe || StepIsSlow()) return;

  BeginStep(StrCat("the kernel, on ", kThreads, " threads,"));
  const Execution threaded = Execute(call, {Guard::kBefore, Conditions().poison, kThreads, ""});
  const bool is_stateful = call.subject->info().is_stateful;
  if (!first.status.ok()) {
    if (call.ReusesKernel() && !is_stateful) CompareWithNewKernel(call, first);
    return;
  }
  CheckShapes(call, first);

  BeginStep("the kernel, run again,");
  const Execution second = ExecuteOnOtherPoison(call);
  if (LeavesPoison(first, second)) return;
  if (IsEager(call)) LookForLostWrites(call);
  if (is_stateful) return CompareDevices(call, first);
  if (const auto difference = Compare(first, second)) {
    if (const auto again = Compare(first, Execute(call)))
      return again->Tell(Kind::kVaries, "in one run", "in the next");
    return difference->Tell(Kind::kUnwrittenOutput, "in one run",
                            "when the memory that the kernel has not written holds other bytes");
  }
  if (call.ReusesKernel()) return CompareWithNewKernel(call, first);
  if (!IsTame(call)) return;
  if (const auto difference = Compare(first, threaded))
    return difference->Tell(Kind::kVaries, "on one thread", StrCat("on ", kThreads));
  if (!shaped.ok()) return;
  if (IsEager(call)) {
    CompareStrided(call, first);
    CompareBesideRival(call, first);
  }
  CompareForwarded(call, first);
  CompareDevices(call, first);
  CheckGradient(call, first);
}

}  // namespace opforge::check
