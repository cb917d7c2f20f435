#include "mapping/imagine/compile.hpp"

#include <algorithm>
#include <cmath>

#include "mapping/imagine/trees.hpp"

namespace wafersim::imagine {
namespace {

/// A short loop is unrolled where rounding its interval up to whole cycles would cost over a tenth.
int copies_for(const Loop& loop, const Architecture& architecture) {
  const double bound = std::ranges::max(demand(loop, architecture));
  for (int copies = 1; copies <= 4; ++copies) {
    if (std::ceil(copies * bound - 1e-9) <= 1.1 * copies * bound) return copies;
  }
  return 1;
}

}  // namespace

Compiled compile(const stencil::Body& body, Sums sums, const Options& options, const Architecture& architecture) {
  const int most_streams = architecture.count(UnitKind::input);
  const std::optional<stencil::SumForm> form = sums == Sums::as_written ? std::nullopt : stencil::as_sums(body);
  const Streams original(body, most_streams);
  const auto variant = [&](Carry carry) {
    stencil::Body reordered = form ? reorder_sums(body, *form, original, carry, architecture.clusters, options) : body;
    Streams streams(reordered, most_streams);
    Loop loop = generate_loop(reordered, streams, carry, architecture);
    return Compiled{std::move(reordered), std::move(streams), carry, {}, {.loop = std::move(loop)}};
  };
  const auto cost = [&](const Compiled& it) {
    return std::pair(least_interval(it.kernel.loop, architecture), stored_words(it.kernel.loop));
  };
  Compiled compiled = form && sums == Sums::partial
                          ? std::ranges::min(variant(Carry::keep_sums), variant(Carry::keep_and_send_sums), {}, cost)
                          : variant(Carry::inputs);
  const int copies = options.stages == 0 ? copies_for(compiled.kernel.loop, architecture) : 1;
  compiled.kernel = compile_loop(unroll(compiled.kernel.loop, copies), body.name, options, architecture);
  compiled.kernel.copies = copies;
  for (const auto& merged : compiled.streams.merges) {
    compiled.consolidation.push_back(
        compile_loop(consolidation_loop(compiled.streams, merged), body.name, {}, architecture));
  }
  return compiled;
}

}  // namespace wafersim::imagine
