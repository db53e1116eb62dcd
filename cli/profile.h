// The table that `opforge run --profile` prints: the time of a session's runs, by op.

#ifndef OPFORGE_CLI_PROFILE_H_
#define OPFORGE_CLI_PROFILE_H_

#include <string>

#include "opforge/cc/session.h"

namespace opforge::cli {

// Ends the session's trace, and prints the table on stderr. It also saves the trace, unless
// `trace_path` is empty.
Status StopTraceAndPrintProfile(Session* session, const std::string& trace_path);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_PROFILE_H_
