// C++ actors in the real engine, on the embedded back end.
#include "service/engine.hpp"

#include <gtest/gtest.h>

#include "backends/sqlite/sqlite.hpp"
#include "graph/actor_reads.hpp"
#include "graph/documents.hpp"
#include "graph/traces.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/json.hpp"
#include "model/lineage.hpp"
#include "pipeline/ingest/intents.hpp"
#include "pipeline/records/ticket.hpp"
#include "support/eventually.hpp"
#include "support/scratch_folder.hpp"

namespace starflow {
namespace {

// Notes how much was last asked of the queue of the actor "watched".
class WatchedBus final : public Bus {
 public:
  explicit WatchedBus(Bus& bus) : bus_(bus) {}

  std::vector<Delivery> receive(const std::string& queue, std::size_t max,
                                std::chrono::milliseconds wait) override {
    if (queue == step_queue("watched")) asked = max;
    return bus_.receive(queue, max, wait);
  }
  bool shared() const override { return bus_.shared(); }
  void declare(const QueueSpec& queue) override { bus_.declare(queue); }
  std::vector<bool> publish(std::span<const Message> messages) override { return bus_.publish(messages); }
  void ack(const std::string& queue, std::span<const std::uint64_t> tags) override { bus_.ack(queue, tags); }
  std::size_t backlog(const std::string& queue) override { return bus_.backlog(queue); }
  bool leads(const std::string& role) override { return bus_.leads(role); }
  bool ready() override { return bus_.ready(); }
  void stop_receiving() override { bus_.stop_receiving(); }

  std::atomic<std::size_t> asked = 0;

 private:
  Bus& bus_;
};

class CppActors : public testing::Test {
 protected:
  void add(std::string name, std::vector<std::string> on, std::function<void(Context&)> receive,
           std::function<bool(const Document&)> where = {}) {
    actors_.add(
        ActorDefinition{std::move(name), from_function(std::move(receive)), std::move(on), std::move(where)});
  }

  // Returns the id of its trace.
  std::string give(Document document) {
    Message source = local_source(kIngestKey, document, to_json(document));
    std::vector<Item> items;
    items.push_back(make_item(std::move(document), source, settings_, clock_.now()));
    return submit(env_, items).front().trace_id;
  }

  // Returns the state in which its trace ends.
  std::string expand(Document root) {
    Engine engine(env_, activity_, Engine::Role::run);
    engine.start();
    const std::string trace = give(std::move(root));
    std::string state;
    eventually([&] { return (state = string_at(get_trace(env_, trace), "state")) != "running"; });
    engine.stop(1000);
    return state;
  }

  json::array stored(const std::string& dtype) const {
    return list_documents(env_, {.dtypes = {dtype}}, {.limit = 100}).items;
  }

