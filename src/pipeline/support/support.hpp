// Whether a document belongs in the graph. That follows from origins and retractions alone, and not from
// where the document is now, so retractions can be made and undone in any order.
//
// A document stays if it is not barred, and has an origin that is not void and whose anchor holds. An anchor
// holds if it stays, and so does the document that it names, if it is a target. One that is neither stored
// nor on the shelf holds too: a delete takes nothing with it. A derived relation also needs its ends to stay,
// and a supplied one needs them not to be barred. Nothing holds by a cycle alone.
#pragma once

#include "pipeline/records/shelf.hpp"
#include "sql/temporary_set.hpp"

namespace starflow {

struct Standing {
  std::string id;
  bool stays = false;
  bool holds = false;
  bool is_barred = false;
  /// Where it was, when it was read.
  bool is_stored = false;
  bool has_shelf_record = false;
  /// Empty if there is no such document.
  std::string dtype;
  std::string dataset;
  std::string went_with;
};

/// For a dry run: the ids of the documents to take as barred, and of the origins' records to take as void.
struct Assumed {
  TemporarySet barred;
  TemporarySet void_origins;
};

/// Remembers its verdicts, in a temporary file.
class Support {
 public:
  Support(const Env& env, Assumed* assumed) : env_(env), assumed_(assumed), in_force_(env) {}

  /// One for each id. It reads up the chains only until each is proved, and first origins before others.
  std::vector<Standing> judge(const std::vector<std::string>& ids);

 private:
  class Proof;
  const Env& env_;
  Assumed* assumed_;
  InForce in_force_;
  TemporaryMap known_;
};

/// A relation's source, and its target unless it has several.
std::vector<std::string> ends_needed_by(const Document& document);

/// The ids of the documents, stored or shelved, that may rest on any of `ids` or have it as an end.
void for_each_dependent(const Env& env, const std::vector<std::string>& ids,
                        const std::function<void(std::string_view)>& visit);

}  // namespace starflow
