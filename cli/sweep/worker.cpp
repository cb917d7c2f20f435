#include "cli/sweep/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "io/output_file.hpp"

namespace wafersim::cli {
namespace {

/// The resident bytes of a process that no file backs.
std::int64_t anonymous_bytes(pid_t process) {
  std::int64_t size = 0, resident = 0, backed = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> size >> resident >> backed;
  return (resident - backed) * sysconf(_SC_PAGESIZE);
}

/// A worker leads a process group of its own, which takes in any compiler or C program that it runs.
void end_group(int /*signal*/) {
  io::discard_unfinished_outputs();
  kill(-getpid(), SIGKILL);
}

}  // namespace

std::string log_path(const Point& point) { return fmt::format("logs/{}.txt", point.stem); }

bool lacked_memory(const io::PointRecord& record) {
  const auto says = [&](const char* words) { return record.status.contains(words); };
  return says("host memory") || says("host's memory") || says("out of memory");
}

Worker::Worker(std::filesystem::path log, const std::function<io::PointRecord()>& work) : log_(std::move(log)) {
  const pid_t parent = getpid();
  shared_bytes_ = anonymous_bytes(parent);
  std::fflush(nullptr);
  id_ = fork();
  if (id_ < 0) ir::fail_system_call("start a process for a point");
  if (id_ == 0) serve(parent, work);
  pipe_.second.close();
}

void Worker::serve(pid_t parent, const std::function<io::PointRecord()>& work) {
  io::PointRecord record;
  try {
    setpgid(0, 0);
    std::signal(SIGTERM, end_group);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent) _exit(1);
    const ir::Descriptor log(open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666));
    dup2(ir::Descriptor(open("/dev/null", O_RDONLY)).number(), STDIN_FILENO);
    dup2(log.number(), STDOUT_FILENO);
    dup2(log.number(), STDERR_FILENO);
    record = work();
  } catch (...) {
    const Error error = engine::as_error(std::current_exception());
    record = {error.what(), error.kind() == Failure::system};
    record.retry = record.retry || lacked_memory(record);
  }
  std::fflush(nullptr);
  dprintf(pipe_.second.number(), "%s", io::format_record(record).c_str());
  // The parent's MPI session, threads and files are not this process's to end.
  _exit(0);
}

Worker::~Worker() {
  if (id_ < 0) return;
  kill(id_, SIGTERM);
  wait();
}

int Worker::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(std::exchange(id_, -1), &status, 0));
  std::error_code absent;
  if (std::filesystem::is_empty(log_, absent)) std::filesystem::remove(log_, absent);
  return status;
}

std::optional<io::PointRecord> Worker::listen() {
  std::array<char, 1 << 14> piece{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor(), piece.data(), piece.size()));
  if (count > 0 && !received_.append(piece.data(), count).ends_with('\n')) return std::nullopt;
  const int status = wait();
  if (auto record = io::parse_record(received_)) return record;
  if (!WIFSIGNALED(status)) return io::PointRecord{"the run ended without a result", true};
  if (WTERMSIG(status) == SIGKILL) return io::PointRecord{"the run was killed, perhaps for want of host memory", true};
  return io::PointRecord{fmt::format("the run crashed: {}", strsignal(WTERMSIG(status))), true};
}

std::int64_t Worker::bytes() const { return std::max<std::int64_t>(0, anonymous_bytes(id_) - shared_bytes_); }

}  // namespace wafersim::cli
