#include "fabric/imagine/architecture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fabric/imagine/settings.hpp"

namespace wafersim::fabric::imagine {

using namespace setting;

Architecture::Architecture(const Machine& machine)
    : clusters(machine[imagine_clusters]),
      registers(machine[imagine_registers]),
      scratchpad_words(machine[imagine_scratchpad]),
      longest_loop(machine[imagine_microcode]),
      divider_overlap_(machine[imagine_divider_overlap]) {
  const std::array counts{imagine_adders,           imagine_multipliers, imagine_dividers, imagine_communicators,
                          imagine_scratchpad_ports, imagine_streams,     imagine_streams};
  for (int kind = 0; kind < unit_kinds; ++kind) first_[kind + 1] = first_[kind] + machine[counts[kind]];
  const std::array latencies{
      imagine_logic,          imagine_add,           imagine_multiply,           imagine_divide,
      imagine_library,        imagine_communicate,   imagine_scratchpad_latency, imagine_scratchpad_latency,
      imagine_stream_latency, imagine_stream_latency};
  std::ranges::transform(latencies, latencies_.begin(), [&](const Setting& latency) { return machine[latency]; });
}

UnitKind Architecture::kind_of(int unit) const {
  return static_cast<UnitKind>(std::ranges::upper_bound(first_, unit) - first_.begin() - 1);
}

std::string Architecture::name_of(int unit) const {
  static constexpr std::array names{"add", "mul", "div", "comm", "sp", "in", "out"};
  const UnitKind kind = kind_of(unit);
  return fmt::format("{}{}", names[static_cast<int>(kind)], unit - first(kind));
}

bool Architecture::performs(int unit, Action action) const {
  const UnitKind kind = kind_of(unit);
  if (action == Action::load) return unit == first(UnitKind::scratchpad);
  if (action == Action::store) return unit == first(UnitKind::input) - 1;
  return kind == kind_for(action) || (action == Action::logic && kind == UnitKind::multiplier);
}

int Architecture::occupancy(Action action) const {
  return kind_for(action) == UnitKind::divider ? (latency(action) + divider_overlap_ - 1) / divider_overlap_ : 1;
}

UnitKind kind_for(Action action) {
  using enum UnitKind;
  static constexpr std::array kinds{adder,        adder,      multiplier, divider, divider,
                                    communicator, scratchpad, scratchpad, input,   output};
  return kinds[static_cast<int>(action)];
}

}  // namespace wafersim::fabric::imagine
