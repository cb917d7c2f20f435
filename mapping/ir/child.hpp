// A user's running program, seen from outside: its calls of the kernel, its memory and its output.
#pragma once

#include <optional>

#include "mapping/ir/memory.hpp"
#include "mapping/ir/process.hpp"

namespace wafersim::ir {

class Child {
 public:
  Child(const Descriptor& executable, const std::vector<std::string>& argv);

  /// Passes output on until the next call, and returns its arguments; nothing once the program has ended.
  std::optional<std::vector<Bits>> next_call(std::size_t arguments);
  void reply(Bits result) const;

  /// False if there is no such page.
  bool read(Address address, Memory::PageBytes bytes) const;
  /// False if some of it is read-only.
  bool write(std::span<Memory::Run> runs) const;

  /// Ends the program's last line, and returns its status as waitpid gives it.
  int finish();

 private:
  bool relay_output();

  std::pair<Descriptor, Descriptor> calls_ = socket_pair();
  std::pair<Descriptor, Descriptor> output_ = pipe_ends();
  std::optional<Process> process_;
  char last_ = '\n';
};

}  // namespace wafersim::ir
