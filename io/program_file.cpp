#include "io/program_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "engine/error.hpp"
#include "engine/memory.hpp"
#include "io/input_file.hpp"
#include "io/matrix/text_source.hpp"
#include "io/strict_json.hpp"

namespace wafersim::io {
namespace {

using fabric::Buffer;
using fabric::Color;
using nlohmann::json;

constexpr std::int64_t longest_program_file = std::int64_t{1} << 30;

const json::array_t& list_at(const json& value, std::string_view what) {
  if (!value.is_array()) refuse("\"{}\" must be a list, not {}", what, value.type_name());
  return value.get_ref<const json::array_t&>();
}

const json::object_t& object_at(const json& value, std::string_view what) {
  if (!value.is_object()) refuse("\"{}\" must be an object, not {}", what, value.type_name());
  return value.get_ref<const json::object_t&>();
}

const std::string& text_at(const json& value, std::string_view what) {
  if (!value.is_string()) refuse("\"{}\" must be a name in quotes, not {}", what, value.type_name());
  return value.get_ref<const std::string&>();
}

std::pair<std::int32_t, std::int32_t> pair_at(const json& object, const char* key, std::int64_t least) {
  const json& pair = required(object, key);
  if (!pair.is_array() || pair.size() != 2) refuse("\"{}\" must be a list of two numbers", key);
  return {whole_number(pair[0], key, least, INT32_MAX), whole_number(pair[1], key, least, INT32_MAX)};
}

std::int64_t optional_number(const json& object, const char* key, std::int64_t absent, std::int64_t least,
                             std::int64_t most) {
  return object.contains(key) ? whole_number(object[key], key, least, most) : absent;
}

fabric::Side parse_side(const json& value, std::string_view what) {
  const std::string name = lower_case(text_at(value, what));
  const auto* found = std::ranges::find(fabric::side_names, name);
  if (found == fabric::side_names.end()) refuse_unknown("side", name, fabric::side_names);
  return static_cast<fabric::Side>(found - fabric::side_names.begin());
}

fabric::Step parse_step(const json& object) {
  expect_keys(object, "a step", {"from", "to", "words", "rewrite"});
  fabric::Step step{parse_side(required(object, "from"), "from")};
  for (const json& target : list_at(required(object, "to"), "to")) {
    const fabric::Side side = parse_side(target, "to");
    if (step.to.has(side)) refuse("a step repeats the target \"{}\"", fabric::side_names[index(side)]);
    step.to = step.to | fabric::Sides{side};
  }
  if (step.to.empty()) refuse("a step has no target");
  step.words = optional_number(object, "words", fabric::endless, 1, fabric::most_moves);
  if (object.contains("rewrite") && !object["rewrite"].is_boolean()) refuse("\"rewrite\" must be true or false");
  step.rewrite = object.value("rewrite", false);
  return step;
}

float parse_value(const json& value) {
  using Limits = std::numeric_limits<float>;
  if (value.is_number()) {
    if (std::abs(value.get<double>()) >= 0x1.ffffffp127) refuse("{} is too large for fp32", value.dump());
    return static_cast<float>(value.get<double>());
  }
  const std::string name = value.is_string() ? lower_case(value.get<std::string>()) : "";
  if (name == "inf" || name == "-inf") return name == "inf" ? Limits::infinity() : -Limits::infinity();
  if (name != "nan") refuse(R"(memory holds numbers, "inf", "-inf" or "nan", not {:.40})", value.dump());
  return Limits::quiet_NaN();
}

class PeParser {
 public:
  explicit PeParser(fabric::ListedPe& pe) : pe_(pe) {}

  void parse(const json& object) {
    if (object.contains("memory")) parse_memory(object_at(object["memory"], "memory"));
    if (object.contains("routes")) parse_routes(object_at(object["routes"], "routes"));
    if (!object.contains("ops")) return;
    for (const json& entry : list_at(object["ops"], "ops")) {
      std::vector<fabric::Op>& group = pe_.groups.emplace_back();
      if (!entry.is_array()) {
        group.push_back(parse_op(entry));
        continue;
      }
      if (entry.empty()) refuse("a group is empty");
      for (const json& op : entry) group.push_back(parse_op(op));
    }
  }

 private:
  Buffer add_buffer(const std::string& name, std::vector<float> values, std::int64_t length) {
    const Buffer buffer{static_cast<int>(pe_.buffers.size())};
    buffers_[name] = {buffer, length};
    pe_.buffers.push_back({name, std::move(values)});
    return buffer;
  }

