// Above the even gaps there are two kinds of code. With bit 31, the marks of a short period lie under a bit that gives
// its length. With bit 30, the fields of a burst follow: 18 bits of period, 6 of beats and 6 of phase.
#include "fabric/stride.hpp"

#include <algorithm>
#include <bit>

namespace wafersim::fabric {
namespace {

constexpr std::uint32_t marks_code = 1U << 31;
constexpr std::uint32_t burst_code = 1U << 30;

std::uint32_t bits_below(Cycle count) {
  return static_cast<std::uint32_t>((std::uint64_t{1} << std::min<Cycle>(count, 32)) - 1);
}

std::uint32_t turn_marks(std::uint32_t marks, Cycle period, Cycle by) {
  return (marks >> by | marks << (period - by)) & bits_below(period);
}

}  // namespace

std::int64_t Stride::Pattern::beats() const { return std::popcount(marks); }

Cycle Stride::Pattern::place(std::int64_t beat) const {
  const std::int64_t each = beats();
  std::uint32_t rest = marks;
  for (std::int64_t skipped = beat % each; skipped > 0; --skipped) rest &= rest - 1;
  return beat / each * period + std::countr_zero(rest);
}

Stride Stride::of(const Pattern& pattern) {
  const auto [period, marks, phase] = pattern;
  if (marks == 1) return static_cast<std::int32_t>(period);
  return static_cast<std::int32_t>(period <= longest_pattern
                                       ? marks_code | 1U << period | turn_marks(marks, period, pattern.place(phase))
                                       : burst_code | period << 12 | pattern.beats() << 6 | phase);
}

Stride::Pattern Stride::pattern() const {
  if (code_ < marks_code) return {(code_ - burst_code) >> 12, bits_below(code_ >> 6 & 63), code_ & 63};
  const Cycle period = std::bit_width(code_ - marks_code) - 1;
  return {period, code_ & bits_below(period), 0};
}

Stride Stride::repeating(std::uint32_t marks, Cycle period) {
  // With the shortest period, equal strides have equal codes.
  Cycle shortest = 1;
  while (turn_marks(marks, period, shortest) != marks) ++shortest;
  return of({shortest, marks & bits_below(shortest), 0});
}

Stride Stride::bursts(std::int64_t beats, Cycle period) { return of({period, bits_below(beats), 0}); }

Cycle Stride::uneven_offset(std::int64_t i) const {
  const Pattern all = pattern();
  return all.place(all.phase + i) - all.phase;
}

std::int64_t Stride::uneven_beats_by(Cycle offset) const {
  const auto [period, marks, phase] = pattern();
  const Cycle place = offset + phase;
  return place / period * std::popcount(marks) + std::popcount(marks & bits_below(place % period + 1)) - phase;
}

Stride Stride::uneven_after(std::int64_t i) const {
  Pattern rest = pattern();
  rest.phase = (rest.phase + i) % rest.beats();
  return of(rest);
}

std::uint32_t Stride::marks() const {
  const Pattern all = is_even() ? Pattern{gap(), 1, 0} : pattern();
  std::uint32_t marks = all.marks >> all.phase;
  for (Cycle start = all.period - all.phase; start < 32; start += all.period) marks |= all.marks << start;
  return marks;
}

}  // namespace wafersim::fabric
