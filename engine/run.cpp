#include "engine/run.hpp"

#include <array>
#include <optional>

#include "engine/beacon.hpp"
#include "engine/post_office.hpp"
#include "engine/stopwatch.hpp"

namespace wafersim::engine {

class Runner {
 public:
  Runner(std::span<Part* const> parts, Cycle lookahead, const Host& host)
      : host_(host),
        threads_(static_cast<int>(parts.size())),
        alone_(threads_ * host.ranks.size() == 1),
        // A lone part needs no windows, but progress is reported between them.
        window_(alone_ ? 64 : lookahead),
        seats_(parts.size()),
        post_(host.ranks, take_seats(parts)) {}

  RunCost run() {
    on_each_thread(threads_, [this](int thread) { work(thread); });
    // If a part of another rank has failed, this learns why.
    host_.ranks.meet();
    return cost_;
  }

 private:
  static constexpr Cycle failed = PostOffice::failed;

  /// What a thread publishes at the end of a window. Two alternate, so it can go on while others still read the last.
  struct alignas(64) Turn {
    Beacon round;
    Cycle next = never;
    Outbox outbox;
  };

  struct Seat {
    Part* part = nullptr;
    std::vector<int> neighbours;
    std::vector<std::pair<const Seat*, std::size_t>> local_senders;  ///< with this part's place among theirs
    std::array<Turn, 2> turns;
  };

  /// Returns the ranks of the parts' neighbours.
  std::vector<int> take_seats(std::span<Part* const> parts) {
    std::vector<int> peers;
    for (int thread = 0; thread < threads_; ++thread) {
      Seat& seat = seats_[thread];
      seat.part = parts[thread];
      seat.neighbours = seat.part->neighbours();
      for (Turn& turn : seat.turns) turn.outbox.mail_.resize(seat.neighbours.size());
      for (std::size_t i = 0; i < seat.neighbours.size(); ++i) {
        peers.push_back(seat.neighbours[i] / threads_);
        if (peers.back() == host_.ranks.rank())
          seats_[seat.neighbours[i] % threads_].local_senders.emplace_back(&seat, i);
      }
    }
    return peers;
  }

  void work(int thread) {
    Seat& seat = seats_[thread];
    std::exception_ptr failure;
    Cycle end = 0;
    for (std::uint32_t round = 1;; ++round) {
      Turn& turn = seat.turns[round % 2];
      turn.next = failure ? failed : std::min(seat.part->next_event(), turn.outbox.due_);
      const Cycle next = alone_ ? turn.next : agree(thread, round, failure);
      if (next == never || next == failed) break;
      end = std::max(end, next) + window_;
      try {
        run_window(thread, round, end);
        if (thread == 0 && ++cost_.windows % 16 == 0 && host_.progress) host_.progress(end, seat.part->finished());
      } catch (...) {
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

  void run_window(int thread, std::uint32_t round, Cycle end) {
    Seat& seat = seats_[thread];
    Outbox& outbox = seat.turns[(round + 1) % 2].outbox;
    if (outbox.due_ != never) {
      for (Bytes& mail : outbox.mail_) mail.clear();
      outbox.due_ = never;
    }
    for (const auto& [sender, place] : seat.local_senders) {
      const Outbox& sent = sender->turns[round % 2].outbox;
      if (sent.due_ != never && !sent.mail_[place].empty()) seat.part->receive(sent.mail_[place], outbox);
    }
    post_.deliver([&](std::int64_t addressee, std::span<const std::byte> mail) {
      if (addressee == thread) seat.part->receive(mail, outbox);
    });
    seat.part->advance(end, outbox);
  }

  /// The first cycle at which anything happens anywhere. Only thread 0 speaks to other ranks.
  Cycle agree(int thread, std::uint32_t round, std::exception_ptr& failure) {
    if (threads_ > 1) seats_[thread].turns[round % 2].round.raise_to(round);
    if (thread != 0 && host_.ranks.size() > 1) {
      const Turn& verdict = verdicts_[round % 2];
      verdict.round.wait_for(round);
      return verdict.next;
    }
    Cycle next = seats_[thread].turns[round % 2].next;
    if (threads_ > 1) {
      std::optional<Stopwatch> waiting;
      if (thread == 0) waiting.emplace(cost_.waiting_seconds);
      for (const Seat& seat : seats_) {
        seat.turns[round % 2].round.wait_for(round);
        next = std::min(next, seat.turns[round % 2].next);
      }
    }
    if (host_.ranks.size() == 1) return next;
    Turn& verdict = verdicts_[round % 2];
    verdict.next = agree_with_ranks(round, next, failure);
    if (threads_ > 1) verdict.round.raise_to(round);
    return verdict.next;
  }

  Cycle agree_with_ranks(std::uint32_t round, Cycle next, std::exception_ptr& failure) noexcept {
    try {
      for (const Seat& seat : seats_) {
        const Outbox& outbox = seat.turns[round % 2].outbox;
        for (std::size_t i = 0; i < seat.neighbours.size() && outbox.due_ != never; ++i) {
          const int rank = seat.neighbours[i] / threads_;
          if (outbox.mail_[i].empty() || rank == host_.ranks.rank()) continue;
          post_.send(rank, seat.neighbours[i] % threads_, outbox.mail_[i], cost_);
        }
      }
    } catch (...) {
      failure = std::current_exception();
      next = failed;
    }
    return post_.agree(next, cost_);
  }

  const Host& host_;
  const int threads_;
  const bool alone_;
  const Cycle window_;
  std::vector<Seat> seats_;
  std::array<Turn, 2> verdicts_;  ///< of all ranks, from thread 0
  PostOffice post_;
  alignas(64) RunCost cost_;
};

RunCost run(std::span<Part* const> parts, Cycle lookahead, const Host& host) {
  return Runner(parts, lookahead, host).run();
}

}  // namespace wafersim::engine
