#include "io/step/program_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "engine/error.hpp"
#include "io/step/program_layout.hpp"
#include "io/strict_json.hpp"

namespace wafersim::io {
namespace {

using step::Operand;

constexpr int step_file_version = 1;
/// Of times, lanes and the like, so that their sums fit an int.
constexpr int largest_small_number = 1 << 22;

constexpr std::array<std::string_view, 4> target_names{"configuration", "fork", "join", "finish"};
std::span<const std::string_view> names_of(fabric::Side /*side*/) { return fabric::side_names; }
std::span<const std::string_view> names_of(step::Target::Kind /*kind*/) { return target_names; }
std::span<const std::string_view> names_of(step::Schedule /*schedule*/) { return step::schedule_names; }

template <class T>
concept Named = requires(T value) { names_of(value); };

class KeyWriter {
 public:
  using Json = nlohmann::ordered_json;

  template <class T>
  void operator()(const char* key, const T& value) {
    Json written = write(value);
    if (!written.empty()) object_[key] = std::move(written);
  }
  template <class T>
  void operator()(const char* key, const T& value, const T& fallback) {
    if (value != fallback) (*this)(key, value);
  }

  template <class T>
  static Json write(const T& value) {
    if constexpr (std::integral<T> || std::same_as<T, std::string> || requires { typename T::mapped_type; }) {
      return value;
    } else if constexpr (Named<T>) {
      return names_of(value)[static_cast<std::size_t>(value)];
    } else if constexpr (std::same_as<T, ir::Type> || std::same_as<T, ir::Operation>) {
      return to_string(value);
    } else if constexpr (std::same_as<T, Operand>) {
      return format_operand(value);
    } else if constexpr (std::same_as<T, fabric::Coord>) {
      return {value.x, value.y};
    } else if constexpr (requires { value.has_value(); }) {
      return value ? write(*value) : Json();
    } else if constexpr (std::ranges::range<T>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(write(item));
      while (!list.empty() && list.back().empty()) list.erase(list.size() - 1);  // unused ports
      return list;
    } else {
      KeyWriter writer;
      layout::describe(writer, value);
      return std::move(writer.object_);
    }
  }

 private:
  Json object_ = Json::object();
};

/// A line for each operation, switch and exit.
void print_levels(const KeyWriter::Json& value, std::size_t depth, std::string& text) {
  constexpr std::size_t levels = 6;
  const bool flat = !value.is_structured() || value.empty() || (value.is_array() && !value.front().is_object());
  if (flat || depth == levels) {
    text += value.dump(-1, ' ', false, KeyWriter::Json::error_handler_t::replace);
    return;
  }
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    text += fmt::format("{}\n{:{}}", item == value.begin() ? "" : ",", "", depth + 1);
    if (value.is_object()) text += fmt::format("\"{}\": ", item.key());
    print_levels(*item, depth + 1, text);
  }
  text += value.is_array() ? ']' : '}';
}

std::optional<Operand> parse_operand(std::string_view text) {
  const auto number = [&](char mark, auto& value) {
    if (!text.starts_with(mark)) return false;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), value);
    if (error == std::errc()) text.remove_prefix(end - text.data());
    return error == std::errc();
  };
  Operand operand;
  if (number('r', operand.value)) {
    operand.kind = Operand::Kind::reg;
  } else if (number('#', operand.value)) {
    operand.kind = Operand::Kind::constant;
  } else if (number('%', operand.value)) {
    operand.kind = text.starts_with('/') ? Operand::Kind::carried : Operand::Kind::result;
    if (text.starts_with('/') && (text.remove_prefix(1), !number('r', operand.initial))) return std::nullopt;
  }
  return text.empty() ? std::optional(operand) : std::nullopt;
}

class KeyReader {
 public:
  using Json = nlohmann::json;

  template <class T>
  void operator()(const char* key, T& value) {
    known_.emplace_back(key);
    constexpr bool may_be_empty =
        !std::same_as<T, std::string> && (std::ranges::range<T> || requires { value.has_value(); });
    if (may_be_empty && !object_.contains(key)) return;
    path_.emplace_back(key);
    read(required(object_, key), value, path_);
    path_.pop_back();
  }
  template <class T>
  void operator()(const char* key, T& value, const T& fallback) {
    value = fallback;
    if (object_.contains(key)) (*this)(key, value);
  }

