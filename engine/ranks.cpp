#include "engine/ranks.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <thread>

namespace wafersim::engine {
namespace {

/// MPI counts are `int`, so bytes travel in pieces. A short piece, perhaps empty, is the last.
constexpr std::size_t piece_bytes = std::size_t{1} << 30;

/// How many values ride along with the check for failures.
constexpr std::size_t riders = 2;

void start_sending(const Bytes& bytes, int to, std::vector<MPI_Request>& requests) {
  for (std::size_t sent = 0; sent <= bytes.size(); sent += piece_bytes) {
    const auto count = static_cast<int>(std::min(piece_bytes, bytes.size() - sent));
    MPI_Isend(bytes.data() + sent, count, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests.emplace_back());
  }
}

/// Polls for about as long as a window takes, and then naps between polls. MPI's own waits never give up the core, so
/// ranks that share theirs with other jobs would pass only one window in each time slice.
template <class Poll>
void wait_for(Poll poll) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; poll(&done), done == 0;) {
    if (std::chrono::steady_clock::now() - start > 200us) std::this_thread::sleep_for(20us);
  }
}

void finish_sending(std::vector<MPI_Request>& requests) {
  wait_for(
      [&](int* done) { MPI_Testall(static_cast<int>(requests.size()), requests.data(), done, MPI_STATUSES_IGNORE); });
}

void receive(Bytes& bytes, int from) {
  bytes.clear();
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
    std::vector<MPI_Request> requests;
    start_sending(mine, 0, requests);
    finish_sending(requests);
    return {};
  }
  std::vector<Bytes> all(size_);
  all[0] = std::move(mine);
  for (int from = 1; from < size_; ++from) receive(all[from], from);
  return all;
}

void Ranks::broadcast(Bytes& bytes) const {
  meet();
  if (size_ > 1) broadcast_from(0, bytes);
}

void Ranks::exchange(std::span<const int> peers, std::span<const Bytes> out, std::span<Bytes> in) const {
  if (size_ == 1) return;
  std::vector<MPI_Request> requests;
  for (std::size_t i = 0; i < peers.size(); ++i) start_sending(out[i], peers[i], requests);
  for (std::size_t i = 0; i < peers.size(); ++i) receive(in[i], peers[i]);
  finish_sending(requests);
}

}  // namespace wafersim::engine
