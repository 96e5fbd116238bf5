#include "net/public_address.hpp"

#include "model/scope.hpp"

namespace starflow {

bool is_public_address(const Host& address) {
  static const Scope internet = [] {
    Scope scope;
    scope.allow("0.0.0.0/0");
    scope.allow("2000::/3");
    for (const auto* range : {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
                              "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24",
                              "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
                              "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"}) {
      scope.deny(range);
    }
    return scope;
  }();
  return address.is_address && internet.admits(address);
}

}  // namespace starflow
