// Child processes and file descriptors that clean up after themselves.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wafersim::ir {

/// Fails with `what` and the text of errno.
[[noreturn]] void fail_system_call(std::string_view what);

class Descriptor {
 public:
  /// Takes the result of a system call, and fails if that did.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  int number() const { return number_; }
  void close();

 private:
  int number_;
};

/// The two ends of a two-way byte stream.
std::pair<Descriptor, Descriptor> socket_pair();

/// The end that reads, and the end that writes.
std::pair<Descriptor, Descriptor> pipe_ends();

class Process {
 public:
  struct Redirect {
    int ours, theirs;
  };

  Process(const std::string& path, std::vector<std::string> argv, std::initializer_list<Redirect> redirects);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills the process unless it was waited for.
  ~Process();

  pid_t id() const { return id_; }
  /// Its status, as waitpid gives it.
  int wait();

 private:
  pid_t id_ = -1;
};

/// A compiler or linker, which starts at once. The file `gate` is empty, but ends only at `finish`. So a tool that
/// reads it first can be started before its input exists, and loads meanwhile.
class Tool {
 public:
  static constexpr const char* gate = "/dev/fd/199";

  explicit Tool(const std::vector<std::string>& command);

  /// Waits for its end, and returns what it printed. If it fails, that is the Error's message. `watch` is called
  /// many times a second meanwhile, and may throw.
  std::string finish(const std::function<void()>& watch = [] {});

 private:
  std::string name_;
  std::pair<Descriptor, Descriptor> gate_ = pipe_ends();
  std::pair<Descriptor, Descriptor> output_ = pipe_ends();
  Process process_;
};

}  // namespace wafersim::ir
