// Target: what a session's "grpc://host:port?tls=FOLDER&timeout=SECONDS" says.

#ifndef OPFORGE_DISTRIBUTED_TARGET_H_
#define OPFORGE_DISTRIBUTED_TARGET_H_

#include <optional>
#include <string_view>

#include "distributed/transport/address.h"
#include "opforge/base/status.h"

namespace opforge::distributed {

inline constexpr std::string_view kScheme = "grpc://";

struct Target {
  // Reads the TLS files too. A value may have escapes such as "%26".
  static Status Parse(std::string_view text, Target* target);

  Address master;
  std::optional<Tls> tls;
  double timeout_seconds = 0;  // For each run; 0 for none.
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TARGET_H_
