#include "engine/post_office.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/stopwatch.hpp"

namespace wafersim::engine {

PostOffice::PostOffice(const Ranks& ranks, std::vector<int> peers) : ranks_(ranks), peers_(std::move(peers)) {
  for (int rank = 0; rank < ranks.size() && ranks.size() <= few_ranks; ++rank) peers_.push_back(rank);
  std::erase(peers_, ranks.rank());
  std::ranges::sort(peers_);
  peers_.erase(std::unique(peers_.begin(), peers_.end()), peers_.end());
  incoming_.resize(peers_.size());
  // With room for the cycle, so that a rank that is out of memory can still say so.
  outgoing_.resize(peers_.size());
  for (Bytes& message : outgoing_) message.reserve(sizeof(Cycle));
  ranks.meet();
}

void PostOffice::send(int rank, int thread, std::span<const std::byte> mail, RunCost& cost) {
  Bytes& message = outgoing_[std::ranges::lower_bound(peers_, rank) - peers_.begin()];
  cost.messages += message.empty() ? 1 : 0;
  cost.bytes += std::ssize(mail);
  message.reserve(message.size() + sizeof(Envelope) + mail.size() + sizeof(Cycle));
  pack(message, Envelope{thread, mail.size()});
  pack_all(message, mail);
  has_mail_ = true;
}

Cycle PostOffice::agree(Cycle next, RunCost& cost) {
  bool any_mail = std::exchange(has_mail_, false);
  if (ranks_.size() > few_ranks) {
    std::array<std::int64_t, 2> votes{next, any_mail ? 0 : 1};
    const Stopwatch waiting(cost.waiting_seconds);
    ranks_.least(votes);
    next = votes[0];
    any_mail = votes[1] == 0;
    for (Bytes& message : incoming_) message.clear();
    if (!any_mail) return next;
  }
  const Stopwatch exchanging(cost.exchange_seconds);
  for (Bytes& message : outgoing_) pack(message, next);
  const double waited = ranks_.exchange(peers_, outgoing_, incoming_);
  cost.waiting_seconds += waited;
  cost.exchange_seconds -= waited;
  for (Bytes& message : outgoing_) message.clear();
  for (const Bytes& message : incoming_) {
    next = std::min(next, Unpacker(std::span(message).last(sizeof next)).read<Cycle>());
  }
  return next;
}

}  // namespace wafersim::engine
