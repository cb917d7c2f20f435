#include "kernels/numbers.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "engine/error.hpp"
#include "engine/vector_units.hpp"
#include "mapping/sparse/parallel.hpp"

namespace wafersim::kernels {
namespace {

/// Whether fp32 rounds it to infinity.
bool is_huge(double value) { return std::abs(value) >= 0x1.ffffffp127; }

struct Misfits {
  std::int64_t huge = 0;
  std::int64_t tiny = 0;
};

WAFERSIM_WIDE_VECTORS Misfits count_misfits(std::span<const double> values) {
  Misfits misfits;
  for (const double value : values) {
    const double size = std::abs(value);
    misfits.huge += static_cast<int>(is_huge(size));
    misfits.tiny += static_cast<int>(size < std::numeric_limits<float>::min()) & static_cast<int>(size != 0);
  }
  return misfits;
}

}  // namespace

fabric::Words NumberFormat::encode(const sparse::Values& values, std::span<const sparse::Index> indices) const {
  fabric::Words encoded = fabric::Words::unset(std::ssize(indices) * words());
  with_type([&]<class T>(T) {
    const std::span<T> numbers = encoded.edit<T>();
    for (std::size_t i = 0; i < indices.size(); ++i) numbers[i] = number_at<T>(values, indices[i]);
  });
  return encoded;
}

void NumberFormat::decode(fabric::Words words, std::span<const sparse::Index> indices, sparse::Values& values) const {
  with_type([&]<class T>(T) {
    const std::span<const T> numbers = words.view<T>();
    for (std::size_t i = 0; i < indices.size(); ++i) {
      values.real[indices[i]] = std::real(numbers[i]);
      if (complex) values.imag[indices[i]] = std::imag(numbers[i]);
    }
  });
}

sparse::Values NumberFormat::zeros(std::size_t size) const {
  return {std::vector<double>(size), std::vector<double>(complex ? size : 0)};
}

std::int64_t NumberFormat::check_range(const sparse::Values& values, std::string_view what) const {
  if (is_f64()) return 0;
  std::atomic<std::int64_t> tiny = 0;
  std::atomic<bool> overflows = false;
  for (const auto* part : {&values.real, &values.imag}) {
    sparse::for_ranges(std::ssize(*part), 1 << 17, [&](std::int64_t begin, std::int64_t end) {
      const Misfits misfits = count_misfits(std::span(*part).subspan(begin, end - begin));
      tiny += misfits.tiny;
      if (misfits.huge != 0) overflows = true;
    });
    if (!overflows) continue;
    refuse("{} holds {}, too large for fp32; use --precision f64", what, *std::ranges::find_if(*part, is_huge));
  }
  return tiny;
}

Costs::Costs(const fabric::Machine& machine, NumberFormat format) : loop_start_(machine[fabric::setting::loop_start]) {
  namespace setting = fabric::setting;
  const double real = format.is_f64() ? machine.real(setting::f64_cost) : 1;
  const double product = format.complex ? 4 * real : real;
  per_nonzero_ = machine.real(setting::nonzero) * product;
  per_move_ = format.words() / machine.real(setting::vector_width);
  per_multiply_ = product / machine.real(setting::multiply_width);
  per_scatter_ = machine.real(setting::scatter) * (format.complex ? 2 * real : real);
  // A complex quotient is a product with the conjugate, a squared norm and two real divisions.
  per_division_ =
      machine.real(setting::divide) * real * (format.complex ? 2 : 1) + (format.complex ? 1.5 * per_multiply_ : 0);
}

}  // namespace wafersim::kernels
