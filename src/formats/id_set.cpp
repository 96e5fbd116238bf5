#include "formats/id_set.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "model/hash.hpp"
#include "ports/unavailable.hpp"

namespace starflow {
namespace {

[[noreturn]] void throw_temporary_file_error() {
  throw Unavailable("cannot use a temporary file: " + std::generic_category().message(errno));
}

}  // namespace

IdSet::IdSet() : file_(temporary_file()) {}

bool IdSet::insert(std::string_view id) {
  const Digest digest = digest_of(id);
  const Slot slot = find(digest);
  if (slot.taken) return false;
  write(slot.index, digest);
  if (2 * ++size_ > slots_) grow();
  return true;
}

bool IdSet::contains(std::string_view id) const { return find(digest_of(id)).taken; }

IdSet::File IdSet::temporary_file() {
  File file(std::tmpfile(), std::fclose);
  if (!file || fcntl(fileno(file.get()), F_SETFD, FD_CLOEXEC) != 0) throw_temporary_file_error();
  return file;
}

IdSet::Digest IdSet::digest_of(std::string_view id) {
  Digest digest{};
  sha256_hex(id).copy(digest.data(), digest.size());
  return digest;
}

IdSet::Digest IdSet::read(const File& file, std::size_t index) {
  Digest digest{};
  if (pread(fileno(file.get()), digest.data(), digest.size(), static_cast<off_t>(index * digest.size())) < 0)
    throw_temporary_file_error();
  return digest;
}

void IdSet::write(std::size_t index, const Digest& digest) {
  if (pwrite(fileno(file_.get()), digest.data(), digest.size(), static_cast<off_t>(index * digest.size())) !=
      std::ssize(digest))
    throw_temporary_file_error();
}

IdSet::Slot IdSet::find(const Digest& digest) const {
  for (std::size_t index = std::hash<std::string_view>()({digest.data(), digest.size()});; ++index) {
    const Digest held = read(file_, index % slots_);
    if (held == digest || held == Digest()) return {index % slots_, held == digest};
  }
}

void IdSet::grow() {
  const File old = std::exchange(file_, temporary_file());
  const std::size_t old_slots = std::exchange(slots_, 4 * slots_);
  for (std::size_t index = 0; index < old_slots; ++index) {
    if (const Digest digest = read(old, index); digest != Digest()) write(find(digest).index, digest);
  }
}

}  // namespace starflow
