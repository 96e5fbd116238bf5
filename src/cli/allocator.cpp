#include "cli/allocator.hpp"

#ifdef STARFLOW_MIMALLOC
#include <malloc.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

// NOLINTBEGIN(misc-new-delete-overloads,cppcoreguidelines-no-malloc): mimalloc's `new` is `malloc`

// An idle thread keeps the pages that it has freed. With large documents that is some 13 MiB for each.
void operator delete(void* block) noexcept {
  constexpr std::size_t kLarge = std::size_t{1} << 20U;
  if (std::size_t size = malloc_usable_size(block); size >= kLarge) {
    const auto page = static_cast<std::size_t>(getpagesize());
    void* start = block;
    std::align(page, page, start, size);
    madvise(start, size / page * page, MADV_DONTNEED);
  }
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

// NOLINTEND(misc-new-delete-overloads,cppcoreguidelines-no-malloc)
#endif

namespace starflow::cli {

void tune_allocator() {
#ifdef STARFLOW_MIMALLOC
  // By default it gives pages back after 25 ms, so each batch would fault in again what the last one freed.
  mi_option_set(mi_option_decommit_delay, 250);
#endif
}

}  // namespace starflow::cli
