// How the program uses a PE's buffers and colours.
#pragma once

#include "kernels/sptrsv/tables.hpp"

namespace wafersim::kernels::sptrsv {

inline constexpr fabric::Buffer cells_buffer{0};
inline constexpr fabric::Buffer outgoing_buffer{1};
inline constexpr std::array incoming_buffer{fabric::Buffer{2}, fabric::Buffer{3}};  ///< by Way
inline constexpr fabric::Buffer packet_buffer{4};

/// Exchanges have a colour for each side, so they never contend with each other for a link.
constexpr fabric::Color exchange_color(fabric::Side side) { return fabric::Color{0} + index(side); }
inline constexpr fabric::Color reduce_color{4};
inline constexpr fabric::Color broadcast_color = reduce_color + collective_colors;
inline constexpr int most_colors = index(broadcast_color) + 4;  ///< a chain broadcast has two each way

enum Phase { reduce_phase, solve_phase, broadcast_phase, multiply_phase };

/// How far a PE has come.
struct Cursor {
  const std::uint32_t* code;
  std::array<std::uint32_t, 2> waves;  ///< behind it, by Axis
  std::uint32_t spacing;               ///< words from one number of its packet to the next
};

}  // namespace wafersim::kernels::sptrsv
