// StatusOr: a value, or the failure that kept it from being made.

#ifndef OPFORGE_COMPAT_STATUS_OR_H_
#define OPFORGE_COMPAT_STATUS_OR_H_

#include <optional>
#include <type_traits>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::compat {

// Reading a value that is not there throws the failure, which fails the call.
template <typename T>
class StatusOr {
 public:
  using value_type = T;

  StatusOr() : status_(error::UNKNOWN, "") {}
  StatusOr(Status status) : status_(std::move(status)) {
    if (ok()) status_ = errors::Internal("a StatusOr needs a value or a failure, but got OK");
  }
  template <typename U = T, typename = std::enable_if_t<std::is_convertible_v<U, T> &&
                                                        !std::is_same_v<std::decay_t<U>, Status> &&
                                                        !std::is_same_v<std::decay_t<U>, StatusOr>>>
  StatusOr(U&& value) : value_(std::in_place, std::forward<U>(value)) {}
  template <typename U, typename = std::enable_if_t<std::is_convertible_v<U, T>>>
  StatusOr(StatusOr<U> other) : status_(other.status()) {
    if (ok()) value_.emplace(*std::move(other));
  }

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  void IgnoreError() const {}

  const T& value() const& { return Check(), *value_; }
  T& value() & { return Check(), *value_; }
  T&& value() && { return std::move(value()); }
  const T& operator*() const& { return value(); }
  T& operator*() & { return value(); }
  T&& operator*() && { return std::move(value()); }
  const T* operator->() const { return &value(); }
  T* operator->() { return &value(); }
  const T& ValueOrDie() const { return value(); }
  T& ValueOrDie() { return value(); }
  template <typename U>
  T value_or(U&& otherwise) const {
    return value_.value_or(std::forward<U>(otherwise));
  }

 private:
  void Check() const {
    if (!ok()) throw Error(status_);
  }

  Status status_;
  std::optional<T> value_;
};

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_STATUS_OR_H_
