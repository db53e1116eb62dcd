#include "runtime/session/dataflow.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

#include "opforge/base/exception.h"

namespace opforge::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kStopCheckInterval{5};

void RaiseTo(std::atomic<int64_t>* number, int64_t least) {
  int64_t seen = number->load(std::memory_order_relaxed);
  while (seen < least && !number->compare_exchange_weak(seen, least, std::memory_order_relaxed)) {
  }
}

}  // namespace

Dependencies::Dependencies(const Program& program)
    : first_successor_(program.steps.size() + 1),
      successors_(program.edges.size()),
      predecessor_counts_(program.steps.size()),
      costs_(program.steps.size()) {
  for (const auto& [earlier, later] : program.edges) {
    ++first_successor_[earlier];
    ++predecessor_counts_[later];
  }
  std::partial_sum(first_successor_.begin(), first_successor_.end(), first_successor_.begin());
  for (const auto& [earlier, later] : program.edges)
    successors_[--first_successor_[earlier]] = later;
  for (uint32_t step = 0; step < program.steps.size(); ++step) set_cost(step, kWorthAThread);
}

Dataflow::Dataflow(const Program& program, const Dependencies& dependencies,
                   const ExecutorEnvironment& environment)
    : program_(program),
      dependencies_(dependencies),
      environment_(environment),
      slots_(program),
      steps_(program.steps.size()),
      readers_(program.readers.size()) {
  for (uint32_t step = 0; step < program.steps.size(); ++step) {
    if (!program.steps[step].kernel->is_async()) continue;
    std::unique_ptr<AsyncCall> call(new AsyncCall{this, step, host::Call(environment.call)});
    async_calls_[step] = std::move(call);
  }
}

Status Dataflow::Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& options) {
  environment_.pool->Prepare();
  OPFORGE_RETURN_IF_ERROR(slots_.Feed(feeds, options));
  Reset();
  options_ = &options;
  Changes changes(&environment_.call.resources->gate(), program_.num_changes);
  changes_ = program_.num_changes == 0 ? nullptr : &changes;
  callers_mode_ = host::FloatMode();
  trace_ = environment_.trace->IfOn();
  const Trace::Interval run(trace_, nullptr);
  Backlog backlog;
  for (auto step = static_cast<uint32_t>(steps_.size()); step-- > 0;) {
    if (dependencies_.predecessor_counts()[step] == 0) Ready(step, &backlog);
  }
  StopCheck stop(options);
  Drain(backlog, &stop);
  while (!environment_.pool->Help(this, done_, kStopCheckInterval)) {
    Fail(Status::Adopt(detail::Guard([&] { return stop.Poll(changes_); })));
  }
  return slots_.Finish(Status::Adopt(failure_.exchange(nullptr)), fetches);
}

void Dataflow::Reset() {
  for (size_t step = 0; step < steps_.size(); ++step) {
    steps_[step].waiting_for.store(dependencies_.predecessor_counts()[step],
                                   std::memory_order_relaxed);
    steps_[step].earliest_start.store(0, std::memory_order_relaxed);
  }
  for (size_t slot = 0; slot < readers_.size(); ++slot)
    readers_[slot].store(program_.readers[slot], std::memory_order_relaxed);
  tasks_ = 1;
  done_ = false;
  total_time_ = 0;
  longest_path_ = 0;
}

// A null backlog is a thread of a kernel's own, which is not ours to keep busy.
void Dataflow::Ready(uint32_t step, Backlog* backlog) {
  if (backlog == nullptr) return HandOver(step);
  if (dependencies_.cost(step) < Dependencies::kWorthAThread ||
      environment_.call.threads.count == 1) {
    steps_[step].next = std::exchange(backlog->cheap, step);
  } else if (const uint32_t displaced = std::exchange(backlog->costly, step); displaced != kNone) {
    HandOver(displaced);
  }
}

void Dataflow::HandOver(uint32_t step) noexcept {
  const auto task = [](void* state, int32_t first) {
    auto* run = static_cast<Dataflow*>(state);
    run->callers_mode_.Run([&] { run->Drain({kNone, static_cast<uint32_t>(first)}, nullptr); });
  };
  ++tasks_;
  try {
    environment_.pool->Schedule(task, this, static_cast<int32_t>(step));
  } catch (...) {
    Fail(Status::Adopt(detail::CurrentException()));
    --tasks_;
  }
}

