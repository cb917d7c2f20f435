// From Brook to scalar C: one function that computes one cell, with its helpers inlined.
//
//   void cell(int x, int y, int z, char* memory)
//
// Each component of each argument has a slot of that memory, laid out so that an address shows which element of which
// argument it is. Nothing so large is ever allocated: the function is only analysed and interpreted.
#pragma once

#include <string>
#include <vector>

#include "mapping/brook/declarations.hpp"
#include "mapping/stencil/body.hpp"

namespace wafersim::brook {

inline constexpr std::string_view cell_function = "cell";
inline constexpr std::int64_t slot_bytes = std::int64_t{1} << 54;
inline constexpr std::int64_t element_bytes = 8;
/// Elements from one row of a slot to the next, and rows from one layer to the next. A deep stream runs past the end of
/// its slot: with an odd pitch, its cells do not fall on the starts of other slots, where the parameters are.
inline constexpr std::int64_t slot_pitch = 1'000'003;
inline constexpr int most_slots = stencil::most_planes;

/// From the start of a slot, in bytes.
constexpr std::int64_t place_in_slot(stencil::Point element) {
  return ((element.z * slot_pitch + element.y) * slot_pitch + element.x) * element_bytes;
}

/// An argument of the kernel. Streams and arrays are read at an element's place; all else is at its slot's start.
struct Argument {
  std::string name;
  Type type;
  Formal::Role role = Formal::Role::constant;
  std::vector<std::int32_t> sizes;  ///< of an array, x first; 0 where none is written
  int first_slot = 0;
};

struct Translation {
  std::string text;
  std::vector<Argument> arguments;
};

/// `real` is the C type of Brook's float.
Translation translate(const std::vector<Definition>& definitions, const Definition& kernel, std::string_view real);

}  // namespace wafersim::brook
