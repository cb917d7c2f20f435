#include "fabric/region/tokens.hpp"

#include <numeric>

namespace wafersim::fabric {

std::int32_t Run::pass_spaced(Cycle now) {
  const auto reached = static_cast<std::int32_t>(std::min<std::int64_t>(stride.beats_by(now - first), count));
  first += stride.offset(reached);
  stride = stride.after(reached);
  count -= reached;
  return reached;
}

bool Tokens::pass_older(Cycle now, RunPool& pool) {
  while (!older.empty()) {
    ready += pool.front(older).pass(now);
    if (pool.front(older).count != 0) return false;
    pool.pop(older);
  }
  return true;
}

std::int64_t Tokens::spaced_in_time(const Run& run, Cycle start, Stride need) {
  const Cycle slack = start - run.first;
  if (slack < 0) return 0;
  // After so many tokens both strides begin anew, with the slack changed by the same amount every time.
  const std::int64_t round = std::lcm(run.stride.beats(), need.beats());
  Cycle least = slack;
  for (std::int64_t i = 1; i < std::min<std::int64_t>(round, run.count); ++i) {
    least = std::min(least, slack + need.offset(i) - run.stride.offset(i));
    if (least < 0) return i;
  }
  const Cycle lag = run.stride.offset(round) - need.offset(round);
  return lag <= 0 ? run.count : std::min<std::int64_t>(run.count, (least / lag + 1) * round);
}

bool Tokens::join(Run run, RunPool& pool) {
  const Cycle gap = newest.count == 1 ? run.first - newest.first : newest.stride.is_even() ? newest.stride.gap() : 0;
  const bool in_step = gap > 0 && gap <= Stride::widest && run.first == newest.first + newest.count * gap &&
                       (run.count == 1 || run.stride == static_cast<std::int32_t>(gap));
  if (!in_step || std::int64_t{newest.count} + run.count > INT32_MAX) {
    pool.push(older) = newest;
    return false;
  }
  newest.count += run.count;
  newest.stride = static_cast<std::int32_t>(gap);
  return true;
}

}  // namespace wafersim::fabric
