// Asks for memory ahead of its use. A miss of the host's cache costs as much as a whole event.
#pragma once

#include <cstddef>

namespace wafersim::engine {

/// Fetches the cache line of an address, which need not be valid.
[[gnu::always_inline]] inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // Without an effect that it can see, g++ drops every call of a function that only prefetches.
  asm volatile("");
}

/// Fetches the whole of a small record.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T& record) {
  static_assert(sizeof(T) <= 128);
  const auto* bytes = reinterpret_cast<const std::byte*>(&record);
  prefetch_line(bytes);
  if (sizeof(T) > 64) prefetch_line(bytes + sizeof(T) / 2);
  if (sizeof(T) > alignof(T)) prefetch_line(bytes + sizeof(T) - 1);
}

}  // namespace wafersim::engine
