#include "distributed/ucx/reach.h"

#include <glob.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>

#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string_view>

#include "opforge/base/errors.h"

namespace opforge::distributed::ucx {
namespace {

std::string_view UsersTransports() {
  const char* given = std::getenv("UCX_TLS");
  return given == nullptr ? "all" : given;
}

// Returns whether UCX_TLS allows the transport that goes by any of these names.
bool Allows(std::initializer_list<const char*> names) {
  const std::string_view list = UsersTransports();
  const bool is_inverted = !list.empty() && list[0] == '^';
  const std::string items = StrCat(",", list.substr(is_inverted ? 1 : 0), ",");
  for (const char* name : names) {
    if (items.find(StrCat(",", name, ",")) != std::string::npos) return !is_inverted;
  }
  return is_inverted;
}

bool AllowsPosix() { return Allows({"posix", "mm", "sm", "shm", "all"}); }

// The kernel keeps other users out of posix and cma. It lets them connect to a TCP port, and lets
// the user's whole group into UCX's System V segments.
Status ChooseForOwnUser(Reach* reach) {
  if (!AllowsPosix()) {
    return errors::PermissionDenied(
        "UCX_TLS is '", UsersTransports(),
        "', which leaves out posix, and UCX's other transports would let in ",
        "other users, whom this server refuses. Add posix, or accept them with --insecure");
  }
  reach->transports = UserAllowsCma() ? "posix,cma" : "posix";
  return OkStatus();
}

std::string_view BytesOf(const sockaddr* address) {
  const auto view = [](const auto& ip) {
    return std::string_view(reinterpret_cast<const char*>(&ip), sizeof(ip));
  };
  if (address == nullptr) return {};
  if (address->sa_family == AF_INET)
    return view(reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
  if (address->sa_family == AF_INET6)
    return view(reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
  return {};
}

// Gives the interface that has the host's address, or "all" for a host such as 0.0.0.0.
Status FindInterface(std::string host, std::string* name) {
  if (host.front() == '[') host = host.substr(1, host.size() - 2);
  addrinfo* addresses = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), nullptr, nullptr, &addresses))
    return errors::Unavailable("cannot look up ", host, " for UCX: ", gai_strerror(failure));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owns_addresses(addresses, freeaddrinfo);
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0)
    return errors::Unavailable("cannot list the network interfaces: ", std::strerror(errno));
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owns_interfaces(interfaces, freeifaddrs);

  for (const addrinfo* address = addresses; address != nullptr; address = address->ai_next) {
    const std::string_view wanted = BytesOf(address->ai_addr);
    if (wanted.find_first_not_of('\0') == std::string_view::npos) return *name = "all", OkStatus();
    for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
      if (BytesOf(each->ifa_addr) == wanted) return *name = each->ifa_name, OkStatus();
    }
  }
  return errors::Unavailable("no network interface of this machine has the address ", host,
                             ". Name the devices for UCX in UCX_NET_DEVICES");
}

// Returns the RDMA ports as UCX names them, each after a comma, as in ",mlx5_0:1".
std::string RdmaPorts() {
  constexpr std::string_view kFolder = "/sys/class/infiniband/";
  std::string ports;
  glob_t found = {};
  if (glob(StrCat(kFolder, "*/ports/*").c_str(), 0, nullptr, &found) != 0) return ports;
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    const std::string_view path = found.gl_pathv[i] + kFolder.size();
    ports += StrCat(",", path.substr(0, path.find('/')), ":", path.substr(path.rfind('/') + 1));
  }
  globfree(&found);
  return ports;
}

}  // namespace

bool UserAllowsSharedMemory() { return AllowsPosix() || Allows({"sysv", "mm", "sm", "shm"}); }

bool UserAllowsCma() { return Allows({"cma", "sm", "shm", "all"}); }

Status ChooseReach(const FabricOptions& options, Reach* reach) {
  if (!options.admits_other_users) return ChooseForOwnUser(reach);
  if (options.is_loopback) {
    reach->devices = "lo";
  } else if (std::getenv("UCX_NET_DEVICES") == nullptr) {
    OPFORGE_RETURN_IF_ERROR(FindInterface(options.host, &reach->devices));
    if (reach->devices != "all") reach->devices += RdmaPorts();
  }
  return OkStatus();
}

}  // namespace opforge::distributed::ucx
