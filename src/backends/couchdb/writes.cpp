#include "backends/couchdb/writes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

// Each request rewrites most of the shard's tree that its random ids touch, so few and large is cheapest.
constexpr std::size_t kBatchDocuments = 8000;
constexpr std::size_t kBatchBytes = std::size_t{4} << 20U;

struct Pending {
  Written* result = nullptr;
  std::string text;
};

Written refusal(std::string message) {
  return {.status = Written::Status::refused, .message = std::move(message)};
}

// Only in CouchDB's words: a proxy's 400 says nothing about a document.
bool blames_a_document(const Reply& reply) {
  return reply.status == 413 || ((reply.status == 400 || reply.status == 412) && !reply.error().empty());
}

// What a validate_doc_update function throws, on purpose or by a fault such as a TypeError.
bool is_from_validator(std::string_view error) {
  return error == "forbidden" || error == "unauthorized" || error == "unknown_error" ||
         error.ends_with("Error");
}

Written result_in(const json::value& value) {
  if (const auto* row = value.if_object()) {
    const auto error = string_at(*row, "error");
    if (error == "conflict") return {.status = Written::Status::conflict};
    if (is_from_validator(error))
      return refusal(printable(fmt::format("{}: {}", error, string_at(*row, "reason")), 300));
    if (flag_at(*row, "accepted")) throw Unavailable("CouchDB took a write on fewer copies than its quorum");
    if (error.empty() && row->contains("rev")) return {.rev = std::string(string_at(*row, "rev"))};
  }
  throw Unavailable(fmt::format("CouchDB cannot write a document: {}", printable(to_json(value), 300)));
}

// CouchDB fails a whole batch for a malformed revision, and takes a delete without one.
bool could_match(const Write& write) {
  if (write.rev.empty()) return write.body != nullptr;
  const auto dash = write.rev.find_first_not_of("0123456789");
  return dash != 0 && dash != std::string_view::npos && write.rev[dash] == '-';
}

/// Sends its writes in order, a request at a time.
class BulkWriter {
 public:
  BulkWriter(Server& server, Table table) : server_(server), table_(table) {}

  std::vector<Written> run(std::span<const Write> writes) {
    std::vector<Written> results(writes.size(), {.status = Written::Status::conflict});
    std::vector<Pending> batch;
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < writes.size(); ++index) {
      if (!could_match(writes[index])) continue;
      Pending pending{&results[index]};
      try {
        pending.text = encode(table_, writes[index]);
      } catch (const Invalid& error) {
        *pending.result = refusal(error.what());
        continue;
      }
      if (batch.size() == kBatchDocuments || bytes + pending.text.size() > kBatchBytes) {
        send(batch, false);
        batch.clear();
        bytes = 0;
      }
      bytes += pending.text.size();
      batch.push_back(std::move(pending));
    }
    send(batch, false);
    return results;
  }

 private:
  void send(std::span<const Pending> batch, bool with_password) {
    if (batch.empty()) return;
    Request request{.method = "POST",
                    .database = server_.database(table_),
                    .path = "/_bulk_docs",
                    .body = R"({"docs":[)",
                    .is_write = true,
                    .with_password = with_password};
    for (const auto& pending : batch) request.body.append(pending.text).push_back(',');
    request.body.back() = ']';
    request.body += '}';
    const auto reply = server_.call(request, blames_a_document);
    if (reply.ok()) {
      take_results(batch, reply);
      if (!with_password) appeal(batch);
    } else if (batch.size() == 1) {
      *batch.front().result = refusal(reply.describe());
    } else {
      send(batch.first(batch.size() / 2), with_password);
      send(batch.subspan(batch.size() / 2), with_password);
    }
  }

  static void take_results(std::span<const Pending> batch, const Reply& reply) {
    const auto answer = parse_reply(reply.body);
    const auto* rows = answer.if_array();
    if (rows == nullptr || rows->size() != batch.size())
      throw Unavailable("CouchDB did not answer for every write");
    for (std::size_t index = 0; index < batch.size(); ++index)
      *batch[index].result = result_in((*rows)[index]);
  }

  // A public database takes an expired session as a guest, whom its validator may refuse.
  void appeal(std::span<const Pending> batch) {
    std::vector<Pending> refused;
    std::ranges::copy_if(batch, std::back_inserter(refused), [](const Pending& pending) {
      return pending.result->status == Written::Status::refused;
    });
    send(refused, true);
  }

  Server& server_;
  Table table_;
};

}  // namespace

std::vector<Written> write_records(Server& server, Table table, std::span<const Write> writes) {
  return BulkWriter(server, table).run(writes);
}

}  // namespace starflow::couchdb
