#include "actors/known_benign.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "actors/shared_state.hpp"
#include "actors/warning_list.hpp"
#include "formats/reader.hpp"
#include "model/actor_options.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/target.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

class WarningLists {
 public:
  explicit WarningLists(const Document& values) {
    const ActorOptions options(values, "known-benign");
    options.allow_only({"lists", "keep_off"});
    options.flag("keep_off");
    for (const std::string& path : options.words("lists"))
      std::filesystem::is_directory(path) ? read_folder(path) : read(path, false);
    if (lists_.empty()) options.refuse("lists", "a list of MISP warning lists, or of folders that hold some");
  }

  std::set<std::string> names_for(const Document& subject) const {
    std::vector<Indicator> values = indicators_of(subject);
    if (auto spelled = is_target(subject) ? parse_indicator(text(subject, "target")) : std::nullopt)
      values.push_back(std::move(*spelled));
    std::set<std::string> names;
    for (const WarningList& list : lists_) {
      if (std::ranges::any_of(values, [&](const Indicator& value) { return list.holds(value); }))
        names.insert(list.name());
    }
    return names;
  }

 private:
  void read_folder(const std::filesystem::path& folder) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".json" && !entry.path().filename().string().starts_with('.'))
        read(entry.path(), true);
    }
  }

  void read(const std::string& path, bool may_be_other) {
    try {
      const std::string bytes = read_small_file(path);
      const json::value file = parse_json(without_bom(bytes));
      const Document none;
      const Document& list = file.is_object() ? file.get_object() : none;
      if (list.contains("list") || !may_be_other) lists_.emplace_back(list);
    } catch (const Invalid& error) {
      throw UsageError(fmt::format("{} is no warning list: {}", path, error.what()));
    }
  }

  std::vector<WarningList> lists_;
};

}  // namespace

LocalActor known_benign() {
  const auto shared = std::make_shared<SharedState<WarningLists>>();
  const auto create = [shared](const Document& options) {
    return from_function([lists = shared->for_options(options)](Context& step) {
      if (const auto names = lists->names_for(subject_of(step)); !names.empty())
        Lookup(step).set_fields({{"known_benign", json::array(names.begin(), names.end())}});
    })(options);
  };
  LocalActor actor({.name = "known-benign", .create = create, .enabled = false, .repeatable = true},
                   Contacts::nobody);
  for (const std::string_view dtype : kIndicatorDtypes) actor.on.push_back(std::string("new.").append(dtype));
  actor.path_options = {"lists"};
  actor.keeps_others_off = [shared](const Document& options) {
    return [shared, options](const Document& subject) {
      return !shared->for_options(options)->names_for(subject).empty();
    };
  };
  return actor;
}

}  // namespace starflow
