#include "io/matrix/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "engine/memory.hpp"
#include "io/matrix/text_source.hpp"
#include "mapping/sparse/large_arrays.hpp"

namespace wafersim::io {
namespace {

namespace fs = std::filesystem;

/// Text may expand to the larger of these. Real matrices compress 3 to 50 times.
constexpr std::int64_t always_expands_to = 128 << 20;
constexpr std::int64_t most_expansion = 200;

/// libarchive over zlib, which does the gzip layer because libarchive does not check its CRC.
class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& path)
      : name_(path.string()),
        file_(gzopen(path.c_str(), "rbe"), gzclose),
        archive_(archive_read_new(), archive_read_free) {
    if (!file_) refuse("cannot open {}: {}", name_, std::strerror(errno));
    for (const auto support :
         {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_format_tar, archive_read_support_format_zip_streamable,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, read_block, nullptr));
  }

  /// Moves to the next regular member, and gives its path; false at the end.
  bool next(fs::path& member) {
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
      if (status != ARCHIVE_WARN) check(status);  // a header warns of names that the locale cannot show
      const char* path = archive_entry_pathname(entry);
      member = path == nullptr ? "" : path;
      if (archive_entry_filetype(entry) == AE_IFREG) return true;
    }
    return false;
  }

  bool has_members() const { return archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW; }
  bool is_plain() const {
    return !has_members() && gzdirect(file_.get()) != 0 && archive_filter_count(archive_.get()) == 1;
  }

  /// Appends the current member to `text`, or skips it if that is null.
  void read(std::string* text) {
    std::vector<char> piece(block_.size());
    while (const std::int64_t size = check(archive_read_data(archive_.get(), piece.data(), piece.size()))) {
      count(size);
      if (text == nullptr) continue;
      if (text->size() + size > text->capacity()) make_room(*text, 2 * (text->size() + size));
      text->append(piece.data(), size);
    }
  }

  /// Reads up to gzip's checksum, which comes after a tar file's end.
  void finish() {
    const void* ignored = nullptr;
    while (const std::int64_t size = check(read_block(archive_.get(), this, &ignored))) count(size);
  }

 private:
  static la_ssize_t read_block(archive* /*reader*/, void* data, const void** block) {
    auto& self = *static_cast<ArchiveReader*>(data);
    *block = self.block_.data();
    const int size = gzread(self.file_.get(), self.block_.data(), self.block_.size());
    self.taken_ += size;
    int error = Z_OK;
    const char* message = gzerror(self.file_.get(), &error);
    if (error == Z_OK) return size;
    self.zlib_error_ = message;  // it names the file
    return ARCHIVE_FATAL;
  }

  void make_room(std::string& text, std::size_t size) const {
    engine::require_memory(static_cast<double>(size), name_);
    std::string larger;
    larger.reserve(size);
    sparse::prefer_huge_pages(larger.data(), size);
    text.swap(larger.append(text));
  }

  std::int64_t check(std::int64_t status) const {
    if (!zlib_error_.empty()) refuse("cannot read {}", zlib_error_);
    if (status >= 0) return status;
    const char* message = archive_error_string(archive_.get());
    refuse("cannot read {}: {}", name_, message == nullptr ? "it is damaged or cut off" : message);
  }

  void count(std::int64_t bytes) {
    given_ += bytes;
    const std::int64_t packed = gzdirect(file_.get()) != 0 ? taken_ : gzoffset(file_.get());
    if (given_ > always_expands_to && packed >= 0 && given_ > most_expansion * packed) {
      refuse("{} expands more than {} times, unlike any real matrix; if it is one, decompress it first", name_,
             most_expansion);
    }
  }

  std::string name_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::string zlib_error_;
  std::int64_t taken_ = 0;  ///< bytes from zlib
  std::int64_t given_ = 0;  ///< bytes of members
};

/// Harwell-Boeing files are named for their type, as in ".rua" or ".psa".
bool is_matrix_name(const fs::path& member) {
  const std::string extension = lower_case(member.extension().string());
  const bool typed = extension.size() == 4 && extension.find_first_of("rcip") == 1 &&
                     extension.find_first_of("suhzr", 2) == 2 && extension.back() == 'a';
  return !member.filename().string().starts_with('.') &&
         (typed || extension == ".mtx" || extension == ".mm" || extension == ".rb" || extension == ".hb");
}

/// Reads the matrix with the shortest name, from `member` on, and returns its path.
fs::path read_main_member(ArchiveReader& reader, fs::path member, const std::string& name, std::string& text) {
  std::vector<fs::path> matrices;  // the one in `text` comes first
  do {
    const bool matrix = is_matrix_name(member);
    const bool shortest =
        matrix && (matrices.empty() || member.stem().native().size() < matrices[0].stem().native().size());
    if (matrix) matrices.push_back(member);
    if (shortest) {
      std::swap(matrices.front(), matrices.back());
      text.clear();
    }
    reader.read(shortest ? &text : nullptr);
  } while (reader.next(member));

  if (matrices.empty()) refuse("{} holds no .mtx, .rb or Harwell-Boeing file", name);
  for (std::size_t other = 1; other < matrices.size(); ++other) {
    if (matrices[other].stem().string().starts_with(matrices[0].stem().string() + "_")) continue;
    refuse("{} holds both {} and {}: unpack it and name one", name, quoted_word(matrices[0].string()),
           quoted_word(matrices[other].string()));
  }
  return matrices[0];
}

}  // namespace

Unpacked::Unpacked(const fs::path& path) : name_(path.string()) {
  ArchiveReader reader(path);
  fs::path member;
  if (!reader.next(member)) return;
  if (reader.is_plain() && fs::is_regular_file(path)) {
    map(path);
    return;
  }
  if (reader.has_members()) {
    name_ += ": " + quoted_word(read_main_member(reader, member, name_, expanded_).filename().string());
  } else {
    reader.read(&expanded_);
  }
  reader.finish();
}

void Unpacked::map(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse("cannot open {}: {}", name_, std::strerror(errno));
  const std::size_t size = mapped_size_ = lseek(descriptor, 0, SEEK_END);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (start == MAP_FAILED) refuse("cannot read {}: {}", name_, std::strerror(error));
  mapped_ = {static_cast<const char*>(start), [start, size](const char*) { munmap(start, size); }};
}

}  // namespace wafersim::io
