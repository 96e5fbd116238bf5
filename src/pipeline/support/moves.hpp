// Moving documents between the graph and the shelf. Each move is safe beside any other, and beside writers.
#pragma once

#include "pipeline/records/shelf.hpp"

namespace starflow {

/// Those that are stored. False if the store would let none of them be moved. One that is written meanwhile
/// stays where it is.
bool shelve(const Env& env, const std::vector<std::string>& ids, const std::string& retraction_id,
            const std::function<void()>& before_deleting);

/// Stores those that are only on the shelf, and gives their ids. Their records stay there.
std::vector<std::string> put_back(const Env& env, const std::vector<std::string>& ids);

/// The last of a return: announces those that never were, and removes their records from the shelf. False if
/// one has been barred or moved meanwhile.
bool clear_shelf(const Env& env, const std::vector<std::string>& ids);

}  // namespace starflow
