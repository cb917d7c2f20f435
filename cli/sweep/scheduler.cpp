#include "cli/sweep/scheduler.hpp"

#include <poll.h>
#include <tbb/global_control.h>

#include <list>
#include <set>

#include "cli/sparse_input.hpp"
#include "cli/sweep/worker.hpp"
#include "cli/terminal.hpp"

namespace wafersim::cli {
namespace {

void add_flattened(io::PointRecord& record, const std::string& key, const Json& value) {
  constexpr std::size_t longest_list = 4;
  if (value.is_object()) {
    for (const auto& entry : value.items()) add_flattened(record, key + '.' + entry.key(), entry.value());
    return;
  }
  if (value.is_array() && value.size() == 1 && value[0].is_number()) return add_flattened(record, key, value[0]);
  io::Cell cell;
  if (value.is_boolean()) cell = value.get<bool>();
  if (value.is_number_integer()) cell = value.get<std::int64_t>();
  if (value.is_number_float()) cell = value.get<double>();
  if (value.is_string()) cell = value.get<std::string>();
  if (value.is_array() && value.size() <= longest_list) {
    std::string text;
    for (const Json& item : value) {
      if (item.is_structured()) return;
      text += text.empty() ? "" : item.is_number_integer() ? "x" : " ";
      text += item.is_string() ? item.get<std::string>() : to_line(item);
    }
    cell = text;
  }
  if (!io::is_empty(cell)) record.summary.emplace_back(key, cell);
}

io::PointRecord run_point(const Point& point, MatrixCache& matrices, int cores) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, cores);
  Job job(*point.command, point.arguments, {.most_cores = cores});
  job.matrices = &matrices;
  const Outcome outcome = job.run();
  io::PointRecord record{outcome.fault.value_or("ok")};
  for (const auto& entry : outcome.summary.items()) add_flattened(record, entry.key(), entry.value());
  return record;
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

class Scheduler {
 public:
  Scheduler(std::span<const Point> points, const io::PointStore& store, const Budget& budget)
      : store_(store), budget_(budget) {
    std::set<std::uint64_t> keys;
    for (const Point& point : points) {
      if (keys.insert(point.key).second && !store.has(point.key)) waiting_.push_back({&point, point.bytes});
    }
    points_ = keys.size();
    work_ = work_left();
    spare_cores_ = std::max(1, budget.threads / std::max(1, static_cast<int>(waiting_.size())));
  }

  std::int64_t run(const std::function<void()>& checkpoint) {
    constexpr double seconds_between_checkpoints = 60;
    for (double due = 1;;) {
      start_points();
      if (running_.empty() && waiting_.empty()) return ran_;
      await_workers();
      enforce_limits();
      if (budget_.shows_progress && line_.due()) show_progress();
      if (seconds() < due) continue;
      checkpoint();
      due = seconds() + seconds_between_checkpoints;
    }
  }

 private:
  struct Task {
    const Point* point;
    std::int64_t bytes;  ///< that it is expected to need
    std::unique_ptr<Worker> worker;
    bool crowded = false;  ///< whether another point has run beside it
  };
  using Tasks = std::list<Task>;

  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
  int threads_of(const Task& task) const { return task.point->threads != 0 ? task.point->threads : spare_cores_; }

  bool has_room_for(const Task& task) const {
    int threads = threads_of(task);
    std::int64_t bytes = task.bytes;
    for (const Task& other : running_) {
      threads += threads_of(other);
      bytes += other.bytes;
    }
    return running_.empty() || (threads <= budget_.threads && bytes <= budget_.bytes);
  }

  /// The first pass keeps to inputs that no other process has begun. A claim on an input is never released.
  void start_points() {
    for (const bool helping : {false, true}) {
      std::uint64_t foreign_input = 0;
      for (auto next = waiting_.begin(); next != waiting_.end();) {
        const auto task = next++;
        const Point& point = *task->point;
        if (!has_room_for(*task)) return;
        if (!helping && (point.input_key == foreign_input || !store_.claim(point.input_key))) {
          foreign_input = point.input_key;
        } else if (store_.claim(point.key)) {
          start(task);
        }
      }
    }
  }

  void start(Tasks::iterator task) {
    const Point& point = *task->point;
    if (store_.has(point.key)) {
      store_.release(point.key);
      waiting_.erase(task);
      return;
    }
    read_matrix(point);
    task->worker = std::make_unique<Worker>(store_.folder() / log_path(point), [&] {
      one_thread_.reset();
      return run_point(point, matrices_, threads_of(*task));
    });
    running_.splice(running_.end(), waiting_, task);
    for (Task& each : running_) each.crowded = running_.size() > 1;
  }