  ScratchFolder folder_;
  Embedded embedded_ = open_embedded(folder_.path());
  WatchedBus bus_{*embedded_.bus};
  SystemClock clock_;
  Settings settings_;
  Registry actors_;
  Activity activity_;
  search::Index index_{*embedded_.store, folder_.path() / "index.db"};
  ActorReads reads_{index_};
  Env env_{*embedded_.store, bus_, clock_, settings_, actors_, activity_, &reads_};
};

TEST_F(CppActors, TellReachesOnlyTheNamedActorWithinTheTraceAndIsNotStored) {
  add("front", {"new.note"}, [](Context& step) { step.tell("back", {{"word", "hello"}}); });
  add("back", {}, [](Context& step) {
    step.emit({{"_id", "reply"}, {"dtype", "reply"}, {"heard", text(step.input(), "word")}});
  });
  add("bystander", {"new.message"}, [](Context& step) { step.emit({{"dtype", "gossip"}}); });
  ASSERT_EQ(expand({{"_id", "note-1"}, {"dtype", "note"}}), "complete");

  const Document reply = get_document(env_, "reply");
  EXPECT_EQ(text(reply, "heard"), "hello");
  EXPECT_EQ(to_json(lineage_in(reply).at("actor_path")), R"(["seed","front","back"])");
  EXPECT_TRUE(stored("message").empty());
  EXPECT_TRUE(stored("gossip").empty());
  ASSERT_EQ(stored("relation").size(), 1U);
  EXPECT_EQ(text(stored("relation").front().as_object(), "source"), "note-1");
}

TEST_F(CppActors, TellingAnUnknownActorFailsTheStepAndDiscardsItsOutputs) {
  add("front", {"new.note"}, [](Context& step) {
    step.emit({{"dtype", "reply"}});
    step.tell("nobody", {});
  });
  EXPECT_EQ(expand({{"dtype", "note"}}), "failed");
  EXPECT_TRUE(stored("reply").empty());
}

TEST_F(CppActors, AnActorWalksAndSearchesTheGraph) {
  add("reader", {"new.note"}, [](Context& step) {
    step.update({{"near", text(step.related("192[.]0[.]2[.]1", {.direction = "in"}).at(0), "_id")},
                 {"found", step.search("colour:green OR ip:192.0.2.0/24").size()}});
  });
  give({{"_id", "fact"}, {"dtype", "fact"}, {"colour", "Green"}});
  give({{"_id", "host:default:192.0.2.1"}, {"dtype", "host"}, {"ip", "192.0.2.1"}});
  give({{"dtype", "relation"}, {"source", "fact"}, {"target", "host:default:192.0.2.1"}});
  ASSERT_EQ(expand({{"_id", "note-1"}, {"dtype", "note"}}), "complete");

  const Document note = get_document(env_, "note-1");
  EXPECT_EQ(note.at("near"), "fact");
  EXPECT_EQ(note.at("found"), 2);
}

TEST_F(CppActors, AnActorLooksUpActorsAndStoredDocuments) {
  add("reader", {"new.note"}, [](Context& step) {
    step.update({{"knows_itself", step.has_actor("reader")},
                 {"knows_stranger", step.has_actor("stranger")},
                 {"colour", text(step.fetch("fact").value(), "colour")},
                 {"found_absent", step.fetch("absent").has_value() || step.fetch("").has_value()}});
  });
  give({{"_id", "fact"}, {"dtype", "fact"}, {"colour", "green"}});
  ASSERT_EQ(expand({{"_id", "note-1"}, {"dtype", "note"}}), "complete");

  const Document note = get_document(env_, "note-1");
  EXPECT_EQ(note.at("knows_itself"), true);
  EXPECT_EQ(note.at("knows_stranger"), false);
  EXPECT_EQ(text(note, "colour"), "green");
  EXPECT_EQ(note.at("found_absent"), false);
}

TEST_F(CppActors, AnActorThatSlowsStopsDrawingTicketsBeforeItHasWorkedOffThoseItHas) {
  add("source", {"new.note"}, [](Context& step) {
    for (int n = 0; n < 1000; ++n) step.emit({{"dtype", "leaf"}, {"n", n}});
  });
  std::atomic<int> slow_steps = 0;
  add("watched", {"new.leaf"}, [&](Context&) {
    if (bus_.asked <= 128) return;
    ++slow_steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  });
  EXPECT_EQ(expand({{"dtype", "note"}}), "complete");
  EXPECT_GT(slow_steps, 0);
  EXPECT_LT(slow_steps, 100);
}

TEST_F(CppActors, WhereIsAnyPredicate) {
  add("counter", {"new.note"}, [](Context& step) {
    for (int number = 0; number < 6; ++number) step.emit({{"dtype", "number"}, {"value", number}});
  });
  add(
      "even", {"new.number"},
      [](Context& step) {
        step.update({{"even", true}});
      },
      [](const Document& number) { return integer_at(number, "value") % 2 == 0; });
  ASSERT_EQ(expand({{"dtype", "note"}}), "complete");

  const json::array numbers = stored("number");
  ASSERT_EQ(numbers.size(), 6U);
  for (const auto& number : numbers)
    EXPECT_EQ(flag_at(number.as_object(), "even"), integer_at(number.as_object(), "value") % 2 == 0);
}

}  // namespace
}  // namespace starflow
