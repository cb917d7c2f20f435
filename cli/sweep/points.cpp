#include "cli/sweep/points.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "engine/hash.hpp"
#include "fabric/machine.hpp"
#include "io/matrix/text_source.hpp"
#include "io/study/store.hpp"

namespace wafersim::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_points = 100'000;
/// The options that set the number of PEs. The first that varies is a sweep's scale.
constexpr std::array<std::string_view, 3> scale_options{"mesh", "array", "units"};

std::uint64_t hash_text(std::string_view text, std::uint64_t key) {
  return engine::hash(std::as_bytes(std::span(text)), key);
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string column_of(const io::Axis& axis) {
  return axis.option == "set" ? axis.key : axis.key.empty() ? axis.option : axis.option + '.' + axis.key;
}

io::Cell cell_of(const std::string& text) {
  const auto number = io::parse_number(text);
  if (!number) return text;
  return *number == std::trunc(*number) && std::abs(*number) <= 0x1p53 ? io::Cell(static_cast<std::int64_t>(*number))
                                                                       : *number;
}

bool is_set(const Option& flag, const std::string& text) {
  const std::string word = io::lower_case(text);
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word != "false" && word != "no" && word != "0") refuse("--{} is true or false, not '{}'", flag.name, text);
  return false;
}

std::string file_stem(std::string name, std::uint64_t key) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return fmt::format("{:.60}-{:016x}", name, key);
}

class SweepPlanner {
 public:
  SweepPlanner(const io::Sweep& sweep, const Command& command, fs::path folder, bool traces)
      : sweep_(sweep),
        command_(command),
        options_(command.all_options()),
        folder_(std::move(folder)),
        axes_(sweep.axes) {
    if (command.simulate == nullptr) refuse("{} simulates nothing, so it cannot be swept", command.name);
    if (traces && find_axis("trace") == axes_.end()) axes_.push_back({"trace", "", {"trace.h5"}});
    for (const Option& option : options_) {
      if (option.fallback.empty() || find_axis(option.name) != axes_.end()) continue;
      axes_.push_back({std::string(option.name), "", {std::string(option.fallback)}});
    }
    for (io::Axis& axis : axes_) tidy(axis);
    if (sweep.weak && find_axis("mesh") == axes_.end()) refuse("--weak needs a list of meshes");
    for (const std::string_view name : scale_options) {
      // The points of one curve become neighbours.
      const auto axis = find_axis(name);
      if (!scale_.empty() || axis == axes_.end() || axis->values.size() == 1) continue;
      scale_ = name;
      std::rotate(axis, axis + 1, axes_.end());
    }
    for (std::size_t i = 0; i < sweep.passed_on.size(); ++i) {
      if (sweep.passed_on[i].starts_with("-I")) include_folders_.emplace_back(sweep.passed_on[i].substr(2));
      if (i != 0 && sweep.passed_on[i - 1] == "-I") include_folders_.emplace_back(sweep.passed_on[i]);
    }
  }

  void add_to(SweepPlan& plan, const std::string& name) {
    const std::vector<Input> inputs = list_inputs(command_, sweep_);
    io::SweepRows rows{name, sweep_.command, sweep_.weak || grows_by_itself(), plan.points.size(), 0, {}, scale_};
    auto count = static_cast<double>(inputs.size());
    for (const io::Axis& axis : axes_) {
      count *= static_cast<double>(axis.values.size());
      if (axis.values.size() > 1 && !grows(axis)) rows.axes.push_back(column_of(axis));
    }
    if (count > static_cast<double>(most_points - rows.first)) refuse("a study has at most {} points", most_points);
    rows.count = static_cast<std::size_t>(count);
    const std::size_t each = rows.count / inputs.size();
    for (std::size_t i = 0; i < rows.count; ++i)
      plan.points.push_back(make_point(name, inputs[i / each], i % each, each));
    plan.sweeps.push_back(rows);
  }

 private:
  std::vector<io::Axis>::iterator find_axis(std::string_view option) {
    return std::ranges::find(axes_, option, &io::Axis::option);
  }
  const Option& option_of(const io::Axis& axis) const { return find_named(options_, "option", axis.option); }
  /// In a collective, each PE brings a vector of its own.
  bool grows_by_itself() const { return command_.name == "collective"; }
  bool grows(const io::Axis& axis) const { return sweep_.weak && axis.option == "size"; }

  /// Checks an axis, and gives each value one spelling and one place.
  void tidy(io::Axis& axis) const {
    const Option& option = option_of(axis);
    if (axis.key.empty() && option.value.contains('=')) {
      refuse("{0} needs a key, as in {0}.KEY = [1, 2]", option.name);
    }
    if (!axis.key.empty() && option.role != Option::Role::repeatable) refuse("{} takes no key", option.name);
    if (option.name == "set") find_named(fabric::all_settings(), "setting", axis.key);
    if (option.role == Option::Role::output_file && axis.values.size() > 1) refuse("--{} takes one name", option.name);
    std::set<std::string> seen;
    for (std::string& value : std::exchange(axis.values, {})) {
      if (option.value.empty()) value = is_set(option, value) ? "true" : "false";
      if (option.value == "WxH") {
        value =
            fmt::format("{}", fmt::join(Arguments{.options = {{axis.option, {value}}}}.sizes(axis.option, 2, 2), "x"));
      }
      const bool is_beside = is_file(sweep_.folder / value) || value.contains("{name}");
      if (option.role == Option::Role::input_file && is_beside) value = sweep_.folder / value;
      if (seen.insert(value).second) axis.values.push_back(value);
    }
  }

