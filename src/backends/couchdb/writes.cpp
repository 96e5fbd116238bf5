#include "backends/couchdb/writes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/couchdb/parts.hpp"
#include "backends/couchdb/reads.hpp"
#include "backends/couchdb/validators.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

// Each request rewrites most of the shard's tree that its random ids touch, so few and large is cheapest.
constexpr std::size_t kBatchDocuments = 8000;
constexpr std::size_t kBatchBytes = std::size_t{4} << 20U;
// A fault in a validator ends CouchDB's JavaScript process, which now and then fails the next document too.
constexpr int kTriesAlone = 3;

struct Pending {
  const Write* write = nullptr;
  Written* result = nullptr;
  std::string text;
  bool in_parts = false;
};

Written refusal(std::string message) {
  return {.status = Written::Status::refused, .message = std::move(message)};
}

// Only in CouchDB's words: a proxy's 400 says nothing about a document.
bool blames_a_document(const Reply& reply) {
  return reply.status == 413 || ((reply.status == 400 || reply.status == 412) && !reply.error().empty());
}

bool may_blame_a_document(const Reply& reply) {
  return blames_a_document(reply) || could_be_unread_verdict(reply);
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

bool is_outcome_of(const Write& write, const std::optional<Record>& record) {
  if (write.body == nullptr || !record) return write.body == nullptr && !record;
  Document sent = *write.body;
  sent.erase("_rev");
  sent["_id"] = write.id;
  return sent == record->body;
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
      Pending pending{&writes[index], &results[index]};
      try {
        pending.text = encode(table_, writes[index]);
      } catch (const Invalid& error) {
        *pending.result = refusal(error.what());
        continue;
      }
      if (batch.size() == kBatchDocuments || bytes + pending.text.size() > kBatchBytes) {
        write_batch(batch);
        batch.clear();
        bytes = 0;
      }
      bytes += pending.text.size();
      batch.push_back(std::move(pending));
    }
    write_batch(batch);
    // An insert goes on from the revision of a tombstone.
    for (std::size_t index = 0; index < writes.size(); ++index)
      results[index].id_reused = writes[index].rev.empty() && !results[index].rev.starts_with("1-");
    return results;
  }

 private:
  void write_batch(std::span<const Pending> batch) {
    broke_off_ = false;
    send(batch, false);
    if (broke_off_) claim_earlier_writes(batch);
  }

  void send(std::span<const Pending> batch, bool with_password, int tries = 1) {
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
    const auto reply = server_.call(request, may_blame_a_document);
    const bool no_verdict = could_be_unread_verdict(reply);
    if (no_verdict) note_break(request, reply);
    if (reply.ok()) {
      take_results(batch, reply);
      if (!with_password) appeal(batch);
    } else if (batch.size() > 1) {
      send(batch.first(batch.size() / 2), with_password);
      send(batch.subspan(batch.size() / 2), with_password);
    } else if (const Pending& only = batch.front(); is_too_large(reply) && may_go_in_parts(only)) {
      const Pending in_parts{only.write, only.result, store_parts(server_, table_, *only.write), true};
      send(std::span(&in_parts, 1), with_password);
    } else if (!no_verdict) {
      *batch.front().result = refusal(reply.describe());
    } else if (tries < kTriesAlone) {
      send(batch, true, tries + 1);
    } else {
      give_up(batch.front(), reply);
    }
  }

  bool may_go_in_parts(const Pending& pending) const {
    return is_own(table_) && pending.write->body != nullptr && !pending.in_parts;
  }

  // A failing shard gives the same answer as an unreadable verdict, but it fails this read too.
  void give_up(const Pending& pending, const Reply& reply) {
    const std::string id(pending.write->id);
    if (is_outcome_of(*pending.write, read_records(server_, table_, std::span(&id, 1)).front())) {
      *pending.result = {.status = Written::Status::conflict};
      return;
    }
    *pending.result = refusal(
        fmt::format("CouchDB fails on it, most likely as it cannot read what validate_doc_update throws ({})",
                    reply.describe()));
  }

  // Own records serve as locks, so one that two workers wrote alike must not be claimed by both.
  void note_break(const Request& request, const Reply& reply) {
    if (!broke_off_ && (is_own(table_) || !has_validator(server_, table_))) server_.fail(request, reply);
    broke_off_ = true;
  }

  // What a request stored before it broke off has since conflicted with itself.
  void claim_earlier_writes(std::span<const Pending> batch) {
    std::set<std::string_view> written;
    for (const auto& pending : batch) {
      if (pending.result->stored()) written.insert(pending.write->id);
    }
    std::vector<const Pending*> doubtful;
    std::vector<std::string> ids;
    for (const auto& pending : batch) {
      if (pending.result->status != Written::Status::conflict) continue;
      pending.result->in_doubt = !written.contains(pending.write->id);
      doubtful.push_back(&pending);
      ids.emplace_back(pending.write->id);
    }
    const auto records = read_records(server_, table_, ids);
    for (std::size_t index = 0; index < ids.size(); ++index) {
      const auto& record = records[index];
      if (is_outcome_of(*doubtful[index]->write, record) && written.insert(ids[index]).second)
        *doubtful[index]->result = {.rev = record ? record->rev : ""};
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
  bool broke_off_ = false;
};

}  // namespace

std::vector<Written> write_records(Server& server, Table table, std::span<const Write> writes) {
  return BulkWriter(server, table).run(writes);
}

}  // namespace starflow::couchdb
