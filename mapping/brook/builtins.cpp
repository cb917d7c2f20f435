// Brook's standard functions.
#include <array>

#include "mapping/brook/emitter.hpp"

namespace wafersim::brook {
namespace {

/// Applied to each component. LIBM(f, x) is the C library's f for the type of x.
struct Componentwise {
  std::string_view name;
  std::size_t arguments;
  std::string_view pattern = {};  ///< empty for the C library's function of the same name
  Scalar least = Scalar::real;
};

// clang-format off
constexpr auto componentwise = std::to_array<Componentwise>({
    {"acos", 1}, {"asin", 1}, {"atan", 1}, {"atan2", 2}, {"ceil", 1}, {"cos", 1}, {"cosh", 1}, {"exp", 1}, {"exp2", 1},
    {"fabs", 1}, {"floor", 1}, {"fmax", 2}, {"fmin", 2}, {"fmod", 2}, {"log", 1}, {"log2", 1}, {"log10", 1}, {"pow", 2},
    {"round", 1}, {"sin", 1}, {"sinh", 1}, {"sqrt", 1}, {"tan", 1}, {"tanh", 1}, {"trunc", 1},
    {"abs", 1, "_Generic({0}, int: {0} < 0 ? -{0} : {0}, unsigned: {0}, default: LIBM(fabs, {0})({0}))", Scalar::integer},
    {"min", 2, "{0} < {1} ? {0} : {1}", Scalar::integer},
    {"max", 2, "{0} > {1} ? {0} : {1}", Scalar::integer},
    {"clamp", 3, "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}", Scalar::integer},
    {"sign", 1, "{0} > 0 ? 1 : {0} < 0 ? -1 : 0", Scalar::integer},
    {"saturate", 1, "{0} < 0 ? 0 : {0} > 1 ? 1 : {0}"},
    {"frac", 1, "{0} - LIBM(floor, {0})({0})"},
    {"rsqrt", 1, "1 / LIBM(sqrt, {0})({0})"},
    {"lerp", 3, "{0} + {2} * ({1} - {0})"},
    {"step", 2, "{1} >= {0}"},
    {"isnan", 1, "{0} != {0}"},
    {"isinf", 1, "LIBM(fabs, {0})({0}) == __builtin_inff()"},
    {"isfinite", 1, "LIBM(fabs, {0})({0}) < __builtin_inff()"},
});
// clang-format on

using Arguments = std::vector<Value>;

Value fold_lanes(Emitter& out, std::string_view symbol, const Value& vector) {
  Value total = out.swizzle(vector, "x");
  for (int i = 1; i < vector.type.lanes; ++i) {
    total = out.binary(symbol, total, {{vector.type.scalar, 1}, {vector.lanes[i]}});
  }
  return total;
}

Value dot(Emitter& out, const Arguments& a) { return fold_lanes(out, "+", out.binary("*", a[0], a[1])); }
Value length(Emitter& out, const Arguments& a) { return *out.call_builtin("sqrt", {dot(out, {a[0], a[0]})}); }
Value distance(Emitter& out, const Arguments& a) { return length(out, {out.binary("-", a[0], a[1])}); }
Value normalize(Emitter& out, const Arguments& a) { return out.binary("/", a[0], length(out, a)); }
Value any(Emitter& out, const Arguments& a) { return fold_lanes(out, "||", out.unary("!", out.unary("!", a[0]))); }
Value all(Emitter& out, const Arguments& a) { return fold_lanes(out, "&&", out.unary("!", out.unary("!", a[0]))); }

Value cross(Emitter& out, const Arguments& a) {
  const Value left = out.binary("*", out.swizzle(a[0], "yzx"), out.swizzle(a[1], "zxy"));
  return out.binary("-", left, out.binary("*", out.swizzle(a[0], "zxy"), out.swizzle(a[1], "yzx")));
}

struct OnVectors {
  std::string_view name;
  std::size_t arguments;
  Value (*apply)(Emitter&, const Arguments&);
};

constexpr auto on_vectors = std::to_array<OnVectors>({{"dot", 2, dot},
                                                      {"length", 1, length},
                                                      {"distance", 2, distance},
                                                      {"normalize", 1, normalize},
                                                      {"cross", 2, cross},
                                                      {"any", 1, any},
                                                      {"all", 1, all}});

}  // namespace

std::optional<Value> Emitter::call_builtin(std::string_view name, const std::vector<Value>& arguments) {
  const auto matches = [&](const auto& function) {
    if (function.name == name && function.arguments != arguments.size()) {
      cursor_.refuse("{} takes {} arguments, not {}", name, function.arguments, arguments.size());
    }
    return function.name == name;
  };
  for (const OnVectors& function : on_vectors) {
    if (matches(function)) return function.apply(*this, arguments);
  }
  for (const Componentwise& function : componentwise) {
    if (!matches(function)) continue;
    const Type type = common_type(arguments, function.least);
    const std::string library = fmt::format("LIBM({}, {{0}})({})", name, arguments.size() == 1 ? "{0}" : "{0}, {1}");
    return map(function.pattern.empty() ? library : function.pattern, arguments, type, type.scalar);
  }
  // C's names for single precision, such as sqrtf and isinff.
  return name.ends_with('f') && !name.ends_with("fff") ? call_builtin(name.substr(0, name.size() - 1), arguments)
                                                       : std::nullopt;
}

}  // namespace wafersim::brook
