// The index's file, which any number of processes share. All that is in it can be made again from the store.
#pragma once

#include <sys/types.h>

#include <mutex>

#include "search/recent.hpp"
#include "sql/locks.hpp"
#include "sql/readers.hpp"

namespace starflow::search {

class IndexFile {
 public:
  /// Makes it if it is missing, or is not one that this Starflow can use. Throws Unavailable.
  explicit IndexFile(std::filesystem::path path);

  /// False once it has been deleted or replaced.
  bool is_in_place() const;
  /// Deletes it, unless it has been replaced. Those who have it open can read on.
  void discard();

  /// Only with this can one use `writer`.
  sqlite::FairLock turn;
  sqlite::Connection& writer() { return *writer_; }
  void read(const std::function<void(sqlite::Connection&)>& work) { readers_.read(work); }
  Recent recent;

 private:
  bool open();

  std::filesystem::path path_;
  ino_t inode_ = 0;
  std::unique_ptr<sqlite::Connection> writer_;
  sqlite::Readers readers_;
};

/// Whether the failure shows that the file is spoilt.
bool is_damage(const sqlite::Failure& failure);

}  // namespace starflow::search
