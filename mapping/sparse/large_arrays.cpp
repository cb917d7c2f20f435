#include "mapping/sparse/large_arrays.hpp"

#include <sys/mman.h>

#include "mapping/sparse/parallel.hpp"

namespace wafersim::sparse {
namespace {

constexpr std::size_t huge_page = 2 << 20;

}  // namespace

void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

void fault_in(void* start, std::size_t bytes) {
  prefer_huge_pages(start, bytes);
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
  for_each_index(static_cast<std::int64_t>(bytes / huge_page), 1,
                 [&](std::int64_t page) { static_cast<volatile char*>(start)[page * huge_page] = 0; });
}

}  // namespace wafersim::sparse
