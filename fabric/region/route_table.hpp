// The routers' programs, checked and analysed once and shared by all PEs that route alike.
#pragma once

#include <span>
#include <vector>

#include "engine/memory.hpp"
#include "fabric/route.hpp"
#include "fabric/rules.hpp"

namespace wafersim::fabric {

/// One colour of one router. Its filter has been turned into steps, so a step may have no target.
struct ColorRoute {
  std::uint32_t first_step = 0;
  std::uint32_t steps = 0;
  Color color = Color::none;
  bool ring = false;
  Sides from;  ///< over all steps
  Sides to;
  /// Links that tie this colour to others, directly or through a third. Colours so tied are arbitrated together.
  Sides shared;
  /// It only ever hands words from one channel to another, unhindered. Such channels act as one, whose latency and
  /// depth are their sums.
  bool passes = false;
  /// The places of its channels from and to the core, among those of all the router's colours; -1 if it has none.
  std::int16_t inject = -1;
  std::int16_t eject = -1;

  bool switches() const { return steps > 1 || ring; }
};

class RouteTable {
 public:
  /// A router's routes, by ascending colour.
  struct Plan {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  explicit RouteTable(const Rules& rules) : rules_(rules) {}

  /// Adds a colour to the router at `at`. Refuses a route that breaks a rule or a limit of the machine.
  void add(Coord at, Color color, std::span<const Step> steps, bool ring, std::span<const Window> filter);
  /// Ends that router.
  Plan finish(Coord at);

  std::span<const ColorRoute> operator[](Plan plan) const { return {routes_.data() + plan.first, plan.count}; }
  const ColorRoute& route(std::uint32_t index) const { return routes_[index]; }
  const Step& step(std::uint32_t index) const { return steps_[index]; }
  std::span<const Step> steps(const ColorRoute& route) const { return {steps_.data() + route.first_step, route.steps}; }
  /// Those of all routers.
  std::span<const ColorRoute> routes() const { return routes_; }

 private:
  void check(Coord at, Color color, std::span<const Step> steps, bool ring) const;
  void append_filtered(Coord at, std::span<const Step> steps, std::span<const Window> filter);
  bool equal(Plan a, Plan b) const;
  std::uint64_t hash(Plan plan) const;
  void analyse(std::span<ColorRoute> routes) const;

  const Rules& rules_;
  engine::LargeVector<Step> steps_;
  engine::LargeVector<ColorRoute> routes_;
  std::size_t finished_steps_ = 0;
  std::uint32_t finished_routes_ = 0;
  std::int64_t windows_ = 0;  ///< of the unfinished router
  Plan latest_;
  Plan before_latest_;
  std::vector<Plan> recent_{4096};  ///< by hash
};

}  // namespace wafersim::fabric
