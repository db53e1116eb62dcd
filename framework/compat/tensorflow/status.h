// Status in the spellings of every TensorFlow version. It is the SDK's class itself, so that a
// lambda may return both its own failures and the SDK's.

#ifndef OPFORGE_COMPAT_STATUS_H_
#define OPFORGE_COMPAT_STATUS_H_

#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/status.h"
#include "opforge/compat/status_or.h"
#include "opforge/sdk/op_requires.h"

namespace tensorflow {

namespace error = ::opforge::error;
using ::opforge::OkStatus;
using ::opforge::Status;
using ::opforge::compat::StatusOr;

namespace errors {

using namespace ::opforge::errors;
using ::opforge::error::Code;

template <typename... Args>
void AppendToMessage(Status* status, const Args&... args) {
  *status = Status(status->code(), ::opforge::StrCat(status->message(), "\n\t", args...));
}

}  // namespace errors
}  // namespace tensorflow

#define TF_RETURN_IF_ERROR OPFORGE_RETURN_IF_ERROR

#define TF_RETURN_WITH_CONTEXT_IF_ERROR(expression, ...)                   \
  do {                                                                     \
    ::opforge::Status opforge_status = (expression);                       \
    if (OPFORGE_UNLIKELY(!opforge_status.ok())) {                          \
      ::tensorflow::errors::AppendToMessage(&opforge_status, __VA_ARGS__); \
      return opforge_status;                                               \
    }                                                                      \
  } while (false)

#define OPFORGE_ASSIGN_OR(result, target, expression, check, ...) \
  auto result = (expression);                                     \
  check(__VA_ARGS__ result.status());                             \
  target = std::move(result).value()
#define TF_ASSIGN_OR_RETURN(target, expression)                                       \
  OPFORGE_ASSIGN_OR(OPFORGE_CONCAT(opforge_result_, __COUNTER__), target, expression, \
                    TF_RETURN_IF_ERROR, )
#define OP_REQUIRES_VALUE(target, context, expression)                                \
  OPFORGE_ASSIGN_OR(OPFORGE_CONCAT(opforge_result_, __COUNTER__), target, expression, \
                    OPFORGE_REQUIRES_OK, context, )
#define OPFORGE_REQUIRES_OK(...) OP_REQUIRES_OK(__VA_ARGS__)

// OP_REQUIRES and OP_REQUIRES_OK were blocks in TensorFlow's first versions, and sources of that
// time leave out the semicolon. Later sources put a semicolon between the macro and an `else`, and
// no macro can serve both. Those sources need OPFORGE_REQUIRES_SEMICOLON, which `opforge build`
// defines when it sees such a use.
#ifndef OPFORGE_REQUIRES_SEMICOLON
#undef OP_REQUIRES
#undef OP_REQUIRES_OK
#define OP_REQUIRES(context, condition, ...) \
  { OP_REQUIRES_ASYNC(context, condition, (__VA_ARGS__), void); }
#define OP_REQUIRES_OK(context, ...) \
  { OP_REQUIRES_OK_ASYNC(context, (__VA_ARGS__), void); }
#endif

#endif  // OPFORGE_COMPAT_STATUS_H_
