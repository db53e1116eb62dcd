// Address: where a task listens. Tls: who may talk to it.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_ADDRESS_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_ADDRESS_H_

#include <optional>
#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::distributed {

struct Address {
  // Takes "host:port", where an IPv6 address is in brackets.
  static Status Parse(std::string_view text, Address* address);

  std::string text;
  bool is_loopback = false;
};

// PEM text. Each end shows `certificate`, and accepts only those that `authority` has signed.
struct Tls {
  // From ca.pem, cert.pem and key.pem in a folder. An empty `folder` gives none.
  static Status Read(const std::string& folder, std::optional<Tls>* tls);

  std::string authority;
  std::string certificate;
  std::string key;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_ADDRESS_H_
