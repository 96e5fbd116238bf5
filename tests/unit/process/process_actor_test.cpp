#include "hosts/process_actor.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "hosts/error_log.hpp"
#include "hosts/spawn.hpp"
#include "model/error.hpp"
#include "model/json.hpp"

namespace starflow {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

struct FakeStep final : Context {
  Document given;
  std::optional<Document> named;
  std::vector<Document> emitted;
  std::vector<std::string> calls;
  std::function<bool()> stop = [] { return false; };

  const Document& input() const override { return given; }
  const Document* document() const override { return named ? &*named : nullptr; }
  std::string_view step() const override { return "s1"; }
  std::string_view parent_id() const override { return {}; }
  std::chrono::duration<double> timeout() const override { return std::chrono::seconds(60); }
  std::string emit(Document output, const EmitOptions& options) override {
    if (output.contains("invalid")) throw Failure::permanent("invalid output");
    calls.push_back("emit " + options.key + " " + options.predicate);
    emitted.push_back(std::move(output));
    return "id";
  }
  void update(Document patch) override { calls.push_back("update " + to_json(patch)); }
  void target(Document target) override { calls.push_back("target " + to_json(target)); }
  void relate(const Relation& link) override {
    calls.push_back(link.source + link.predicate + link.target + link.note);
  }
  void event(std::string_view type, json::value details) override {
    calls.push_back(std::string(type) + to_json(details));
  }
  void tell(std::string_view /*actor*/, Document /*message*/) override {}
  bool has_actor(std::string_view /*name*/) const override { return false; }
  std::optional<Document> fetch(std::string_view /*id*/) override { return std::nullopt; }
  bool in_scope(std::string_view /*subject*/) const override { return true; }
  bool stop_requested() const override { return stop(); }
};

std::unique_ptr<Actor> actor_of(std::vector<std::string> command) {
  return make_process_actor({"probe", std::move(command), "/usr", {.max_document_bytes = 100'000}},
                            {{"depth", 2}});
}

// Runs the Python statements in each input's "code".
std::unique_ptr<Actor> python_actor() {
  return actor_of({"/usr/bin/python3", "-Sc", R"(
import json, os, sys, time
def say(**line): print(json.dumps(line), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    exec(request["input"]["code"])
)"});
}

// "done", or the kind of failure and its message.
std::string outcome(Actor& actor, FakeStep& step) {
  try {
    actor.receive(step);
    return "done";
  } catch (const Failure& failure) {
    return std::string(failure.retry() ? "retry: " : "permanent: ") + failure.what();
  }
}

std::string run_code(Actor& actor, const std::string& code, FakeStep&& step = {}) {
  step.given["code"] = code;
  return outcome(actor, step);
}

json::value evaluate(Actor& actor, const std::string& expression) {
  FakeStep step;
  step.given["code"] = "say(emit={'value': " + expression + "}); say(done=True)";
  EXPECT_EQ(outcome(actor, step), "done");
  EXPECT_EQ(step.calls.size(), 1);
  return step.emitted.at(0).at("value");
}

std::int64_t pid_of(Actor& actor) { return evaluate(actor, "os.getpid()").as_int64(); }

bool ends_soon(std::int64_t pid) {
  for (int attempt = 0; attempt < 30'000; ++attempt) {
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
    if (status.empty() || status.find(") Z ") != std::string::npos) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

constexpr const char* kStartGrandchild = "os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '300')";

TEST(ProcessActor, SpeaksTheProtocol) {
  FakeStep step;
  step.named = Document{{"_id", "d"}};
  step.given["code"] = R"(
del request["input"]
say(emit=request, key="k", predicate="p"); print("\r"); say(update={"a": 1}); say(target={"b": 2})
say(relate={"source": "s", "target": "t", "predicate": ">", "note": "!"})
say(event={"eventType": "seen", "details": "x"}); print('{"done": true}\r\n', flush=True))";
  EXPECT_EQ(outcome(*python_actor(), step), "done");
  EXPECT_THAT(step.calls,
              ElementsAre("emit k p", R"(update {"a":1})", R"(target {"b":2})", "s>t!", R"(seen"x")"));
  EXPECT_EQ(to_json(step.emitted.at(0)), R"({"step":"s1","options":{"depth":2},"document":{"_id":"d"}})");
}

TEST(ProcessActor, TheChildOutlivesAnErrorThatItReports) {
  const auto actor = python_actor();
  const auto pid = pid_of(*actor);
  EXPECT_EQ(run_code(*actor, "say(error='no')"), "permanent: no");
  EXPECT_EQ(run_code(*actor, "say(error='later', retry=True); print(flush=True)"), "retry: later");
  EXPECT_EQ(pid_of(*actor), pid);
}

TEST(ProcessActor, AFaultHarmsOnlyItsOwnStep) {
  const std::vector<std::pair<std::string, testing::Matcher<std::string>>> faults = {
      {"1 / 0", AllOf(StartsWith("retry"), HasSubstr("status 1"), HasSubstr("ZeroDivisionError"))},
      {"os.kill(os.getpid(), 15)", HasSubstr("SIGTERM")},
      {std::string(kStartGrandchild) + "; os._exit(3)", HasSubstr("status 3")},
      {"os.close(1); time.sleep(300)", HasSubstr("closed its standard output")},
      {"print('hello\\x1b', flush=True)",
       AllOf(StartsWith("retry"), HasSubstr("not the protocol"), HasSubstr("hello "))},
      {"say(emit={}, kye='k')", HasSubstr("unknown member \"kye\"")},
      {"say(emit=[])", HasSubstr("must be an object")},
      {"say(done=False)", HasSubstr("must be true")},
      {"while True: os.write(1, b'x' * 9999)", HasSubstr("max_document_bytes")},
      {"say(emit={'invalid': 1}); say(done=True)", "permanent: invalid output"},
      {"os.write(1, b'{\"done\":true}\\n{\"emit\":{}}\\n')", "done"},
      {"say(done=True); __import__('select').select([0], [], []); say(emit={}); time.sleep(300)", "done"},
      {"say(done=True); __import__('select').select([0], [], []); os._exit(0)", "done"},
      {"os.write(1, b'{\"done\":true}'); os._exit(0)", "done"}};
  const auto actor = python_actor();
  auto pid = pid_of(*actor);
  for (const auto& [code, expected] : faults) {
    EXPECT_THAT(run_code(*actor, code), expected) << code;
    EXPECT_TRUE(ends_soon(std::exchange(pid, pid_of(*actor)))) << code;
  }
}

TEST(ProcessActor, StopsAHangOrAFlood) {
  for (const std::string rest :
       {"exec sleep 300", "exec yes ''", "exec yes '{\"update\":{}}'", "exec yes 3>&1 >&2"}) {
    FakeStep step;
    step.stop = [&, checks = 0]() mutable { return !step.emitted.empty() && ++checks > 5; };
    const auto actor = actor_of({"sh", "-c", R"(read -r _; echo "{\"emit\":{\"pid\":$$}}"; )" + rest});
    EXPECT_THAT(outcome(*actor, step), StartsWith("retry: the process was stopped"));
    EXPECT_TRUE(ends_soon(integer_at(step.emitted.at(0), "pid")));
  }
}

TEST(ProcessActor, ALargeInputNeitherDeadlocksNorRaisesSigpipe) {
  FakeStep step;
  step.given["text"] = std::string(1'000'000, 'x');
  const std::string early =
      R"(yes '{"update":{}}' | head -n 20000; head -n 1 >/dev/null; echo '{"done":true}')";
  EXPECT_EQ(outcome(*actor_of({"sh", "-c", early}), step), "done");
  EXPECT_EQ(step.calls.size(), 20'000);
  EXPECT_THAT(outcome(*actor_of({"bin/false"}), step), HasSubstr("status 1"));
}

TEST(ProcessActor, TheChildStartsClean) {
  Descriptor inheritable;
  inheritable.reset(::open("/dev/null", O_RDONLY));
  ::setenv("COUCHDB_PASSWORD", "made-up", 1);
  ::setenv("COUCHDB_USER", "reader", 1);
  const auto actor = python_actor();
  EXPECT_EQ(to_json(evaluate(*actor,
                             "[os.getenv('COUCHDB_PASSWORD'), os.getenv('COUCHDB_USER'), os.getcwd(),"
                             " os.getpgrp() == os.getpid(), len(os.listdir('/proc/self/fd')) - 1]")),
            R"([null,"reader","/usr",true,3])");

  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  std::thread([] {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    // grep shows its own masks as lines that are not the protocol.
    EXPECT_THAT(run_code(*actor_of({"grep", "SigBlk", "/proc/self/status"}), ""),
                HasSubstr(" 0000000000000000"));
    EXPECT_THAT(run_code(*actor_of({"sh", "-c", "kill -PIPE $$"}), ""), HasSubstr("SIGPIPE"));
  }).join();
  std::signal(SIGPIPE, previous);
}

TEST(ProcessActor, LeavesNoProcessBehind) {
  auto actor = python_actor();
  const auto grandchild = evaluate(*actor, kStartGrandchild).as_int64();
  EXPECT_EQ(run_code(*actor, "say(done=True); time.sleep(300)"), "done");
  actor.reset();
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_TRUE(ends_soon(grandchild));
}

TEST(ProcessActor, LeavesNoProcessBehindWhenTheHostIsKilled) {
  Pipe report;
  std::array<std::int64_t, 2> pids{};
  const pid_t host = ::fork();
  if (host == 0) {
    const auto actor = python_actor();
    pids = {pid_of(*actor), evaluate(*actor, kStartGrandchild).as_int64()};
    run_code(*actor, "say(done=True); time.sleep(300)");
    [[maybe_unused]] const auto written = ::write(report.write_end.get(), pids.data(), sizeof pids);
    ::raise(SIGKILL);
  }
  report.write_end.reset();
  ASSERT_EQ(::read(report.read_end.get(), pids.data(), sizeof pids), sizeof pids);
  reap(host);
  EXPECT_TRUE(ends_soon(pids[0]));
  EXPECT_TRUE(ends_soon(pids[1]));
}

TEST(ProcessActor, NamesAProgramThatCannotRun) {
  EXPECT_THAT([] { actor_of({"no-such-program"}); },
              ThrowsMessage<UsageError>(HasSubstr("probe: cannot find")));
  EXPECT_THAT([] { actor_of({"./absent"}); }, ThrowsMessage<UsageError>(HasSubstr("No such file")));
  EXPECT_THAT([] { actor_of({STARFLOW_SOURCE_DIR "/CMakeLists.txt"}); },
              ThrowsMessage<UsageError>(HasSubstr("not executable")));
  EXPECT_THAT([] { actor_of({}); }, ThrowsMessage<UsageError>(HasSubstr("empty")));

  const std::string script = testing::TempDir() + "starflow-script-" + std::to_string(::getpid());
  std::ofstream(script) << "#!/absent/interpreter\n";
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  EXPECT_THAT(run_code(*actor_of({script}), ""), HasSubstr("check its #! line"));
  std::filesystem::remove(script);
}

TEST(ErrorLog, BoundsWhatItLogs) {
  testing::internal::CaptureStderr();
  ErrorLog errors("probe");
  errors.append(std::string(100'000, 'x') + "\n");
  for (int i = 0; i < 20'000; ++i) errors.append("line\n");
  errors.append("last");
  errors.flush();
  const std::string logged = testing::internal::GetCapturedStderr();
  EXPECT_THAT(logged, AllOf(HasSubstr("probe: " + std::string(1000, 'x') + "…\n"), HasSubstr("left out")));
  EXPECT_LT(std::ranges::count(logged, '\n'), 10'000);
  EXPECT_EQ(errors.last_line(), "last");
}

}  // namespace
}  // namespace starflow
