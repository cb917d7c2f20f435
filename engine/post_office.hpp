// What ranks tell each other between two windows: their parts' mail, and the cycle of their next event.
#pragma once

#include <span>
#include <vector>

#include "engine/run.hpp"

namespace wafersim::engine {

class PostOffice {
 public:
  /// In place of a next event, from whoever has failed.
  static constexpr Cycle failed = -1;

  /// `peers` are the ranks that this one has mail for, each of which has this one among its own.
  PostOffice(const Ranks& ranks, std::vector<int> peers);

  /// Adds mail for a thread of a peer.
  void send(int rank, int thread, std::span<const std::byte> mail, RunCost& cost);

  /// Swaps the mail, and returns the least of all ranks' `next`. Collective. Once that is `failed`, each rank must
  /// share its failure or else meet the others.
  Cycle agree(Cycle next, RunCost& cost);

  /// Calls `visit(thread, mail)` for what came in the last swap. It stays valid until the next.
  template <class Visit>
  void deliver(Visit visit) const {
    for (std::span<const std::byte> rest : incoming_) {
      while (rest.size() > sizeof(Cycle)) {
        const auto envelope = Unpacker(rest).read<Envelope>();
        visit(envelope.thread, rest.subspan(sizeof envelope, envelope.size));
        rest = rest.subspan(sizeof envelope + envelope.size);
      }
    }
  }

 private:
  /// Up to so many ranks each write to all others, which is quicker than an allreduce before the mail.
  static constexpr int few_ranks = 8;

  /// A message is mail in envelopes, and last the sender's next cycle.
  struct Envelope {
    std::int64_t thread;
    std::size_t size;
  };

  const Ranks& ranks_;
  std::vector<int> peers_;  ///< ascending
  std::vector<Bytes> outgoing_;
  std::vector<Bytes> incoming_;
  bool has_mail_ = false;
};

}  // namespace wafersim::engine
