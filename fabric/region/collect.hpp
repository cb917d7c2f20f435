// Joins the regions' reports into the result of a run.
#pragma once

#include <vector>

#include "engine/ranks.hpp"
#include "fabric/region/region.hpp"

namespace wafersim::fabric {

/// `reports` are this rank's, by thread. Collective.
Result collect(std::vector<RegionReport> reports, const Tiling& tiling, const engine::Ranks& ranks, bool details,
               bool gather_outputs);

}  // namespace wafersim::fabric
