// The file is built in memory and written in one go, since HDF5 1.10 cannot close a file after a failed write.
#include <hdf5_hl.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>

#include "engine/error.hpp"
#include "io/deflate.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_handle.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::io {
namespace {

using hdf5::Handle;

/// Arrays of more values than this are compressed, in chunks of about so many.
constexpr hsize_t chunk_values = 1 << 15;

template <class Status>
Status checked(Status status) {
  if (status < 0) fail(Failure::system, "HDF5 could not build the file");
  return status;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const void* value) {
  const Handle space = checked(H5Screate(H5S_SCALAR));
  const Handle attribute = checked(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, value));
}

void write_text_attribute(hid_t object, const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  write_attribute(object, name, Handle(hdf5::text_type()), static_cast<const void*>(&characters));
}

hid_t create_dataset(hid_t file, const std::string& path, hid_t type, std::span<const hsize_t> shape,
                     std::span<const hsize_t> chunk = {}) {
  const Handle space = checked(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const Handle links = checked(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(links, 1));
  const Handle layout = checked(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(layout, false));
  if (!chunk.empty()) {
    checked(H5Pset_chunk(layout, static_cast<int>(chunk.size()), chunk.data()));
    checked(H5Pset_shuffle(layout));
    checked(H5Pset_deflate(layout, 1));
  }
  return checked(H5Dcreate2(file, path.c_str(), type, space, links, layout, H5P_DEFAULT));
}

hid_t write_plain(hid_t file, const std::string& path, hid_t type, std::span<const hsize_t> shape, const void* data) {
  const Handle dataset = create_dataset(file, path, type, shape);
  if (data != nullptr) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  H5Iinc_ref(dataset);
  return dataset;
}

hid_t write_texts(hid_t file, const std::string& path, std::span<const std::string> texts) {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  const hsize_t size = texts.size();
  return write_plain(file, path, Handle(hdf5::text_type()), {&size, 1}, static_cast<const void*>(pointers.data()));
}

/// What the shuffle and deflate filters would make of a chunk, of which `values` is the part within the array.
template <class T>
std::vector<char> compress(std::span<const T> values, std::size_t chunk_size) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  std::vector<unsigned char> shuffled(chunk_size * sizeof(T));
  Bits used = 0;
  for (const T value : values) used |= std::bit_cast<Bits>(value);
  for (std::size_t byte = 0; byte < sizeof(T); ++byte) {
    const std::size_t shift = 8 * (std::endian::native == std::endian::little ? byte : sizeof(T) - 1 - byte);
    if ((used >> shift & 255) == 0) continue;
    std::ranges::transform(values, shuffled.begin() + byte * chunk_size,
                           [shift](T value) { return std::bit_cast<Bits>(value) >> shift; });
  }
  return deflate_quickly(shuffled);
}

template <class T>
hid_t write_compressed(hid_t file, const std::string& path, std::span<const hsize_t> shape, std::span<const T> values) {
  // A chunk is a contiguous stretch of the array: whole in the last axes, part of one, and one deep in the rest.
  std::vector<hsize_t> chunk(shape.size(), 1);
  std::size_t cut = shape.size() - 1;
  hsize_t inner = 1;
  for (; inner * shape[cut] <= chunk_values; --cut) inner *= chunk[cut] = shape[cut];
  chunk[cut] = chunk_values / inner;
  const hsize_t line = inner * shape[cut];
  const hsize_t chunk_size = inner * chunk[cut];
  const hsize_t in_line = (line + chunk_size - 1) / chunk_size;
  const auto start_of = [&](hsize_t i) { return i / in_line * line + i % in_line * chunk_size; };

  std::vector<std::vector<char>> chunks(values.size() / line * in_line);
  const auto part = [&](hsize_t i) {
    return values.subspan(start_of(i), std::min(chunk_size, line - start_of(i) % line));
  };
  // Unused links and rows that work alike make many a chunk repeat the one before. Such a chunk is left empty here.
  sparse::for_each_index(std::ssize(chunks), 1, [&](std::int64_t i) {
    if (i == 0 || part(i).size() != part(i - 1).size() ||
        std::memcmp(part(i).data(), part(i - 1).data(), part(i).size_bytes()) != 0)
      chunks[i] = compress(part(i), chunk_size);
  });
  const Handle dataset = create_dataset(file, path, hdf5::type_of<T>(), shape, chunk);
  std::vector<hsize_t> corner(shape.size());
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    if (chunks[i].empty()) chunks[i] = chunks[i - 1];
    hsize_t rest = start_of(i);
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) corner[axis] = rest % shape[axis];
    checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner.data(), chunks[i].size(), chunks[i].data()));
  }
  H5Iinc_ref(dataset);
  return dataset;
}

}  // namespace

