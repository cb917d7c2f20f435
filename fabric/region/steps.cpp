// A router's way through the steps of its route.
#include "fabric/region/refusal.hpp"
#include "fabric/region/region.hpp"

namespace wafersim::fabric {

void Region::load_step(Mover& mover) {
  const Step& step = routes_.step(mover.step);
  mover.left = step.words == endless ? endless : rules_.flits(step.words);
  mover.ports = (step.to & routes_.route(mover.route).shared).bits();
  if (mover.junction == no_id) return;
  const Junction& junction = junctions_[mover.junction];
  mover.source = junction.in[index(step.from)];
  mover.sink_count = 0;
  step.to.for_each([&](Side side) { mover.sink_ids[mover.sink_count++] = junction.out[index(side)]; });
}

/// Goes on to a router's next step, if there is one.
void Region::end_task(Mover& mover) {
  const auto lacks_values = [&] { return mover.is_op() ? mover.values_left != 0 : mover.values_ahead == 0; };
  if (lacks_values()) pull_values(mover);
  if (lacks_values()) refuse_at(sites_[mover.pe].at, "a step or op ends within a number that is being summed");
  if (mover.is_op()) return;

  --mover.values_ahead;
  const ColorRoute& route = routes_.route(mover.route);
  if (++mover.step == route.first_step + route.steps) {
    if (!route.ring) return;
    mover.step = route.first_step;
  }
  if (routes_.step(mover.step).rewrite) mover.start += rules_.rewrite;
  load_step(mover);
}

}  // namespace wafersim::fabric
