#include "mapping/brook/emitter.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace wafersim::brook {
namespace {

constexpr std::size_t most_statements = 100'000;

bool is_among(std::string_view symbol, std::initializer_list<std::string_view> list) {
  return std::ranges::contains(list, symbol);
}

}  // namespace

std::string_view c_name(Scalar scalar) {
  static constexpr std::array<std::string_view, 5> names{"_Bool", "int", "unsigned", "real", "double"};
  return names[static_cast<int>(scalar)];
}

void Emitter::emit(std::string_view statement) {
  if (++statements_ > most_statements) {
    cursor_.refuse("the kernel and its helpers have more than {} operations", most_statements);
  }
  text_ += fmt::format("#line {}\n{}\n", std::max(cursor_.line(), 1U), statement);
}

std::string Emitter::capture(const std::function<void()>& write) {
  std::string before = std::exchange(text_, {});
  write();
  return std::exchange(text_, std::move(before));
}

void Emitter::append(std::string_view captured) { text_ += captured; }

Value Emitter::define(Type type, const std::function<std::string(int)>& lane) {
  Value value{type};
  for (int i = 0; i < type.lanes; ++i) {
    value.lanes.push_back(fresh_name());
    emit(fmt::format("{} {} = {};", c_name(type.scalar), value.lanes.back(), lane(i)));
  }
  return value;
}

Value Emitter::zeros(Type type) {
  Value value = define(type, [](int) { return "0"; });
  value.assignable = true;
  return value;
}

Value Emitter::convert(const Value& value, Type type) const {
  if (value.type.lanes != 1 && value.type.lanes < type.lanes) {
    cursor_.refuse("cannot convert {} to {}", to_string(value.type), to_string(type));
  }
  Value result{type};
  for (int i = 0; i < type.lanes; ++i) {
    result.lanes.push_back(fmt::format("({}){}", c_name(type.scalar), value.lanes[value.type.lanes == 1 ? 0 : i]));
  }
  return result;
}

Type Emitter::common_type(const std::vector<Value>& operands, Scalar least) const {
  Type type{least, 1};
  for (const Value& operand : operands) {
    const int lanes = operand.type.lanes;
    if (lanes == 0) cursor_.refuse("a void kernel gives no value");
    type.scalar = std::max(type.scalar, operand.type.scalar);
    if (lanes > 1) type.lanes = type.lanes == 1 ? lanes : std::min(type.lanes, lanes);
  }
  return type;
}

Value Emitter::map(std::string_view pattern, const std::vector<Value>& operands, Type operand_type, Scalar result) {
  std::array<Value, 3> converted;
  for (std::size_t i = 0; i < converted.size(); ++i) {
    converted[i] = convert(operands[std::min(i, operands.size() - 1)], operand_type);
  }
  return define({result, operand_type.lanes}, [&](int lane) {
    return fmt::format(fmt::runtime(pattern), converted[0].lanes[lane], converted[1].lanes[lane],
                       converted[2].lanes[lane]);
  });
}

Value Emitter::unary(std::string_view symbol, const Value& operand) {
  const Type type = common_type({operand}, Scalar::integer);
  if (symbol == "~" && is_float(type.scalar)) cursor_.refuse("'~' needs an integer");
  // Unrounded, so that a negative literal keeps its digits where it meets a double.
  Value result{{symbol == "!" ? Scalar::boolean : type.scalar, type.lanes}};
  for (const std::string& lane : operand.lanes) result.lanes.push_back(fmt::format("({}{})", symbol, lane));
  return result;
}

Value Emitter::binary(std::string_view symbol, const Value& left, const Value& right) {
  const Type type = common_type({left, right}, Scalar::integer);
  std::string pattern = fmt::format("{{0}} {} {{1}}", symbol);
  if (!is_float(type.scalar)) {
    if (symbol == "/" || symbol == "%") pattern = "{1} == 0 ? 0 : " + pattern;
    if (symbol == "<<" || symbol == ">>") pattern = fmt::format("{{0}} {} ({{1}} & 31)", symbol);
  } else if (symbol == "%") {
    pattern = "LIBM(fmod, {0})({0}, {1})";
  } else if (is_among(symbol, {"&", "|", "^", "<<", ">>"})) {
    cursor_.refuse("'{}' needs integers", symbol);
  }
  const bool test = is_among(symbol, {"<", "<=", ">", ">=", "==", "!=", "&&", "||"});
  return map(pattern, {left, right}, type, test ? Scalar::boolean : type.scalar);
}

Value Emitter::swizzle(const Value& value, std::string_view letters) const {
  const std::string_view alphabet = letters.find_first_of("xyzw") == 0 ? "xyzw" : "rgba";
  Value result{{value.type.scalar, static_cast<int>(letters.size())}};
  for (const char letter : letters) {
    const std::size_t lane = alphabet.find(letter);
    if (lane >= value.lanes.size() || letters.size() > 4) {
      cursor_.refuse("a {} has no component '{}'", to_string(value.type), letters);
    }
    result.lanes.push_back(value.lanes[lane]);
  }
  result.assignable = value.assignable && std::set(letters.begin(), letters.end()).size() == letters.size();
  return result;
}

Value Emitter::construct(Type type, const std::vector<Value>& parts) const {
  if (parts.size() == 1) return convert(parts[0], type);
  Value result{type};
  for (const Value& part : parts) {
    const Value converted = convert(part, {type.scalar, part.type.lanes});
    result.lanes.insert(result.lanes.end(), converted.lanes.begin(), converted.lanes.end());
  }
  if (std::cmp_not_equal(result.lanes.size(), type.lanes)) {
    cursor_.refuse("a {} has {} components, not {}", to_string(type), type.lanes, result.lanes.size());
  }
  return result;
}

void Emitter::assign(const Value& target, const Value& value) {
  if (!target.assignable) cursor_.refuse("only a variable or an output can be assigned to");
  // Through a copy, since the two sides may share components, as in v = v.yx.
  const Value copy = map("{0}", {value}, target.type, target.type.scalar);
  for (int i = 0; i < target.type.lanes; ++i) emit(fmt::format("{} = {};", target.lanes[i], copy.lanes[i]));
}

std::string Emitter::truth(const Value& value) const {
  if (value.type.lanes != 1) {
    cursor_.refuse("a condition must be a scalar, not a {}; any() and all() give one", to_string(value.type));
  }
  return convert(value, {value.type.scalar, 1}).lanes[0];
}

}  // namespace wafersim::brook
