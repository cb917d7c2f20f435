// Each step: exchange halos while the interior is computed, then compute the rim. Inputs that no output feeds are
// exchanged only once.
#include <algorithm>

#include "fabric/settings.hpp"
#include "kernels/stencil/core_timer.hpp"
#include "kernels/stencil/tile_program.hpp"

namespace wafersim::stencil {
namespace {

bool stays_in_its_column_or_layer(const Tap& tap) {
  return tap.offset.z == 0 || (tap.offset.x == 0 && tap.offset.y == 0);
}

/// The boxes between an interior and the edge of its tile.
std::array<Point, 4> rim_sizes(Box tile, Box interior) {
  const Point near = interior.first;
  const Point far = tile.end() - interior.end();
  const auto [width, height, depth] = tile.size;
  return {{{width, near.y, depth},
           {width, far.y, depth},
           {near.x, interior.size.y, depth},
           {far.x, interior.size.y, depth}}};
}

class HaloProgram final : public TileProgram {
 public:
  HaloProgram(const TileCore& core, const Problem& problem, const Tiling& tiling, const fabric::Machine& machine,
              bool every_tile)
      : TileProgram(core.body(), problem, tiling, std::ranges::all_of(core.body().taps, stays_in_its_column_or_layer)),
        core_(every_tile ? &core : nullptr) {
    CoreTimer timer(core);
    for (const HaloPlan& plan : changing_.halos().plans()) schedules_.push_back(schedule(plan, timer, machine));
  }

 private:
  /// The taps of one PE, each from the exchange that carries its plane.
  class BothReaders final : public TapReader {
   public:
    BothReaders(const HaloProgram& program, fabric::Core& core, Slab slab)
        : program_(program), changing_(program.changing_, core, slab) {
      if (program.has_constants_) constant_.emplace(program.constant_, core);
    }

    const Word* read(std::size_t tap, const Box& cells, Word* scratch) const override {
      const auto [changes, number] = program_.tap_sources_[tap];
      return (changes ? changing_ : *constant_).read(number, cells, scratch);
    }

   private:
    const HaloProgram& program_;
    HaloExchange::Reader changing_;
    std::optional<HaloExchange::Reader> constant_;
  };

  HaloExchange exchange_for(bool changing) {
    std::vector<Tap> taps;
    for (std::size_t i = 0; i < body_.taps.size(); ++i) {
      const bool fed = std::ranges::contains(problem_.feeds, body_.taps[i].input, &Feed::input);
      if ((fed || problem_.steps == 1) != changing) continue;
      tap_sources_[i] = {changing, taps.size()};
      taps.push_back(body_.taps[i]);
    }
    if (!changing) has_constants_ = !taps.empty();
    return {tiling_,
            body_.inputs,
            taps,
            {inputs_, changing || has_constants_ ? new_buffer() : fabric::Buffer::none, outbox_},
            changing && slabs() > 1 ? HaloExchange::Reads::slabs : HaloExchange::Reads::all_layers};
  }

  Schedule schedule(const HaloPlan& plan, CoreTimer& timer, const fabric::Machine& machine) const {
    const auto slab_cycles = [&](int number) { return timer.cycles(slab(number).of(plan.box).size); };
    Schedule whole{.beside = {0}, .after = slab_cycles(slabs() - 1)};
    for (int number = 1; number < slabs(); ++number) whole.beside.push_back(slab_cycles(number - 1));
    if (slabs() > 1 || plan.interior.empty() || plan.rounds.empty()) return whole;
    // Each box has a cost of its own to start, so cutting the rim off pays only if the exchange is long enough.
    Schedule split{.beside = {timer.cycles(plan.interior.size)}};
    for (const Point size : rim_sizes(plan.box, plan.interior)) split.after += timer.cycles(size);
    namespace setting = fabric::setting;
    Cycle exchange = 0;
    for (const Round& round : plan.rounds) {
      exchange += std::max(round.sent, round.received) * plan.box.size.z / machine[setting::link_width] +
                  machine[setting::op_start] + machine[setting::inject_latency] + machine[setting::link_latency] +
                  machine[setting::eject_latency];
    }
    // More computing beside a round than it lasts would only keep the neighbours waiting for the next.
    split.after += std::max<Cycle>(split.beside[0] - exchange, 0);
    split.beside[0] = std::min(split.beside[0], exchange);
    return split.after < whole.after ? split : whole;
  }

  bool work(fabric::Core& core, TileIndex tile, Progress& progress) const override {
    const std::size_t tile_class = changing_.halos().class_of(tile);
    const Schedule& schedule = schedules_[tile_class];
    if (!progress.prepared) {
      core.phase(exchanging);
      if (progress.round != HaloExchange::done && has_constants_) {
        progress.round = constant_.advance(core, progress.round, 0);
        return false;
      }
      reserve_second_halo(core, changing_.halos().plans()[tile_class]);
      progress = {0, 0, 0, true};
    }
    if (progress.round == HaloExchange::done) {
      compute(core, tile, slab(progress.slab));
      progress.round = 0;
      if (++progress.slab == slabs()) {
        core.phase(computing);
        core.compute(schedule.after);
        return true;
      }
    }
    core.phase(exchanging);
    progress.round = changing_.advance(core, progress.round, schedule.beside[progress.slab], slab(progress.slab));
    return false;
  }

  void compute(fabric::Core& core, TileIndex tile, Slab slab) const {
    const BothReaders taps(*this, core, slab);
    const Box box = slab.of(tiling_.box(tile));
    core.touch(box.cells() * words_per_cell_);
    if (core_ == nullptr) return evaluate(core, tile, evaluator_, taps, slab);
    const TileResult result = core_->run(padded(box, taps));
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      const Box whole = tiling_.box(tile);
      const ir::Type type = body_.outputs[i].type;
      Word* words = output_words(core, i, whole);
      box.for_each([&](Point cell) { store_bits(words, whole.index(cell), type, result.outputs[i].at(cell)); });
    }
  }

  /// The tile as a core takes it, with all that its taps read laid out around it.
  Tile padded(Box box, const TapReader& taps) const {
    Tile tile{box, grids_for(body_.inputs, body_.reach().around(box))};
    for (std::size_t i = 0; i < body_.taps.size(); ++i) {
      Grid& input = tile.inputs[body_.taps[i].input];
      Grid scratch(box, input.type);
      const Word* values = taps.read(i, {{0, 0, box.first.z}, box.size}, scratch.words.data());
      box.for_each(
          [&](Point cell) { input.set(cell + body_.taps[i].offset, load_bits(values, box.index(cell), input.type)); });
    }
    return tile;
  }

  const TileCore* core_;
  const Evaluator evaluator_{body_};
  const std::int64_t words_per_cell_ = body_.words_per_cell();
  /// For each tap: whether its plane changes, and its number in that exchange.
  std::vector<std::pair<bool, std::size_t>> tap_sources_{body_.taps.size()};
  bool has_constants_ = false;
  const HaloExchange constant_ = exchange_for(false);
  const HaloExchange changing_ = exchange_for(true);
  std::vector<Schedule> schedules_;  ///< for each class of `changing_`
};

}  // namespace

std::unique_ptr<TileProgram> make_halo_program(const TileCore& core, const Problem& problem, const Tiling& tiling,
                                               const fabric::Machine& machine, bool every_tile) {
  return std::make_unique<HaloProgram>(core, problem, tiling, machine, every_tile);
}

}  // namespace wafersim::stencil
