// Each step: a PE adds up the terms that read its own cells, whichever tile they are for, and sends the partial sums
// back along the paths that a halo would come by. They are added on the way, so however many inputs and terms a sum
// has, it moves one value for each cell.
#include <cmath>

#include "engine/error.hpp"
#include "kernels/stencil/core_timer.hpp"
#include "kernels/stencil/scalar_core.hpp"
#include "kernels/stencil/tile_program.hpp"
#include "mapping/stencil/sums.hpp"

namespace wafersim::stencil {
namespace {

SumForm sums_of(const Body& body) {
  if (auto form = as_sums(body)) return *form;
  refuse("'{}' has no partial sums: it must see other cells only through sums with constant weights", body.name);
}

class SumsProgram final : public TileProgram {
 public:
  SumsProgram(const Body& body, const Problem& problem, const Tiling& tiling, const fabric::Machine& machine)
      : TileProgram(body, problem, tiling, true) {
    const auto finisher = compile_for_scalar(form_.finish, {machine});
    CoreTimer timer(*finisher);
    for (const HaloPlan& plan : sums_.halos().plans()) {
      shares_.push_back(shares_for(plan));
      schedules_.push_back(schedule(plan, shares_.back(), machine));
      if (!finish_is_sum()) schedules_.back().after += timer.cycles(plan.box.size);
    }
  }

 private:
  /// What one term adds to one block of a sum.
  struct Share {
    Block sum;
    double weight;
    Piece source;
  };

  /// Finishing reads one cell at a time, so the last output can overwrite a sum.
  std::vector<fabric::Buffer> buffers_of_sums() {
    std::vector<fabric::Buffer> buffers = new_buffers(form_.sums.size());
    if (form_.sums[0].type == body_.outputs.back().type) buffers[0] = outputs_.back();
    return buffers;
  }

  /// Partial sums lie where the stencil, turned round, reaches.
  HaloExchange exchange_of_sums() {
    std::vector<Tap> taps;
    for (std::uint32_t sum = 0; sum < form_.sums.size(); ++sum) {
      for (const Term& term : form_.sums[sum].terms) taps.push_back({sum, {-term.tap.offset.x, -term.tap.offset.y, 0}});
    }
    return {tiling_,
            {form_.finish.inputs.begin() + std::ssize(inputs_), form_.finish.inputs.end()},
            taps,
            {totals_, halo_, outbox_},
            HaloExchange::Reads::nothing};
  }

  HaloExchange exchange_of_finish() const {
    std::vector<fabric::Buffer> planes = inputs_;
    planes.insert(planes.end(), totals_.begin(), totals_.end());
    return {tiling_, form_.finish.inputs, form_.finish.taps, {planes}};
  }

  bool finish_is_sum() const { return form_.finish.nodes.size() == 1; }

  std::vector<Share> shares_for(const HaloPlan& plan) const {
    std::vector<Share> shares;
    for (const Block& block : plan.blocks) {
      for (const Term& term : form_.sums[block.plane].terms) {
        const std::array own{Block{term.tap.input, plan.box, true}};
        for (const Piece& piece : find_pieces(tiling_, plan.tile, own, term.tap.input, block.box, term.tap.offset)) {
          shares.push_back({block, term.weight, piece});
        }
      }
    }
    return shares;
  }

