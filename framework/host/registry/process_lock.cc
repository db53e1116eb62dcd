#include "framework/host/registry/process_lock.h"

#include <pthread.h>

namespace opforge::host {
namespace {

// These are not recursive mutexes, because those identify their owner by an id that a fork changes.
pthread_mutex_t mutexes[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
thread_local int depths[] = {0, 0};

void Acquire(ProcessLock::Which which) {
  if (depths[which]++ == 0) pthread_mutex_lock(&mutexes[which]);
}

void Release(ProcessLock::Which which) {
  if (--depths[which] == 0) pthread_mutex_unlock(&mutexes[which]);
}

void BeforeFork() {
  Acquire(ProcessLock::kDynamicLinker);
  Acquire(ProcessLock::kRegistries);
}

void AfterFork() {
  Release(ProcessLock::kRegistries);
  Release(ProcessLock::kDynamicLinker);
}

[[maybe_unused]] const int kForkHandlers = pthread_atfork(BeforeFork, AfterFork, AfterFork);

}  // namespace

ProcessLock::ProcessLock(Which which) : which_(which) { Acquire(which); }

ProcessLock::~ProcessLock() { Release(which_); }

}  // namespace opforge::host
