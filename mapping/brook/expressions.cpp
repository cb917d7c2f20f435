// Expressions, by C's precedence.
#include <array>
#include <charconv>
#include <utility>

#include "mapping/brook/translator.hpp"

namespace wafersim::brook {
namespace {

/// Of a binary operator; 0 for any other token.
int precedence_of(std::string_view symbol) {
  static constexpr std::array<std::array<std::string_view, 4>, 10> levels{{{"||"},
                                                                           {"&&"},
                                                                           {"|"},
                                                                           {"^"},
                                                                           {"&"},
                                                                           {"==", "!="},
                                                                           {"<", "<=", ">", ">="},
                                                                           {"<<", ">>"},
                                                                           {"+", "-"},
                                                                           {"*", "/", "%"}}};
  for (std::size_t level = 0; level < levels.size() && !symbol.empty(); ++level) {
    for (const std::string_view member : levels[level]) {
      if (member == symbol) return static_cast<int>(level) + 1;
    }
  }
  return 0;
}

Value cell_index(Scalar scalar) { return {{scalar, 4}, {"x", "y", "z", "0"}}; }
Value one() { return {{Scalar::integer, 1}, {"1"}}; }

}  // namespace

Value Translator::expression() {
  Value value = assignment();
  while (cursor_.take(",")) value = assignment();
  return value;
}

Value Translator::assignment() {
  Value target = choice();
  std::string_view symbol = cursor_.peek().text;
  // Comparisons have all been read, so what ends in = here assigns.
  if (!symbol.ends_with('=')) return target;
  cursor_.next();
  symbol.remove_suffix(1);
  const Nested nested(*this);
  const Value value = assignment();
  out_.assign(target, symbol.empty() ? value : out_.binary(symbol, target, value));
  return target;
}

Value Translator::choice() {
  Value condition = operators(1);
  if (!cursor_.take("?")) return condition;
  const Nested nested(*this);
  std::array<Value, 2> arms;
  const std::string first = out_.capture([&] { arms[0] = expression(); });
  cursor_.expect(":");
  const std::string second = out_.capture([&] { arms[1] = choice(); });
  Type type = out_.common_type({arms[0], arms[1]}, Scalar::boolean);
  if (condition.type.lanes > 1) {  // a vector chooses each component, from both arms
    out_.append(first + second);
    type.lanes = out_.common_type({condition, arms[0], arms[1]}, type.scalar).lanes;
    return out_.map("{0} ? {2} : {1}", {out_.unary("!", condition), arms[0], arms[1]}, type, type.scalar);
  }
  Value result = out_.zeros(type);
  out_.emit(fmt::format("if ({}) {{", out_.truth(condition)));
  out_.append(first);
  out_.assign(result, arms[0]);
  out_.emit("} else {");
  out_.append(second);
  out_.assign(result, arms[1]);
  out_.emit("}");
  result.assignable = false;
  return result;
}

Value Translator::operators(int least_precedence) {
  Value left = prefix();
  for (int precedence = 0; (precedence = precedence_of(cursor_.peek().text)) >= least_precedence;) {
    const std::string_view symbol = cursor_.next().text;
    left = symbol == "&&" || symbol == "||" ? short_circuit(symbol, left, precedence)
                                            : out_.binary(symbol, left, operators(precedence + 1));
  }
  return left;
}

Value Translator::short_circuit(std::string_view symbol, const Value& left, int precedence) {
  Value right;
  const std::string code = out_.capture([&] { right = operators(precedence + 1); });
  if (left.type.lanes != 1 || right.type.lanes != 1) {
    out_.append(code);
    return out_.binary(symbol, left, right);
  }
  const Value result = out_.define({Scalar::boolean, 1}, [&](int) { return out_.truth(left); });
  out_.emit(fmt::format("if ({}{}) {{", symbol == "&&" ? "" : "!", result.lanes[0]));
  out_.append(code);
  out_.emit(fmt::format("{} = {}; }}", result.lanes[0], out_.truth(right)));
  return result;
}

Value Translator::prefix() {
  const Nested nested(*this);
  if (cursor_.at("-") || cursor_.at("+") || cursor_.at("!") || cursor_.at("~")) {
    const std::string_view symbol = cursor_.next().text;
    return out_.unary(symbol, prefix());
  }
  if (cursor_.at("++") || cursor_.at("--")) {
    const std::string_view symbol = cursor_.next().text.substr(1);
    Value target = prefix();
    out_.assign(target, out_.binary(symbol, target, one()));
    return target;
  }
  if (Cursor cast = cursor_; cast.take("(")) {
    if (const auto type = take_type(cast); type && cast.take(")")) {
      cursor_ = cast;
      return out_.convert(prefix(), *type);
    }
  }
  return postfix(primary());
}

Value Translator::postfix(Value value) {
  while (true) {
    if (cursor_.take(".")) {
      value = out_.swizzle(value, cursor_.name());
    } else if (cursor_.at("++") || cursor_.at("--")) {
      const Value before = out_.map("{0}", {value}, value.type, value.type.scalar);
      out_.assign(value, out_.binary(cursor_.next().text.substr(1), value, one()));
      value = before;
    } else if (cursor_.take("[")) {
      cursor_.refuse("only an array takes an index here, one for each dimension; a gather is declared as g[][]");
    } else {
      return value;
    }
  }
}

Value Translator::primary() {
  if (cursor_.take("(")) {
    Value value = expression();
    cursor_.expect(")");
    return value;
  }
  if (cursor_.peek().kind == Token::Kind::number) return literal(cursor_.next().text);
  if (const auto type = take_type(cursor_)) {
    cursor_.expect("(");
    return out_.construct(*type, value_list(")"));
  }
  if (cursor_.peek().kind != Token::Kind::word) cursor_.refuse_next("an expression");
  return named(cursor_.next().text);
}

Value Translator::named(std::string_view name) {
  if (name == "true" || name == "false") return {{Scalar::boolean, 1}, {name == "true" ? "1" : "0"}};
  if (name == "indexof") {  // all streams have one shape, so which is named does not matter
    const bool bracketed = cursor_.take("(");
    look_up(cursor_.name());
    if (bracketed) cursor_.expect(")");
    return out_.convert(cell_index(Scalar::integer), {Scalar::real, 4});
  }
  if (!cursor_.take("(")) {
    const Binding binding = look_up(name);
    const auto* array = std::get_if<Array>(&binding);
    return array != nullptr ? subscript(name, *array) : std::get<Value>(binding);
  }
  for (const Definition& function : definitions_) {
    if (function.name == name && function.kind != Definition::Kind::constant) return call(function);
  }
  if (name == "instance" && cursor_.take(")")) return cell_index(Scalar::integer);
  if (const auto value = out_.call_builtin(name, value_list(")"))) return *value;
  cursor_.refuse("'{:.80}' is neither a kernel of this file nor a standard function", name);
}

Value Translator::literal(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view digits = text.substr(0, text.find_last_not_of(hexadecimal ? "uUlL" : "uUlLfFhH") + 1);
  if (!hexadecimal && text.find_first_of(".eEfF") != std::string_view::npos) {
    double value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end()) cursor_.refuse("cannot read the number '{}'", text);
    // A float, as in Brook, but rounded only when it is used.
    return {{Scalar::real, 1}, {fmt::format("{:a}", value)}};
  }
  std::uint32_t value = 0;
  const int base = hexadecimal ? 16 : digits[0] == '0' ? 8 : 10;
  const auto [end, error] = std::from_chars(digits.begin() + (hexadecimal ? 2 : 0), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) cursor_.refuse("cannot read '{}' as a 32-bit integer", text);
  const bool natural = value > INT32_MAX || text.find_first_of("uU") != std::string_view::npos;
  return {{natural ? Scalar::natural : Scalar::integer, 1}, {std::to_string(value)}};
}

Value Translator::subscript(std::string_view name, const Array& array) {
  const std::size_t rank = array.sizes.size();
  std::vector<std::string> indices;
  while (indices.size() < rank) {
    if (!cursor_.take("[")) cursor_.refuse("'{}' needs {} indices, or one vector of them", name, rank);
    Value index = expression();
    cursor_.expect("]");
    const bool all_axes = indices.empty() && std::cmp_greater_equal(index.type.lanes, rank) && !cursor_.at("[");
    if (is_float(index.type.scalar)) index = *out_.call_builtin("floor", {index});
    index = out_.map("{0}", {index}, {Scalar::integer, all_axes ? static_cast<int>(rank) : 1}, Scalar::integer);
    for (std::string& lane : index.lanes) lane.insert(0, "(long)");
    indices.insert(indices.begin(), index.lanes.begin(), index.lanes.end());
  }
  return element(array, indices);
}

std::vector<Value> Translator::value_list(std::string_view close) {
  std::vector<Value> values;
  while (!cursor_.take(close)) {
    values.push_back(assignment());
    if (!cursor_.at(close) && !cursor_.take(",")) cursor_.refuse_next(fmt::format("',' or '{}'", close));
  }
  return values;
}

}  // namespace wafersim::brook
