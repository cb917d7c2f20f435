// From C to the graph, and from a running C program to a back end. clang and LLVM do the lowering in processes of
// their own, so nothing here links to them.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mapping/ir/interpreter.hpp"

namespace wafersim::ir {

class Descriptor;

/// False in a build without LLVM, where `lower` and `Program` refuse.
bool has_front_end();

/// Lowers the function `kernel` of a C text, which needs no main. `#line` directives set the places in messages.
/// A function with `__attribute__((section("as_written")))` is put in SSA form, but not optimised.
Function lower(std::string_view text, std::string_view kernel, std::span<const std::string> flags = {});

/// Expands the macros of a text, with none predefined, and drops its comments. Line markers are kept.
std::string preprocess(std::string_view text, std::span<const std::string> flags = {});

struct Sources {
  std::vector<std::filesystem::path> files;
  std::string kernel;
  std::vector<std::string> flags;      ///< for clang, when it compiles and when it links
  std::vector<std::string> arguments;  ///< for the program's main
};

/// Runs one call of the kernel, given a value for each of its parameters, and returns its result (anything for void).
using BackEnd = std::function<Bits(std::span<const Bits> parameters, Memory& memory)>;

struct Outcome {
  std::uint64_t calls = 0;
  std::uint64_t operations = 0;  ///< that the interpreter executed
  /// In every call, the back end returned what the interpreter did and stored the same bytes to the same places.
  bool verified = true;
  std::uint64_t digest = 0;  ///< of the back end's results and stored bytes
};

/// A user's program, compiled so that each call of its kernel goes to a back end.
class Program {
 public:
  explicit Program(const Sources& sources);

  const Function& kernel() const { return kernel_; }

  /// Runs main natively, as a child process with our stdin, stdout and stderr; its output is complete, and ends in a
  /// newline, on return. The interpreter runs each call first, so a back end never meets a call that faults. What the
  /// back end stores and returns is what the program gets. A program that crashes, ends with a status other than 0
  /// or never calls the kernel is an Error.
  Outcome run(const BackEnd& back_end) const;
  /// The same with the caller's interpreter of the kernel, which may have a limit or an observer.
  Outcome run(const BackEnd& back_end, Interpreter& interpreter) const;

 private:
  std::shared_ptr<const Descriptor> executable_;
  std::vector<std::string> argv_;
  Function kernel_;
};

}  // namespace wafersim::ir
