#include "distributed/transport/address.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include <algorithm>
#include <cstdint>

#include "framework/host/file/read_file.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

bool ReadHost(const std::string& host, bool* is_loopback) {
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') {
    in6_addr ip = {};
    const bool is_valid = inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &ip) == 1;
    *is_loopback = IN6_IS_ADDR_LOOPBACK(&ip);
    return is_valid;
  }
  uint8_t ip[4] = {};
  *is_loopback = host == "localhost" || (inet_pton(AF_INET, host.c_str(), ip) == 1 && ip[0] == 127);
  return !host.empty() && std::all_of(host.begin(), host.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

bool IsPort(std::string_view text) {
  uint16_t port = 0;
  return ParseNumber(text, &port) && port != 0;
}

Status ReadPem(const std::string& path, std::string* text) {
  OPFORGE_RETURN_IF_ERROR(
      errors::InContext(host::ReadFile(path, text), "cannot read ", path, " for TLS"));
  if (text->find("-----BEGIN ") != std::string::npos) return OkStatus();
  return errors::InvalidArgument(path, " must be in PEM format, but has no line '-----BEGIN ...'");
}

}  // namespace

Status Address::Parse(std::string_view text, Address* address) {
  address->text = text;
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && IsPort(text.substr(colon + 1)) &&
      ReadHost(std::string(text.substr(0, colon)), &address->is_loopback)) {
    return OkStatus();
  }
  return errors::InvalidArgument("'", text, "' is not an address: write a host and a port from 1 ",
                                 "to 65535, as in '127.0.0.1:2222' or '[::1]:2222'");
}

Status Tls::Read(const std::string& folder, std::optional<Tls>* tls) {
  tls->reset();
  if (folder.empty()) return OkStatus();
  Tls& read = tls->emplace();
  OPFORGE_RETURN_IF_ERROR(ReadPem(folder + "/ca.pem", &read.authority));
  OPFORGE_RETURN_IF_ERROR(ReadPem(folder + "/cert.pem", &read.certificate));
  return ReadPem(folder + "/key.pem", &read.key);
}

}  // namespace opforge::distributed
