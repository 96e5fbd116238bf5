#pragma once

#include "cli/arguments.hpp"

namespace starflow::cli {

Command run_command();
Command serve_command();
Command worker_command();
Command export_command();
Command why_command();
Command search_command();
Command show_command();
Command related_command();
Command path_command();
Command common_command();
Command traces_command();
Command targets_command();
Command events_command();
Command dead_letters_command();
Command actors_command();
Command compact_command();
Command add_command();
Command import_command();
Command test_actor_command();
Command retract_command();
Command retractions_command();
Command restore_command();
Command rerun_command();
Command history_command();
Command tag_command();
Command datasets_command();
Command keys_command();

}  // namespace starflow::cli
