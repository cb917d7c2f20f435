// The values of one plane over a box of cells, held as the words that would carry them.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "mapping/ir/operation.hpp"
#include "mapping/stencil/geometry.hpp"

namespace wafersim::stencil {

using Word = std::uint32_t;

/// The words that one value takes.
constexpr int words_of(ir::Type type) { return ir::width(type) > 32 ? 2 : 1; }

/// Element `index` of words that hold values of type T.
template <class T>
[[gnu::always_inline]] inline T load(const Word* words, std::int64_t index) {
  T value;
  std::memcpy(&value, reinterpret_cast<const std::byte*>(words) + index * sizeof value, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(Word* words, std::int64_t index, T value) {
  std::memcpy(reinterpret_cast<std::byte*>(words) + index * sizeof value, &value, sizeof value);
}

inline ir::Bits load_bits(const Word* words, std::int64_t index, ir::Type type) {
  return words_of(type) == 2 ? load<ir::Bits>(words, index) : words[index];
}

inline void store_bits(Word* words, std::int64_t index, ir::Type type, ir::Bits bits) {
  words_of(type) == 2 ? store(words, index, bits) : store(words, index, static_cast<Word>(bits));
}

struct Grid {
  Grid() = default;
  /// All zeros.
  Grid(Box box, ir::Type type) : box(box), type(type), words(box.cells() * words_of(type)) {}

  bool operator==(const Grid&) const = default;
  ir::Bits at(Point cell) const { return load_bits(words.data(), box.index(cell), type); }
  void set(Point cell, ir::Bits bits) { store_bits(words.data(), box.index(cell), type, bits); }
  const Word* address(Point cell) const { return words.data() + box.index(cell) * words_of(type); }
  Word* address(Point cell) { return words.data() + box.index(cell) * words_of(type); }

  Box box;
  ir::Type type = ir::Type::f32;
  std::vector<Word> words;  ///< in the order of Box::index
};

/// Whether two values are the same to the bit, or both are NaN: which NaN an operation gives depends on the compiler.
bool same_value(ir::Bits a, ir::Bits b, ir::Type type);
bool same_values(const Word* a, const Word* b, std::int64_t count, ir::Type type);
bool same_values(const std::vector<Grid>& a, const std::vector<Grid>& b);

/// A float or a signed integer as a number.
double number_of(ir::Bits bits, ir::Type type);
/// The reverse, rounded; nothing if the type cannot hold the number.
std::optional<ir::Bits> bits_of(double value, ir::Type type, bool is_unsigned);

}  // namespace wafersim::stencil
