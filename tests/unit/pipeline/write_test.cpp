#include <gmock/gmock.h>

#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "pipeline/ingest/deletion.hpp"
#include "pipeline/ingest/writer.hpp"
#include "pipeline/traces/expiry.hpp"
#include "ports/records.hpp"
#include "unit/pipeline/bench.hpp"

namespace starflow {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Document note_with(std::string_view field) { return {{"_id", "note"}, {"dtype", "note"}, {field, 1}}; }

class OddAnswer : public Bench {
 protected:
  Outcome write(std::string_view stem, const Document& document) {
    Message source = local_source(stem, document, to_json(document));
    const Item item = make_item(document, source, settings, clock.now());
    Outcome outcome;
    write_documents(env(), std::span(&item, 1), std::span(&outcome, 1));
    return outcome;
  }

  // The write lands and another writer patches it, before the store reports a conflict.
  void overtake_next_write() {
    answer_put = [this](Store& store, Table table, std::span<const Write> writes) {
      auto results = store.put(table, writes);
      if (table != Table::documents) return results;
      answer_put = nullptr;
      write(kUpdatedKey, note_with("other"));
      return std::vector<Written>{{.status = Written::Status::conflict, .in_doubt = true}};
    };
  }

  void refuse_writes_to(Table refused) {
    answer_put = [refused](Store& store, Table table, std::span<const Write> writes) {
      if (table != refused) return store.put(table, writes);
      return std::vector<Written>(writes.size(), {.status = Written::Status::refused, .message = "a rule"});
    };
  }
};

TEST_P(OddAnswer, AnInsertInDoubtIsStillNew) {
  overtake_next_write();
  EXPECT_TRUE(write(kIngestKey, note_with("first")).is_new);
  EXPECT_FALSE(write(kIngestKey, note_with("first")).is_new);
}

TEST_P(OddAnswer, AnUpdateInDoubtIsStillAChange) {
  write(kIngestKey, note_with("first"));
  overtake_next_write();
  EXPECT_TRUE(write(kUpdatedKey, note_with("second")).is_changed);
  EXPECT_FALSE(write(kUpdatedKey, note_with("second")).is_changed);
}

TEST_P(OddAnswer, ARefusedDeleteSaysWhy) {
  send(note_with("first"));
  refuse_writes_to(Table::documents);
  EXPECT_THAT([&] { delete_document(env(), "note"); }, ThrowsMessage<Invalid>(HasSubstr("a rule")));
  answer_put = nullptr;
  sweep();
  EXPECT_EQ(count(Table::documents), 1U);
  EXPECT_EQ(load_marks(env(), {"note"}).front().life, "");
}

TEST_P(OddAnswer, ARefusedExpiryStopsAndSaysWhy) {
  const auto sweep = [&] { expire(env(), [] { return false; }); };
  settings.keep_events = kDay;
  sweep();
  put_records(env().store, Table::events, {{.id = "old", .body = {{"timestamp", clock.now() / kSecond}}}});
  jump(2 * kDay);
  refuse_writes_to(Table::events);
  EXPECT_THAT(sweep, ThrowsMessage<Unavailable>(HasSubstr("a rule")));
}

INSTANTIATE_TEST_SUITE_P(Ports, OddAnswer, testing::Values("memory"));

}  // namespace
}  // namespace starflow
