// The store: tables of JSON records with compare-and-set writes, a few indexes, and sums by trace.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"
#include "ports/unavailable.hpp"
#include "starflow/document.hpp"

namespace starflow {

/// `documents` and `events` hold users' bodies, which carry their own "_id" and gain nothing from the store.
/// The rest are Starflow's own records: of any size, with ids in printable ASCII and no top-level member that
/// starts with "_". The store reads only the members that ports/keys.hpp names.
enum class Table {
  documents,
  events,
  steps,
  claims,
  visits,
  origins,
  traces,
  intents,
  schedules,
  dead_letters,
  marks,
  sightings,
  shelf,
  history,
  operations,
  // These two are only in a store of format 1, and the upgrade empties them.
  reaches,
  timers,
};
inline constexpr std::size_t kTableCount = 15;
inline constexpr std::size_t kTableCountWithOld = 17;
std::string_view table_name(Table table);

struct Record {
  std::string id;
  /// "<generation>-<hex>". Never in the body.
  std::string rev;
  Document body;
};

struct Write {
  std::string_view id;
  /// The revision to replace; empty to insert.
  std::string_view rev;
  /// Null to delete.
  const Document* body = nullptr;
  /// What the store's Preparer gave for this id and body, if it was asked.
  std::string_view prepared;
};

/// Does as much of a write as needs no store, so that the thread that made the body can spare the one that
/// commits.
using Preparer = std::string (*)(Table table, std::string_view id, const Document& body);

struct Written {
  /// `refused`: the store will never take this body, and `message` says why.
  enum class Status { stored, conflict, refused };
  Status status = Status::stored;
  std::string rev;
  std::string message;
  /// Of a conflict: the write may have landed, in a request that broke off, and been overwritten since.
  bool in_doubt = false;
  /// Of an insert: a record with this id may have been deleted before. If false, none was.
  bool id_reused = false;
  bool stored() const { return status == Status::stored; }
};

/// A page of one table. Empty filters do not apply. The combinations that a store serves, each at a cost that
/// does not grow with the table:
///
///   documents       any of dataset, dtype and trace; or link alone      in a stable order
///   documents       any of dataset and dtype, with a `from` above zero  by their date of update
///   events          any of actor, type and trace; from, until           by time
///   steps           prefix; or link                                     in a stable order
///   claims, visits, origins, shelf, operations    prefix                in a stable order
///   traces, history link; from, until                                   by time
///   intents, schedules, dead_letters   from, until                      by time
///   steps, traces, marks, operations    list; from, until               by time
///
/// Paging never skips or repeats a record that was there, with the same time, throughout.
struct Query {
  Table table = Table::documents;
  std::string dataset;
  std::string dtype;
  std::string actor;
  std::string type;
  std::string trace;
  std::string link;
  /// A record names the one list that it is on, if any, in its member "list".
  std::string list;
  /// Of the id. The cost is small only for one that ends at the id's first "-".
  std::string prefix;
  /// Inclusive bounds on the record's time.
  std::optional<Millis> from;
  std::optional<Millis> until;
  /// For tables in order of time.
  bool newest_first = false;
  /// A page's `next`. Anything else throws Invalid.
  std::string after;
  std::size_t limit = 100;
};

/// Holds `limit` records, or fewer if they are the last or together pass about kPageBytes.
struct Page {
  std::vector<Record> records;
  /// Opaque and safe in a URL. Empty exactly when no record follows.
  std::string next;
};
inline constexpr std::size_t kPageBytes = std::size_t{2} << 20U;

/// What `find` looks records up by, and the tables that serve it.
enum class By {
  /// documents, origins, shelf, history. It may give a few that have another.
  parent,
  /// documents, steps, traces, shelf, history. Of documents it may give a few that have another.
  link,
  /// origins, shelf, history
  trace,
  /// origins, claims, shelf. Each must end at the id's first "-".
  prefix,
};
using IdVisitor = std::function<void(std::vector<std::string>& ids)>;

/// Part of the history of a table that is followed: `documents` or `sightings`.
struct Changes {
  /// As they are now, or were since. One that is deleted has no `rev`. An id may come more than once.
  std::vector<Record> records;
  /// Where to go on, also once there are more.
  std::string next;
  /// About how many follow. Zero only when none does.
  std::int64_t left = 0;
  /// So that a follower need not chase a store that keeps growing: all that was written before one call has
  /// been given once `reached` is at least that call's `head`. A store that cannot tell leaves them as they
  /// are.
  std::int64_t head = 1;
  std::int64_t reached = 0;
  /// The cursor is not of this store as it is now, so what was learned from it is void. Nothing else is set.
  bool is_foreign = false;
};

/// What a look at a store, which changes nothing, finds.
enum class StoreState { absent, outdated, current };

/// The size of a store's files.
struct Compaction {
  std::uint64_t bytes_before = 0;
  std::uint64_t bytes_after = 0;
};

/// Sums by name. A name whose sum is zero is absent.
using Counts = std::map<std::string, std::int64_t, std::less<>>;
inline constexpr std::string_view kAccountSum = "sum";

/// Thread safe. Any call may throw Unavailable, and none blocks without bound. A call sees every write that
/// returned before it began. Unless `atomic()`, a call is not a snapshot, and its writes land in any order.
class Store {
 public:
  virtual ~Store() = default;