  /// Only the latest matrix is kept; running points have their own view of theirs. Generators run in the points.
  void read_matrix(const Point& point) {
    const std::string& input = point.arguments.inputs.front();
    if (input == matrix_) return;
    matrices_.forget(std::exchange(matrix_, input));
    try {
      if (point.command->input == "MATRIX" && std::filesystem::exists(input)) matrices_.load(input, 0);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the cache hands the error to each point
    }
  }

  void await_workers() {
    constexpr int milliseconds_between_checks = 50;
    std::vector<pollfd> watched;
    for (const Task& task : running_) watched.push_back({task.worker->descriptor(), POLLIN, 0});
    if (poll(watched.data(), watched.size(), milliseconds_between_checks) <= 0) return;
    auto next = running_.begin();
    for (const pollfd& one : watched) {
      const auto task = next++;
      const auto record = one.revents != 0 ? task->worker->listen() : std::nullopt;
      if (!record) continue;
      if (record->retry && task->crowded && lacked_memory(*record)) {
        postpone(task, budget_.bytes);
      } else {
        finish(task, *record);
      }
    }
  }

  void enforce_limits() {
    std::int64_t used = 0;
    for (auto next = running_.begin(); next != running_.end();) {
      const auto task = next++;
      if (budget_.seconds != 0 && task->worker->seconds() > budget_.seconds) {
        finish(task, {fmt::format("the run took longer than the --time-limit of {} s", budget_.seconds), true});
        continue;
      }
      const std::int64_t bytes = task->worker->bytes();
      task->bytes = std::max(task->bytes, bytes);
      used += bytes;
    }
    if (used <= budget_.bytes) return;
    const auto youngest = std::prev(running_.end());
    if (running_.size() > 1) return postpone(youngest, std::max(2 * youngest->bytes, budget_.bytes / 2 + 1));
    finish(youngest, {"the run needs more host memory than the sweep has", true});
  }

  /// Starts the point over when `bytes` are free. It stays claimed.
  void postpone(Tasks::iterator task, std::int64_t bytes) {
    task->worker.reset();
    task->bytes = bytes;
    waiting_.splice(waiting_.begin(), running_, task);
  }

  void finish(Tasks::iterator task, const io::PointRecord& record) {
    task->worker.reset();
    store_.write(task->point->key, record);
    store_.release(task->point->key);
    running_.erase(task);
    ++ran_;
  }

  /// A point's time is taken to grow with its mesh and input, as its memory does.
  double work_left() const {
    double work = 0;
    for (const Tasks* tasks : {&waiting_, &running_}) {
      for (const Task& task : *tasks) work += static_cast<double>(std::min(task.point->bytes, budget_.bytes));
    }
    return work;
  }

  void show_progress() {
    constexpr double seconds_between_looks = 2;
    if (seconds() > looked_ + seconds_between_looks) {
      waiting_.remove_if([&](const Task& task) { return store_.has(task.point->key); });
      looked_ = seconds();
    }
    const std::size_t done = points_ - waiting_.size() - running_.size();
    const double left = work_left();
    line_.draw(static_cast<double>(done) / static_cast<double>(points_),
               fmt::format("{} of {} points, {} left", done, points_,
                           left < work_ ? format_duration(seconds() * left / (work_ - left)) : "?"));
  }

  const io::PointStore& store_;
  const Budget budget_;
  /// Threads do not survive a fork, so this process starts none.
  std::optional<tbb::global_control> one_thread_{std::in_place, tbb::global_control::max_allowed_parallelism, 1};
  MatrixCache matrices_;
  std::string matrix_;
  Tasks waiting_;
  Tasks running_;
  std::int64_t ran_ = 0;
  int spare_cores_ = 1;  ///< for each point; more than one if there are fewer points than threads

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ProgressLine line_;
  std::size_t points_ = 0;
  double work_ = 0;
  double looked_ = 0;
};

}  // namespace

std::int64_t prepare_store(std::span<const Point> points, const io::PointStore& store) {
  std::int64_t finished = 0;
  std::filesystem::create_directories(store.folder() / "logs");
  for (const Point& point : points) {
    const auto is_whole = [&] {
      const auto record = store.read(point.key);
      const auto is_there = [&](const auto& output) { return std::filesystem::exists(store.folder() / output.second); };
      return record && !record->retry && (record->status != "ok" || std::ranges::all_of(point.outputs, is_there));
    };
    for (const auto& output : point.outputs)
      std::filesystem::create_directories((store.folder() / output.second).parent_path());
    if (is_whole()) {
      ++finished;
    } else if (store.has(point.key) && store.claim(point.key)) {
      if (!is_whole()) store.remove(point.key);
      store.release(point.key);
    }
  }
  return finished;
}

std::int64_t run_points(std::span<const Point> points, const io::PointStore& store, const Budget& budget,
                        const std::function<void()>& checkpoint) {
  return Scheduler(points, store, budget).run(checkpoint);
}

}  // namespace wafersim::cli
