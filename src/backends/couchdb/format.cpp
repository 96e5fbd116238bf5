#include "backends/couchdb/format.hpp"

#include "model/json.hpp"

namespace starflow::couchdb {
namespace {

Document read_format(Server& server) {
  return parse_object(server.call({.database = server.database(Table::marks), .path = "/format"}).body);
}

bool tells_outdated(const Document& format) {
  return integer_at(format, "version") < kFormatVersion || flag_at(format, "upgrading");
}

}  // namespace

bool is_outdated(Server& server) { return tells_outdated(read_format(server)); }

void write_format(Server& server, bool upgrading) {
  // Each conflict is another server's step forward, and there are only two.
  for (Document format = read_format(server); tells_outdated(format); format = read_format(server)) {
    if (upgrading && flag_at(format, "upgrading")) return;
    format["version"] = kFormatVersion;
    format["upgrading"] = upgrading;
    server.call({.method = "PUT",
                 .database = server.database(Table::marks),
                 .path = "/format",
                 .body = to_json(format)},
                [](const Reply& reply) { return reply.status == 409; });
  }
}

}  // namespace starflow::couchdb
