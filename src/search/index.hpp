// The search index: a follower of the store, in a file of its own. It never slows a commit, and may be
// deleted.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>

#include "ports/store.hpp"
#include "search/recent.hpp"
#include "sql/connection.hpp"

namespace starflow::search {

class IndexFile;

/// Says whether to stop waiting for the index. May be empty.
using GiveUp = std::function<bool()>;

/// Thread safe. Calls throw Unavailable. The file is opened, or made, when it is first needed.
class Index {
 public:
  Index(Store& store, std::filesystem::path file) : store_(store), path_(std::move(file)) {}

  Store& store() const { return store_; }

  /// Takes in one batch of the store's changes. Returns whether more are left.
  bool follow(const GiveUp& give_up);
  /// Takes in all that was written before the call. If it gives up, it says how far behind it is.
  void catch_up(const GiveUp& give_up);

  using Work = std::function<void(sqlite::Connection&, Recent&)>;
  /// Catches up, and runs `work` on one snapshot. If the file proves damaged, it is made anew and `work` runs
  /// again.
  void read(const GiveUp& give_up, const Work& work);
  /// The same for a further page of an answer, for which the index need not be newer than it was.
  void read_on(const GiveUp& give_up, const Work& work);
  /// Catches up, and runs `work` in a transaction.
  void write(const GiveUp& give_up, const std::function<void(sqlite::Connection&)>& work);
  /// Deletes the file, if there is one.
  void discard();

 private:
  struct Pass;

  std::shared_ptr<IndexFile> file();
  void catch_up(IndexFile& file, const GiveUp& give_up);
  /// Returns whether any is left of what was written when the pass began.
  bool follow(IndexFile& file, Pass& pass, const GiveUp& give_up);
  void with_turn(IndexFile& file, const GiveUp& give_up, const std::function<void()>& work) const;
  void in_transaction(IndexFile& file, const GiveUp& give_up, const std::function<void()>& work) const;
  void with_sound_file(const std::function<void(IndexFile&)>& work);
  void check_patience(const GiveUp& give_up) const;

  Store& store_;
  const std::filesystem::path path_;
  std::mutex mutex_;
  std::shared_ptr<IndexFile> file_;
  /// As last seen.
  std::atomic<std::int64_t> behind_ = 0;
  std::atomic<bool> has_told_ = false;
  /// The file that this process has last seen catch up.
  std::atomic<const IndexFile*> filled_ = nullptr;
};

}  // namespace starflow::search
