#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <future>
#include <numeric>

#include "backends/sqlite/sqlite.hpp"
#include "model/error.hpp"
#include "model/map_to.hpp"
#include "ports/calls.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::sqlite_only {
namespace {

using namespace port_calls;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

/// While it lives, no file of this process can grow past a size.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class SqliteBackEnd : public testing::Test {
 protected:
  void run_sql(const char* sql) const {
    sqlite3* handle = nullptr;
    sqlite3_open(file.c_str(), &handle);
    EXPECT_EQ(sqlite3_exec(handle, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(handle);
  }

  static void expect_refusal(const fs::path& data, std::string_view advice) {
    try {
      open_embedded(data);
      ADD_FAILURE() << "opened " << data;
    } catch (const UsageError& error) {
      EXPECT_NE(std::string_view(error.what()).find(advice), std::string_view::npos) << error.what();
    }
  }

  Embedded open() const { return open_embedded(folder.path()); }
  std::uintmax_t log_bytes() const { return fs::file_size(file.string() + "-wal"); }

  ScratchFolder folder;
  fs::path file = folder.path() / "starflow.db";
};

TEST_F(SqliteBackEnd, UndoesStoreAndBusTogether) {
  const auto both = open();
  send_to(*both.bus, "in", {"a"});
  const auto input = take(*both.bus, "in", 1);
  const auto work = [&] {
    EXPECT_TRUE(put_one(*both.store, Table::steps, "s", counted("t", {{"open", 1}})).stored());
    send_to(*both.bus, "out", {"b"});
    ack_all(*both.bus, "in", input);
    EXPECT_EQ(both.bus->backlog("out"), 1U);
  };
  const auto failing = [&] {
    work();
    throw Invalid("stop");
  };
  EXPECT_THROW(both.store->transaction(failing), Invalid);
  EXPECT_EQ(both.bus->backlog("out"), 0U);
  EXPECT_EQ(open().bus->backlog("in"), 1U);
  EXPECT_TRUE(both.store->ready());

  both.store->transaction([&] {
    put_one(*both.store, Table::steps, "outer", counted("t", {{"open", 1}}));
    EXPECT_THROW(both.store->transaction(failing), Invalid);
    work();
  });
  EXPECT_EQ(tally_of(*both.store, "t"), (Counts{{"open", 2}}));
  EXPECT_EQ(bodies_of(both.bus->receive("out", 10, 0ms)), Texts{"b"});
  EXPECT_EQ(open().bus->backlog("in"), 0U);
}

TEST_F(SqliteBackEnd, OtherThreadsReadWithoutWaitingForATransaction) {
  const auto store = open().store;
  store->transaction([&] {
    put_one(*store, Table::marks, "a");
    EXPECT_FALSE(std::async(std::launch::async, [&] { return get_one(*store, Table::marks, "a"); }).get());
  });
}

TEST_F(SqliteBackEnd, TheStoreAloneIsNotAtomic) {
  const auto store = open_sqlite_store(folder.path());
  EXPECT_FALSE(store->atomic());
  store->transaction([&] {
    put_one(*store, Table::marks, "a");
    EXPECT_TRUE(get_one(*open().store, Table::marks, "a"));
  });
}

TEST_F(SqliteBackEnd, WritesNothingWhenNothingChanges) {
  const auto both = open();
  put_one(*both.store, Table::steps, "a", counted("t", {{"open", 1}}));
  send_to(*both.bus, "q", {"a"});
  const auto before = log_bytes();
  EXPECT_EQ(take(*both.bus, "q", 1).size(), 1U);
  both.store->transaction([&] { put_one(*both.store, Table::steps, "a", counted("t", {{"open", 1}})); });
  EXPECT_EQ(log_bytes(), before);
}

TEST_F(SqliteBackEnd, ACursorStillLeadsToNewDocumentsAfterTheLastWereDeleted) {
  auto store = open().store;
  for (const auto* id : {"a", "b"}) put_one(*store, Table::documents, id);
  const auto after = store->list({.limit = 1}).next;
  for (const auto& record : store->list({}).records)
    delete_one(*store, Table::documents, record.id, record.rev);
  store = open().store;
  put_one(*store, Table::documents, "c");
  EXPECT_EQ(store->list({.after = after}).records.size(), 1U);
}

TEST_F(SqliteBackEnd, RefusesANewerFormat) {
  open();
  run_sql("PRAGMA user_version = 3");
  expect_refusal(folder.path(), "Upgrade Starflow");
}

TEST_F(SqliteBackEnd, RefusesFormat2AsItWasBeforeItsRelease) {
  open();
  run_sql("DROP TABLE postings");
  expect_refusal(folder.path(), "unreleased build");
}

TEST_F(SqliteBackEnd, RefusesAFileThatIsNotItsOwn) {
  run_sql("CREATE TABLE recipes(name)");
  expect_refusal(folder.path(), "not a Starflow database");
  std::ofstream(file) << std::string(5000, 'x');
  expect_refusal(folder.path(), "not a Starflow database");
  EXPECT_EQ(fs::file_size(file), 5000U);
}

TEST_F(SqliteBackEnd, RefusesAFolderThatItCannotWrite) {
  std::ofstream(folder.path() / "file") << "x";
  expect_refusal(folder.path() / "file" / "data", "--data");
  fs::create_directory(file);
  expect_refusal(folder.path(), "--data");
}

TEST_F(SqliteBackEnd, RollsBackOnAFullDiskAndRecoversByItself) {
  const auto both = open();
  const auto work = [&] {
    put_one(*both.store, Table::documents, "big", {{"text", std::string(1'000'000, 'x')}});
    send_to(*both.bus, "q", {"a"});
  };
  {
    const FullDisk full(log_bytes() + 50'000);
    EXPECT_THROW(both.store->transaction(work), Unavailable);
    both.store->transaction([] {});
    EXPECT_FALSE(both.store->ready());
    EXPECT_FALSE(both.bus->ready());
    EXPECT_FALSE(get_one(*both.store, Table::documents, "big"));
    EXPECT_EQ(both.bus->backlog("q"), 0U);
  }
  EXPECT_TRUE(eventually([&] { return both.store->ready(); }));
  both.store->transaction(work);
  EXPECT_TRUE(get_one(*both.store, Table::documents, "big"));
}

TEST_F(SqliteBackEnd, ACommitThatFailedLeavesTheNextWritersWorkAlone) {
  const auto first = open().store;
  const auto second = open().store;
  for (const std::size_t room : {10'000, 130'000, 400'000}) {
    const auto id = std::to_string(room);
    const Document body{{"text", std::string(1'000'000, id.front())}};
    {
      const FullDisk full(log_bytes() + room);
      EXPECT_THROW(put_one(*first, Table::marks, "lost", body), Unavailable);
    }
    EXPECT_TRUE(put_one(*second, Table::marks, id, body).stored());
    EXPECT_TRUE(put_one(*first, Table::marks, id + " again").stored());
    EXPECT_EQ(get_one(*open().store, Table::marks, id).value().body, body);
  }
  EXPECT_FALSE(get_one(*open().store, Table::marks, "lost"));
}

// Such a transaction writes pages to the log before it commits, and COMMIT then writes over some of them.
TEST_F(SqliteBackEnd, ATransactionLargerThanTheCacheOutlivesAKill) {
  const Document body{{"text", std::string(std::size_t{1} << 20U, 'x')}};
  const auto write_and_die = [&] {
    const auto store = open().store;
    store->transaction([&] {
      const auto early = put_one(*store, Table::marks, "early", {{"n", 1}});
      for (int index = 0; index < 60; ++index) put_one(*store, Table::intents, std::to_string(index), body);
      put_one(*store, Table::marks, "early", {{"n", 2}}, early.rev);
    });
    kill(getpid(), SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), testing::KilledBySignal(SIGKILL), "");
  const auto store = open().store;
  EXPECT_EQ(integer_at(get_one(*store, Table::marks, "early").value().body, "n"), 2);
  for (const auto* id : {"0", "59"}) EXPECT_EQ(get_one(*store, Table::intents, id).value().body, body);
}

TEST_F(SqliteBackEnd, ARunOfTagsEndsOnlyWhatWasReceivedFromThatQueue) {
  const auto bus = open().bus;
  for (const auto* queue : {"q", "other", "q", "q"}) send_to(*bus, queue, {queue});
  std::vector<std::uint64_t> tags(200);
  std::iota(tags.begin(), tags.end(), take(*bus, "q", 2).at(0).tag);
  bus->ack("q", tags);
  EXPECT_EQ(open().bus->backlog("q"), 1U);
  EXPECT_EQ(bodies_of(take(*bus, "other", 1)), Texts{"other"});
}

TEST_F(SqliteBackEnd, MessagesThatShareARowAreReceivedAndEndedEachByItself) {
  Texts sent = {"", "two\nlines", std::string(500, 'x'), ""};
  for (int number = 0; number < 70; ++number) sent.push_back(std::to_string(number));
  Texts left;
  {
    const auto bus = open().bus;
    send_to(*bus, "q", sent);
    for (std::size_t place = 0; place + 5 < sent.size(); ++place) {
      EXPECT_EQ(bus->backlog("q"), sent.size() - place);
      const auto deliveries = take(*bus, "q", 1);
      ASSERT_EQ(bodies_of(deliveries), Texts{sent[place]});
      place % 7 == 3 ? left.push_back(sent[place]) : ack_all(*bus, "q", deliveries);
    }
  }
  left.insert(left.end(), sent.end() - 5, sent.end());
  const auto bus = open().bus;
  EXPECT_EQ(bus->backlog("q"), left.size());
  EXPECT_EQ(bodies_of(bus->receive("q", 100, 0ms)), left);
}

TEST_F(SqliteBackEnd, ReadsRowsInTheirOrderAndOutOfIt) {
  const auto store = open().store;
  Texts revs;
  for (int number = 0; number < 30; ++number)
    revs.push_back(put_one(*store, Table::steps, std::to_string(number), {{"n", number}}).rev);
  const std::vector numbers = {0, 1, 2, 2, 4, 8, 13, 14, 99, 15, 16, 3, 27, 28, 29, 30, 0, 1};
  const auto ids = map_to(numbers, [](int number) { return std::to_string(number); });
  const auto expected = map_to(numbers, [&](int number) { return number < 30 ? revs.at(number) : ""; });
  EXPECT_EQ(store->revisions(Table::steps, ids), expected);
  EXPECT_EQ(store->Store::revisions(Table::steps, ids), expected);
}

TEST_F(SqliteBackEnd, OpenersThatRaceShareOneDatabase) {
  const auto data = folder.path() / "new" / "data";
  const auto add_ten = [&] {
    const auto store = open_embedded(data).store;
    put_one(*store, Table::marks, "n");
    for (int round = 0; round < 10; ++round) {
      store->transaction([&] {
        const auto seen = get_one(*store, Table::marks, "n").value();
        put_one(*store, Table::marks, "n", {{"n", integer_at(seen.body, "n") + 1}}, seen.rev);
      });
    }
  };
  std::vector<std::future<void>> openers(4);
  for (auto& opener : openers) opener = std::async(std::launch::async, add_ten);
  for (auto& opener : openers) opener.get();
  EXPECT_EQ(integer_at(get_one(*open_embedded(data).store, Table::marks, "n").value().body, "n"), 40);
}

TEST_F(SqliteBackEnd, AWriterThatNeverPausesLetsOthersIn) {
  const auto busy = open().store;
  const auto other = open().store;
  const std::jthread hog([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) busy->transaction([] { std::this_thread::sleep_for(5ms); });
  });
  for (int index = 0; index < 10; ++index) {
    EXPECT_TRUE(put_one(index % 2 == 0 ? *other : *busy, Table::marks, std::to_string(index)).stored());
  }
}

TEST_F(SqliteBackEnd, TheLogStaysBoundedUnderSteadyReaders) {
  const auto both = open();
  put_one(*both.store, Table::marks, "a");
  const auto read = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) both.store->get(Table::marks, Texts(200, "a"));
  };
  const std::jthread first(read);
  const std::jthread second(read);
  const Texts body = {std::string(std::size_t{8} << 20U, 'x')};
  for (int round = 0; round < 40; ++round) send_to(*both.bus, "q", body);
  EXPECT_LT(log_bytes(), std::uintmax_t{220} << 20U);
}

TEST_F(SqliteBackEnd, TwoWritersShareOneBoundedLog) {
  constexpr std::size_t kRounds = 24;
  const Texts body = {std::string(std::size_t{8} << 20U, 'x')};
  const auto both = open();
  const auto write = [&](const std::string& queue) {
    const auto own = open();
    for (std::size_t round = 0; round < kRounds; ++round) send_to(*own.bus, queue, body);
  };
  auto other = std::async(std::launch::async, write, "a");
  write("b");
  other.get();
  EXPECT_LT(log_bytes(), std::uintmax_t{240} << 20U);
  EXPECT_EQ(both.bus->backlog("a") + both.bus->backlog("b"), 2 * kRounds);
  EXPECT_EQ(take(*both.bus, "a", 1).at(0).message.body.size(), body.front().size());
}

TEST_F(SqliteBackEnd, TakesOverFromAProcessThatWasKilled) {
  send_to(*open().bus, "q", {"a"});
  const auto die_at_work = [this] {
    const auto both = open();
    const auto deliveries = take(*both.bus, "q", 1);
    if (deliveries.empty() || !both.bus->leads("timers")) return;
    both.store->transaction([&] {
      ack_all(*both.bus, "q", deliveries);
      kill(getpid(), SIGKILL);
    });
  };
  EXPECT_EXIT(die_at_work(), testing::KilledBySignal(SIGKILL), "");
  const auto bus = open().bus;
  EXPECT_TRUE(bus->leads("timers"));
  EXPECT_EQ(bodies_of(take(*bus, "q", 1)), Texts{"a"});
}

}  // namespace
}  // namespace starflow::sqlite_only
