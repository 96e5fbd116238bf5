#pragma once

#include <map>
#include <set>

#include "items/item.hpp"
#include "ports/store.hpp"

namespace starflow {

/// The sightings in one batch of ingest.
class SightingBook {
 public:
  explicit SightingBook(Millis now) : now_(now) {}

  /// Of an item that was accepted, and must outlive the book. `may_have_stored`: by an earlier try.
  void add(const Item& item, bool stored, bool may_have_stored);
  void write(Store& store);

 private:
  struct Later {
    const Item* item;
    bool may_have_stored;
  };

  bool is_repeat(const Item& item, bool stored);

  Millis now_;
  std::vector<Record> firsts_;
  /// About the size of the last of those.
  std::size_t first_bytes_ = 0;
  std::map<std::string, std::vector<Later>> laters_;
  /// Actors' outputs so far, by lineage. Those that were stored join them only once one may be a repeat.
  std::vector<const Item*> stored_outputs_;
  std::set<std::array<std::string_view, 4>> derived_;
};

/// For a document that is deleted. Its first sighting is left to expiry.
void forget_sightings(Store& store, std::string_view document_id);

}  // namespace starflow
