// Comparing and merging documents. Bookkeeping is _rev, the dates, sources, the lineage and the annotation.
#pragma once

#include <string>

#include "starflow/document.hpp"

namespace starflow {

/// Of a top-level member, "extensions" aside.
bool is_bookkeeping(const Document& document, std::string_view key);

/// "sha256:…" of the content alone: no _id and no bookkeeping.
std::string content_hash(const Document& document);

/// Whether each non-empty value of `incoming` is in `stored`, bookkeeping aside.
bool already_holds(const Document& stored, const Document& incoming);
/// The first top-level field at which that fails, for a message.
std::string first_difference(const Document& stored, const Document& incoming);

enum class Change { none, bookkeeping, content };

/// An update: objects merge deeply, sources is a union, and other values replace.
Change merge_patch(Document& document, const Document& patch);

/// A keyed entity found again: like an update, but empty values overwrite nothing, and the document keeps
/// its own generation, dates and lineage.
Change merge_finding(Document& document, const Document& finding);

/// The input's sources, then the actor's own, then the actor, each once and in the output's generation.
void carry_sources(Document& output, const Document& input, std::string_view actor);

}  // namespace starflow
