#include "mapping/stencil/pieces.hpp"

namespace wafersim::stencil {
namespace {

/// Along one axis: `count` cells from `first` on read those from `source` on, `step` apart.
struct Stretch {
  std::int32_t first, count, source, step;
};

/// Cuts what a range of cells reads at the edges of a stream that lies at [low, high).
std::vector<Stretch> stretches(Stretch rest, std::int32_t low, std::int32_t high, Boundary boundary) {
  std::vector<Stretch> found;
  while (rest.count > 0) {
    Stretch next = rest;
    if (boundary == Boundary::periodic)
      next.source = low + ((rest.source - low) % (high - low) + high - low) % (high - low);
    if (next.source < high) next.count = std::min(rest.count, (next.source < low ? low : high) - next.source);
    const bool outside = next.source < low || next.source >= high;
    if (!outside) found.push_back(next);
    if (outside && boundary == Boundary::clamp) {
      found.push_back({next.first, next.count, std::clamp(next.source, low, high - 1), 0});
    }
    rest = {rest.first + next.count, rest.count - next.count, rest.source + next.count, 1};
  }
  return found;
}

void add_piece(std::vector<Piece>& pieces, const Block& block, const std::array<Stretch, 3>& along) {
  Piece piece{.block = block};
  for (int axis = 0; axis < 3; ++axis) {
    const Stretch& stretch = along[axis];
    const std::int32_t first = std::max(stretch.source, block.box.first[axis]);
    const std::int32_t end = std::min(stretch.source + (stretch.step == 1 ? stretch.count : 1), block.box.end()[axis]);
    if (first >= end) return;
    piece.cells.first[axis] = stretch.first + first - stretch.source;
    piece.cells.size[axis] = stretch.step == 1 ? end - first : stretch.count;
    piece.source[axis] = first;
    piece.step[axis] = stretch.step;
  }
  pieces.push_back(piece);
}

/// Runs of `least` to twice as many words, each as two moves that overlap.
template <int least>
void copy_short_runs(const Runs& runs, int words, const Word* from, Word* to) {
  const std::int64_t rest = runs.count * words - least;
  runs.for_each([=](std::int64_t first, std::int64_t source) {
    std::memcpy(to + first * words, from + source * words, least * sizeof(Word));
    std::memcpy(to + first * words + rest, from + source * words + rest, least * sizeof(Word));
  });
}

template <class T>
void add_multiples_as(const Runs& runs, const Word* from, Word* __restrict to, T weight) {
  const auto add = [=](std::int64_t i, T value) { store<T>(to, i, load<T>(to, i) + weight * value); };
  runs.for_each([=, count = runs.count, step = runs.step](std::int64_t first, std::int64_t source) {
    if (step == 0) {
      for (std::int64_t i = 0; i < count; ++i) add(first + i, load<T>(from, source));
    } else {
      for (std::int64_t i = 0; i < count; ++i) add(first + i, load<T>(from, source + i));
    }
  });
}

}  // namespace

std::vector<Piece> find_pieces(const Tiling& tiling, TileIndex tile, std::span<const Block> blocks, std::uint32_t plane,
                               Box cells, Point offset) {
  const Point low = Point{} - tiling.box(tile).first;
  std::array<std::vector<Stretch>, 3> along;
  for (int axis = 0; axis < 3; ++axis) {
    const Stretch all{cells.first[axis], cells.size[axis], cells.first[axis] + offset[axis], 1};
    // On a ring, what lies beyond the edge comes in messages like all else.
    along[axis] = axis < 2 && tiling.cut(axis).ring
                      ? std::vector{all}
                      : stretches(all, low[axis], low[axis] + tiling.size()[axis], tiling.boundary());
  }
  std::vector<Piece> pieces;
  for (const Block& block : blocks) {
    if (block.plane != plane) continue;
    for (const Stretch& y : along[1]) {
      for (const Stretch& x : along[0]) {
        for (const Stretch& z : along[2]) add_piece(pieces, block, {x, y, z});
      }
    }
  }
  return pieces;
}

Runs runs_of(const Piece& piece, Box box, Slab slab) {
  const Box cells = intersect(piece.cells, box);
  if (cells.empty()) return {};
  const Box held = piece.block.own ? piece.block.box : slab.of(piece.block.box);
  const Point step = piece.step;
  const Point skipped = cells.first - piece.cells.first;
  const auto [width, height, depth] = cells.size;
  Runs runs{.to = box.index(cells.first),
            .from = held.index(piece.source + Point{skipped.x * step.x, skipped.y * step.y, skipped.z * step.z}),
            .count = depth,
            .step = depth == 1 ? 1 : step.z,
            .across = {width, box.size.z, step.x * held.size.z},
            .down = {height, std::int64_t{box.size.x} * box.size.z, std::int64_t{step.y} * held.size.x * held.size.z}};
  // Runs that follow one another on both sides become one.
  for (Runs::Repeat* repeat : {&runs.across, &runs.down}) {
    if (repeat->times > 1 && (runs.step != 1 || repeat->to != runs.count || repeat->from != runs.count)) break;
    runs.count *= std::exchange(repeat->times, 1);
  }
  return runs;
}

void copy_runs(const Runs& runs, int words, const Word* from, Word* to) {
  const std::int64_t length = runs.count * words;
  // The runs of a small tile are a few words long, which a call of the library would dwarf.
  if (length == 1) return runs.for_each([=](std::int64_t first, std::int64_t source) { to[first] = from[source]; });
  if (runs.step == 1 && length <= 4) return copy_short_runs<2>(runs, words, from, to);
  if (runs.step == 1 && length <= 8) return copy_short_runs<4>(runs, words, from, to);
  const std::int64_t part = runs.step == 1 ? length : words;
  runs.for_each([=](std::int64_t first, std::int64_t source) {
    for (std::int64_t done = 0; done < length; done += part) {
      std::memcpy(to + first * words + done, from + source * words, part * sizeof(Word));
    }
  });
}

void add_multiples(ir::Type type, const Runs& runs, const Word* from, Word* to, double weight) {
  if (type == ir::Type::f64) return add_multiples_as(runs, from, to, weight);
  add_multiples_as(runs, from, to, static_cast<float>(weight));
}

}  // namespace wafersim::stencil
