// Tenstorrent's measurements of transfers between Wormhole tiles (tenstorrent/tt-low-level-documentation), as programs.
// docs/validation.md says which parts of their set-up are assumed.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/time.hpp"
#include "fabric/machine.hpp"

namespace wafersim::validation {

struct TransferPattern {
  enum class Peers { one, square, row, column };

  std::string_view name;
  Peers peers;
  bool reads = false;      ///< whether the data flows to the tile that starts the transfers
  bool all_start = false;  ///< whether as many tiles start transfers as there are peers, or only one
};

std::span<const TransferPattern> transfer_patterns();

struct TransferMechanism {
  std::string_view name;
  bool multicast = false;
};

std::span<const TransferMechanism> transfer_mechanisms();

struct TransferTest {
  static constexpr std::int64_t most_peers = 64;
  static constexpr std::int64_t most_transfers = 1 << 16;
  static constexpr std::int64_t most_bytes = 1 << 20;

  TransferPattern pattern = transfer_patterns().front();
  TransferMechanism mechanism = transfer_mechanisms().front();
  bool same_axis = true;  ///< whether a single peer is in the same column
  bool loopback = false;  ///< whether a multicast comes from within its rectangle
  std::int64_t peers = 0;
  int network = 0;
  std::int64_t transfers = 1;  ///< that each starting tile makes, to all its peers together
  std::int64_t bytes = 32;     ///< of each
  double measured = 0;         ///< cycles until the last is acknowledged, or has arrived
};

/// The cycles of each test; nothing, if so many flits would fight over links that the run would take long.
std::vector<std::optional<Cycle>> simulate_transfers(std::span<const TransferTest> tests,
                                                     const fabric::Machine& machine);

}  // namespace wafersim::validation
