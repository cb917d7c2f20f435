#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "engine/error.hpp"
#include "engine/memory.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_handle.hpp"

namespace wafersim::io {
namespace {

/// Reads variable-length strings through `read(type, pointers)`, which returns whether it could.
template <class Read>
std::vector<std::string> read_strings(hid_t stored_type, std::size_t count, Read read) {
  const hdf5::Handle type = hdf5::text_type();
  H5Tset_cset(type, H5Tget_cset(stored_type));
  std::vector<char*> pointers(count);
  std::vector<std::string> texts;
  if (H5Tis_variable_str(stored_type) <= 0 || !read(type, static_cast<void*>(pointers.data()))) return texts;
  for (char* pointer : pointers) {
    texts.emplace_back(pointer != nullptr ? pointer : "");
    H5free_memory(pointer);
  }
  return texts;
}

/// The name of a filter of the dataset that this HDF5 library lacks; empty if there is none.
std::string missing_filter(hid_t dataset) {
  const hdf5::Handle layout = H5Dget_create_plist(dataset);
  for (int i = 0; i < H5Pget_nfilters(layout); ++i) {
    std::array<char, 64> name{};
    std::size_t values = 0;
    const H5Z_filter_t filter = H5Pget_filter2(layout, i, nullptr, &values, nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) return fmt::format("{} ({})", filter, name.data());
  }
  return "";
}

/// A file that a virtual dataset maps and that is not there, whose values HDF5 would make up; empty if there is none.
std::string missing_source(hid_t dataset, const std::filesystem::path& folder) {
  const hdf5::Handle layout = H5Dget_create_plist(dataset);
  std::size_t count = 0;
  if (H5Pget_layout(layout) != H5D_VIRTUAL || H5Pget_virtual_count(layout, &count) < 0) return "";
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 4096> name{};
    H5Pget_virtual_filename(layout, i, name.data(), name.size() - 1);
    const std::filesystem::path source = name.data();
    const auto is_there = [](const std::filesystem::path& path) { return access(path.c_str(), R_OK) == 0; };
    const bool is_pattern = source.string().contains('%');
    if (!is_pattern && !is_there(source) && !is_there(folder / source) && !is_there(folder / source.filename()))
      return source;
  }
  return "";
}

bool is_single(hid_t attribute) { return H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(attribute))) == 1; }

}  // namespace

Hdf5Reader::Hdf5Reader(const std::filesystem::path& path) : lock_(hdf5::lock()), name_(path.string()) {
  if (access(path.c_str(), R_OK) != 0) refuse("cannot read {}: {}", name_, std::strerror(errno));
  if (H5Fis_hdf5(path.c_str()) <= 0) refuse("{} is not an HDF5 file", name_);
  file_ = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file_ < 0) refuse("{} is cut off, damaged or being written", name_);
}

Hdf5Reader::~Hdf5Reader() { H5Fclose(file_); }

std::vector<std::string> Hdf5Reader::datasets() const {
  std::vector<std::string> paths;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* found) -> herr_t {
    if (link->type == H5L_TYPE_HARD && H5Iget_type(hdf5::Handle(H5Oopen(root, name, H5P_DEFAULT))) == H5I_DATASET) {
      static_cast<std::vector<std::string>*>(found)->push_back(std::string("/") + name);
    }
    return 0;
  };
  if (H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, visit, &paths) < 0) refuse("{} is damaged", name_);
  return paths;
}

bool Hdf5Reader::has_dataset(const std::string& path) const { return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0; }

bool Hdf5Reader::has_attribute(const std::string& name, const std::string& object) const {
  return H5Aexists_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT) > 0;
}

std::int64_t Hdf5Reader::integer_attribute(const std::string& name) const {
  const hdf5::Handle attribute = H5Aopen(file_, name.c_str(), H5P_DEFAULT);
  std::int64_t value = 0;
  if (!is_single(attribute) || H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0) {
    refuse("{} has no whole number in the attribute {}", name_, name);
  }
  return value;
}

std::string Hdf5Reader::text_attribute(const std::string& name, const std::string& object) const {
  const hdf5::Handle attribute = H5Aopen_by_name(file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT);
  const auto texts = read_strings(hdf5::Handle(H5Aget_type(attribute)), 1, [&](hid_t type, void* pointers) {
    return is_single(attribute) && H5Aread(attribute, type, pointers) >= 0;
  });
  if (texts.empty()) refuse("{} has no text in the attribute {} of {}", name_, name, object);
  return texts.front();
}

Hdf5Reader::Kind Hdf5Reader::kind(const std::string& path) const {
  const hdf5::Handle dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  const H5T_class_t kind = H5Tget_class(hdf5::Handle(H5Dget_type(dataset)));
  return kind == H5T_INTEGER  ? Kind::whole
         : kind == H5T_FLOAT  ? Kind::real
         : kind == H5T_STRING ? Kind::text
                              : Kind::other;
}

std::vector<std::int64_t> Hdf5Reader::shape(const std::string& path) const {
  const hdf5::Handle dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  const hdf5::Handle space = H5Dget_space(dataset);
  if (space < 0) refuse("{} has no dataset {} that can be read", name_, path);
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> sizes(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

std::size_t Hdf5Reader::count(const std::string& path, std::size_t bytes_each) const {
  double values = 1;
  for (const std::int64_t size : shape(path)) values *= static_cast<double>(static_cast<hsize_t>(size));
  engine::require_memory(values * static_cast<double>(bytes_each), fmt::format("{} of {}", path, name_));
  return static_cast<std::size_t>(values);
}

template <class T>
std::vector<T> Hdf5Reader::read(const std::string& path) const {
  std::vector<T> values(count(path, sizeof(T)));
  const hdf5::Handle dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  if (const std::string source = missing_source(dataset, std::filesystem::path(name_).parent_path()); !source.empty()) {
    refuse("{}: {} is a virtual dataset, and its source {} cannot be read", name_, path, source);
  }
  if (!values.empty() && H5Dread(dataset, hdf5::type_of<T>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
    if (const std::string filter = missing_filter(dataset); !filter.empty()) {
      refuse("{}: {} needs the HDF5 filter {}, which is not installed; save it with gzip, or set HDF5_PLUGIN_PATH",
             name_, path, filter);
    }
    refuse("{}: {} is damaged or does not hold real numbers", name_, path);
  }
  return values;
}

template std::vector<std::int64_t> Hdf5Reader::read(const std::string&) const;
template std::vector<double> Hdf5Reader::read(const std::string&) const;
template std::vector<float> Hdf5Reader::read(const std::string&) const;

std::vector<std::string> Hdf5Reader::read_texts(const std::string& path) const {
  const std::size_t size = count(path, sizeof(std::string));
  const hdf5::Handle dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  auto texts = read_strings(hdf5::Handle(H5Dget_type(dataset)), size, [&](hid_t type, void* pointers) {
    return size != 0 && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pointers) >= 0;
  });
  if (texts.size() != size) refuse("{}: {} is damaged or does not hold text", name_, path);
  return texts;
}

}  // namespace wafersim::io
