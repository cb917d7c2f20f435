#include "mapping/ir/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "engine/error.hpp"

namespace wafersim::ir {
namespace {

constexpr int gate_descriptor = 199;  // as in Tool::gate

}  // namespace

void fail_system_call(std::string_view what) { fail(Failure::system, "cannot {}: {}", what, std::strerror(errno)); }

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) fail_system_call("open a file descriptor");
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_system_call("make a socket pair");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> pipe_ends() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_system_call("make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Process::Process(const std::string& path, std::vector<std::string> argv, std::initializer_list<Redirect> redirects) {
  std::vector<char*> pointers(argv.size() + 1);
  for (std::size_t i = 0; i < argv.size(); ++i) pointers[i] = argv[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const Redirect redirect : redirects) posix_spawn_file_actions_adddup2(&actions, redirect.ours, redirect.theirs);
  const int error = posix_spawn(&id_, path.c_str(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(Failure::system, "cannot run {}: {}", argv[0], std::strerror(error));
}

Process::~Process() {
  if (id_ < 0) return;
  kill(id_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  id_ = -1;
  return status;
}

Tool::Tool(const std::vector<std::string>& command)
    : name_(command[0]),
      process_(name_, command,
               {{gate_.first.number(), gate_descriptor},
                {output_.second.number(), STDOUT_FILENO},
                {output_.second.number(), STDERR_FILENO}}) {
  gate_.first.close();
  output_.second.close();
}

std::string Tool::finish(const std::function<void()>& watch) {
  gate_.second.close();
  const int output = output_.first.number();
  std::string printed;
  std::array<char, 4096> buffer{};
  const auto read_more = [&] {
    constexpr int milliseconds = 50;
    for (pollfd ready{output, POLLIN}; poll(&ready, 1, milliseconds) <= 0;) watch();
    return read(output, buffer.data(), buffer.size());
  };
  for (ssize_t count = 0; (count = read_more()) > 0;) {
    printed.append(buffer.data(), count);
    // clang would go on in silence to the end of a file that is no C, which can take minutes.
    const std::size_t last = printed.find("fatal error: too many errors emitted");
    if (last != std::string::npos) refuse("{}and more", printed.substr(0, last));
  }
  output_.first.close();
  const int status = process_.wait();
  printed.erase(printed.find_last_not_of('\n') + 1);
  // LLVM answers a failed write with a crash report.
  if (status != 0 && printed.contains("IO failure on output stream")) {
    fail(Failure::system, "cannot write in the temporary folder (TMPDIR): {}", printed.substr(0, printed.find('\n')));
  }
  if (WIFSIGNALED(status)) fail(Failure::system, "{} died: {}\n{}", name_, strsignal(WTERMSIG(status)), printed);
  if (status != 0) refuse("{}", printed);
  return printed;
}

}  // namespace wafersim::ir
