// How the cycles of a run are spaced.
#pragma once

#include <cstdint>

#include "engine/time.hpp"

namespace wafersim::fabric {

/// The same gap between all beats, or a pattern that repeats, as on a channel that is short of credits. Offsets count
/// from the run's first cycle. It fits in four bytes, which sets the limits.
class Stride {
 public:
  static constexpr std::int32_t widest = 1 << 24;
  static constexpr Cycle longest_pattern = 30;
  static constexpr Cycle longest_period = (1 << 18) - 1;

  /// An even stride.
  constexpr Stride(std::int32_t gap) : code_(gap) {}
  /// The cycles of every `period`, up to `longest_pattern`, whose bits are set in `marks`. Bit 0 is set.
  static Stride repeating(std::uint32_t marks, Cycle period);
  /// Up to 32 beats in a row at the start of every `period`, which is at most `longest_period`.
  static Stride bursts(std::int64_t beats, Cycle period);

  bool operator==(const Stride&) const = default;
  bool is_even() const { return code_ <= widest; }
  /// Only of an even stride.
  std::int32_t gap() const { return static_cast<std::int32_t>(code_); }

  /// There are so many beats in every period.
  Cycle period() const { return is_even() ? gap() : pattern().period; }
  std::int64_t beats() const { return is_even() ? 1 : pattern().beats(); }
  bool slower_than(Stride other) const { return period() * other.beats() > other.period() * beats(); }

  /// Of beat `i`, from 0.
  Cycle offset(std::int64_t i) const { return is_even() ? i * gap() : uneven_offset(i); }
  /// How many beats have at most this offset, which is not negative.
  std::int64_t beats_by(Cycle offset) const { return is_even() ? offset / gap() + 1 : uneven_beats_by(offset); }
  /// The stride from beat `i` on, and from the beat before the first.
  Stride after(std::int64_t i) const { return is_even() ? *this : uneven_after(i); }
  Stride before() const { return after(beats() - 1); }
  /// A bit for each of the first 32 offsets that has a beat.
  std::uint32_t marks() const;

 private:
  /// An uneven stride: every `period` has beats at the `marks`, and the run starts with beat number `phase`.
  struct Pattern {
    Cycle period;
    std::uint32_t marks;
    std::int64_t phase;

    std::int64_t beats() const;
    Cycle place(std::int64_t beat) const;
  };

  static Stride of(const Pattern& pattern);
  Pattern pattern() const;
  Cycle uneven_offset(std::int64_t i) const;
  std::int64_t uneven_beats_by(Cycle offset) const;
  Stride uneven_after(std::int64_t i) const;

  std::uint32_t code_;
};

}  // namespace wafersim::fabric
