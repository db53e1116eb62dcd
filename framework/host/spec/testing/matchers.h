// Checking a Status in a test.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_MATCHERS_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_MATCHERS_H_

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::host {

inline testing::AssertionResult Succeeds(const Status& status) {
  if (status.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status.ToString();
}

// Whether `status` is a failure whose message has each of `parts`.
inline testing::AssertionResult FailsWith(const Status& status,
                                          std::initializer_list<std::string_view> parts) {
  for (std::string_view part : parts) {
    if (status.ok() || status.message().find(part) == std::string_view::npos) {
      return testing::AssertionFailure() << "no \"" << part << "\" in " << status.ToString();
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_MATCHERS_H_
