// Weak scaling: each PE keeps the work that it has on the first mesh, as nearly as whole sizes allow.
#include <fmt/ranges.h>

#include <cmath>

#include "cli/sweep/points.hpp"
#include "mapping/sparse/generators.hpp"

namespace wafersim::cli {
namespace {

/// How many times wider and higher a mesh is than the first.
struct Growth {
  double across;
  double down;
};

std::vector<std::int32_t> sizes_in(const char* what, const std::string& text, std::size_t fewest, std::size_t most) {
  return Arguments{.options = {{what, {text}}}}.sizes(what, fewest, most);
}

std::int64_t times(std::int32_t size, double factor) { return std::max(1LL, std::llround(size * factor)); }

/// A grid of WxH[xD] follows the mesh in its first two axes, and a line follows its PEs.
std::string grown_grid(const std::vector<std::int32_t>& sizes, Growth growth) {
  std::vector<std::int64_t> grown(sizes.begin(), sizes.end());
  grown[0] = times(sizes[0], sizes.size() == 1 ? growth.across * growth.down : growth.across);
  if (sizes.size() > 1) grown[1] = times(sizes[1], growth.down);
  return fmt::format("{}", fmt::join(grown, "x"));
}

std::string grown_matrix(const std::string& spec, Growth growth) {
  const std::size_t start = spec.find(':') + 1;
  const std::size_t end = std::min(spec.find(':', start), spec.size());
  const std::string kind = spec.substr(0, start);
  const auto sizes = sizes_in("weak", spec.substr(start, end - start), 1, 3);
  const double factor = growth.across * growth.down;
  std::string grown = grown_grid(sizes, growth);
  if (sizes.size() == 1 && kind == "laplace2d:") grown = std::to_string(times(sizes[0], std::sqrt(factor)));
  if (sizes.size() == 1 && kind == "laplace3d:") grown = std::to_string(times(sizes[0], std::cbrt(factor)));
  if (kind == "rmat:") grown = std::to_string(sizes[0] + std::llround(std::log2(factor)));
  return kind + grown + spec.substr(end);
}

}  // namespace

void grow_with_mesh(Arguments& arguments, const std::string& base) {
  const auto first = sizes_in("mesh", base, 2, 2);
  const auto mesh = arguments.sizes("mesh", 2, 2);
  const Growth growth{1.0 * mesh[0] / first[0], 1.0 * mesh[1] / first[1]};
  std::string& input = arguments.inputs.front();
  if (arguments.has("size")) {
    arguments.options["size"] = {grown_grid(arguments.sizes("size", 1, 3), growth)};
  } else if (sparse::is_generator(input)) {
    input = grown_matrix(input, growth);
  } else {
    refuse("--weak grows a generated matrix, such as laplace2d:64, or a stencil's --size, and cannot grow {}", input);
  }
}

}  // namespace wafersim::cli
