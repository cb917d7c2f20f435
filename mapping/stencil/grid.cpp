#include "mapping/stencil/grid.hpp"

#include <algorithm>
#include <cmath>

#include "mapping/ir/evaluate.hpp"

namespace wafersim::stencil {

double number_of(ir::Bits bits, ir::Type type) {
  return ir::is_float(type) ? ir::detail::widen(bits, type) : static_cast<double>(ir::to_signed(bits, type));
}

bool same_value(ir::Bits a, ir::Bits b, ir::Type type) {
  return a == b || (std::isnan(number_of(a, type)) && std::isnan(number_of(b, type)));
}

bool same_values(const Word* a, const Word* b, std::int64_t count, ir::Type type) {
  if (std::equal(a, a + count * words_of(type), b)) return true;
  for (std::int64_t i = 0; i < count; ++i) {
    if (!same_value(load_bits(a, i, type), load_bits(b, i, type), type)) return false;
  }
  return true;
}

bool same_values(const std::vector<Grid>& a, const std::vector<Grid>& b) {
  return std::ranges::equal(a, b, [](const Grid& one, const Grid& other) {
    return one.box == other.box && same_values(one.words.data(), other.words.data(), one.box.cells(), one.type);
  });
}

std::optional<ir::Bits> bits_of(double value, ir::Type type, bool is_unsigned) {
  if (type == ir::Type::f64) return ir::to_bits(value);
  if (type == ir::Type::f32) {
    const auto rounded = static_cast<float>(value);
    return std::isinf(rounded) == std::isinf(value) ? std::optional(ir::to_bits(rounded)) : std::nullopt;
  }
  const double least = is_unsigned ? 0 : INT32_MIN;
  if (value != std::floor(value) || value < least || value > least + UINT32_MAX) return std::nullopt;
  return ir::truncate(static_cast<std::int64_t>(value), type);
}

}  // namespace wafersim::stencil
