#include "runtime/session/trace.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <set>
#include <utility>

#include "opforge/base/errors.h"

namespace opforge::runtime {
namespace {

// In integers, since a locale may change how a float is printed.
std::string Microseconds(std::chrono::nanoseconds time) {
  return StrCat(time.count() / 1000, ".", StrCat(1000 + time.count() % 1000).substr(1));
}

}  // namespace

Status Trace::Start() {
  const std::lock_guard lock(mutex_);
  if (is_on_) return errors::FailedPrecondition("the session is being traced already");
  events_.clear();  // A Stop that ran out of memory has left them.
  dropped_ = 0;
  origin_ = Clock::now();
  is_on_ = true;
  return OkStatus();
}

void Trace::Record(const host::BoundOp* node, Clock::time_point start, bool is_async) noexcept {
  // The function gettid came with glibc 2.30.
  const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
  const Event event = {node, start, Clock::now(), thread, is_async};
  const std::lock_guard lock(mutex_);
  if (!is_on_ || start < origin_) return;
  try {
    if (events_.size() < kMaxEvents) return events_.push_back(event);
  } catch (const std::bad_alloc&) {
    // The run goes on, and the event counts as dropped.
  }
  ++dropped_;
}

// Names of nodes and ops hold nothing that JSON would escape.
Status Trace::Stop(std::string* json) {
  const std::lock_guard lock(mutex_);
  if (!is_on_) return errors::FailedPrecondition("the session is not being traced");
  is_on_ = false;
  const std::deque<Event> events = std::exchange(events_, {});
  *json =
      StrCat(R"({"displayTimeUnit": "ns", "otherData": {"opforge_format": 1, "dropped_events": )",
             dropped_, "}, \"traceEvents\": [\n");
  const std::string process = StrCat(R"({"pid": )", getpid());
  StrAppend(json, process, R"(, "ph": "M", "name": "process_name", "args": {"name": "OpForge"}})");

  std::set<int32_t> threads;
  int64_t async_id = 0;
  for (const Event& event : events) {
    std::string head = StrCat(",\n", process, R"(, "tid": )", event.thread);
    if (threads.insert(event.thread).second) {
      StrAppend(json, head, R"(, "ph": "M", "name": "thread_name", "args": {"name": "thread )",
                threads.size(), "\"}}");
    }
    if (event.node == nullptr) {
      head += R"(, "cat": "run", "name": "run")";
    } else {
      StrAppend(&head, R"(, "cat": "node", "name": ")", event.node->node_name(),
                R"(", "args": {"op": ")", event.node->def().name, "\"}");
    }
    const std::string start = Microseconds(event.start - origin_);
    if (event.is_async) {
      StrAppend(&head, R"(, "id": )", ++async_id);
      StrAppend(json, head, R"(, "ph": "b", "ts": )", start, "}", head, R"(, "ph": "e", "ts": )",
                Microseconds(event.end - origin_), "}");
    } else {
      StrAppend(json, head, R"(, "ph": "X", "ts": )", start, R"(, "dur": )",
                Microseconds(event.end - event.start), "}");
    }
  }
  *json += "\n]}\n";
  return OkStatus();
}

}  // namespace opforge::runtime
