#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "engine/error.hpp"

namespace wafersim::io {
namespace {

/// The temporary names in use, where a signal handler can read them.
std::array<std::atomic<const char*>, 256> unfinished;

void replace_unfinished(const char* before, const char* after) {
  for (auto& slot : unfinished) {
    const char* expected = before;
    if (slot.compare_exchange_strong(expected, after)) return;
  }
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path) {
  // A rename would replace a link, folder or device itself, not write to it.
  std::error_code error;
  path_ = std::filesystem::weakly_canonical(path, error);
  if (error) refuse("cannot write {}: {}", path.string(), error.message());
  if (std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_)) {
    refuse("cannot write {}: it is not a regular file", path.string());
  }
  struct stat earlier{};
  const bool replaces = ::stat(path_.c_str(), &earlier) == 0;
  if (replaces && (::access(path_.c_str(), W_OK) != 0 || (earlier.st_mode & 0222) == 0))
    refuse("cannot write {}: it is read-only", path.string());
  temporary_ = path_.parent_path() / fmt::format(".wafersim-{:08x}.tmp", std::random_device{}());
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse("cannot write {}: {}", path.string(), std::strerror(errno));
  if (replaces) ::fchmod(descriptor_, earlier.st_mode & 0777);
  replace_unfinished(nullptr, temporary_.c_str());
}

OutputFile::~OutputFile() {
  ::close(descriptor_);
  ::unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
}

void OutputFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail_to_write();
    bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (::fsync(descriptor_) != 0) fail_to_write();
  commit_unflushed();
}

void OutputFile::commit_unflushed() {
  // A network file system may report a full disk only here.
  if (::close(std::exchange(descriptor_, -1)) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0) fail_to_write();
}

void OutputFile::fail_to_write() const {
  fail(Failure::system, "cannot write {}: {}", path_.string(), std::strerror(errno));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.commit();
}

void discard_unfinished_outputs() {
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) ::unlink(name);
  }
}

}  // namespace wafersim::io
