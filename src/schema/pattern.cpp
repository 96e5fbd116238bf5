#include "schema/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"

namespace starflow::schema {
namespace {

// RE2's own \s knows ASCII alone.
constexpr std::string_view kSpaces =
    R"(\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF})";
constexpr std::string_view kNonSpaces =
    R"(\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E})"
    R"(\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF})";

constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kShortCategories{
    {{"Letter", "L"},
     {"Lowercase_Letter", "Ll"},
     {"Uppercase_Letter", "Lu"},
     {"Mark", "M"},
     {"Number", "N"},
     {"Decimal_Number", "Nd"},
     {"digit", "Nd"},
     {"Punctuation", "P"},
     {"Symbol", "S"},
     {"Separator", "Z"},
     {"Control", "Cc"}}};

// Respells a pattern for RE2.
class Translator {
 public:
  explicit Translator(std::string_view source) : rest_(source) {}

  std::string translate() {
    std::string out;
    while (!rest_.empty()) out += token();
    return out;
  }

 private:
  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Invalid("the pattern ends too early");
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view take_until(char closer) {
    const auto taken = take(rest_.find(closer));
    take(1);
    return taken;
  }

  std::string token() {
    if (skip("\\")) return escape();
    if (in_class_) {
      if (skip("[")) return R"(\[)";
      in_class_ = !rest_.starts_with(']');
    } else {
      if (skip(".")) return R"([^\n\r\x{2028}\x{2029}])";
      if (skip("[]")) return R"([^\x00-\x{10FFFF}])";
      if (skip("[^]")) return R"([\x00-\x{10FFFF}])";
      if (skip("(?")) return group();
      in_class_ = rest_.starts_with('[');
    }
    return std::string(take(1));
  }

  std::string group() {
    if (skip("=") || skip("!") || skip("<=") || skip("<!")) throw Invalid("look-around is not supported");
    if (skip("<")) {
      take_until('>');
    } else if (!skip(":")) {
      throw Invalid("inline flags are not supported");
    }
    return "(?:";
  }

  std::string escape() {
    const char letter = take(1).front();
    if (letter == 's' || letter == 'S') {
      const auto ranges = letter == 's' ? kSpaces : kNonSpaces;
      return in_class_ ? std::string(ranges) : fmt::format("[{}]", ranges);
    }
    if (letter == 'p' || letter == 'P') return fmt::format("\\{}{{{}}}", letter, property());
    if (letter == 'u') return code_point(unicode_escape());
    if (letter == 'x') return code_point(hexadecimal(take(2)));
    if (letter == 'c') return code_point(static_cast<unsigned char>(take(1).front()) % 32U);
    if (letter == 'b' && in_class_) return code_point('\b');
    if (letter == '0' && rest_.find_first_of("0123456789") != 0) return code_point(0);
    if (letter == 'k' || (letter >= '1' && letter <= '9')) throw Invalid("back-references are not supported");
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 &&
        std::string_view("bBdDwWfnrtv").find(letter) == std::string_view::npos) {
      throw Invalid(fmt::format("the escape \\{} is not supported", letter));
    }
    return {'\\', letter};
  }

  std::string_view property() {
    if (!skip("{")) throw Invalid("\\p needs a name in braces");
    for (const auto* prefix : {"General_Category=", "gc=", "Script=", "sc="}) skip(prefix);
    const auto name = take_until('}');
    const auto* known =
        std::ranges::find_if(kShortCategories, [&](const auto& names) { return names.first == name; });
    return known == kShortCategories.end() ? name : known->second;
  }

  unsigned unicode_escape() {
    if (skip("{")) return hexadecimal(take_until('}'));
    const auto unit = hexadecimal(take(4));
    if (unit < 0xd800 || unit > 0xdfff) return unit;
    const auto low = unit < 0xdc00 && skip("\\u") ? hexadecimal(take(4)) : 0;
    if (low < 0xdc00 || low > 0xdfff) throw Invalid("half of a surrogate pair is not supported");
    return 0x10000 + ((unit - 0xd800) << 10U) + (low - 0xdc00);
  }

  static unsigned hexadecimal(std::string_view digits) {
    unsigned number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, 16);
    if (error != std::errc() || end != digits.end()) {
      throw Invalid(fmt::format("\"{}\" is not hexadecimal", printable(digits)));
    }
    return number;
  }

  static std::string code_point(unsigned number) { return fmt::format("\\x{{{:X}}}", number); }

  std::string_view rest_;
  bool in_class_ = false;
};

}  // namespace

Pattern::Pattern(std::string_view source) : source_(source) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  compiled_ = std::make_shared<const RE2>(Translator(source).translate(), options);
  if (!compiled_->ok()) throw Invalid("the pattern cannot be used: " + printable(compiled_->error()));
}

bool Pattern::found_in(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

}  // namespace starflow::schema