  /// After a refusal, `path` leads to the value at fault.
  template <class T>
  static void read(const Json& json, T& value, std::vector<std::string>& path) {
    if constexpr (std::same_as<T, bool>) {
      expect(json.is_boolean(), "true or false", json);
      value = json.get<bool>();
    } else if constexpr (std::integral<T>) {
      value = read_number<T>(json);
    } else if constexpr (std::is_enum_v<T> || std::same_as<T, std::string> || std::same_as<T, ir::Operation> ||
                         std::same_as<T, Operand>) {
      expect(json.is_string(), "a string", json);
      read_word(json, value);
    } else if constexpr (std::same_as<T, fabric::Coord>) {
      expect(json.is_array() && json.size() == 2, "[x, y]", json);
      value = {read_number<int>(json[0]), read_number<int>(json[1])};
    } else if constexpr (requires { value.has_value(); }) {
      read(json, value.emplace(), path);
    } else if constexpr (std::ranges::range<T>) {
      read_list(json, value, path);
    } else {
      expect(json.is_object(), "an object", json);
      KeyReader reader(json, path);
      layout::describe(reader, value);
      for (auto item = json.begin(); item != json.end(); ++item) {
        if (!std::ranges::contains(reader.known_, item.key())) refuse_unknown("key", item.key(), reader.known_);
      }
    }
  }

 private:
  KeyReader(const Json& object, std::vector<std::string>& path) : object_(object), path_(path) {}

  static void expect(bool holds, std::string_view what, const Json& json) {
    if (!holds) refuse("expected {}, not {:.40}", what, json.dump());
  }

  template <class T>
  static T read_number(const Json& json) {
    // Past 2^53 only the integer spelling is exact.
    constexpr std::int64_t exact = std::int64_t{1} << 53;
    if (sizeof(T) == 8 && json.is_number_integer()) return json.get<T>();
    if (std::same_as<T, int>) return whole_number(json, "it", 0, largest_small_number);
    return whole_number(json, "it", std::is_signed_v<T> ? -exact : 0, sizeof(T) == 8 ? exact : ir::none);
  }

  template <class T>
  static void read_word(const Json& json, T& value) {
    const auto& word = json.get_ref<const std::string&>();
    if constexpr (std::same_as<T, std::string>) {
      value = word;
    } else if constexpr (Named<T>) {
      const auto names = names_of(value);
      const auto found = std::ranges::find(names, word);
      if (found == names.end()) refuse_unknown("name", word, names);
      value = static_cast<T>(found - names.begin());
    } else if constexpr (std::same_as<T, Operand>) {
      expect(parse_operand(word).has_value(), "an operand such as r3, #7 or %2", json);
      value = *parse_operand(word);
    } else if constexpr (std::same_as<T, ir::Type>) {
      expect(ir::parse_operation("copy." + word).has_value(), "a type such as i32", json);
      value = ir::parse_operation("copy." + word)->type;
    } else {
      expect(ir::parse_operation(word).has_value(), "an operation such as add.i32", json);
      value = *ir::parse_operation(word);
    }
  }

  template <class T>
  static void read_list(const Json& json, T& list, std::vector<std::string>& path) {
    expect(json.is_array(), "a list", json);
    if constexpr (requires { list.resize(0); }) list.resize(json.size());
    for (std::size_t i = 0; i < json.size(); ++i) {
      path.push_back(std::to_string(i));
      if constexpr (requires { typename T::mapped_type; }) {
        expect(json[i].is_array() && json[i].size() == 2, "a pair", json[i]);
        read(json[i][1], list[read_number<std::uint32_t>(json[i][0])], path);
      } else {
        expect(i < list.size(), "the list to end", json[i]);
        read(json[i], list[i], path);
      }
      path.pop_back();
    }
  }

  const Json& object_;
  std::vector<std::string>& path_;
  std::vector<std::string_view> known_;
};

}  // namespace

std::string format_step_programs(const std::vector<step::Program>& programs) {
  std::string text;
  print_levels({{"version", step_file_version}, {"programs", KeyWriter::write(programs)}}, 0, text);
  return text + '\n';
}

std::vector<step::Program> parse_step_programs(std::string_view text, std::string_view file) {
  std::vector<std::string> path;
  try {
    const nlohmann::json root = parse_json(text);
    expect_keys(root, "a file of configurations", {"version", "programs"});
    whole_number(required(root, "version"), "version", step_file_version, step_file_version);
    const nlohmann::json& list = required(root, "programs");
    std::vector<step::Program> programs;
    path = {"programs"};
    KeyReader::read(list, programs, path);
    if (programs.empty()) refuse("the list is empty");
    return programs;
  } catch (const Error& error) {
    std::string where;
    for (const std::string& part : path) where += "/" + part;
    refuse("{}: {}{}{}", file, where, where.empty() ? "" : ": ", error.what());
  }
}

std::string format_operand(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::constant:
      return fmt::format("#{}", operand.value);
    case Operand::Kind::reg:
      return fmt::format("r{}", operand.value);
    case Operand::Kind::result:
      return fmt::format("%{}", operand.value);
    case Operand::Kind::carried:
      return fmt::format("%{}/r{}", operand.value, operand.initial);
    default:
      return "";
  }
}

}  // namespace wafersim::io
