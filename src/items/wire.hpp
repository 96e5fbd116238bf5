// The names and headers of messages on the bus.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/lineage.hpp"
#include "ports/bus.hpp"

namespace starflow {

inline constexpr std::string_view kIngestKey = "documents.ingest";
inline constexpr std::string_view kNewKey = "documents.new";
inline constexpr std::string_view kUpdatedKey = "documents.updated";
inline constexpr std::string_view kRouteKey = "documents.new.target";
inline constexpr std::string_view kEventKey = "event";
/// By which a worker, which has no store, hands a dead letter to a server.
inline constexpr std::string_view kDeadLetterKey = "starflow.dead-letter";
inline constexpr std::string_view kDeadLetterQueue = "starflow.dead-letters";

/// Whether `key` is `stem`, or `stem` and more words.
bool is_under(std::string_view key, std::string_view stem);
/// A message to the documents exchange, under "<stem>.<dtype>".
Message document_message(std::string_view stem, std::string_view dtype, std::string body);
std::string target_key(std::string_view actor);
/// A target for an external actor, with the lineage of its step.
Message hand_off_message(std::string_view actor, const std::string& step_id, const Document& target,
                         const Lineage& lineage);

/// Signs a message as the server's own. That holds for this key and body alone, so it means nothing when
/// a client copies it to another message.
void sign_as_own(Message& message);
bool is_own(const Message& message);

/// What Starflow's runtime sends beside a document, where the document's own lineage does not tell it.
struct WorkHeader {
  Document lineage;
  bool keyed = false;
  std::string addressee;
  std::string anchor;
  /// See DocumentMark.
  std::string life;
};
void attach_work_header(Message& message, const WorkHeader& header);
/// Nothing if there is none, or it was made for another body.
std::optional<WorkHeader> work_header_of(const Message& message);

}  // namespace starflow
