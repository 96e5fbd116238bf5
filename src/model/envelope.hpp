// The rules that every document obeys, whatever its type.
#pragma once

#include <string>
#include <string_view>

#include "model/limits.hpp"
#include "model/time.hpp"
#include "starflow/document.hpp"

namespace starflow {

inline constexpr std::size_t kMaxIdBytes = 512;

/// The rule for dtypes and actor names, which become words of routing keys.
bool is_name(std::string_view text);
/// Throws Invalid, calling the text `what`.
void check_name(std::string_view what, std::string_view text);
void check_id(std::string_view what, std::string_view id);
/// Whether check_id would pass, so that the store may be asked for it.
bool could_be_id(std::string_view text);

/// Drops "_rev", and throws Invalid if the rest of the envelope is wrong. "_id" may be absent; in
/// 0.10.1 it is taken from "id".
void check_envelope(Document& document);
/// For a document that was built, not parsed: throws unless it would have passed the parser and its limits.
void check_limits(const Document& document, const SizeLimits& limits);
/// About the size of its JSON text, without writing it.
std::size_t footprint(const Document& document);

std::string_view id_of(const Document& document);
std::string_view dtype_of(const Document& document);
std::string_view dataset_of(const Document& document);
bool is_transient(const Document& document);
/// Of generation 0.9.
bool is_versioned(const Document& document);
/// Of generation 0.10.1: flat and in camel case, with `id` and `rev`, and references in place of ids.
bool is_camel_case(const Document& document);
/// A string, or the id that a reference holds. Empty for anything else.
std::string_view referred_id(const json::value& reference);
/// As StarIntel's programs expect it. One of 0.10.1 has `rev`, and no field of the other generations.
Document for_starintel(Document document);

/// Adds what is absent of version and dates (and, in 0.9, of evidence and data).
void fill_envelope(Document& document, Millis now);
/// Sets the date of the last update, where the document has one.
void touch(Document& document, Millis now);
/// The document's own date of its last update, or else of its addition.
std::optional<Millis> updated_at(const Document& document);
std::optional<Millis> added_at(const Document& document);
/// Whether the member is one of the dates that documents of this one's generation have.
bool is_own_date(const Document& document, std::string_view key);
/// What an entry of "sources" is called.
std::string source_name(const json::value& source);

/// An actor event, completed. Throws Invalid if "actorName" or "eventType" is missing.
void complete_event(Document& event, Millis now);

}  // namespace starflow