Hdf5Writer::Hdf5Writer(const std::filesystem::path& path) : lock_(hdf5::lock()), output_(path) {
  const Handle access = checked(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, std::size_t{1} << 20, false));
  file_ = checked(H5Fcreate(output_.temporary().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

Hdf5Writer::~Hdf5Writer() { H5Fclose(file_); }

void Hdf5Writer::attribute(const std::string& name, std::int64_t value) {
  write_attribute(file_, name, H5T_NATIVE_INT64, &value);
}

void Hdf5Writer::attribute(const std::string& name, const std::string& text) {
  write_text_attribute(file_, name, text);
}

void Hdf5Writer::scale(const std::string& name, const std::string& units, std::span<const std::int64_t> values) {
  const hsize_t size = values.size();
  const Handle dataset = size > chunk_values ? write_compressed(file_, name, {&size, 1}, values)
                                             : write_plain(file_, name, H5T_NATIVE_INT64, {&size, 1}, values.data());
  checked(H5DSset_scale(dataset, name.c_str()));
  describe(dataset, units, {});
}

void Hdf5Writer::scale(const std::string& name, std::span<const std::string> labels) {
  const Handle dataset = write_texts(file_, name, labels);
  checked(H5DSset_scale(dataset, name.c_str()));
  describe(dataset, "name", {});
}

void Hdf5Writer::describe(std::int64_t dataset, const std::string& units, std::span<const Dimension> dimensions) {
  write_text_attribute(dataset, "units", units);
  for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
    const Dimension& dimension = dimensions[axis];
    if (dimension.name.empty()) continue;
    if (checked(H5Lexists(file_, dimension.name.c_str(), H5P_DEFAULT)) == 0) {
      std::vector<std::int64_t> indices(dimension.size);
      std::ranges::iota(indices, 0);
      scale(dimension.name, "index", indices);
    }
    checked(H5DSattach_scale(dataset, Handle(checked(H5Dopen2(file_, dimension.name.c_str(), H5P_DEFAULT))), axis));
  }
}

void Hdf5Writer::write(const Array& array) {
  std::vector<hsize_t> shape;
  shape.reserve(array.dimensions.size());
  for (const Dimension& dimension : array.dimensions) shape.push_back(dimension.size);
  const Handle dataset = std::visit(
      [&]<class T>(const std::vector<T>& values) {
        if (values.size() != std::reduce(shape.begin(), shape.end(), hsize_t{1}, std::multiplies())) {
          fail(Failure::system, "the values of {} do not fill its shape", array.path);
        }
        return values.size() > chunk_values ? write_compressed<T>(file_, array.path, shape, values)
                                            : write_plain(file_, array.path, hdf5::type_of<T>(), shape, values.data());
      },
      array.values);
  describe(dataset, array.units, array.dimensions);
}

void Hdf5Writer::write(const std::string& path, const Dimension& dimension, std::span<const std::string> texts) {
  describe(Handle(write_texts(file_, path, texts)), "text", {&dimension, 1});
}

void Hdf5Writer::commit() {
  checked(H5Fflush(file_, H5F_SCOPE_GLOBAL));
  const std::size_t size = checked(H5Fget_file_image(file_, nullptr, 0));
  const auto image = std::make_unique_for_overwrite<char[]>(size);
  checked(H5Fget_file_image(file_, image.get(), size));
  output_.append({image.get(), size});
  output_.commit();
}

}  // namespace wafersim::io
