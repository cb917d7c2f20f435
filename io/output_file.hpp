// Outputs appear whole or not at all: they are written under a temporary name beside their own, then renamed.
#pragma once

#include <filesystem>
#include <string_view>

namespace wafersim::io {

class OutputFile {
 public:
  /// Creates the temporary file, so a path that cannot be written is refused here. A file that it replaces must be
  /// writable, and passes on its permissions.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the temporary file unless it was committed.
  ~OutputFile();

  /// The name to write under, for libraries that open files themselves.
  const std::filesystem::path& temporary() const { return temporary_; }
  void append(std::string_view bytes);
  /// Flushes the file to disk and gives it its name.
  void commit();
  /// Without waiting for the disk: a crash of the host may then leave the file cut off.
  void commit_unflushed();

 private:
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Removes the temporary files of all outputs under way. Safe in a signal handler.
void discard_unfinished_outputs();

}  // namespace wafersim::io