  /// Other tiles' sums come first. The PE's own terms, or the next slab, are computed while those travel.
  Schedule schedule(const HaloPlan& plan, const std::vector<Share>& shares, const fabric::Machine& machine) const {
    const auto terms = [&](bool own, int number) {
      double work = 0;
      for (const Share& share : shares) {
        const ScalarRates rates(machine, form_.sums[share.sum.plane].type);
        const std::int64_t cells = intersect(share.source.cells, slab(number).of(share.sum.box)).cells();
        if (share.sum.own == own) work += cells * (std::abs(share.weight) == 1 ? rates.add : rates.multiply_add);
      }
      return loop_cycles(machine, work);
    };
    double arriving = 0;
    for (const Round& round : plan.rounds) {
      for (const Parcel& parcel : round.parcels) {
        arriving += parcel.block.box.cells() * ScalarRates(machine, form_.sums[parcel.block.plane].type).add;
      }
    }
    Schedule schedule{.before = terms(false, 0), .after = loop_cycles(machine, arriving)};
    for (int number = 0; number < slabs(); ++number) {
      schedule.beside.push_back(terms(true, number) + (number + 1 < slabs() ? terms(false, number + 1) : 0));
    }
    return schedule;
  }

  void add_terms(fabric::Core& core, std::size_t tile_class, Slab slab) const {
    const HaloPlan& plan = sums_.halos().plans()[tile_class];
    for (std::size_t sum = 0; sum < totals_.size() && slab.first == 0; ++sum) {
      core.set(totals_[sum], fabric::Words::zeros(plan.box.cells() * words_of(form_.sums[sum].type)));
    }
    core.set(halo_, fabric::Words::zeros(plan.halo_words * slab.depth));
    for (const Share& share : shares_[tile_class]) {
      if (share.sum.own && slab.first > 0) continue;
      const ir::Type type = form_.sums[share.sum.plane].type;

      Word* to =
          core.edit<Word>(share.sum.own ? totals_[share.sum.plane] : halo_).data() + share.sum.offset * slab.depth;
      const Word* from = core.view<Word>(inputs_[share.source.block.plane]).data();
      const Runs runs = runs_of(share.source, share.sum.own ? plan.box : slab.of(share.sum.box), slab);
      add_multiples(type, runs, from, to, share.weight);
    }
  }

  bool work(fabric::Core& core, TileIndex tile, Progress& progress) const override {
    const std::size_t tile_class = sums_.halos().class_of(tile);
    const Schedule& schedule = schedules_[tile_class];
    const HaloPlan& plan = sums_.halos().plans()[tile_class];
    if (!std::exchange(progress.prepared, true)) reserve_second_halo(core, plan);
    if (progress.slab == 0 && progress.round == 0) {
      core.phase(computing);
      core.compute(schedule.before);
    }
    core.phase(exchanging);
    for (; progress.slab < slabs(); ++progress.slab, progress.round = 0) {
      if (progress.round == 0) add_terms(core, tile_class, slab(progress.slab));
      progress.round = sums_.send_back(core, progress.round, schedule.beside[progress.slab], slab(progress.slab));
      if (progress.round != HaloExchange::done) return false;
    }
    core.take(halo_);
    core.touch(plan.box.cells() * words_per_cell_);
    evaluate(core, tile, evaluator_, HaloExchange::Reader(finish_, core), finish_.all_layers());
    for (const fabric::Buffer total : totals_) {
      if (total != outputs_.back()) core.take(total);
    }
    core.phase(computing);
    core.compute(schedule.after);
    return true;
  }

  const SumForm form_ = sums_of(body_);
  const Evaluator evaluator_{form_.finish};
  const std::int64_t words_per_cell_ = body_.words_per_cell();
  const std::vector<fabric::Buffer> totals_ = buffers_of_sums();
  const fabric::Buffer halo_ = new_buffer();
  const HaloExchange sums_ = exchange_of_sums();
  const HaloExchange finish_ = exchange_of_finish();  ///< it moves nothing, and only reads the tile
  std::vector<std::vector<Share>> shares_;            ///< for each class of `sums_`, as are the schedules
  std::vector<Schedule> schedules_;
};

}  // namespace

std::unique_ptr<TileProgram> make_sums_program(const Body& body, const Problem& problem, const Tiling& tiling,
                                               const fabric::Machine& machine) {
  return std::make_unique<SumsProgram>(body, problem, tiling, machine);
}

}  // namespace wafersim::stencil
