#include "io/study/store.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstring>
#include <fstream>
#include <set>

#include "engine/error.hpp"
#include "engine/hash.hpp"
#include "io/input_file.hpp"
#include "io/matrix/text_source.hpp"
#include "io/output_file.hpp"
#include "io/study/results.hpp"

namespace wafersim::io {
namespace {

namespace fs = std::filesystem;
using RecordJson = nlohmann::ordered_json;

constexpr std::int64_t record_format_version = 1;
constexpr std::int64_t longest_text = 1 << 28;
/// Every process that uses the store holds a shared lock on this byte. Claims are on later bytes.
constexpr std::int64_t presence_byte = 0;

std::int64_t byte_of(std::uint64_t key) { return static_cast<std::int64_t>(key >> 2) + 1; }

void remove_unfinished(const fs::path& folder) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".wafersim-") && name.ends_with(".tmp")) fs::remove(entry, absent);
  }
}

std::uint64_t hash_bytes(const fs::path& path, std::uint64_t hash) {
  std::ifstream file(path, std::ios::binary);
  for (std::vector<char> piece(1 << 18); file;) {
    file.read(piece.data(), std::ssize(piece));
    hash = engine::hash(std::as_bytes(std::span(piece).first(file.gcount())), hash);
  }
  return hash;
}

/// Follows every #include that names a file, whether or not a condition skips it.
void find_headers(const fs::path& source, const std::vector<fs::path>& include_folders, std::set<fs::path>& found) {
  std::vector<fs::path> folders = include_folders;
  folders.push_back(source.parent_path());
  const std::string text = read_file(source, longest_text);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    const std::size_t open = line.find_first_of("\"<", line.find("include", line.find('#')));
    if (open == std::string_view::npos) continue;
    const std::string_view name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
    for (const fs::path& folder : folders) {
      std::error_code absent;
      const fs::path header = folder / name;
      if (fs::is_regular_file(header, absent) && found.insert(fs::canonical(header)).second) {
        find_headers(header, include_folders, found);
      }
    }
  }
}

}  // namespace

std::string format_record(const PointRecord& record) {
  RecordJson summary = RecordJson::object();
  for (const auto& [key, cell] : record.summary) {
    std::visit(
        [&entry = summary[key]]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) entry = value;
        },
        cell);
  }
  const RecordJson all{{"format_version", record_format_version},
                       {"status", record.status},
                       {"retry", record.retry},
                       {"summary", summary}};
  return all.dump(-1, ' ', false, RecordJson::error_handler_t::replace) + '\n';
}

std::optional<PointRecord> parse_record(std::string_view text) try {
  const RecordJson all = RecordJson::parse(text);
  if (all.at("format_version") != record_format_version) return std::nullopt;
  PointRecord record{all.at("status"), all.at("retry")};
  for (const auto& entry : all.at("summary").items()) {
    const RecordJson& value = entry.value();
    Cell& cell = record.summary.emplace_back(entry.key(), Cell()).second;
    if (value.is_boolean()) cell = value.get<bool>();
    if (value.is_number_integer()) cell = value.get<std::int64_t>();
    if (value.is_number_float()) cell = value.get<double>();
    if (value.is_string()) cell = value.get<std::string>();
  }
  return record;
} catch (const RecordJson::exception&) {
  return std::nullopt;
}

PointStore::PointStore(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  for (const char* file : result_files) {
    if (fs::exists(folder_ / file, error) && !fs::exists(folder_ / "points", error)) {
      refuse("{} has a {} but no points/ of a sweep; choose another --out", folder_.string(), file);
    }
  }
  fs::create_directories(folder_ / "points", error);
  if (error) refuse("cannot make the folder {}: {}", folder_.string(), error.message());
  locks_ = ::open((folder_ / "points" / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (locks_ < 0) refuse("cannot write in {}: {}", folder_.string(), std::strerror(errno));
  if (lock(presence_byte, F_WRLCK, false)) {
    for (const char* inner : {".", "points", "traces", "outputs"}) remove_unfinished(folder_ / inner);
  }
  lock(presence_byte, F_RDLCK, true);
  for (const char* file : result_files) const OutputFile trial(folder_ / file);
}

PointStore::~PointStore() { ::close(locks_); }

fs::path PointStore::path_of(std::uint64_t key) const { return folder_ / "points" / fmt::format("{:016x}.json", key); }

std::optional<PointRecord> PointStore::read(std::uint64_t key) const {
  std::ifstream file(path_of(key));
  std::string line;
  return std::getline(file, line) ? parse_record(line) : std::nullopt;
}

void PointStore::write(std::uint64_t key, const PointRecord& record) const {
  // A record that is cut off does not parse, and its point runs again.
  OutputFile file(path_of(key));
  file.append(format_record(record));
  file.commit_unflushed();
}

bool PointStore::claim(std::uint64_t key, bool wait) const { return lock(byte_of(key), F_WRLCK, wait); }

void PointStore::release(std::uint64_t key) const { lock(byte_of(key), F_UNLCK, false); }

bool PointStore::lock(std::int64_t byte, short type, bool wait) const {
  const struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  if (TEMP_FAILURE_RETRY(fcntl(locks_, wait ? F_SETLKW : F_SETLK, &range)) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  fail(Failure::system, "cannot lock a file in {}: {}; a sweep needs a file system with POSIX locks", folder_.string(),
       std::strerror(errno));
}

std::uint64_t fingerprint(const fs::path& path, const std::vector<fs::path>& include_folders) {
  std::set<fs::path> headers;
  const bool is_source = path.extension() == ".c" || path.extension() == ".br";
  if (is_source && access(path.c_str(), R_OK) == 0) find_headers(path, include_folders, headers);
  std::uint64_t hash = hash_bytes(path, 0);
  for (const fs::path& header : headers) hash = hash_bytes(header, hash);
  return hash;
}

}  // namespace wafersim::io
