// Why a document exists. Its stored lineage tells the first reason, which so costs no record. Each other
// derivation, and a user's supplying it, has a record that lasts as long as the document.
#pragma once

#include <string>
#include <vector>

#include "pipeline/records/operation.hpp"

namespace starflow {

struct Origin {
  /// All three are empty if a user supplied the document.
  std::string input;
  std::string actor;
  std::string trace;
  /// The stored document that it rests on: the input, or a transient's nearest stored ancestor. With none it
  /// rests on what a user supplied.
  std::string anchor;
  /// The retractions that have taken it back.
  Marking void_by;
  /// Of one that is not the first: the field_key of each field that it gave too. Empty if that is not known.
  std::set<std::string> fields;

  bool is_same_step(const Origin& other) const {
    return input == other.input && actor == other.actor && trace == other.trace;
  }
  static Origin of(const Lineage& lineage, std::string_view anchor);
  /// What the document's own lineage tells.
  static Origin told_by(const Document& document);
  /// A `first` record stands in for what the lineage tells.
  Record to_record(std::string_view document_id, std::string_view life, bool first) const;
  static Origin from_record(const Record& record);
};

/// An origin, with what is needed to write its record.
struct OriginOf {
  std::string document_id;
  std::string life;
  Origin origin;
  bool is_first = false;

  Record to_record() const { return origin.to_record(document_id, life, is_first); }
};
/// One for each document.
std::vector<OriginOf> first_origins(const Env& env, const std::vector<const Document*>& documents);
/// All the others of the same documents.
void for_each_further_origin(const Env& env, std::span<const OriginOf> firsts,
                             const std::function<void(OriginOf&)>& visit);

/// The first origin, and then at most `limit` others, without those that are void.
std::vector<Origin> load_origins(const Env& env, const Document& document, std::size_t limit);

}  // namespace starflow
