#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "ports/log.hpp"
#include "service/api_keys.hpp"

namespace starflow::cli {
namespace {

// So that the change holds by the time that the command ends.
void wait_for_servers(const App& app) {
  if (!app.is_alone()) std::this_thread::sleep_for(std::chrono::milliseconds(2 * Keyring::kRefreshEvery));
}

int list_all_keys(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::read);
  print_list(arguments, "keys",
             {column("NAME", "name"), column("ROLE", "role"), column("CREATED", "created")}, {},
             [&](const Paging& paging) { return list_keys(app.env(), paging); });
  return kComplete;
}

int add_one_key(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::create);
  const Document key =
      as_usage([&] { return add_key(app.env(), arguments.value("NAME"), arguments.value("--role")); });
  print_result(arguments, key, [&] { print_line(string_at(key, "key")); });
  log::info(
      "this is the only time that the key is shown; from now on the server asks every request for a key");
  wait_for_servers(app);
  return kComplete;
}

int revoke_one_key(const Arguments& arguments) {
  const App app(config_from(arguments), App::Access::change);
  const std::string name = arguments.value("NAME");
  revoke_key(app.env(), name);
  wait_for_servers(app);
  print_result(arguments, {{"name", name}, {"revoked", true}},
               [&] { print_line(fmt::format("The key {} is revoked.", name)); });
  return kComplete;
}

}  // namespace

Command keys_command() {
  const Option name{"NAME", "", "Whose key it is. History and retractions show this",
                    Option::Count::required};
  return {"keys",
          "List, add and revoke the server's API keys",
          {kLimitOption},
          list_all_keys,
          {{"list", "List the keys, without their secrets", {kLimitOption}, list_all_keys},
           {"add",
            "Make a key, and print it",
            {name, {"--role", "ROLE", "read, write or admin", Option::Count::required}},
            add_one_key},
           {"revoke", "End a key", {name}, revoke_one_key}}};
}

}  // namespace starflow::cli
