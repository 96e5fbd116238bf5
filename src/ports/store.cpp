#include "ports/store.hpp"

#include "model/map_to.hpp"

namespace starflow {

std::vector<std::string> Store::revisions(Table table, std::span<const std::string> ids) {
  return map_to(get(table, ids),
                [](const std::optional<Record>& record) { return record ? record->rev : ""; });
}

}  // namespace starflow
