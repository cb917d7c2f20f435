// HDF5 files of arrays with named axes and units, which h5py and xarray open as they are. This is the only place that
// calls the library; it is not thread-safe, so an open file holds a lock that other threads wait for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "io/output_file.hpp"

namespace wafersim::io {

using ArrayValues = std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<float>>;

struct Dimension {
  std::string name;  ///< one name has one size throughout a file; with none, the axis gets no scale
  std::int64_t size = 0;
};

/// Values in row-major order.
struct Array {
  std::string path;  ///< such as "/pe/active"; groups are made as needed
  std::string units;
  std::vector<Dimension> dimensions;
  ArrayValues values;
};

/// The file appears under its name on commit(), and not at all otherwise.
class Hdf5Writer {
 public:
  explicit Hdf5Writer(const std::filesystem::path& path);
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;
  ~Hdf5Writer();

  /// Attributes of the root.
  void attribute(const std::string& name, std::int64_t value);
  void attribute(const std::string& name, const std::string& text);

  /// Gives a dimension its scale, at the root. One that is first met in an array counts from 0.
  void scale(const std::string& name, const std::string& units, std::span<const std::int64_t> values);
  void scale(const std::string& name, std::span<const std::string> labels);

  /// Large arrays are compressed, in parallel.
  void write(const Array& array);
  void write(const std::string& path, const Dimension& dimension, std::span<const std::string> texts);

  void commit();

 private:
  void describe(std::int64_t dataset, const std::string& units, std::span<const Dimension> dimensions);

  std::unique_lock<std::recursive_mutex> lock_;
  OutputFile output_;
  std::int64_t file_ = -1;
};

/// Every failure is refused as bad input that names the file.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(const std::filesystem::path& path);
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;
  ~Hdf5Reader();

  /// The paths of all datasets, each with a leading slash.
  std::vector<std::string> datasets() const;
  /// This follows links, as the calls below do.
  bool has_dataset(const std::string& path) const;
  bool has_attribute(const std::string& name, const std::string& object = "/") const;
  std::int64_t integer_attribute(const std::string& name) const;
  std::string text_attribute(const std::string& name, const std::string& object = "/") const;

  enum class Kind { whole, real, text, other };
  Kind kind(const std::string& path) const;
  std::vector<std::int64_t> shape(const std::string& path) const;
  /// Converts to T, which is std::int64_t, double or float.
  template <class T>
  std::vector<T> read(const std::string& path) const;
  std::vector<std::string> read_texts(const std::string& path) const;

 private:
  std::size_t count(const std::string& path, std::size_t bytes_each) const;

  std::unique_lock<std::recursive_mutex> lock_;
  std::string name_;
  std::int64_t file_ = -1;
};

}  // namespace wafersim::io
