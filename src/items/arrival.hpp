// From what arrives to a valid Item. No I/O, so any thread may do it.
#pragma once

#include "items/item.hpp"
#include "items/settings.hpp"

namespace starflow {

/// Throws Invalid for a body that is too large, too deep, or not one JSON object.
Document parse_body(std::string_view body, const SizeLimits& limits);

/// What `source`'s exchange and key make of `document`, which is its body, parsed. The item takes `source`,
/// unless this throws Invalid.
Item make_item(Document document, Message& source, const Settings& settings, Millis now);

/// The source of a document that comes by a file or by HTTP, as if it had been published under `stem`.
Message local_source(std::string_view stem, const Document& document, std::string bytes);

/// Throws Invalid if the document claims a schema_version and breaks the operator's schema.
void check_schema(const Document& document, const Settings& settings);

}  // namespace starflow