  void parse_memory(const json::object_t& memory) {
    for (const auto& [name, entry] : memory) {
      std::vector<float> values;
      for (const json& value : list_at(entry, name)) values.push_back(parse_value(value));
      add_buffer(name, std::move(values), std::ssize(entry));
    }
  }

  void parse_routes(const json::object_t& routes) {
    for (const auto& [name, entry] : routes) {
      const auto color = parse_whole(name);
      if (!color || *color < 0 || *color > INT16_MAX) refuse("there is no colour {}", quoted_word(name));
      fabric::Route route;
      for (const json& step : list_at(entry, name)) route.steps.push_back(parse_step(step));
      if (!route.steps.empty()) pe_.routes.emplace_back(static_cast<Color>(*color), std::move(route));
    }
  }

  Buffer parse_buffer(const json& op, const char* key, std::int64_t words) {
    if (!op.contains(key)) return Buffer::none;
    const std::string& name = text_at(op[key], key);
    const auto found = buffers_.find(name);
    if (found == buffers_.end() && std::string_view(key) == "store") {
      engine::require_memory(64.0 * static_cast<double>(words), fmt::format("reporting buffer {}", quoted_word(name)));
      return add_buffer(name, {}, words);
    }
    if (found == buffers_.end()) {
      std::vector<std::string_view> known(pe_.buffers.size());
      std::ranges::transform(pe_.buffers, known.begin(), &fabric::ListedPe::NamedBuffer::name);
      refuse_unknown("buffer", name, known);
    }
    const auto [buffer, length] = found->second;
    if (length < words) refuse("buffer {} is too short: it holds {} words of {}", quoted_word(name), length, words);
    return buffer;
  }

  fabric::Op parse_op(const json& object) {
    expect_keys(object, "an op", {"recv", "load", "store", "send", "words", "pace", "compute"});
    if (object.contains("compute")) {
      if (object.size() != 1) refuse("\"compute\" takes no other keys");
      return fabric::Op::compute(whole_number(object["compute"], "compute", 1, fabric::most_moves));
    }
    fabric::Op op{.words = whole_number(required(object, "words"), "words", 1, fabric::most_moves)};
    op.recv = static_cast<Color>(optional_number(object, "recv", -1, 0, INT16_MAX));
    op.send = static_cast<Color>(optional_number(object, "send", -1, 0, INT16_MAX));
    op.pace = static_cast<std::int32_t>(optional_number(object, "pace", 1, 1, INT32_MAX));
    op.load = parse_buffer(object, "load", op.words);
    op.store = parse_buffer(object, "store", op.words);
    return op;
  }

  fabric::ListedPe& pe_;
  std::map<std::string, std::pair<Buffer, std::int64_t>> buffers_;  ///< with their lengths
};

}  // namespace

fabric::Listing parse_program(std::string_view text, std::string_view name) {
  std::string place;
  fabric::Listing listing;
  const auto add_pe = [&](const json& object) {
    place = fmt::format("entry {} of \"pes\": ", listing.pes.size() + 1);
    fabric::ListedPe& pe = listing.pes.emplace_back();
    if (!object.is_object()) refuse("a PE must be an object, not {}", object.type_name());
    std::tie(pe.at.x, pe.at.y) = pair_at(object, "at", INT32_MIN);
    place = fmt::format("PE ({}, {}): ", pe.at.x, pe.at.y);
    expect_keys(object, "a PE", {"at", "memory", "routes", "ops"});
    PeParser(pe).parse(object);
    place.clear();
  };
  try {
    engine::require_memory(24.0 * static_cast<double>(text.size()), "reading it");
    const json document = parse_json(text, {"pes", add_pe});
    expect_keys(document, "a program", {"mesh", "pes"});
    std::tie(listing.mesh.width, listing.mesh.height) = pair_at(document, "mesh", 1);
    list_at(required(document, "pes"), "pes");
    if (listing.pes.empty()) refuse("\"pes\" is empty");
    return listing;
  } catch (const Error& error) {
    refuse("{}: {}{}", name, place, error.what());
  }
}

fabric::Listing load_program(const std::filesystem::path& path) {
  return parse_program(read_file(path, longest_program_file), path.string());
}

}  // namespace wafersim::io
