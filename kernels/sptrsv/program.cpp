// A core interprets its instructions until one needs the network. What it did on the way counts as one local loop.
#include "kernels/sptrsv/program.hpp"

#include <cstring>

#include "kernels/sptrsv/waves.hpp"

namespace wafersim::kernels::sptrsv {
namespace {

using fabric::Side;
using fabric::Words;

void route_exchanges(fabric::Setup& pe, const Tables& tables, std::int64_t stride) {
  thread_local fabric::Route route;  // kept for its capacity
  for (const Side side : fabric::links) {
    const Side back = opposite(side);
    const std::array<fabric::Step, 4> by_kind{
        {{Side::core, {side}}, {back, {side}}, {back, {side, Side::core}}, {back, {Side::core}}}};
    route.steps.clear();
    for (const Switch step : tables.switches(pe.at(), side)) {
      route.steps.emplace_back(by_kind[step.kind]).words = step.numbers * stride;
    }
    if (route.steps.empty()) continue;
    route.steps.back().words = fabric::endless;
    route.pay_for_rewrites(pe.rules().positions);
    pe.route(exchange_color(side), route);
  }
}

class SolveProgram : public fabric::Program {
 public:
  SolveProgram(const Arithmetic& arithmetic, const Tables& tables)
      : arithmetic(arithmetic), tables(tables), waves(arithmetic, tables) {}

  int buffers(fabric::Coord at) const override {
    if (!tables.mesh.contains(at)) return 0;
    if (waves.involve(at)) return static_cast<int>(packet_buffer) + 1;
    return of(at).code_words == 0 ? 0 : static_cast<int>(packet_buffer);
  }
  std::size_t state_bytes() const override { return sizeof(Cursor); }
  std::vector<std::string> phases() const override { return {"reduce", "solve", "broadcast", "multiply"}; }

  void setup(fabric::Setup& pe) const override {
    if (!tables.mesh.contains(pe.at())) return;
    const PePlan& own = of(pe.at());
    pe.state<Cursor>().code = tables.code(pe.at());
    pe.reserve(own.table_bytes);
    if (own.cells > 0) pe.set(cells_buffer, Words::zeros(std::int64_t{own.cells} * arithmetic.format.words()));
    route_exchanges(pe, tables, arithmetic.stride());
    waves.route(pe);
  }

  bool resume(fabric::Core& core) const override;

  const PePlan& of(fabric::Coord at) const { return tables.sizes(at); }

  const Arithmetic& arithmetic;
  const Tables& tables;
  const Waves waves;
};

/// What a core does from one resume to the next.
template <class T>
class Turn {
 public:
  Turn(const SolveProgram& program, fabric::Core& core)
      : program_(program), arithmetic_(program.arithmetic), core_(core), cursor_(core.state<Cursor>()) {
    // A turn that was cut short by an error may have left some.
    for (std::vector<T>& list : gathered().outgoing) list.clear();
    gathered().packet.clear();
  }

  /// Returns false once the PE has queued its last ops.
  bool run() {
    for (;;) {
      const std::uint32_t* const start = cursor_.code;
      const auto instruction = take<Instruction>(cursor_.code);
      const Action action = instruction.action;
      if (action < Action::exchange_in_row) {
        execute(instruction);
      } else if (action < Action::catch_up) {
        start_exchange(instruction);
        return true;
      } else if (start_wave(action == Action::end ? INT32_MAX : take<std::int32_t>(cursor_.code))) {
        cursor_.code = start;  // more waves may be due
        return true;
      } else if (action == Action::end) {
        end_loop(solve_phase);
        output_solved();
        return false;
      }
    }
  }

 private:
  /// Lists of numbers that are gathered within a turn. They are kept for their capacity.
  struct Gathered {
    std::array<std::vector<T>, 2> outgoing;
    std::vector<T> packet;
  };
  static Gathered& gathered() {
    thread_local Gathered lists;
    return lists;
  }

  T number_in(fabric::Buffer buffer, std::int64_t word) {
    T number;
    std::memcpy(static_cast<void*>(&number), &core_.view<std::uint32_t>(buffer)[word], sizeof(T));
    return number;
  }

  /// Moves the numbers of `list` into `words`, `spacing` apart from word `first` on.
  static void unload(std::vector<T>& list, Words& words, std::int64_t first, std::int64_t spacing) {
    if (list.empty()) return;
    const std::span<std::uint32_t> to = words.edit<std::uint32_t>();
    for (std::size_t k = 0; k < list.size(); ++k) std::memcpy(&to[first + k * spacing], &list[k], sizeof(T));
    list.clear();
  }

  T read(Place place) { return place >= 0 ? cells_[place] : number_in(packet_buffer, ~place * cursor_.spacing); }

  T& write(Place place) {
    if (place >= 0) return cells_[place];
    std::vector<T>& packet = gathered().packet;
    if (~place >= std::ssize(packet)) packet.resize(~place + 1);
    return packet[~place];
  }