// Only the thread that started the run has a `stop`.
void Dataflow::Drain(Backlog backlog, StopCheck* stop) noexcept {
  {
    host::Call call(environment_.call);
    while (failure_.load(std::memory_order_relaxed) == nullptr) {
      const uint32_t step = backlog.cheap != kNone
                                ? std::exchange(backlog.cheap, steps_[backlog.cheap].next)
                                : std::exchange(backlog.costly, kNone);
      if (step == kNone) break;
      RunStep(step, &call, &backlog);
      if (stop != nullptr) Fail(Status::Adopt(detail::Guard([&] { return stop->Poll(changes_); })));
    }
  }
  EndTask();
}

void Dataflow::RunStep(uint32_t index, host::Call* call, Backlog* backlog) {
  const Program::Step& step = program_.steps[index];
  OF_Tensor* const* inputs = slots_.InputsOf(step);
  for (uint32_t i = 0; i < step.num_inputs; ++i) {
    const uint32_t slot = program_.InputsOf(step)[i].slot;
    if (readers_[slot].load(std::memory_order_acquire) == 1) Slots::OfferForReuse(inputs[i]);
  }

  if (step.kernel->is_async()) {
    const auto done = [](void* user, Status status) {
      const auto& async = *static_cast<AsyncCall*>(user);
      if (Trace* trace = async.run->trace_) {
        trace->Record(&async.run->program_.steps[async.step].kernel->node(), async.start,
                      /*is_async=*/true);
      }
      async.run->Complete(async.step, std::move(status), 0, nullptr);
      async.run->EndTask();
    };
    ++tasks_;
    dependencies_.set_cost(index, 0);
    AsyncCall* async = async_calls_.at(index).get();
    if (trace_ != nullptr) async->start = Clock::now();
    return async->call.Start(*step.kernel, inputs, slots_.OutputsOf(step), done, async);
  }

  if (step.changes_variables) {
    Status refusal = Status::Adopt(detail::Guard([&] { return changes_->BeginStep(); }));
    if (!refusal.ok()) return Fail(std::move(refusal));
  }
  const Clock::time_point start = Clock::now();
  Status status = step.Run(call, inputs, slots_.OutputsOf(step));
  if (step.changes_variables) changes_->EndStep();
  const int64_t time = std::chrono::nanoseconds(Clock::now() - start).count();
  if (trace_ != nullptr) trace_->Record(&step.kernel->node(), start);
  dependencies_.set_cost(index, static_cast<uint32_t>(std::min<int64_t>(time, UINT32_MAX)));
  // Cheap steps stay on one thread however many there are, so they count for nothing here.
  Complete(index, std::move(status), time < Dependencies::kWorthAThread ? 0 : time, backlog);
}

void Dataflow::Complete(uint32_t index, Status status, int64_t time, Backlog* backlog) {
  if (!status.ok()) return Fail(std::move(status));
  const Program::Step& step = program_.steps[index];
  for (uint32_t i = 0; i < step.num_inputs; ++i) {
    if (--readers_[program_.InputsOf(step)[i].slot] == 0)
      host::ClearTensor(slots_.InputsOf(step)[i]);
  }
  if (step.has_unused_outputs) slots_.ClearUnusedOutputs(step);

  const int64_t end = steps_[index].earliest_start.load(std::memory_order_relaxed) + time;
  if (time != 0) total_time_ += time;
  RaiseTo(&longest_path_, end);
  for (uint32_t successor : dependencies_.successors(index)) {
    RaiseTo(&steps_[successor].earliest_start, end);
    if (--steps_[successor].waiting_for == 0) Ready(successor, backlog);
  }
}

void Dataflow::Fail(Status status) {
  if (status.ok()) return;
  if (options_->on_failure != nullptr) options_->on_failure(options_->user, status);
  OF_Status* none = nullptr;
  OF_Status* failure = status.Release();
  if (!failure_.compare_exchange_strong(none, failure)) Status::Adopt(failure);
}

void Dataflow::EndTask() {
  if (--tasks_ == 0) environment_.pool->Finish(&done_);
}

}  // namespace opforge::runtime
