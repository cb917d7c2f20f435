#include "engine/ranks.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <numeric>
#include <string>
#include <thread>
#include <utility>

namespace wafersim::engine {
namespace {

/// Bytes travel in pieces, of which a short one, perhaps empty, is the last. The first is small, so that room for it
/// can be made before it comes. The others are limited by MPI's `int` counts.
constexpr std::size_t head_bytes = 2048;
constexpr std::size_t piece_bytes = std::size_t{1} << 30;

/// How many values ride along with the check for failures.
constexpr std::size_t riders = 2;

void start_sending(const Bytes& bytes, int to, std::vector<MPI_Request>& requests) {
  for (std::size_t sent = 0, piece = head_bytes; sent <= bytes.size(); sent += std::exchange(piece, piece_bytes)) {
    const auto count = static_cast<int>(std::min(piece, bytes.size() - sent));
    MPI_Isend(bytes.data() + sent, count, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests.emplace_back());
  }
}

/// Polls for about as long as a window takes, and then naps between polls. Returns the seconds. MPI's own waits never
/// give up the core, so ranks that share theirs with other jobs would pass only one window in each time slice.
template <class Poll>
double wait_for(Poll poll) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  int done = 0;
  poll(&done);
  if (done != 0) return 0;
  const auto start = Clock::now();
  for (int polls = 1; poll(&done), done == 0; ++polls) {
    if (polls % 16 == 0 && Clock::now() - start > 200us) std::this_thread::sleep_for(20us);
  }
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double finish(std::vector<MPI_Request>& requests, MPI_Status* statuses = MPI_STATUSES_IGNORE) {
  return wait_for([&](int* done) { MPI_Testall(static_cast<int>(requests.size()), requests.data(), done, statuses); });
}

/// Appends the pieces that follow a full head.
void receive_rest(Bytes& bytes, int from) {
  for (int count = piece_bytes; count == piece_bytes;) {
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    wait_for([&](int* done) { MPI_Improbe(from, 0, MPI_COMM_WORLD, done, &message, &status); });
    MPI_Get_count(&status, MPI_BYTE, &count);
    try {
      bytes.resize(bytes.size() + count);
    } catch (const std::bad_alloc&) {
      // The sender waits for this message, and not for news of a failure.
      std::fputs("wafersim: the host ran out of memory\n", stderr);
      MPI_Abort(MPI_COMM_WORLD, static_cast<int>(Failure::system));
    }
    MPI_Mrecv(bytes.data() + bytes.size() - count, count, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  }
}

void broadcast_from(int root, Bytes& bytes) {
  std::uint64_t size = bytes.size();
  MPI_Bcast(&size, 1, MPI_UINT64_T, root, MPI_COMM_WORLD);
  bytes.resize(size);
  for (std::size_t sent = 0; sent < size; sent += piece_bytes) {
    MPI_Bcast(bytes.data() + sent, static_cast<int>(std::min(piece_bytes, size - sent)), MPI_BYTE, root,
              MPI_COMM_WORLD);
  }
}

void reduce(std::span<std::int64_t> values, MPI_Datatype type, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, op, MPI_COMM_WORLD);
}

}  // namespace

MpiSession::MpiSession() {
  // Set by Open MPI's mpirun, by PMIx launchers, and by MPICH's and Slurm's PMI.
  const std::array marks{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  started_ = std::ranges::any_of(marks, [](const char* name) { return std::getenv(name) != nullptr; });
  int provided = 0;
  if (started_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
}

MpiSession::~MpiSession() {
  if (started_) MPI_Finalize();
}

std::optional<int> MpiSession::stranded_as() const {
  int found = 0;
  if (started_) MPI_Comm_size(MPI_COMM_WORLD, &found);
  if (found != 1) return std::nullopt;
  for (const std::string launcher : {"OMPI_COMM_WORLD_", "PMI_"}) {
    const char* size = std::getenv((launcher + "SIZE").c_str());
    const char* rank = std::getenv((launcher + "RANK").c_str());
    if (size != nullptr && rank != nullptr && std::strtol(size, nullptr, 10) > 1) return std::strtol(rank, nullptr, 10);
  }
  return std::nullopt;
}

Error as_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Failure::system, "the host ran out of memory"};
  } catch (const std::exception& error) {
    return {Failure::system, error.what()};
  }
}

