// The program: starts the ranks, runs a command, and turns any failure into one message and an exit code.
#include <malloc.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/command_line.hpp"
#include "cli/job.hpp"
#include "cli/terminal.hpp"

namespace wafersim::cli {
namespace {

/// Whether this process would be the one to report a failure, and has not yet.
std::atomic<bool> has_voice = false;

void on_signal(int signal) {
  io::discard_unfinished_outputs();
  const std::string_view message = signal == SIGINT ? "wafersim: interrupted\n" : "wafersim: terminated\n";
  if (has_voice.exchange(false)) [[maybe_unused]]
    const auto written = write(STDERR_FILENO, message.data(), message.size());
  // Dying of the signal itself lets a shell loop or a batch system see why.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

Outcome run_with_progress(const Invocation& invocation, engine::Host host) {
  ProgressLine line;
  if (host.ranks.is_root() && (isatty(STDERR_FILENO) != 0 || invocation.arguments.has("progress"))) {
    host.progress = [&line](Cycle cycle, double share) {
      if (line.due()) line.draw(share, fmt::format("{:.0f}% of PEs finished, cycle {}", 100 * share, cycle));
    };
  }
  Job job(*invocation.command, invocation.arguments, host);
  const int threads = job.options.host.threads;
  const tbb::global_control budget(tbb::global_control::max_allowed_parallelism, threads != 0 ? threads : host.cores());
  return job.run();
}

void dispatch(std::span<const std::string> words, const engine::Host& host) {
  const Invocation invocation = parse_command_line(words);
  if (invocation.command == nullptr) {
    if (host.ranks.is_root()) print(invocation.text);
  } else if (invocation.command->perform != nullptr) {
    invocation.command->perform(invocation.arguments, host);
  } else if (const Outcome outcome = run_with_progress(invocation, host); host.ranks.is_root()) {
    print(invocation.arguments.has("json") ? to_line(outcome.summary) + '\n' : format_summary(outcome.summary));
    if (outcome.fault) throw Error(Failure::unverified, *outcome.fault);
  }
}

int exit_code(std::span<const std::string> words, const engine::Ranks& ranks) {
  try {
    try {
      dispatch(words, {ranks});
      ranks.meet();
      return 0;
    } catch (const engine::SharedError&) {
      throw;
    } catch (...) {
      ranks.share_failure(engine::as_error(std::current_exception()));
    }
  } catch (const Error& error) {
    if (has_voice.exchange(false)) std::fprintf(stderr, "wafersim: %s\n", error.what());
    return static_cast<int>(error.kind());
  }
}

}  // namespace
}  // namespace wafersim::cli

int main(int count, char** words) {
  using namespace wafersim;
  // Otherwise a thread's heap grows and shrinks a page at a time, with a system call for each.
  mallopt(M_TOP_PAD, 16 << 20);
  const engine::MpiSession mpi;
  if (const auto number = mpi.stranded_as()) {
    // Only the first fails: at any other's failure, the launcher might kill it before it has spoken.
    if (*number != 0) return 0;
    std::fputs(
        "wafersim: the ranks cannot reach each other; use the launcher of the MPI that wafersim was built with\n",
        stderr);
    return static_cast<int>(Failure::input);
  }
  const auto ranks = engine::Ranks::world();
  cli::has_voice = ranks.is_root();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the user's shell ignores, as under nohup, stays ignored.
    if (std::signal(signal, cli::on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  return cli::exit_code(std::vector<std::string>(words + 1, words + count), ranks);
}
