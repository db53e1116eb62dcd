#include "distributed/worker/step.h"

#include <random>
#include <unordered_map>
#include <utility>

#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

// Handles are random, so that a piece cannot come upon a step that is not its own.
struct Handles {
  std::mutex mutex;
  std::mt19937_64 random{std::random_device()()};
  std::unordered_map<int64_t, const RunningStep*> steps;
};

Handles& AllHandles() {
  static auto* const handles = new Handles;
  return *handles;
}

}  // namespace

void Step::Put(int64_t key, Tensor tensor) {
  std::unique_lock lock(mutex_);
  if (auto taker = takers_.extract(key)) {
    lock.unlock();
    taker.mapped()(OkStatus(), tensor);
  } else if (failure_.ok()) {
    tensors_.emplace(key, std::move(tensor));
  }
}

void Step::Take(int64_t key, Taker taker) {
  std::unique_lock lock(mutex_);
  const auto tensor = tensors_.extract(key);
  Status status = failure_;
  if (status.ok() && tensor.empty()) {
    if (takers_.count(key) == 0) return void(takers_.emplace(key, std::move(taker)));
    status = errors::InvalidArgument("two nodes receive the key ", key);
  }
  lock.unlock();
  taker(status, tensor.empty() ? Tensor() : tensor.mapped());
}

void Step::Abort(const Status& why) {
  std::unique_lock lock(mutex_);
  failure_.Update(why);
  tensors_.clear();
  const std::map<int64_t, Taker> takers = std::exchange(takers_, {});
  lock.unlock();
  for (const auto& [key, taker] : takers) taker(why, Tensor());
}

Status Step::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

RunningStep::RunningStep(Step* step, Sender send) : step(step), send(std::move(send)) {
  Handles& all = AllHandles();
  const std::lock_guard lock(all.mutex);
  do {
    handle_ = static_cast<int64_t>(all.random());
  } while (!all.steps.emplace(handle_, this).second);
}

RunningStep::~RunningStep() {
  const std::lock_guard lock(AllHandles().mutex);
  AllHandles().steps.erase(handle_);
}

const RunningStep& RunningStep::Find(int64_t handle) {
  const std::lock_guard lock(AllHandles().mutex);
  const auto found = AllHandles().steps.find(handle);
  if (found == AllHandles().steps.end())
    throw Error(errors::InvalidArgument("there is no such step"));
  return *found->second;
}

}  // namespace opforge::distributed
