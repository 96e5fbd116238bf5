#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "cli/arguments.hpp"
#include "items/item.hpp"
#include "pipeline/records/dead_letter.hpp"

namespace starflow::cli {

/// A part of what `run` was given, parsed and checked.
struct Portion {
  struct Place {
    /// A file's name, or empty for the command line.
    std::string_view file;
    std::size_t line = 0;
    /// A one-shot target that came without an id.
    bool is_request = false;
    /// A target that was made here, from a text.
    bool is_made = false;
  };
  std::vector<Item> items;
  /// One for each item.
  std::vector<Place> places;
  /// What is not valid. Each has been reported.
  std::vector<DeadLetter> letters;
  /// Files that could not be read, or not to their end.
  std::size_t unread = 0;

  bool empty() const { return items.empty() && letters.empty() && unread == 0; }
};
std::string describe(const Portion::Place& place);

/// Reads the inputs of `run` on a thread of its own, a bounded distance ahead.
class Feed {
 public:
  /// Throws UsageError if there are none, or a file is missing.
  Feed(const Arguments& arguments, const Settings& settings);
  ~Feed();
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  /// Whatever has been read, waiting for some. Empty at the end.
  Portion next(Preparer preparer);
  /// From any thread: `next` gives what has been read, and then ends.
  void close();

 private:
  class Reader;
  std::shared_ptr<Reader> reader_;
  std::thread thread_;
};

}  // namespace starflow::cli
