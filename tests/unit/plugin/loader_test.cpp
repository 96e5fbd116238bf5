#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "app/dry_run.hpp"
#include "hosts/plugin_loader.hpp"
#include "model/error.hpp"
#include "starflow/plugin.hpp"
#include "starflow/testing.hpp"
#include "support/scratch_folder.hpp"

namespace starflow {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string refusal(const std::string& name, const std::filesystem::path& library) {
  try {
    load_plugin(name, library);
    return "loaded";
  } catch (const UsageError& error) {
    return error.what();
  }
}

std::string probe_bytes() {
  std::ostringstream bytes;
  bytes << std::ifstream(PROBE_PLUGIN, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string refusal_of_bytes(const std::string& bytes) {
  const ScratchFolder folder;
  std::ofstream(folder.path() / "x.so", std::ios::binary) << bytes;
  return refusal("probe", folder.path() / "x.so");
}

// The probe, as if built with other headers: the last letter of `part` in its stamp is changed.
std::string probe_with_other(std::string_view part) {
  std::string bytes = probe_bytes();
  bytes.at(bytes.find(part, bytes.find(STARFLOW_STAMP_PREFIX)) + part.size() - 1) = '9';
  return bytes;
}

TEST(Plugin, DefinesAnActorForEachName) {
  for (const std::string name : {"one", "two"}) {
    const ActorDefinition actor = load_plugin(name, PROBE_PLUGIN);
    EXPECT_EQ(actor.name, name);
    EXPECT_THAT(actor.on, testing::ElementsAre("new.domain"));
    EXPECT_EQ(text(test::run(actor, {}).emitted.at(0).document, "by"), name);
  }
}

TEST(Plugin, ItsFailureIsCaughtAsFailure) {
  const auto result = test::run(load_plugin("probe", PROBE_PLUGIN), {{"bad", true}, {"dtype", "domain"}});
  EXPECT_TRUE(result.failure && !result.failure->retry() &&
              result.failure->what() == std::string("bad input"));
}

TEST(Plugin, FetchesAndTellsInADryRun) {
  const Config config{.actors = {load_plugin("probe", PROBE_PLUGIN)}};
  DryRun dry_run(config, "probe", {Document{{"_id", "n1"}, {"dtype", "note"}, {"word", "hello"}}});
  const auto records = dry_run.step({{"_id", "d1"}, {"dtype", "domain"}});
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(text(records[1], "actor"), "probe");
  EXPECT_EQ(text(records[1].at("tell").as_object(), "word"), "hello");
}

TEST(Plugin, RefusesEachMismatch) {
  for (const std::string_view part :
       {"ABI " STARFLOW_QUOTE(STARFLOW_PLUGIN_ABI), BOOST_LIB_VERSION, STARFLOW_CXX_LIBRARY}) {
    const std::string other = std::string(part.substr(0, part.size() - 1)) + '9';
    EXPECT_THAT(refusal_of_bytes(probe_with_other(part)),
                AllOf(HasSubstr(other), HasSubstr("needs (" STARFLOW_STAMP ")"), HasSubstr("rebuild")));
  }
}

TEST(Plugin, RefusesWhatIsNoPlugin) {
  EXPECT_THAT(refusal("probe", "absent.so"),
              AllOf(HasSubstr("actor probe"), HasSubstr("/absent.so: No such file")));
  EXPECT_THAT(refusal("probe", "/"), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal_of_bytes(std::string(200, 'x')), HasSubstr("not a shared library"));
  EXPECT_THAT(refusal_of_bytes(probe_with_other("starflow")), HasSubstr("not a Starflow plugin"));
  const std::string whole = probe_bytes();
  EXPECT_THAT(refusal_of_bytes(whole.substr(0, whole.size() / 2)), HasSubstr("cut short"));
}

TEST(Plugin, RefusesAFaultyStartHook) {
  EXPECT_THAT(refusal("throws", PROBE_PLUGIN), HasSubstr("start hook failed: no licence file"));
  EXPECT_THAT(refusal("empty", PROBE_PLUGIN), HasSubstr("did not set `create`"));
  EXPECT_THAT(refusal("idle", PROBE_PLUGIN), HasSubstr("above 0"));
}

}  // namespace
}  // namespace starflow
