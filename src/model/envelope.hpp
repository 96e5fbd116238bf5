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

/// Drops "_rev", and throws Invalid if the rest of the envelope is wrong. "_id" may be absent.
void check_envelope(Document& document);
/// For a document that was built, not parsed: throws unless it would have passed the parser and its limits.
void check_limits(const Document& document, const SizeLimits& limits);
/// About the size of its JSON text, without writing it.
std::size_t footprint(const Document& document);

std::string_view id_of(const Document& document);
std::string_view dtype_of(const Document& document);
std::string_view dataset_of(const Document& document);
bool is_transient(const Document& document);
bool is_versioned(const Document& document);

/// Adds what is absent of version and dates (and, in 0.9, of evidence and data).
void fill_envelope(Document& document, Millis now);
/// Sets the date of the last update, where the document has one.
void touch(Document& document, Millis now);
/// The document's own date of its last update, or else of its addition.
std::optional<Millis> updated_at(const Document& document);

/// An actor event, completed. Throws Invalid if "actorName" or "eventType" is missing.
void complete_event(Document& event, Millis now);

}  // namespace starflow
