#include "formats/imports/import_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "formats/imports/readers.hpp"
#include "formats/reader.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow {
namespace {

constexpr std::size_t kLargestPipedImport = std::size_t{4} << 30U;
constexpr std::size_t kCopiedAtATime = std::size_t{1} << 20U;

// Only so far, in case it grows meanwhile.
ByteSource limited(ByteSource source, std::size_t size) {
  return [source = std::move(source), size](std::span<char> into) mutable {
    const std::size_t count = size == 0 ? 0 : source(into.first(std::min(into.size(), size)));
    size -= count;
    return count;
  };
}

ImportFile copy_of(const ByteSource& source) {
  const auto fail = [] {
    throw UsageError("cannot use a temporary file: " + std::generic_category().message(errno));
  };
  std::FILE* made = std::tmpfile();
  if (made == nullptr) fail();
  const std::shared_ptr<std::FILE> copy(made, std::fclose);
  std::size_t size = 0;
  for (std::string bytes; !(bytes = read_up_to(source, kCopiedAtATime)).empty();) {
    if (size += bytes.size(); size > kLargestPipedImport)
      throw UsageError("at most 4 GiB can be imported from a pipe; save it as a file");
    if (std::fwrite(bytes.data(), bytes.size(), 1, made) != 1 || std::fflush(made) != 0) fail();
  }
  const auto open = [copy, fail] {
    return [copy, fail, offset = off_t{0}](std::span<char> into) mutable {
      const ssize_t count = ::pread(fileno(copy.get()), into.data(), into.size(), offset);
      if (count < 0) fail();
      offset += count;
      return static_cast<std::size_t>(count);
    };
  };
  return {.size = size, .open = open};
}

void refuse_what_is_not_text(std::string_view start) {
  constexpr std::string_view kUnpack =
      "it is an archive, or compressed; unpack it, and import the files in it";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kKinds = {
      {{"%PDF-", "it is a PDF; convert it to text, as with `pdftotext -layout`, and import that"},
       {"PK\3\4", "it is an Excel or Word file, or a ZIP archive; save it as CSV or as text, or unpack it"},
       {"\xD0\xCF\x11\xE0", "it is an Excel, Word or Outlook file; save it as CSV, as text or as .eml"},
       {"\xFF\xFE", "it is UTF-16; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`"},
       {"\xFE\xFF", "it is UTF-16; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`"},
       {"\x1F\x8B", kUnpack},
       {"7z\xBC\xAF", kUnpack},
       {"Rar!\x1A", kUnpack},
       {"BZh91AY", kUnpack},
       {"\xFD"
        "7zXZ",
        kUnpack},
       {"\x28\xB5\x2F\xFD", kUnpack}}};
  for (const auto& [mark, advice] : kKinds) {
    if (start.starts_with(mark)) throw Invalid(std::string(advice));
  }
  if (start.find('\0') == std::string_view::npos) return;
  throw Invalid(
      "it is not UTF-8 text. If it is UTF-16, convert it with `iconv -f UTF-16LE -t UTF-8`; if it is an "
      "archive, unpack it");
}

std::string format_named_by(std::string_view name) {
  const std::string extension = ascii_lower(name.substr(std::min(name.rfind('.'), name.size())));
  if (extension == ".tsv") return "csv";
  if (extension == ".htm") return "html";
  return is_word_in(extension, " .csv .eml .html .json .misp .stix ") ? extension.substr(1) : "text";
}

}  // namespace

ImportFile ImportFile::of_bytes(std::string name, std::string_view bytes) {
  return {.name = std::move(name), .size = bytes.size(), .open = [bytes] { return read_from(bytes); }};
}

ImportFile ImportFile::at(const std::string& path) {
  const ByteSource source = open_input(path);
  struct stat status {};
  ImportFile file;
  if (path == "-" || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    file = copy_of(source);
  } else {
    file = {.modified = Millis{status.st_mtim.tv_sec} * 1000,
            .size = static_cast<std::size_t>(status.st_size)};
    file.open = [path, size = file.size] { return limited(open_input(path), size); };
  }
  file.name = path == "-" ? "" : std::filesystem::path(path).filename().string();
  return file;
}

void ImportReader::check(std::string_view format, std::string_view column) {
  if (!format.empty() && std::ranges::count(kImportFormats, format) == 0)
    throw Invalid(
        fmt::format("the format \"{}\" is not one of: {}", printable(format), join(kImportFormats)));
  if (!column.empty() && !format.empty() && format != "csv")
    throw Invalid(fmt::format("only the format csv has columns, and this is read as {}", format));
}

ImportReader::ImportReader(ImportFile file, std::string format, std::string column)
    : file_(std::move(file)),
      format_(format.empty() ? format_named_by(file_.name) : std::move(format)),
      column_(std::move(column)) {
  refuse_what_is_not_text(read_up_to(file_.open(), 512));
  if (!is_word_in(format_, " csv list text ") && file_.size > kLargestWholeImport)
    throw TooLarge(fmt::format(
        "a file of the format {} may have at most 32 MiB; split it, or read it as text", format_));
  if (is_word_in(format_, " json misp stix "))
    parsed_ = parse_json(without_bom(read_up_to(file_.open(), file_.size)), kOwnNesting);
  if (format_ == "json") format_ = is_stix(parsed_) ? "stix" : is_misp(parsed_) ? "misp" : "";
  if (format_.empty()) {
    throw Invalid(
        "this JSON is neither STIX 2 nor MISP. Give the format text to take the indicators in it, or use "
        "`starflow run` if it holds documents");
  }
  check(format_, column_);
}

void ImportReader::read(Findings& findings) const {
  if (format_ == "text") return read_text(file_.open(), findings);
  if (format_ == "list") return read_list(file_.open(), findings);
  if (format_ == "csv") return read_csv(file_.open(), column_, findings);
  if (format_ == "stix") return read_stix(parsed_, findings);
  if (format_ == "misp") return read_misp(parsed_, findings);
  const std::string bytes = read_up_to(file_.open(), file_.size);
  format_ == "html" ? read_html(bytes, nullptr, findings) : read_mail(bytes, findings);
}

}  // namespace starflow
