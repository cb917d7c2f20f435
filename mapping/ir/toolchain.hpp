// Drives clang and the lowering program (mapping/ir/lower) in a temporary folder.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mapping/ir/function.hpp"
#include "mapping/ir/process.hpp"

namespace wafersim::ir {

/// Loading LLVM is most of the time that a small program takes. So all steps start at once, and each waits for the
/// last.
class Toolchain {
 public:
  /// Refuses in a build without LLVM.
  explicit Toolchain(std::span<const std::string> flags);
  Toolchain(const Toolchain&) = delete;
  Toolchain& operator=(const Toolchain&) = delete;
  ~Toolchain();

  std::string preprocess(std::string_view text) const;

  /// The graph of a function in a C text.
  Function lower(std::string_view text, std::string_view kernel);

  /// The graph of a function in C files, and the native program in which it calls us, as a file in memory.
  std::pair<Function, Descriptor> build(std::span<const std::filesystem::path> files, std::string_view kernel) const;

 private:
  using Words = std::vector<std::string>;

  Words clang(const Words& defaults, const Words& arguments) const;
  Words compilation(const std::string& source, const char* language, std::size_t module) const;
  Words lowering(std::string_view kernel, const std::string& host, std::size_t modules) const;
  std::string module_path(std::size_t module) const;
  std::string expand(const std::string& source, const Words& defaults) const;
  void compile_with_pragmas(const std::string& source, std::size_t module) const;
  void finish_compiling(std::span<const std::string> sources, Tool& first) const;
  Function read_graph() const;
  std::string write(const std::string& name, std::string_view text) const;
  std::string write_source(std::string_view text) const;

  Words flags_;
  std::filesystem::path folder_;
  std::optional<Tool> janitor_;  ///< removes the folder if this process is killed
};

}  // namespace wafersim::ir
