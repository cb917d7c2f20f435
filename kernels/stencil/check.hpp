// The host's own computation of a stencil, over bands of whole rows, with no tiles, halos or cores.
#pragma once

#include "kernels/stencil/problem.hpp"
#include "mapping/brook/kernel.hpp"

namespace wafersim::stencil {

/// Whether the patches hold the kernel's outputs after the problem's steps: to the bit, or if `reordered` within
/// rounding. Only bands that meet a patch are computed. The front end's interpreter in turn checks the host's values,
/// at the corners and at some seeded cells.
bool check_stencil(const brook::Kernel& kernel, const Problem& problem, std::span<const Patch> patches, bool reordered);

/// The rows of a band. They are all the stream's if it is small, or if the steps carry a value across much of it.
std::int32_t band_rows(const Body& body, const Problem& problem);

/// The largest finite magnitude in any grid.
double largest_magnitude(const std::vector<Grid>& grids);

/// Whether all values differ by at most `roundings` units in the last place of `scale`.
bool within_rounding(const std::vector<Grid>& a, const std::vector<Grid>& b, double roundings, double scale);

}  // namespace wafersim::stencil