Ranks Ranks::world() {
  Ranks ranks;
  int running = 0;
  MPI_Initialized(&running);
  if (running == 0) return ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks.size_);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks.on_node_);
  MPI_Comm_free(&node);
  return ranks;
}

void Ranks::check_in(std::span<std::int64_t> values, const Error* error) const {
  std::array<std::int64_t, 1 + riders> packet{error != nullptr ? rank_ : size_};
  std::ranges::copy(values, packet.begin() + 1);
  reduce(packet, MPI_INT64_T, MPI_MIN);
  std::copy_n(packet.begin() + 1, values.size(), values.begin());
  if (packet[0] == size_) return;

  Bytes report;
  if (error != nullptr) {
    pack(report, error->kind());
    pack_all(report, std::span<const char>(std::string_view(error->what())));
  }
  broadcast_from(static_cast<int>(packet[0]), report);
  Unpacker reader(report);
  const auto kind = reader.read<Failure>();
  std::string message(report.size() - sizeof kind, ' ');
  reader.read_all(std::span<char>(message));
  throw SharedError(kind, message);
}

void Ranks::share_failure(const Error& error) const {
  if (size_ > 1) check_in({}, &error);
  throw SharedError(error.kind(), error.what());
}

void Ranks::least(std::span<std::int64_t> values) const {
  if (size_ == 1) return;
  if (values.size() <= riders) return check_in(values, nullptr);
  check_in({}, nullptr);
  reduce(values, MPI_INT64_T, MPI_MIN);
}

void Ranks::greatest(std::span<std::int64_t> values) const {
  meet();
  if (size_ > 1) reduce(values, MPI_INT64_T, MPI_MAX);
}

void Ranks::sum(std::span<std::int64_t> values) const {
  meet();
  if (size_ > 1) reduce(values, MPI_UINT64_T, MPI_SUM);
}

std::vector<Bytes> Ranks::gather(Bytes mine) const {
  meet();
  if (!is_root()) {
    exchange(std::array{0}, {&mine, 1}, {});
    return {};
  }
  std::vector<int> others(size_ - 1);
  std::ranges::iota(others, 1);
  std::vector<Bytes> all(size_);
  all[0] = std::move(mine);
  exchange(others, {}, std::span(all).subspan(1));
  return all;
}

void Ranks::broadcast(Bytes& bytes) const {
  meet();
  if (size_ > 1) broadcast_from(0, bytes);
}

double Ranks::exchange(std::span<const int> peers, std::span<const Bytes> out, std::span<Bytes> in) const {
  if (size_ == 1) return 0;
  std::vector<MPI_Request> sends;
  std::vector<MPI_Request> heads(in.size());
  std::vector<MPI_Status> statuses(in.size());
  for (std::size_t i = 0; i < out.size(); ++i) start_sending(out[i], peers[i], sends);
  for (std::size_t i = 0; i < in.size(); ++i) {
    in[i].resize(head_bytes);
    MPI_Irecv(in[i].data(), head_bytes, MPI_BYTE, peers[i], 0, MPI_COMM_WORLD, &heads[i]);
  }
  const double waited = finish(heads, statuses.data());
  for (std::size_t i = 0; i < in.size(); ++i) {
    int count = 0;
    MPI_Get_count(&statuses[i], MPI_BYTE, &count);
    in[i].resize(count);
    if (count == head_bytes) receive_rest(in[i], peers[i]);
  }
  finish(sends);
  return waited;
}

}  // namespace wafersim::engine