  /// Adds one value of an axis to a point, whose input "{name}" stands for.
  void choose(Point& point, const io::Axis& axis, std::string value) const {
    const Option& option = option_of(axis);
    if (option.role == Option::Role::output_file) {
      point.outputs.emplace_back(axis.option, value);
      return;
    }
    point.cells.emplace_back(column_of(axis), option.value.empty() ? io::Cell(value == "true") : cell_of(value));
    if (const std::size_t at = value.find("{name}"); at != std::string::npos) {
      const std::string file = fs::path(point.arguments.inputs.front()).filename();
      value.replace(at, 6, file.substr(0, file.find('.')));
    }
    if (option.value.contains('=')) value = axis.key + '=' + value;
    if (!option.value.empty()) point.arguments.options[axis.option].push_back(value);
    if (option.value.empty() && value == "true") point.arguments.options[axis.option] = {""};
  }

  Point make_point(const std::string& sweep_name, const Input& input, std::size_t index, std::size_t combinations) {
    Point point{&command_, {input.words, {}, sweep_.passed_on}};
    Arguments& arguments = point.arguments;
    for (const io::Axis& axis : axes_) {
      combinations /= axis.values.size();
      choose(point, axis, axis.values[index / combinations % axis.values.size()]);
    }
    std::string name = input.name;
    if (sweep_.weak && !grows_by_itself()) {
      if (arguments.has("size")) name += ' ' + arguments.text("size");
      grow_with_mesh(arguments, find_axis("mesh")->values.front());
      for (auto& [column, cell] : point.cells) cell = column == "size" ? arguments.text("size") : cell;
    }
    point.cells.insert(
        point.cells.begin(),
        {{"sweep", sweep_name}, {"command", sweep_.command}, {"name", name}, {"input", arguments.inputs.front()}});
    if (arguments.has("threads")) point.threads = static_cast<int>(arguments.whole("threads", 1, 1024));
    size_up(point);
    identify(point);
    point.stem = file_stem(input.name, point.key);
    for (auto& [option, path] : point.outputs) {
      path = option == "trace" ? fmt::format("traces/{}.h5", point.stem)
                               : fmt::format("outputs/{}-{}", point.stem, fs::path(path).filename().string());
      arguments.options[option] = {folder_ / path};
    }
    return point;
  }

  void size_up(Point& point) const {
    constexpr std::int64_t bytes_a_process = 16 << 20, bytes_a_pe = 1024, bytes_a_file_byte = 4;
    const std::string_view scale = scale_.empty() ? scale_options.front() : scale_;
    std::int64_t pes = 1;
    if (point.arguments.has(scale)) {
      for (const std::int32_t size : point.arguments.sizes(scale, 1, 2)) pes *= size;
      point.cells.emplace_back("pes", pes);
    }
    const std::string& input = point.arguments.inputs.front();
    point.bytes = bytes_a_process + bytes_a_pe * std::min<std::int64_t>(pes, INT32_MAX);
    if (is_file(input)) point.bytes += bytes_a_file_byte * static_cast<std::int64_t>(fs::file_size(input));
  }

  /// A word, and the contents of the file that it may name.
  std::uint64_t hash_word(const std::string& word, std::uint64_t key) {
    const auto [entry, is_new] = fingerprints_.try_emplace(word);
    if (is_new && is_file(word)) entry->second = io::fingerprint(word, include_folders_);
    return hash_text(word, key + entry->second);
  }

  void identify(Point& point) {
    std::uint64_t key = hash_text(command_.name, hash_word("/proc/self/exe", 0));
    for (const std::string& input : point.arguments.inputs) key = hash_word(input, key);
    point.input_key = key;
    for (const auto& [name, values] : point.arguments.options) {
      for (const std::string& value : values) key = hash_word(value, hash_text(name, key));
    }
    for (const auto& [option, path] : point.outputs) key = hash_text(path, hash_text(option, key));
    for (const std::string& word : point.arguments.passed_on) key = hash_word(word, key);
    point.key = hash_text("point", key);
  }

  const io::Sweep& sweep_;
  const Command& command_;
  const std::vector<Option> options_;
  const fs::path folder_;
  std::vector<io::Axis> axes_;
  std::string scale_;
  std::vector<fs::path> include_folders_;
  std::map<std::string, std::uint64_t> fingerprints_;
};

}  // namespace

SweepPlan plan_study(const io::Study& study, const fs::path& folder, bool traces) {
  SweepPlan plan{study.title};
  const std::span<const Command> table = commands();
  for (const io::Sweep& sweep : study.sweeps) {
    std::string name = sweep.name.empty() ? sweep.command : sweep.name;
    while (std::ranges::contains(plan.sweeps, name, &io::SweepRows::name)) {
      name += fmt::format(" {}", plan.sweeps.size() + 1);
    }
    try {
      SweepPlanner(sweep, find_named(table, "command", sweep.command), folder, traces).add_to(plan, name);
    } catch (const Error& error) {
      if (sweep.place.empty()) throw;
      fail(error.kind(), "{}: {}", sweep.place, error.what());
    }
  }
  return plan;
}

}  // namespace wafersim::cli
