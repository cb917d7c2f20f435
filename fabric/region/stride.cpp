#include "fabric/region/stride.hpp"

namespace wafersim::fabric {
namespace {

std::uint32_t bits_below(Cycle count) { return (std::uint32_t{1} << count) - 1; }

std::uint32_t turn_marks(std::uint32_t marks, Cycle period, Cycle by) {
  return (marks >> by | marks << (period - by)) & bits_below(period);
}

}  // namespace

Stride Stride::repeating(std::uint32_t marks, int period) {
  // With the shortest period, equal strides have equal codes.
  int shortest = 1;
  while (turn_marks(marks, period, shortest) != marks) ++shortest;
  marks &= bits_below(shortest);
  return marks == 1 ? shortest : -static_cast<std::int32_t>(marks | std::uint32_t{1} << shortest);
}

Cycle Stride::offset_in_pattern(std::int64_t i) const {
  const std::int64_t in_period = beats();
  std::uint32_t rest = pattern();
  for (std::int64_t skipped = i % in_period; skipped > 0; --skipped) rest &= rest - 1;
  return i / in_period * period() + std::countr_zero(rest);
}

std::int64_t Stride::beats_in_pattern(Cycle offset) const {
  return offset / period() * beats() + std::popcount(pattern() & bits_below(offset % period() + 1));
}

Stride Stride::turned(Cycle offset) const {
  const std::uint32_t top = std::bit_floor(pattern());
  return -static_cast<std::int32_t>(turn_marks(pattern() - top, period(), offset % period()) | top);
}

std::uint32_t Stride::marks() const {
  const std::uint32_t first = is_even() ? 1 : pattern() & bits_below(period());
  std::uint32_t all = 0;
  for (Cycle start = 0; start < 32; start += period()) all |= first << start;
  return all;
}

}  // namespace wafersim::fabric