  /// One result for each id, in order.
  virtual std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) = 0;
  /// How many of the first ids have records that together stay within about kPageBytes; one at least. It
  /// holds none of them in memory.
  virtual std::size_t count_fitting(Table table, std::span<const std::string> ids) = 0;
  /// The revision of each id, or an empty one.
  virtual std::vector<std::string> revisions(Table table, std::span<const std::string> ids);
  /// Null if it has nothing to do ahead.
  virtual Preparer preparer() const { return nullptr; }
  /// One result for each write, in order. Of two inserts of one id the first wins. Durable on return, or with
  /// the enclosing transaction.
  virtual std::vector<Written> put(Table table, std::span<const Write> writes) = 0;
  virtual Page list(const Query& query) = 0;
  /// The ids of the records that have any of the keys, in bounded pages and in no order. One may come more
  /// than once. It is far cheaper than a `list` for each key. `visit` may use the store.
  virtual void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) = 0;
  /// The lists that hold a record of the table. The cost grows only with their number.
  virtual std::vector<std::string> lists(Table table) = 0;
  /// The records that were written or deleted since `after`, or all if that is empty: about `limit`, and a
  /// few times kPageBytes at most.
  virtual Changes changes(Table table, const std::string& after, std::size_t limit) = 0;
  /// For each trace, the sum of the "counts" objects of the steps and visits whose "trace" it is. The cost
  /// grows neither with the trace nor with the store. A count named "@x" is left out, and is the count
  /// kAccountSum of "<trace>@x", so that a trace can have any number of them.
  virtual std::vector<Counts> tally(std::span<const std::string> traces) = 0;

  /// Whether `transaction` makes all of this thread's store and bus calls take effect together, alone.
  virtual bool atomic() const { return false; }
  /// Runs `work`. If atomic, an exception from it or from the commit undoes it all. May nest.
  virtual void transaction(const std::function<void()>& work) { work(); }

  /// Whether it may hold records of format 1. Then nothing but `upgrade` may use it.
  virtual bool outdated() { return false; }
  /// Shuts the old release out, runs `rewrite`, and only then ceases to be outdated.
  virtual void upgrade(const std::function<void()>& /*rewrite*/) {}

  /// Removes what the store has made for itself and no longer needs. Cheap enough for a chore.
  virtual void tidy() {}
  /// Gives the space of deleted records back to the system. It reads the whole store, and writers may wait.
  virtual Compaction compact() { return {}; }

  /// Whether it can take writes now. Quick, and never throws.
  virtual bool ready() = 0;
};

}  // namespace starflow
