#include "model/topic.hpp"

#include <algorithm>

namespace starflow {
namespace {

// A position among dot-separated words. An empty text has none.
class Words {
 public:
  explicit Words(std::string_view text) : text_(text), at_(text.empty() ? 1 : 0) {}
  bool done() const { return at_ > text_.size(); }
  std::string_view front() const { return text_.substr(at_, text_.find('.', at_) - at_); }
  void pop() { at_ += front().size() + 1; }

 private:
  std::string_view text_;
  std::size_t at_;
};

}  // namespace

bool topic_matches(std::string_view pattern_text, std::string_view key_text) {
  if (std::ranges::none_of(pattern_text, [](char letter) { return letter == '*' || letter == '#'; }))
    return pattern_text == key_text;
  Words pattern(pattern_text);
  Words key(key_text);
  // On a mismatch only the latest "#" needs to take one more word, so the time is never exponential.
  bool saw_hash = false;
  Words pattern_after_hash = pattern;
  Words key_after_hash = key;
  while (!key.done()) {
    if (!pattern.done() && pattern.front() == "#") {
      pattern.pop();
      saw_hash = true;
      pattern_after_hash = pattern;
      key_after_hash = key;
    } else if (!pattern.done() && (pattern.front() == "*" || pattern.front() == key.front())) {
      pattern.pop();
      key.pop();
    } else if (saw_hash) {
      key_after_hash.pop();
      pattern = pattern_after_hash;
      key = key_after_hash;
    } else {
      return false;
    }
  }
  while (!pattern.done() && pattern.front() == "#") pattern.pop();
  return pattern.done();
}

}  // namespace starflow
