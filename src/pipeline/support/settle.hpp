// Brings documents to where their support says that they belong. A retraction, a restore and a new chain that
// reaches the shelf each change a few marks or origins, and then settle from there.
#pragma once

#include "pipeline/support/support.hpp"

namespace starflow {

/// What a settling found at its first look.
struct Effects {
  /// By dtype.
  Counts went, stayed, came_back;
  /// The first few that are no relations.
  std::vector<std::string> some_that_went, some_that_stayed;
  std::set<std::string> datasets;

  Document to_json() const;
};

class Settling {
 public:
  struct Options {
    /// It also looks below what is on the shelf already, where an earlier try may have broken off.
    bool is_thorough = true;
    /// The retraction that it is for, and the name of the key that asked.
    std::string retraction;
    std::string key_name;
  };

  Settling(const Env& env, Options options) : env_(env), options_(std::move(options)) {}

  /// A document whose support may have changed.
  void add(std::string_view id) { seeds_.insert(id); }
  /// One whose history may have.
  void add_revised(std::string_view id) { revised_.insert(id); }

  /// For now, whatever their support. Gives the ids of those that were on the shelf alone.
  std::vector<std::string> bring_back(const std::vector<std::string>& ids);

  /// Writes nothing.
  Effects preview(Assumed& assumed);
  /// In one transaction, if the store has them and little is touched. Else others write meanwhile, so it
  /// looks again after each round of moves, until it finds none to make.
  Effects run();

 private:
  class Round;
  void note_moving(const std::vector<std::string>& ids);

  const Env& env_;
  Options options_;
  TemporarySet seeds_;
  TemporarySet revised_;
  TemporarySet moved_;
  std::vector<Record> notes_;
};

/// For the moves that were noted by `until`, all at once.
void settle_noted_moves(const Env& env, Millis until);

}  // namespace starflow
