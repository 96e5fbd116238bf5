#include "backends/couchdb/validators.hpp"

#include "backends/couchdb/rows.hpp"
#include "model/json.hpp"

namespace starflow::couchdb {

bool is_from_validator(std::string_view error) {
  return error == "forbidden" || error == "unauthorized" || error == "unknown_error" ||
         error.ends_with("Error");
}

bool could_be_unread_verdict(const Reply& reply) {
  return reply.status == 500 && reply.error() == "unknown_error: function_clause";
}

bool has_validator(Server& server, Table table) {
  bool found = false;
  stream_rows(server,
              {.database = server.database(table),
               .path = "/_all_docs",
               .body = R"({"start_key": "_design/", "end_key": "_design0", "include_docs": true})"},
              [&](const Row& row) {
                found = object_at(row.value, "doc").contains("validate_doc_update");
                return !found;
              });
  return found;
}

}  // namespace starflow::couchdb
