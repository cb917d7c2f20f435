// How the cycles of a run are spaced.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/time.hpp"

namespace wafersim::fabric {

/// The same gap every time, or a pattern of gaps that repeats, such as the bursts of a channel that is short of
/// credits. Offsets count from the run's first cycle.
class Stride {
 public:
  static constexpr std::int32_t widest = 1 << 24;
  static constexpr int longest_period = 30;

  constexpr Stride(std::int32_t gap) : code_(gap) {}  // NOLINT(google-explicit-constructor): a gap is a stride

  /// The cycles of every `period` whose bits are set in `marks`. Bit 0 is, and none from `period` on.
  static Stride repeating(std::uint32_t marks, int period);

  bool operator==(const Stride&) const = default;
  bool is_even() const { return code_ > 0; }
  /// Only of an even stride.
  std::int32_t gap() const { return code_; }

  /// There are so many beats in every period.
  Cycle period() const { return is_even() ? code_ : std::bit_width(pattern()) - 1; }
  std::int64_t beats() const { return is_even() ? 1 : std::popcount(pattern()) - 1; }
  bool slower_than(Stride other) const { return period() * other.beats() > other.period() * beats(); }

  /// Of beat `i`, from 0.
  Cycle offset(std::int64_t i) const { return is_even() ? i * code_ : offset_in_pattern(i); }
  /// How many beats have at most this offset, which is not negative.
  std::int64_t beats_by(Cycle offset) const {
    return code_ == 1 ? offset + 1 : is_even() ? offset / code_ + 1 : beats_in_pattern(offset);
  }
  /// The stride from beat `i` on, and from the beat before the first.
  Stride after(std::int64_t i) const { return is_even() ? *this : turned(offset_in_pattern(i)); }
  Stride before() const { return after(beats() - 1); }
  /// A bit for each of the first 32 offsets that has a beat.
  std::uint32_t marks() const;

 private:
  /// The marks of one period, under a bit that gives its length.
  std::uint32_t pattern() const { return static_cast<std::uint32_t>(-code_); }
  Cycle offset_in_pattern(std::int64_t i) const;
  std::int64_t beats_in_pattern(Cycle offset) const;
  Stride turned(Cycle offset) const;

  std::int32_t code_;  ///< the gap or, negated, the pattern
};

}  // namespace wafersim::fabric
