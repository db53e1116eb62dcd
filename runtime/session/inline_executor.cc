// The executor that runs each step in turn, on the calling thread.

#include <memory>
#include <utility>

#include "runtime/session/executor.h"
#include "runtime/session/slots.h"

namespace opforge::runtime {
namespace {

class InlineExecutor final : public Plan {
 public:
  InlineExecutor(std::shared_ptr<const Program> program, const ExecutorEnvironment& environment)
      : program_(std::move(program)), environment_(environment) {}

  Status Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& options) override {
    const StatePool<State>::Lease state(&states_, *program_, environment_.call);
    OPFORGE_RETURN_IF_ERROR(state->slots.Feed(feeds, options));
    const auto run = [&] {
      if (program_->num_changes == 0 && environment_.trace->IfOn() == nullptr)
        return RunSteps</*kPlain=*/true>(&state->slots, &state->call, options, nullptr);
      Changes changes(&environment_.call.resources->gate(), program_->num_changes);
      return RunSteps</*kPlain=*/false>(&state->slots, &state->call, options, &changes);
    };
    return state->slots.Finish(Status::Adopt(detail::Guard(run)), fetches);
  }

 private:
  struct State {
    State(const Program& program, const host::CallEnvironment& environment)
        : slots(program), call(environment) {}

    Slots slots;
    host::Call call;
    std::unique_ptr<State> next_spare;
  };

  // A plain run is not traced, and changes no variable.
  template <bool kPlain>
  Status RunSteps(Slots* slots, host::Call* call, const RunOptions& options,
                  Changes* changes) const {
    Trace* const trace = kPlain ? nullptr : environment_.trace->IfOn();
    const Trace::Interval run(trace, nullptr);
    StopCheck stop(options);
    const bool may_stop = options.should_stop != nullptr;
    // Each step's inputs follow those of the step before.
    const Program::Input* inputs = program_->inputs.data();
    OF_Tensor* const* tensors = slots->inputs();
    const Program::Step* const end_of_steps = program_->steps.data() + program_->steps.size();
    for (const Program::Step& step : program_->steps) {
      // A long program outgrows the first cache, and a call follows pointers three deep.
      if (const Program::Step* next = &step + 1; end_of_steps - next > 2) {
        __builtin_prefetch(next[2].kernel);
        next[1].kernel->Prefetch();
        __builtin_prefetch(next[0].kernel->node().output_types);
      }
      if (OPFORGE_UNLIKELY(may_stop)) OPFORGE_RETURN_IF_ERROR(stop.Poll(changes));
      if (!kPlain && step.changes_variables) OPFORGE_RETURN_IF_ERROR(changes->BeginStep());
      const Trace::Interval interval(trace, kPlain ? nullptr : &step.kernel->node());
      const size_t count = step.num_inputs;
      for (size_t i = 0; i < count; ++i) {
        if (inputs[i].may_reuse) Slots::OfferForReuse(tensors[i]);
      }
      OPFORGE_RETURN_IF_ERROR(step.Run(call, tensors, slots->OutputsOf(step)));
      if (!kPlain && step.changes_variables) changes->EndStep();
      for (OF_Tensor* const* end = tensors + count; tensors != end; ++tensors, ++inputs) {
        if (inputs->is_last) host::ClearTensor(*tensors);
      }
      if (OPFORGE_UNLIKELY(step.has_unused_outputs)) slots->ClearUnusedOutputs(step);
    }
    return OkStatus();
  }

  const std::shared_ptr<const Program> program_;
  const ExecutorEnvironment& environment_;
  StatePool<State> states_;
};

const ExecutorFactory::Registrar kRegistrar("inline", &NewInlineExecutor);

}  // namespace

std::unique_ptr<Plan> NewInlineExecutor(std::shared_ptr<const Program> program,
                                        const ExecutorEnvironment& environment) {
  return std::make_unique<InlineExecutor>(std::move(program), environment);
}

}  // namespace opforge::runtime
