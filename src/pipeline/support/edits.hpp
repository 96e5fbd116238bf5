// Changes to documents, with their history.
#pragma once

#include "pipeline/records/revision.hpp"

namespace starflow {

/// History is written before the document, whose write another writer may then beat.
class HistoryWriter {
 public:
  explicit HistoryWriter(const Env& env) : env_(env) {}

  /// For one try at a document. If it changes anything, the try before has not, and its records are removed.
  void add(const std::string& document_id, std::vector<Record> records);
  void write();
  /// For a write that is refused.
  void withdraw(const std::string& document_id);

 private:
  const Env& env_;
  std::map<std::string, std::vector<std::string>> tried_;
  std::map<std::string, std::vector<Record>> due_;
};

/// Changes those of the documents that are stored, and tells no actor. `author` says who does. Returns how
/// many it has changed. One that `edit` or the store refuses is left as it is, and its fault is added to
/// `faults`.
std::int64_t edit_documents(const Env& env, std::vector<std::string> ids, Revision author,
                            const std::function<void(Document&)>& edit, std::vector<std::string>& faults);

}  // namespace starflow
