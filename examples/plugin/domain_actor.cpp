// Turns a target such as "Example.org" into a domain document.
#include <cctype>
#include <starflow/plugin.hpp>

using namespace starflow;

static void enrich(Context& step) {
  std::string domain(text(step.input(), "target"));
  if (domain.empty()) throw Failure::permanent("the target names no domain");
  for (char& letter : domain) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  step.emit(
      {{"dtype", "domain"}, {"record", domain}, {"recordType", "A"}, {"resolvedAddresses", json::array()}},
      {.key = domain});
  step.event("emitted", json::string("Emitted domain " + domain));
}

STARFLOW_PLUGIN(actor) { actor.create = from_function(enrich); }
