#include "cli/trace_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/output.hpp"
#include "graph/traces.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::cli {
namespace {

constexpr std::size_t kMostTreeSteps = 200'000;
constexpr std::size_t kDeepestTree = 200;

std::string step_label(const Document& step) {
  const std::string_view state = string_at(step, step.contains("owner_state") ? "owner_state" : "state");
  std::string label = cell(step, "actor");
  if (flag_at(step, "shared")) label += fmt::format(" [shared, belongs to trace {}]", cell(step, "owner"));
  if (step.contains("reason")) {
    label += fmt::format(": stopped ({})", cell(step, "reason"));
  } else if (state == "open") {
    label += step.contains("due") ? fmt::format(": waits until {}", cell(step, "due")) : ": open";
  } else if (state != "done" && state != "shared") {
    label += state == "handed_off" ? ": handed off" : fmt::format(": {}", state);
  }
  if (step.contains("message")) label += fmt::format(" ({})", cell(step, "message", 200));
  if (step.contains("left_out"))
    label += fmt::format(": {} left out (fanout)", grouped(integer_at(step, "left_out")));
  return label;
}

class TraceTree {
 public:
  TraceTree(const Env& env, const Document& trace, std::size_t most_lines)
      : root_(string_at(trace, "root_id")), lines_left_(most_lines) {
    Paging paging{.limit = 1000};
    std::size_t count = 0;
    do {
      Listing page = list_steps(env, std::string(string_at(trace, "id")), paging);
      count += page.items.size();
      for (auto& step : page.items)
        steps_on_[std::string(string_at(step.get_object(), "input_id"))].push_back(
            std::move(step.get_object()));
      paging.after = std::move(page.next);
    } while (!paging.after.empty() && count < kMostTreeSteps);
    partial_ = !paging.after.empty();
    adopt_orphans();
  }

  void print() {
    print_document(root_, "", "", "", 0);
    if (partial_)
      print_line("… and more; --limit draws more lines, and `export --trace` gives all the documents.");
  }

 private:
  // A transient, a relation or an external actor's output is listed by no step, so it hangs from its parent.
  void adopt_orphans() {
    std::set<std::string> listed{root_};
    for (auto& [input, steps] : steps_on_) {
      std::ranges::sort(steps, {}, [](const Document& step) { return string_at(step, "actor"); });
      for (const auto& step : steps) {
        for (const auto* key : {"outputs", "updates"}) {
          for (const auto& id : array_at(step, key)) {
            if (id.get_string() != input) listed.emplace(id.get_string());
          }
        }
      }
    }
    for (const auto& [input, steps] : steps_on_) {
      if (listed.contains(input)) continue;
      const std::string parent(string_at(steps.front(), "parent_id"));
      orphans_of_[parent != input && (listed.contains(parent) || steps_on_.contains(parent)) ? parent : root_]
          .push_back(input);
    }
  }

  bool line(const std::string& text) {
    if (lines_left_ == 0) return partial_ = true, false;
    --lines_left_;
    print_line(text);
    return true;
  }

  // Calls `draw` with the start of a child's own line, and of the lines below it.
  template <class Draw>
  static void child(const std::string& indent, std::size_t& left, const Draw& draw) {
    --left;
    draw(indent + (left == 0 ? "└─ " : "├─ "), indent + (left == 0 ? "   " : "│  "));
  }

  void print_document(const std::string& id, std::string_view note, const std::string& lead,
                      const std::string& indent, std::size_t depth) {
    const auto& steps = steps_on_[id];
    const auto& orphans = orphans_of_[id];
    std::size_t left = steps.size() + orphans.size();
    const bool first = drawn_.insert(id).second;
    if (!line(fmt::format("{}{}{}{}", lead, printable(id, 200), note,
                          first || left == 0 || !note.empty() ? "" : " (see above)")) ||
        !first)
      return;
    if (depth >= kDeepestTree) {
      partial_ = true;
      return;
    }
    for (const auto& step : steps) {
      child(indent, left,
            [&](const std::string& own, const std::string& below) { print_step(step, own, below, depth); });
    }
    for (const auto& orphan : orphans) {
      child(indent, left, [&](const std::string& own, const std::string& below) {
        print_document(orphan, "", own, below, depth + 1);
      });
    }
  }

  void print_step(const Document& step, const std::string& lead, const std::string& indent,
                  std::size_t depth) {
    if (!line(lead + step_label(step))) return;
    std::map<std::string, std::string_view> outputs;
    for (const auto& id : array_at(step, "outputs")) outputs[std::string(id.get_string())] = "";
    for (const auto& id : array_at(step, "updates")) outputs[std::string(id.get_string())] = " (updated)";
    std::size_t left = outputs.size();
    for (const auto& output : outputs) {
      child(indent, left, [&](const std::string& own, const std::string& below) {
        print_document(output.first, output.second, own, below, depth + 1);
      });
    }
  }

  std::string root_;
  std::size_t lines_left_;
  bool partial_ = false;
  std::map<std::string, std::vector<Document>> steps_on_;
  std::map<std::string, std::vector<std::string>> orphans_of_;
  std::set<std::string> drawn_;
};

}  // namespace

void print_trace_tree(const Env& env, const Document& trace, std::size_t most_lines) {
  TraceTree(env, trace, most_lines).print();
}

}  // namespace starflow::cli
