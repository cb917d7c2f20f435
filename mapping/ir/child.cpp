#include "mapping/ir/child.hpp"

#include <poll.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "engine/error.hpp"

namespace wafersim::ir {
namespace {

/// The descriptor on which the program calls us; lower/runtime.c has the other end.
constexpr int call_descriptor = 200;

}  // namespace

Child::Child(const Descriptor& executable, const std::vector<std::string>& argv) {
  const std::initializer_list<Process::Redirect> redirects{{output_.second.number(), STDOUT_FILENO},
                                                           {calls_.second.number(), call_descriptor}};
  // Where the host allows it, the program's addresses repeat from run to run.
  const int persona = personality(0xffffffff);
  personality(persona | ADDR_NO_RANDOMIZE);
  process_.emplace(fmt::format("/proc/self/fd/{}", executable.number()), argv, redirects);
  personality(persona);
  calls_.second.close();
  output_.second.close();
}

std::optional<std::vector<Bits>> Child::next_call(std::size_t arguments) {
  std::array<pollfd, 2> watched{{{output_.first.number(), POLLIN, 0}, {calls_.first.number(), POLLIN, 0}}};
  while (watched[0].fd >= 0 || watched[1].fd >= 0) {
    if (TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)) < 0) fail_system_call("wait for the program");
    if (watched[0].revents != 0) {
      if (!relay_output()) watched[0].fd = -1;
      continue;
    }
    std::vector<Bits> words(arguments + 1);
    const auto size = static_cast<ssize_t>(words.size() * sizeof(Bits));
    if (TEMP_FAILURE_RETRY(recv(watched[1].fd, words.data(), size, MSG_WAITALL)) == size) {
      if (words.back() != static_cast<Bits>(process_->id())) refuse("the kernel is called from a forked process");
      words.pop_back();
      return words;
    }
    watched[1].fd = -1;
  }
  return {};
}

void Child::reply(Bits result) const {
  TEMP_FAILURE_RETRY(send(calls_.first.number(), &result, sizeof result, MSG_NOSIGNAL));
}

bool Child::read(Address address, Memory::PageBytes bytes) const {
  const iovec ours{bytes.data(), bytes.size()};
  const iovec theirs{std::bit_cast<void*>(address), bytes.size()};
  if (process_vm_readv(process_->id(), &ours, 1, &theirs, 1, 0) >= 0) return true;
  if (errno != EFAULT) fail_system_call("read the program's memory");
  return false;
}

bool Child::write(std::span<Memory::Run> runs) const {
  for (std::size_t count = 0; !runs.empty(); runs = runs.subspan(count)) {
    count = std::min<std::size_t>(runs.size(), IOV_MAX);
    std::vector<iovec> ours;
    std::vector<iovec> theirs;
    ssize_t total = 0;
    for (Memory::Run& run : runs.first(count)) {
      ours.push_back({run.bytes.data(), run.bytes.size()});
      theirs.push_back({std::bit_cast<void*>(run.address), run.bytes.size()});
      total += std::ssize(run.bytes);
    }
    if (process_vm_writev(process_->id(), ours.data(), count, theirs.data(), count, 0) != total) return false;
  }
  return true;
}

int Child::finish() {
  if (last_ != '\n') std::fputc('\n', stdout);
  std::fflush(stdout);
  return process_->wait();
}

bool Child::relay_output() {
  std::array<char, 16384> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(output_.first.number(), buffer.data(), buffer.size()));
  if (count <= 0) return false;
  last_ = buffer[count - 1];
  std::fwrite(buffer.data(), 1, count, stdout);
  if (std::fflush(stdout) != 0) fail_system_call("write the program's output");
  return true;
}

}  // namespace wafersim::ir
