#include "kernels/sptrsv/tables.hpp"

#include "engine/error.hpp"
#include "kernels/sptrsv/algorithm.hpp"
#include "mapping/sparse/large_arrays.hpp"

namespace wafersim::kernels::sptrsv {

using fabric::Coord;

/// Fills in the lists of this rank's PEs, and passes over the rest.
class Tables::Writer final : public Listener {
 public:
  Writer(const Problem& problem, const sparse::Values& rhs, Tables& tables)
      : problem_(problem),
        rhs_(rhs),
        tables_(tables),
        mesh_(tables.mesh),
        next_word_(mesh_.size()),
        next_switch_(fabric::links.size() * mesh_.size()) {
    for (std::int64_t number = 0; number < mesh_.size(); ++number) {
      if (tables.slots_[number] < 0) continue;
      const Lists& lists = tables.lists_[tables.slots_[number]];
      next_word_[number] = lists.code;
      const Instruction end;
      std::memcpy(lists.code + lists.sizes.code_words, &end, sizeof end);
      const Coord at = mesh_.at(number);
      for (const fabric::Side side : fabric::links)
        next_switch_[port_index(mesh_, at, side)] = lists.first_switch(side);
    }
  }

  void work(Coord at, Instruction instruction, std::int64_t entry, sparse::Index row) override {
    std::uint32_t*& next = next_word_[mesh_.index(at)];
    if (next == nullptr) return;
    put(next, instruction);
    const bool solves = instruction.action == Action::solve;
    if (solves) put_number(next, rhs_, row);
    if (solves ? !problem_.unit_diagonal : instruction.action == Action::multiply) {
      put_number(next, problem_.triangle.values, entry);
    }
  }

  void catch_up(Coord at, std::int32_t serial) override {
    std::uint32_t*& next = next_word_[mesh_.index(at)];
    if (next == nullptr) return;
    put(next, Instruction(Action::catch_up));
    put(next, serial);
  }

  void route(Coord at, fabric::Side side, Switch step, bool is_new) override {
    Switch*& next = next_switch_[port_index(mesh_, at, side)];
    if (next == nullptr) return;
    if (is_new) {
      *next++ = step;
    } else {
      next[-1].numbers += step.numbers;
    }
  }

  void exchange(Lane lane, std::int32_t position, Party party) override {
    const Action action = lane.axis == Axis::row ? Action::exchange_in_row : Action::exchange_in_column;
    work(lane.at(position), {action, party.received[low], party.received[high]}, 0, 0);
  }

  void wave(Lane lane, Wave wave, std::span<const std::int32_t> sources) override {
    wave.first_source = static_cast<std::uint32_t>(tables_.sources.size());
    tables_.sources.insert(tables_.sources.end(), sources.begin(), sources.end());
    (lane.axis == Axis::row ? tables_.reduces : tables_.broadcasts)[lane.number].push_back(wave);
  }

 private:
  template <class T>
  static void put(std::uint32_t*& next, const T& value) {
    std::memcpy(next, &value, sizeof(T));
    next += sizeof(T) / sizeof(*next);
  }

  void put_number(std::uint32_t*& next, const sparse::Values& values, std::int64_t k) const {
    problem_.format.with_type([&]<class T>(T) { put(next, number_at<T>(values, k)); });
  }

  const Problem& problem_;
  const sparse::Values& rhs_;
  Tables& tables_;
  fabric::Mesh mesh_;
  std::vector<std::uint32_t*> next_word_;  ///< by PE; null for another rank's
  std::vector<Switch*> next_switch_;       ///< likewise, by `port_index`
};

Tables::Tables(const Problem& problem, const sparse::Mapping& mapping, const Plan& plan, const sparse::Values& rhs,
               fabric::Mesh whole, const std::vector<bool>& local)
    : mesh(plan.mesh),
      collectives(plan.collectives),
      reduces(mesh.height),
      broadcasts(mesh.width),
      slots_(mesh.size(), -1) {
  const sparse::Index rows = problem.triangle.rows;
  if (std::ssize(rhs) != rows) refuse("b has {} entries, and the matrix {} rows", rhs.size(), rows);
  std::int32_t pes = 0;
  for (std::int64_t pe = 0; pe < mesh.size(); ++pe) {
    if (local[whole.index(mesh.at(pe))]) slots_[pe] = pes++;
  }
  make_room(plan, pes);
  Writer writer(problem, rhs, *this);
  go_through(problem, mapping, collectives, writer);
}

void Tables::make_room(const Plan& plan, std::int32_t pes) {
  std::int64_t words = 0;
  std::int64_t steps = 0;
  lists_.reserve(pes);
  for (std::int64_t pe = 0; pe < mesh.size(); ++pe) {
    if (slots_[pe] < 0) continue;
    lists_.push_back({plan.pes[pe]});
    words += plan.pes[pe].code_words + Instruction::words;
    for (const std::uint32_t count : plan.pes[pe].switches) steps += count;
  }
  engine::require_memory(static_cast<double>(words * sizeof(code_[0]) + steps * sizeof(Switch)),
                         "placing the triangle");
  code_ = sparse::large_array<std::uint32_t>(words);
  switches_ = sparse::large_array<Switch>(steps);
  std::uint32_t* next_word = code_.get();
  Switch* next_switch = switches_.get();
  for (Lists& lists : lists_) {
    lists.code = next_word;
    lists.switches = next_switch;
    next_word += lists.sizes.code_words + Instruction::words;
    for (const std::uint32_t count : lists.sizes.switches) next_switch += count;
  }
}

}  // namespace wafersim::kernels::sptrsv
