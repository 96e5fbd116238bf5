#include "cli/allocator.hpp"

#ifdef STARFLOW_MIMALLOC
#include <malloc.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <memory>

// NOLINTBEGIN(misc-new-delete-overloads,cppcoreguidelines-no-malloc): mimalloc's `new` is `malloc`

namespace {

constexpr std::size_t kLargeBlock = std::size_t{1} << 20U;

// An idle thread keeps the pages that it has freed. With large documents that is some 13 MiB for each.
void free_block(void* block, std::size_t size) {
  if (size >= kLargeBlock) {
    const auto page = static_cast<std::size_t>(getpagesize());
    void* start = block;
    std::align(page, page, start, size);
    madvise(start, size / page * page, MADV_DONTNEED);
  }
  std::free(block);
}

}  // namespace

// A large block starts a page, so few others need be asked for their size.
void operator delete(void* block) noexcept {
  free_block(block, reinterpret_cast<std::uintptr_t>(block) % 4096 == 0 ? malloc_usable_size(block) : 0);
}

void operator delete(void* block, std::size_t size) noexcept { free_block(block, size); }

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
