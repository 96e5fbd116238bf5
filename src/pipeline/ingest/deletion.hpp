// A delete writes the document's mark first. From then on anyone can finish it, and the id is in a new life.
#pragma once

#include "pipeline/records/mark.hpp"

namespace starflow {

/// Also ends its schedule, and forgets its origins and history. False if it is not stored.
bool delete_document(const Env& env, const std::string& id);

/// Does what is left of the delete that `mark` records, and brings `mark` up to date. False if the document
/// was written again first. Throws Invalid if the store refuses.
bool finish_delete(const Env& env, DocumentMark& mark);
/// Those that began by `until`.
void finish_deletes(const Env& env, Millis until);

/// Removes the claims or the origins of the document's earlier lives.
void forget_earlier_lives(const Env& env, const DocumentMark& mark, Table table);

}  // namespace starflow
