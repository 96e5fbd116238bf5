// Grows a tree of `total` documents, ten to a parent. grow.py is the same actor in Python.
#include <starflow/plugin.hpp>

namespace {

using namespace starflow;

class Grow final : public Actor {
 public:
  explicit Grow(const Document& options)
      : total_(options.at("total").as_int64()), text_(options.at("text").as_string()) {}

  void receive(Context& step) override {
    const auto* own = step.input().if_contains("n");
    const std::int64_t first = 10 * (own == nullptr ? 0 : own->as_int64()) + 1;
    for (std::int64_t n = first; n < first + 10 && n <= total_; ++n)
      step.emit({{"dtype", "node"}, {"n", n}, {"text", text_}});
  }

 private:
  std::int64_t total_;
  std::string text_;
};

}  // namespace

STARFLOW_PLUGIN(actor) {
  actor.create = [](const Document& options) { return std::make_unique<Grow>(options); };
}
