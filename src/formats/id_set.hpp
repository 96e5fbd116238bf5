#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>

namespace starflow {

/// A set of any size in constant memory: a hash table of digests in a temporary file. Throws Unavailable if
/// that file cannot be written.
class IdSet {
 public:
  IdSet();
  /// False if it was there.
  bool insert(std::string_view id);
  bool contains(std::string_view id) const;

 private:
  /// All zeros is a free slot, as a hole in a file reads.
  using Digest = std::array<char, 24>;
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  struct Slot {
    std::size_t index;
    bool taken;
  };

  static File temporary_file();
  static Digest digest_of(std::string_view id);
  static Digest read(const File& file, std::size_t index);
  void write(std::size_t index, const Digest& digest);
  Slot find(const Digest& digest) const;
  void grow();

  File file_;
  std::size_t slots_ = 4096;
  std::size_t size_ = 0;
};

}  // namespace starflow
