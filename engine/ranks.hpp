// The processes that share a run. This is the only place that speaks MPI.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "engine/bytes.hpp"
#include "engine/error.hpp"

namespace wafersim::engine {

/// Starts MPI if a launcher started this process, and ends it. A plain run skips MPI's half second of start-up.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  /// Another MPI's launcher starts processes that do not find each other, and would each do the whole run. If that has
  /// happened, this is the number that the launcher gave this process.
  std::optional<int> stranded_as() const;

 private:
  bool started_ = false;
};

/// A failure that every rank now knows of and throws alike.
class SharedError : public Error {
 public:
  using Error::Error;
};

/// Any exception as an Error.
Error as_error(const std::exception_ptr& exception);

/// All calls but the getters are collective. Each begins by asking whether a rank has failed, and then throws
/// SharedError everywhere. So a rank that fails alone calls share_failure(), wherever the others are, and none hangs.
class Ranks {
 public:
  /// This process alone.
  Ranks() = default;
  /// All processes if MPI is running, and otherwise this one.
  static Ranks world();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// How many ranks share this rank's node.
  int on_node() const { return on_node_; }

  /// Returns once all ranks are here.
  void meet() const { least({}); }
  /// Throws the failure of the lowest rank that has one.
  [[noreturn]] void share_failure(const Error& error) const;

  /// Replace each value by the least, the greatest or the sum (modulo 2^64) of all ranks' values.
  void least(std::span<std::int64_t> values) const;
  void greatest(std::span<std::int64_t> values) const;
  void sum(std::span<std::int64_t> values) const;

  /// Every rank's bytes on the root, and nothing elsewhere.
  std::vector<Bytes> gather(Bytes mine) const;
  /// Replaces `bytes` by the root's.
  void broadcast(Bytes& bytes) const;

  /// Sends `out[i]` to `peers[i]` and receives `in[i]` from it; either list may be empty. Peers must name each other.
  /// It does not ask about failures, so the peers must be known to be well. Returns the seconds that it waited for
  /// them.
  double exchange(std::span<const int> peers, std::span<const Bytes> out, std::span<Bytes> in) const;

 private:
  void check_in(std::span<std::int64_t> values, const Error* error) const;

  int rank_ = 0;
  int size_ = 1;
  int on_node_ = 1;
};

/// Every rank's items, in rank order, on every rank. Collective.
template <Plain T>
std::vector<T> all_of(const Ranks& ranks, std::vector<T> items) {
  if (ranks.size() == 1) return items;
  Bytes mine;
  pack_all<T>(mine, items);
  Bytes all;
  for (const Bytes& bytes : ranks.gather(std::move(mine))) pack_all<std::byte>(all, bytes);
  ranks.broadcast(all);
  items.resize(all.size() / sizeof(T));
  Unpacker(all).read_all<T>(items);
  return items;
}

}  // namespace wafersim::engine
