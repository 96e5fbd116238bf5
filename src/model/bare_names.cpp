#include "model/bare_names.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::string_view kUsualSuffixes = " com net org gov edu ";
constexpr std::string_view kFileExtensions =
    " am cab java map md mk mo mov one pm ps pub py rs sh so tf zip ";
/// Suffixes that are far more often the name of a member in code.
constexpr std::string_view kMemberNames =
    " call data date dot int new next now open play post prod properties read review save search select "
    "shell "
    "show style target windows ";
constexpr std::string_view kHostLabels = " api cdn ftp imap login mail mx ns1 ns2 smtp vpn webmail www ";
/// Under these, a first label that is a plain name makes it a file or a thing in code.
constexpr std::string_view kDoubtfulSuffixes =
    " ac ai cc do email group host id in info is link name page pl run to ";
constexpr std::string_view kPlainNames =
    " config configure console destination dns document err error event file host index info install item "
    "main "
    "makefile "
    "obj os process readme req request res response run script self setup source sys test this user window ";
constexpr std::string_view kProducts =
    " ado.net asp.net vb.net java.io java.net system.io system.net chcp.com command.com ";

bool is_in_a_windows_path(std::string_view before) {
  // Two backslashes start the name of a server, unless they are the escape for one.
  if (before.ends_with("\\\\"))
    before.remove_suffix(2);
  else
    return before.ends_with('\\');
  return !before.empty() && (is_alnum(before.back()) || before.back() == ':');
}

bool stands_as_a_host(const BareName& bare) {
  // Any other number may be that of a line in a file.
  const bool has_port =
      bare.after.starts_with(':') &&
      is_word_in(
          bare.after.substr(1, bare.after.substr(0, 7).find_first_not_of("0123456789", 1) - 1).substr(0, 5),
          " 80 443 8080 8443 ");
  return bare.was_defanged || bare.before.ends_with("//") || bare.before.ends_with("*.") ||
         bare.before.ends_with('@') || has_port;
}

}  // namespace

bool reads_as_domain(const BareName& bare) {
  if (is_in_a_windows_path(bare.before)) return false;
  const std::string name = ascii_lower(bare.name);
  const std::string_view first = std::string_view(name).substr(0, name.find('.'));
  const std::string_view suffix = std::string_view(name).substr(name.rfind('.') + 1);
  const auto labels = std::ranges::count(name, '.') + 1;
  if (stands_as_a_host(bare) || (labels > 2 && is_word_in(first, kHostLabels))) return true;
  // The names of packages are domains backwards.
  if (is_word_in(name, kProducts) || (labels > 2 && is_word_in(first, " android com java javax org ")))
    return false;

  const std::string_view written_suffix = bare.name.substr(name.size() - suffix.size());
  if (is_word_in(suffix, kUsualSuffixes))
    return suffix != "net" || written_suffix == suffix || !is_word_in(first, " microsoft system ");
  // Such as "WScript.Shell", "Win32/Agent.AE", or a sentence that follows with no space.
  const bool is_mixed = std::ranges::any_of(written_suffix, is_upper) &&
                        (std::ranges::any_of(bare.name, is_lower) || bare.before.ends_with('/'));
  const bool is_mac_program = suffix == "app" && is_upper(bare.name.front());
  if (is_mixed || is_mac_program || bare.after.starts_with('(') || bare.before.ends_with('$')) return false;
  const bool has_path =
      bare.after.size() > 1 && bare.after[0] == '/' && is_alnum(bare.after[1]) && !bare.before.ends_with('/');
  if (has_path) return true;
  return !is_word_in(suffix, kFileExtensions) && !is_word_in(suffix, kMemberNames) &&
         !((labels == 2 || suffix == "name") && is_word_in(first, kPlainNames) &&
           is_word_in(suffix, kDoubtfulSuffixes));
}

}  // namespace starflow
