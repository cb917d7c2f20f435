// Large arrays of the standard types that do not cost a page fault every 4 KiB.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace wafersim::sparse {

/// Asks for huge pages under memory that has not been touched yet.
void prefer_huge_pages(void* start, std::size_t bytes);

/// The same, and then has all threads fault the pages in, which costs more than filling them.
void fault_in(void* start, std::size_t bytes);

/// `size` zeros.
template <class T>
std::vector<T> large_vector(std::size_t size) {
  std::vector<T> result;
  result.reserve(size);
  fault_in(result.data(), size * sizeof(T));
  result.resize(size);
  return result;
}

/// `size` uninitialised elements, whose pages the threads that fill them will fault in.
template <class T>
std::unique_ptr<T[]> large_array(std::size_t size) {
  auto result = std::make_unique_for_overwrite<T[]>(size);
  prefer_huge_pages(result.get(), size * sizeof(T));
  return result;
}

}  // namespace wafersim::sparse
