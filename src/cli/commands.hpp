#pragma once

#include "cli/arguments.hpp"
#include "model/embedded_files.hpp"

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
Command init_command();
Command doctor_command();
Command generate_command();

/// Every command, by job and with its examples, as the subcommands of one.
Command all_commands();
/// What `init` writes.
EmbeddedFiles starter_files();

}  // namespace starflow::cli
