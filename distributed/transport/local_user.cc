#include "distributed/transport/local_user.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <arpa/inet.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

// The tables in /proc/net spell an address as its 32-bit words, and then its port, in hexadecimal.
std::string Hex(uint32_t word) {
  return absl::AsciiStrToUpper(absl::StrCat(absl::Hex(word, absl::kZeroPad8)));
}

std::string PortOf(std::string_view address) {
  return ":" + Hex(std::stoi(std::string(address.substr(address.rfind(':') + 1)))).substr(4);
}

// Both spellings of the peer's end, as an IPv6 socket may hold an IPv4 address.
std::set<std::string> SpellingsOf(std::string_view peer) {
  const std::string port = PortOf(peer);
  std::string host(peer.substr(0, peer.rfind(':')).substr(peer.find(':') + 1));
  absl::StrReplaceAll({{"[", ""}, {"]", ""}, {"%5B", ""}, {"%5D", ""}}, &host);
  if (host.find(':') == host.npos) host.insert(0, "::ffff:");
  in6_addr ip = {};
  if (inet_pton(AF_INET6, host.c_str(), &ip) != 1) return {};
  std::string words;
  for (const uint32_t word : ip.s6_addr32) words += Hex(word);
  if (!IN6_IS_ADDR_V4MAPPED(&ip)) return {words + port};
  return {words + port, Hex(ip.s6_addr32[3]) + port};
}

// Only an open socket counts: the tables give one that has been closed to root.
std::set<uid_t> OwnersOf(const std::set<std::string>& ends, const std::string& remote_port) {
  constexpr char kEstablished[] = "01";
  std::set<uid_t> owners;
  for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream table(path);
    for (std::string line; std::getline(table, line);) {
      std::string slot, local, remote, state, queues, timer, retries;
      uid_t owner = 0;
      if (std::istringstream(line) >> slot >> local >> remote >> state >> queues >> timer >>
              retries >> owner &&
          state == kEstablished && ends.count(local) != 0 &&
          remote.find(remote_port) != remote.npos) {
        owners.insert(owner);
      }
    }
  }
  return owners;
}

}  // namespace

Status CheckPeerIsOwnUser(std::string_view peer, const Address& listener) {
  // A table is not read at one moment, so other sockets that come and go may hide a line.
  constexpr int kTries = 3;
  std::set<uid_t> owners;
  for (int i = 0; i < kTries && owners.empty(); ++i)
    owners = OwnersOf(SpellingsOf(peer), PortOf(listener.text));
  if (owners == std::set<uid_t>{geteuid()}) return OkStatus();
  return errors::PermissionDenied(
      "it serves only the user who started it, and this connection ",
      owners.empty() ? "has no owner in /proc/net/tcp" : "is another user's",
      ". To let others in, start it with --tls, or with --insecure for everyone");
}

}  // namespace opforge::distributed
