// A stencil's streams and parameters in HDF5: one dataset for each argument of the kernel, under its name, shaped
// [z, y, x] with a last axis for a vector's components.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "io/hdf5.hpp"
#include "kernels/stencil/problem.hpp"
#include "mapping/brook/kernel.hpp"

namespace wafersim::io {

class FieldReader {
 public:
  explicit FieldReader(const std::filesystem::path& path);

  /// Nothing if the file has no such dataset.
  std::optional<std::vector<double>> parameter(const brook::Parameter& parameter) const;

  /// The size of a stream, x first.
  std::vector<std::int32_t> size_of(const brook::Stream& stream) const;

  /// A grid for each plane of the kernel's input streams, which must all have this size.
  std::vector<stencil::Grid> inputs(const brook::Kernel& kernel, stencil::Point size) const;

 private:
  std::string name_;
  Hdf5Reader file_;
};

/// A value of one of the stream's planes.
double number_at(const brook::Stream& stream, const stencil::Grid& grid, stencil::Point cell);

/// A size of one to three axes, x first; the others are 1.
stencil::Point as_size(const std::vector<std::int32_t>& axes);

/// Writes the outputs, and the parameters and first inputs that gave them. Streams get `rank` axes.
void write_fields(const std::filesystem::path& path, const brook::Kernel& kernel, const stencil::Problem& problem,
                  const std::vector<stencil::Grid>& outputs, int rank);

/// Numbers with commas, semicolons or spaces between them, and perhaps in brackets. `what` names them in a message.
std::vector<double> parse_numbers(std::string_view text, std::string_view what);

}  // namespace wafersim::io
