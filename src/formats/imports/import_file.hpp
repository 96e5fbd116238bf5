// A file to import: which format it has, and what is in it.
#pragma once

#include <array>
#include <optional>

#include "formats/byte_window.hpp"
#include "formats/imports/findings.hpp"
#include "model/time.hpp"

namespace starflow {

inline constexpr std::array<std::string_view, 7> kImportFormats = {"text", "list", "html", "csv",
                                                                   "eml",  "stix", "misp"};
/// For the formats that are read whole.
inline constexpr std::size_t kLargestWholeImport = std::size_t{32} << 20U;

/// Bytes that can be read more than once, since their hash is needed before their content.
struct ImportFile {
  /// The bytes must outlive it.
  static ImportFile of_bytes(std::string name, std::string_view bytes);
  /// "-" is standard input. What is no regular file is first copied to a temporary one. Throws UsageError.
  static ImportFile at(const std::string& path);

  /// Without its folder. May be empty.
  std::string name;
  std::optional<Millis> modified;
  std::size_t size = 0;
  std::function<ByteSource()> open;
};

class ImportReader {
 public:
  /// With an empty `format` the file's name gives it. Throws Invalid if the file is of no use, and says what
  /// to do.
  ImportReader(ImportFile file, std::string format, std::string column);
  /// Throws Invalid for a format that is unknown, or has no columns.
  static void check(std::string_view format, std::string_view column);

  const std::string& format() const { return format_; }
  /// Throws Invalid, perhaps after some findings.
  void read(Findings& findings) const;

 private:
  ImportFile file_;
  std::string format_;
  std::string column_;
  json::value parsed_;
};

}  // namespace starflow
