#include "io/reference_file.hpp"

#include "io/input_file.hpp"
#include "io/toml_file.hpp"

namespace wafersim::io {
namespace {

struct BuiltIn {
  std::string_view file;
  std::string_view text;
};

constexpr BuiltIn references[] = {
#include "references.inc"
};

constexpr std::int64_t longest_reference_file = 1 << 20;
constexpr std::int64_t reference_format_version = 1;

kernels::ReferenceDevice parse_device(std::string_view name, const toml::node& node) {
  const toml::table* table = node.as_table();
  const auto figure = [&](std::string_view key) {
    const double value = table != nullptr && table->size() == 2 ? (*table)[key].value_or(0.0) : 0;
    const bool in_range = value >= 1e-6 && value <= 1e12;
    if (!in_range) refuse("[{}] must give just gigabytes_per_second and watts, as numbers from 1e-6 to 1e12", name);
    return value;
  };
  return {std::string(name), 1e9 * figure("gigabytes_per_second"), figure("watts")};
}

}  // namespace

std::vector<kernels::ReferenceDevice> parse_references(std::string_view text, const std::string& name) {
  std::vector<kernels::ReferenceDevice> devices;
  for (const auto& entry : parse_toml(text, name, reference_format_version)) {
    if (entry.first == "format_version") continue;
    at_line(name, entry.second, [&] { devices.push_back(parse_device(entry.first.str(), entry.second)); });
  }
  if (devices.empty()) refuse("{}: there is no device in it", name);
  return devices;
}

std::vector<kernels::ReferenceDevice> load_references(const std::string& path) {
  return parse_references(read_file(path, longest_reference_file), path);
}

std::vector<kernels::ReferenceDevice> usual_references() {
  return parse_references(references[0].text, std::string(references[0].file));
}

}  // namespace wafersim::io
