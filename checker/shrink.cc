#include "checker/shrink.h"

#include <cmath>
#include <set>
#include <tuple>

#include "checker/sizes.h"

namespace opforge::check {
namespace {

constexpr int kMostProcesses = 150;
constexpr int kMostHangs = 12;
constexpr size_t kBatch = 24;
constexpr int64_t kFewNumbers = 24;

// Each step lowers this, so shrinking ends.
auto Weight(const Case& call) {
  int64_t extent = 0;
  for (const Tensor& input : call.inputs) {
    for (const int64_t size : input.shape().dim_sizes()) extent += 1 + size;
  }
  return std::tuple(call.CountElements(), extent, CaseToJson(call).Dump().size());
}

std::set<Number> Plainer(Number value) {
  if (!std::isfinite(value)) return {0, 1};
  return {0, 1, std::round(value), std::trunc(value / 1000), std::trunc(value / 10)};
}

// No size becomes 0: that would trade the bug for another.
void AddSmallerShapes(const Case& call, std::vector<Case>* cases) {
  for (const SizeGroup& group : SizeGroups(call)) {
    const int64_t size = group.size;
    if (size == 1) cases->push_back(WithoutAxes(call, group));
    for (const int64_t less : std::set<int64_t>{1, 2, size / 2, size - size / 8 - 1}) {
      if (less < 1 || less >= size || (size > kManyElements && less > size / 2)) continue;
      for (const Resize how : {Resize::kKeepFirst, Resize::kKeepLast, Resize::kWithValues})
        cases->push_back(WithSize(call, group, less, how));
    }
  }
}

void AddPlainerAttrs(const Case& call, std::vector<Case>* cases) {
  for (size_t i = 0; i < call.attrs.size(); ++i) {
    const OF_AttrInfo& attr = *call.subject->attrs()[i];
    const AttrValue& value = call.attrs[i];
    if (attr.inferred && (attr.kind == OF_ATTR_INT || attr.is_list)) {
      for (const int32_t length : {1, 2})
        cases->emplace_back(call).SetListLength(static_cast<int>(i), length);
    }
    if (attr.kind == OF_ATTR_TYPE || attr.inferred) continue;
    if (attr.default_value != nullptr) cases->emplace_back(call).attrs[i] = {};
    if (detail::IsRealKind(value.kind()) && !attr.is_list) cases->emplace_back(call).attrs[i] = 1.f;
    for (size_t at = 0; at < value.ints().size(); ++at) {
      for (const Number number : Plainer(value.ints()[at])) {
        std::vector<int64_t> list(value.ints().begin(), value.ints().end());
        list[at] = static_cast<int64_t>(number);
        cases->emplace_back(call).attrs[i] = attr.is_list ? AttrValue(list) : AttrValue(list[0]);
      }
    }
  }
}

void AddPlainerValues(const Case& call, std::vector<Case>* cases) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor& input = call.inputs[i];
    for (const Number number : {1, 0})
      cases->emplace_back(call).inputs[i] = Filled(input.dtype(), SizesOf(input), {number});
    const int64_t count = CountNumbers(input);
    for (int64_t at = 0; at < count && count <= kFewNumbers; ++at) {
      for (const Number number : Plainer(NumberAt(input, at)))
        cases->emplace_back(call).inputs[i] = WithNumber(input, at, number);
    }
  }
}

std::vector<Case> Simpler(const Case& call) {
  std::vector<Case> cases;
  if (!call.before.empty()) cases.emplace_back(call).before.pop_back();
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.ArgumentOf(i).is_optional) cases.emplace_back(call).LeaveOut(i);
  }
  AddSmallerShapes(call, &cases);
  AddPlainerAttrs(call, &cases);
  AddPlainerValues(call, &cases);
  if (call.before.empty()) return cases;
  for (Case& earlier : Simpler(call.before.back()))
    cases.emplace_back(call).before.back() = std::move(earlier);
  return cases;
}

// Replaces `best` by the first of the cases that shows its problem, and gives that one's index.
// Otherwise leaves the number that were tried in `tried`.
std::optional<size_t> TryCases(const Sandbox& sandbox, const std::vector<Case>& cases,
                               Sighting* best, size_t* tried) {
  const std::vector<Verdict> verdicts = ExamineAll(sandbox, cases, 0, cases.size(), Depth::kFull);
  *tried = verdicts.size();
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Problem* problem = verdicts[i].FindLike(best->problem);
    // A case that a graph would take is the better evidence.
    if (problem == nullptr || (verdicts[i].is_misshapen && !best->is_misshapen)) continue;
    *best = {*problem, cases[i], verdicts[i].is_misshapen};
    return i;
  }
  return std::nullopt;
}

bool ShowsAlone(const Sandbox& sandbox, int attempts, Sighting* sighting) {
  size_t tried = 0;
  while (attempts-- > 0) {
    if (TryCases(sandbox, {sighting->call}, sighting, &tried)) return true;
  }
  return false;
}

// Goes round the simpler cases, on from the place of the last success, until none is one.
Sighting Descend(const Sandbox& sandbox, Sighting best, int processes) {
  size_t next = 0;
  for (bool has_improved = true; std::exchange(has_improved, false);) {
    const std::vector<Case> simpler = Simpler(best.call);
    const auto weight = Weight(best.call);
    for (size_t seen = 0; seen < simpler.size() && !has_improved && processes > 0;) {
      std::vector<Case> batch;
      std::vector<size_t> offsets;
      for (; seen < simpler.size() && batch.size() < kBatch; ++seen) {
        const Case& call = simpler[(next + seen) % simpler.size()];
        if (Weight(call) >= weight) continue;
        batch.push_back(call);
        offsets.push_back(seen);
      }
      if (batch.empty()) break;
      --processes;
      size_t tried = 0;
      if (const std::optional<size_t> found = TryCases(sandbox, batch, &best, &tried)) {
        // A step that has worked may work again; those just before it may too, and are quick.
        next = (next + offsets[*found]) % simpler.size();
        next -= std::min<size_t>(next, 6);
        has_improved = true;
      } else if (tried < batch.size()) {
        seen = offsets[tried];
      }
    }
  }
  return best;
}

}  // namespace

std::optional<Sighting> Shrink(const Sandbox& sandbox, const Sighting& sighting) {
  Sighting whole = sighting;
  if (sighting.problem.kind == Kind::kHang) {
    Sighting small = Descend({sandbox.seconds / 10}, whole, kMostHangs);
    return ShowsAlone(sandbox, 1, &small) ? small : whole;
  }
  if (!ShowsAlone(sandbox, 5, &whole)) return std::nullopt;
  Sighting small = Descend(sandbox, whole, kMostProcesses);
  // A race shows more surely in the large case.
  for (int run = 0; run < 2; ++run) {
    if (!ShowsAlone(sandbox, 1, &small)) return whole;
  }
  return small;
}

}  // namespace opforge::check