  void execute(Instruction instruction) {
    if (cells_.empty()) cells_ = core_.edit<T>(cells_buffer);
    const Action action = instruction.action;
    const auto a = static_cast<Place>(instruction.a);
    const auto b = static_cast<Place>(instruction.b);
    ++done_[static_cast<int>(action)];
    if (action == Action::multiply) {
      cells_[a] += take<T>(cursor_.code) * cells_[b];
    } else if (action == Action::solve) {
      cells_[a] = take<T>(cursor_.code) - cells_[a];
      if (!arithmetic_.unit_diagonal) cells_[a] /= take<T>(cursor_.code);
    } else if (action == Action::add) {
      write(a) += read(b);
    } else if (action == Action::send) {
      gathered().outgoing[b].push_back(read(a));
    } else {
      write(a) += number_in(incoming_buffer[b], received_[b]++ * arithmetic_.stride());
    }
  }

  void output_solved() {
    const std::int64_t words = std::int64_t{program_.of(core_.at()).pivots} * arithmetic_.format.words();
    if (words > 0) core_.output(program_.tables.mesh.index(core_.at()), core_[cells_buffer].slice(0, words));
  }

  std::int64_t done(Action action) const { return done_[static_cast<int>(action)]; }

  /// Queues the cycles of the local work so far. Gathering and scattering count towards the arithmetic that they
  /// serve or, if there is none, to `coming`.
  void end_loop(Phase coming) {
    const Costs& costs = arithmetic_.costs;
    const std::int64_t scattered = done(Action::add) + done(Action::receive);
    const std::int64_t updated = done(Action::multiply) + done(Action::solve) + scattered;
    if (updated + done(Action::send) == 0) return;
    core_.touch((3 * updated + 2 * done(Action::send)) * arithmetic_.format.words());
    Cycle overhead = costs.loop_start() + costs.scatters(scattered) + costs.moves(done(Action::send));
    const auto spend = [&](Phase phase, Cycle cycles) {
      core_.phase(phase);
      core_.compute(cycles + std::exchange(overhead, 0));
    };
    if (done(Action::multiply) > 0) spend(multiply_phase, costs.nonzeros(done(Action::multiply)));
    if (done(Action::solve) > 0) spend(solve_phase, arithmetic_.solves(done(Action::solve)));
    if (overhead > 0) spend(coming, 0);
  }

  bool start_wave(std::int32_t limit) {
    const std::optional<Axis> axis = program_.waves.next(core_.at(), cursor_, limit);
    if (!axis) return false;
    end_loop(axis == Axis::row ? reduce_phase : broadcast_phase);
    const std::int64_t spacing = program_.waves.spacing(*axis);
    Words packet = Words::zeros(std::ssize(gathered().packet) * spacing);
    unload(gathered().packet, packet, 0, spacing);
    program_.waves.run(core_, cursor_, *axis, std::move(packet));
    return true;
  }

  void start_exchange(Instruction instruction) {
    const Axis axis = instruction.action == Action::exchange_in_row ? Axis::row : Axis::column;
    const Phase phase = axis == Axis::row ? reduce_phase : broadcast_phase;
    end_loop(phase);
    core_.phase(phase);

    const std::int64_t stride = arithmetic_.stride();
    auto& outgoing = gathered().outgoing;
    Words words = Words::zeros((std::ssize(outgoing[low]) + std::ssize(outgoing[high])) * stride);
    std::array<fabric::Op, 4> ops;
    std::size_t count = 0;
    std::int32_t first = 0;
    for (const Way way : ways) {
      const fabric::Color color = exchange_color(side_of(axis, way));
      const std::int64_t sent = std::ssize(outgoing[way]) * stride;
      const std::int64_t received = stride * (way == low ? instruction.a : instruction.b);
      unload(outgoing[way], words, first, stride);
      core_.take(incoming_buffer[way]);
      if (sent > 0) ops[count++] = {.words = sent, .load = outgoing_buffer, .send = color, .load_at = first};
      if (received > 0) ops[count++] = {.words = received, .recv = color, .store = incoming_buffer[way]};
      first += static_cast<std::int32_t>(sent);
    }
    core_.set(outgoing_buffer, std::move(words));
    // The ops are in the plan's order, so a core that cannot run them side by side may run them in turn.
    const auto most =
        static_cast<std::size_t>(arithmetic_.rules.group_size == 0 ? count : arithmetic_.rules.group_size);
    for (std::size_t k = 0; k < count; k += most) core_.run_together(std::span(&ops[k], std::min(most, count - k)));
  }

  const SolveProgram& program_;
  const Arithmetic& arithmetic_;
  fabric::Core& core_;
  Cursor& cursor_;
  std::span<T> cells_;
  std::array<std::int64_t, 2> received_{};
  std::array<std::int32_t, local_actions> done_{};  ///< instructions, by action
};

bool SolveProgram::resume(fabric::Core& core) const {
  if (!tables.mesh.contains(core.at())) return false;
  return arithmetic.format.with_type([&]<class T>(T) { return Turn<T>(*this, core).run(); });
}

}  // namespace

fabric::Result run_tables(const Arithmetic& arithmetic, const Tables& tables, fabric::Mesh mesh,
                          const fabric::Machine& machine, const fabric::RunOptions& options) {
  return fabric::simulate(SolveProgram(arithmetic, tables), mesh, machine, options);
}

}  // namespace wafersim::kernels::sptrsv
