#include "mapping/ir/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace wafersim::ir {
namespace {

// In the order of Opcode.
// clang-format off
constexpr auto opcodes = std::to_array<OpcodeInfo>({
    {"constant", 0, Unit::none}, {"parameter", 0, Unit::none}, {"phi", 0, Unit::none},
    {"load", 1, Unit::memory}, {"store", 2, Unit::memory},
    {"copy", 1, Unit::integer}, {"select", 3, Unit::integer}, {"index", 3, Unit::integer},
    {"add", 2, Unit::integer, true}, {"sub", 2, Unit::integer},
    {"mul", 2, Unit::multiply, true}, {"mulhu", 2, Unit::multiply, true},
    {"sdiv", 2, Unit::divide}, {"udiv", 2, Unit::divide}, {"srem", 2, Unit::divide}, {"urem", 2, Unit::divide},
    {"and", 2, Unit::integer, true}, {"or", 2, Unit::integer, true}, {"xor", 2, Unit::integer, true},
    {"shl", 2, Unit::integer}, {"lshr", 2, Unit::integer}, {"ashr", 2, Unit::integer},
    {"smin", 2, Unit::integer, true}, {"smax", 2, Unit::integer, true},
    {"umin", 2, Unit::integer, true}, {"umax", 2, Unit::integer, true},
    {"abs", 1, Unit::integer}, {"popcount", 1, Unit::integer}, {"clz", 1, Unit::integer}, {"ctz", 1, Unit::integer},
    {"bswap", 1, Unit::integer},
    {"eq", 2, Unit::integer, true}, {"ne", 2, Unit::integer, true},
    {"slt", 2, Unit::integer}, {"sle", 2, Unit::integer}, {"ult", 2, Unit::integer}, {"ule", 2, Unit::integer},
    {"feq", 2, Unit::float_add, true}, {"fne", 2, Unit::float_add, true},
    {"flt", 2, Unit::float_add}, {"fle", 2, Unit::float_add},
    {"fult", 2, Unit::float_add}, {"fule", 2, Unit::float_add},
    {"trunc", 1, Unit::integer}, {"zext", 1, Unit::integer}, {"sext", 1, Unit::integer},
    {"fptosi", 1, Unit::float_add}, {"fptoui", 1, Unit::float_add},
    {"sitofp", 1, Unit::float_add}, {"uitofp", 1, Unit::float_add}, {"fpcast", 1, Unit::float_add},
    {"fadd", 2, Unit::float_add, true}, {"fsub", 2, Unit::float_add},
    {"fmul", 2, Unit::float_multiply, true}, {"fdiv", 2, Unit::float_divide},
    {"fneg", 1, Unit::float_add}, {"fabs", 1, Unit::float_add},
    {"sqrt", 1, Unit::float_divide}, {"fma", 3, Unit::float_multiply},
    {"fmin", 2, Unit::float_add}, {"fmax", 2, Unit::float_add}, {"copysign", 2, Unit::float_add},
    {"floor", 1, Unit::float_add}, {"ceil", 1, Unit::float_add}, {"ftrunc", 1, Unit::float_add},
    {"round", 1, Unit::float_add}, {"rint", 1, Unit::float_add},
    {"fmod", 2, Unit::library}, {"remainder", 2, Unit::library}, {"fdim", 2, Unit::library},
    {"ldexp", 2, Unit::library}, {"pow", 2, Unit::library}, {"hypot", 2, Unit::library}, {"atan2", 2, Unit::library},
    {"exp", 1, Unit::library}, {"exp2", 1, Unit::library}, {"expm1", 1, Unit::library},
    {"log", 1, Unit::library}, {"log2", 1, Unit::library}, {"log10", 1, Unit::library}, {"log1p", 1, Unit::library},
    {"cbrt", 1, Unit::library}, {"sin", 1, Unit::library}, {"cos", 1, Unit::library}, {"tan", 1, Unit::library},
    {"asin", 1, Unit::library}, {"acos", 1, Unit::library}, {"atan", 1, Unit::library},
    {"sinh", 1, Unit::library}, {"cosh", 1, Unit::library}, {"tanh", 1, Unit::library},
    {"asinh", 1, Unit::library}, {"acosh", 1, Unit::library}, {"atanh", 1, Unit::library},
    {"erf", 1, Unit::library}, {"erfc", 1, Unit::library}, {"tgamma", 1, Unit::library}, {"lgamma", 1, Unit::library},
});
// clang-format on
static_assert(opcodes.size() == static_cast<std::size_t>(Opcode::lgamma) + 1);

std::optional<Type> parse_type(std::string_view text) {
  if (text == "f32") return Type::f32;
  if (text == "f64") return Type::f64;
  if (!text.starts_with('i')) return {};
  unsigned bits = 0;
  const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), bits);
  if (error != std::errc{} || end != text.data() + text.size() || bits < 1 || bits > 64) return {};
  return integer_type(bits);
}

}  // namespace

const OpcodeInfo& info(Opcode opcode) { return opcodes[static_cast<std::size_t>(opcode)]; }

std::optional<Opcode> find_opcode(std::string_view name) {
  const auto* found = std::ranges::find(opcodes, name, &OpcodeInfo::name);
  if (found == opcodes.end()) return {};
  return static_cast<Opcode>(found - opcodes.begin());
}

std::string to_string(Type type) {
  return type == Type::none ? "none" : fmt::format("{}{}", is_float(type) ? 'f' : 'i', width(type));
}

std::string to_string(Operation operation) {
  std::string text = fmt::format("{}.{}", info(operation.opcode).name, to_string(operation.type));
  return operation.from == Type::none ? text : text + "." + to_string(operation.from);
}

std::optional<Operation> parse_operation(std::string_view text) {
  const std::size_t first = text.find('.');
  if (first == std::string_view::npos) return {};
  const std::string_view types = text.substr(first + 1);
  const std::size_t second = types.find('.');
  const auto opcode = find_opcode(text.substr(0, first));
  const auto type = parse_type(types.substr(0, second));
  const auto from = second == std::string_view::npos ? Type::none : parse_type(types.substr(second + 1));
  if (!opcode || !type || !from) return {};
  return Operation{*opcode, *type, *from};
}

}  // namespace wafersim::ir
