#include "io/fields.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "engine/error.hpp"
#include "io/matrix/text_source.hpp"

namespace wafersim::io {
namespace {

using stencil::Grid;
using stencil::Point;

constexpr std::int64_t fields_version = 1;

/// Of a cell's first component in a dataset.
std::int64_t place_in_file(Point cell, Point size, int lanes) {
  return ((std::int64_t{cell.z} * size.y + cell.y) * size.x + cell.x) * lanes;
}

template <class Number>
ArrayValues values_as(ir::Type type, std::int64_t count, const Number& fill) {
  ArrayValues values;
  if (type == ir::Type::f32) values = std::vector<float>();
  if (type == ir::Type::f64) values = std::vector<double>();
  std::visit(
      [&](auto& numbers) {
        numbers.resize(count);
        fill(numbers);
      },
      values);
  return values;
}

Array array_of(const brook::Stream& stream, const std::vector<Grid>& grids, int rank) {
  const Grid& first = grids[stream.first_plane];
  Array array{"/" + stream.name, "1"};
  for (int axis = rank; axis-- > 0;) array.dimensions.push_back({"", first.box.size[axis]});
  if (stream.lanes > 1) array.dimensions.push_back({"", stream.lanes});
  array.values = values_as(first.type, first.box.cells() * stream.lanes, [&](auto& numbers) {
    for (int lane = 0; lane < stream.lanes; ++lane) {
      const Grid& grid = grids[stream.first_plane + lane];
      grid.box.for_each([&](Point cell) {
        numbers[place_in_file(cell, grid.box.size, stream.lanes) + lane] = number_at(stream, grid, cell);
      });
    }
  });
  return array;
}

Array array_of(const brook::Parameter& parameter) {
  Array array{"/" + parameter.name, "1"};
  for (const std::int64_t size : parameter.shape) array.dimensions.push_back({"", size});
  array.values = values_as(parameter.type, parameter.count(),
                           [&](auto& numbers) { std::ranges::copy(parameter.values, numbers.begin()); });
  return array;
}

}  // namespace

double number_at(const brook::Stream& stream, const Grid& grid, Point cell) {
  return stream.is_unsigned ? static_cast<double>(grid.at(cell)) : stencil::number_of(grid.at(cell), grid.type);
}

Point as_size(const std::vector<std::int32_t>& axes) {
  Point size{1, 1, 1};
  for (int axis = 0; axis < std::ssize(axes); ++axis) size[axis] = axes[axis];
  return size;
}

FieldReader::FieldReader(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  // Users' own files need no version, and may have an attribute of that name for another purpose.
  const auto has = [&](const char* attribute) { return file_.has_attribute(attribute); };
  if (!has("format_version") || !has("kernel") || !has("steps")) return;
  if (const std::int64_t version = file_.integer_attribute("format_version"); version != fields_version) {
    refuse("{} has format version {}, and this release reads version {}", name_, version, fields_version);
  }
}

std::optional<std::vector<double>> FieldReader::parameter(const brook::Parameter& parameter) const {
  if (!file_.has_dataset(parameter.name)) return std::nullopt;
  const std::vector<std::int64_t> shape = file_.shape("/" + parameter.name);
  if (shape.size() > 1 && parameter.shape.size() > 1 && parameter.count() != 0 && shape != parameter.shape) {
    refuse("{}: '{}' has the shape ({}), not ({})", name_, parameter.name, fmt::join(shape, ", "),
           fmt::join(parameter.shape, ", "));
  }
  return file_.read<double>("/" + parameter.name);
}

std::vector<std::int32_t> FieldReader::size_of(const brook::Stream& stream) const {
  if (!file_.has_dataset(stream.name)) {
    refuse("{} has no dataset '{}' for the kernel's argument of that name; it has: {:.400}", name_, stream.name,
           fmt::to_string(fmt::join(file_.datasets(), " ")));
  }
  const std::vector<std::int64_t> shape = file_.shape("/" + stream.name);
  const std::int64_t rank = std::ssize(shape) - (stream.lanes > 1 ? 1 : 0);
  const bool sized = std::ranges::all_of(shape, [](std::int64_t size) { return size >= 1 && size <= INT32_MAX; });
  if (rank < 1 || rank > 3 || !sized || (stream.lanes > 1 && shape.back() != stream.lanes)) {
    refuse("{}: '{}' has the shape ({}), but a stream has 1 to 3 axes{}", name_, stream.name, fmt::join(shape, ", "),
           stream.lanes > 1 ? fmt::format(", and then one of {} components", stream.lanes) : ", none empty");
  }
  return {shape.rend() - rank, shape.rend()};
}

std::vector<Grid> FieldReader::inputs(const brook::Kernel& kernel, Point size) const {
  std::vector<Grid> grids;
  for (const brook::Stream& stream : kernel.inputs) {
    if (const Point found = as_size(size_of(stream)); found != size) {
      refuse("{}: '{}' is {}x{}x{} cells (x first), but the stream is {}x{}x{}", name_, stream.name, found.x, found.y,
             found.z, size.x, size.y, size.z);
    }
    if (file_.has_attribute("scale_factor", stream.name) || file_.has_attribute("add_offset", stream.name)) {
      refuse("{}: '{}' is packed, with a scale_factor or an add_offset; save the values that it stands for", name_,
             stream.name);
    }
    const std::vector<double> values = file_.read<double>("/" + stream.name);
    for (int lane = 0; lane < stream.lanes; ++lane) {
      Grid& grid = grids.emplace_back(stencil::Box{{}, size}, kernel.body.inputs[stream.first_plane].type);
      grid.box.for_each([&](Point cell) {
        const double value = values[place_in_file(cell, size, stream.lanes) + lane];
        const auto bits = stencil::bits_of(value, grid.type, stream.is_unsigned);
        if (!bits)
          refuse("{}: '{}' holds {}, which its type, {}, cannot", name_, stream.name, value, to_string(grid.type));
        grid.set(cell, *bits);
      });
    }
  }
  return grids;
}

void write_fields(const std::filesystem::path& path, const brook::Kernel& kernel, const stencil::Problem& problem,
                  const std::vector<Grid>& outputs, int rank) {
  Hdf5Writer file(path);
  file.attribute("format_version", fields_version);
  file.attribute("kernel", kernel.body.name);
  file.attribute("steps", problem.steps);
  for (const brook::Stream& stream : kernel.outputs) file.write(array_of(stream, outputs, kernel.reduces ? 0 : rank));
  for (const brook::Parameter& parameter : kernel.parameters) file.write(array_of(parameter));
  const std::vector<Grid> inputs = problem.first_grids(kernel.reduces ? kernel.body.outputs : kernel.body.inputs);
  for (const brook::Stream& stream : kernel.inputs) file.write(array_of(stream, inputs, rank));
  file.commit();
}

std::vector<double> parse_numbers(std::string_view text, std::string_view what) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return std::string_view(",;[](){}\r\n").contains(c); }, ' ');
  std::vector<double> numbers;
  std::string_view rest = spaced;
  for (std::string_view word = take_word(rest); !word.empty() || numbers.empty(); word = take_word(rest)) {
    const auto number = parse_number(word.ends_with('f') ? word.substr(0, word.size() - 1) : word);
    if (!number) refuse("{} takes numbers, not {}", what, quoted_word(word));
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace wafersim::io
