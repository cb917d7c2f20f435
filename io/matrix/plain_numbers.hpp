// The fast path for numbers as programs write them. Up to seven digits are read at once, since a loop over digits
// mispredicts its end. Each function returns where it stopped, or null to leave the word to TextSource.
//
// The line must have an end, and `plain_overreach` bytes after that must be readable.
#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "io/matrix/text_source.hpp"

namespace wafersim::io {

inline constexpr std::size_t plain_overreach = 8;

inline const char* skip_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

struct Digits {
  std::uint64_t value;
  int count;
};

/// The digits among the next seven characters, up to the first that is none.
inline Digits leading_digits(const char* at) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  if constexpr (std::endian::native == std::endian::big) bytes = std::byteswap(bytes);
  bytes ^= '0' * each_byte;
  const std::uint64_t above_nine = ((bytes + (0x80 - 10) * each_byte) | bytes) & 0x80 * each_byte;
  const int count = std::countr_zero(above_nine | std::uint64_t{1} << 63) / 8;
  // With zeros shifted in before them, neighbours join into numbers of two digits, then four, then eight.
  bytes = bytes << 8 * (7 - count) << 8;
  bytes = (bytes * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  bytes = (bytes * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return {bytes * (std::uint64_t{10000} << 32 | 1) >> 32, count};
}

inline constexpr std::array powers_of_ten{1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};

/// A number from 1 to `size`, as an index from 0.
inline const char* read_plain_index(const char* at, std::int32_t size, std::int32_t& index) {
  auto [value, count] = leading_digits(at);
  if (at[count] > ' ') {
    const Digits more = leading_digits(at + count);
    value = value * powers_of_ten[more.count] + more.value;
    count += more.count;
  }
  index = static_cast<std::int32_t>(value - 1);
  return value - 1 < static_cast<std::uint64_t>(size) && at[count] <= ' ' ? at + count : nullptr;
}

/// Short decimals are a quotient of two whole numbers that fp64 holds exactly, so it is rounded correctly.
inline const char* read_plain_magnitude(const char* at, const char* end, double& value) {
  const Digits whole = leading_digits(at);
  const char* point = at + whole.count;
  if (whole.count > 0 && *point <= ' ') {
    value = static_cast<std::int32_t>(whole.value);
    return point;
  }
  if (whole.count > 0 && *point == '.') {
    if (const Digits fraction = leading_digits(point + 1); point[1 + fraction.count] <= ' ') {
      const std::int32_t scale = powers_of_ten[fraction.count];
      value = static_cast<double>(static_cast<std::int64_t>(whole.value * scale + fraction.value)) / scale;
      return point + 1 + fraction.count;
    }
  }
  const auto [stop, error] = fast_float::from_chars(at, end, value);
  return error == std::errc() && *at != '-' && std::isfinite(value) && *stop <= ' ' ? stop : nullptr;
}

/// Takes the sign without a branch, which would be a coin toss.
inline const char* read_plain_value(const char* at, const char* end, double& value) {
  const std::uint64_t negative = *at == '-' ? 1 : 0;
  double magnitude = 0;
  at = read_plain_magnitude(at + negative, end, magnitude);
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(magnitude) | negative << 63);
  return at;
}

}  // namespace wafersim::io
