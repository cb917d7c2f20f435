#include "io/scad/move_code_file.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>
#include <utility>

#include "io/matrix/text_source.hpp"
#include "mapping/scad/instruction_set.hpp"

namespace wafersim::io {

namespace {

using namespace fabric::scad;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_letter(char c) { return is_digit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

bool is_label(std::string_view token) {
  return !token.empty() && !is_digit(token[0]) && std::ranges::all_of(token, is_name_letter);
}

struct Token {
  std::string_view text;  ///< empty at the end
  std::uint32_t line;
};

constexpr bool is_word_letter(char c) {
  return is_name_letter(c) || c == '$' || c == '@' || c == '.' || c == '+' || c == '-';
}

/// Gives words, arrows and single marks, without comments.
class MoveScanner {
 public:
  explicit MoveScanner(std::string_view text) : text_(text) {}

  Token next() {
    while (line_.empty() || is_blank(line_[0]) || line_[0] == ';') {
      if (!line_.empty()) {
        line_.remove_prefix(1);
        continue;
      }
      if (text_.empty()) return {{}, number_};
      line_ = without_comment(take_line(text_));
      ++number_;
    }
    const auto is_arrow = [&](std::size_t at) { return line_[at] == '-' && line_.substr(at).starts_with("->"); };
    std::size_t size = 0;
    while (size < line_.size() && is_word_letter(line_[size]) && !is_arrow(size)) ++size;
    if (size == 0) size = is_arrow(0) ? 2 : 1;
    return {std::exchange(line_, line_.substr(size)).substr(0, size), number_};
  }

 private:
  std::string_view text_;
  std::string_view line_;
  std::uint32_t number_ = 0;
};

class MoveParser {
 public:
  MoveParser(std::string_view text, std::string_view name, int pus) : scanner_(text), pus_(pus), code_(pus) {
    code_.file = name;
    for (std::size_t unit = 0; unit < code_.units.size(); ++unit) units_[code_.units[unit].name] = unit;
  }

  MoveCode parse() && {
    try {
      while (!peek().empty()) statement();
      for (const auto& [move, label] : references_) {
        line_ = code_.lines[move];
        if (!labels_.contains(label)) refuse("there is no label {}", quoted_word(label));
        code_.moves[move].immediate = labels_[label];
      }
    } catch (const Error& error) {
      refuse("{}:{}: {}", code_.file, line_, error.what());
    }
    return std::move(code_);
  }

 private:
  std::string_view peek(std::size_t ahead = 0) const { return tokens_[ahead].text; }

  std::string_view take() {
    if (peek().empty()) refuse("the file ends within a move");
    return std::exchange(tokens_, {tokens_[1], scanner_.next()})[0].text;
  }

  void expect(std::string_view mark) {
    if (const std::string_view token = take(); token != mark) {
      refuse("expected \"{}\", not {}: a move reads SOURCE -> TARGET, and a comment starts with //", mark,
             quoted_word(token));
    }
  }

  void statement() {
    line_ = tokens_[0].line;
    if (is_label(peek()) && peek(1) == ":") {
      const std::string_view label = take();
      if (!labels_.emplace(label, code_.moves.size()).second) refuse("the label {} is there twice", quoted_word(label));
      return expect(":");
    }
    if (lower_case(peek()) == "mov" && peek(1) != "->") take();
    Move move = source();
    expect("->");
    target(move);
    code_.moves.push_back(move);
    code_.lines.push_back(line_);
  }

  Move source() {
    const std::string_view token = take();
    if (token == "(") {
      const std::string_view name = take();
      expect(",");
      const Move move = opcode(name, take());
      expect(")");
      return move;
    }
    if (lower_case(token) == "st") return opcode("st", "1");
    if (token.starts_with('$')) {
      const auto word = parse_word(token.substr(1));
      if (!word) refuse("{} is no 64-bit number, such as $7, $-7, $0xff or $0.5", quoted_word(token));
      return {.immediate = *word};
    }
    if (is_label(token)) {
      references_.emplace_back(code_.moves.size(), token);
      return {.spelling = Spelling::label};
    }
    const auto [unit, buffer] = address(token, "a source is $NUMBER, (OPCODE,COPIES), a label or UNIT@out");
    if (unit == control_unit || buffer != "out") refuse("{} is no output buffer", quoted_word(token));
    return {.from = unit};
  }

  Move opcode(std::string_view name, std::string_view count) {
    const auto copies = parse_whole(count);
    if (!copies || *copies < 0 || *copies > Opcode::most) {
      refuse("the number of copies must be from 0 to {}, not {}", Opcode::most, quoted_word(count));
    }
    return {.immediate = Opcode{operations_.index(code_, name), static_cast<std::uint32_t>(*copies)}.word(),
            .spelling = Spelling::opcode};
  }

  void target(Move& move) {
    const std::string_view token = take();
    if (lower_case(token) == "null") return;
    if (lower_case(token) == "pc") {
      if (move.from != control_unit)
        refuse("only a label or a number can move to pc; a branch takes its target at cu@in1");
      move.to = pc_target;
      return;
    }
    const auto [unit, buffer] = address(token, "a target is UNIT@BUFFER, null or pc");
    const auto port = std::ranges::find(port_names, buffer) - port_names.begin();
    const UnitKind kind = code_.units[unit].kind;
    const bool exists = kind == UnitKind::control      ? port < 2
                        : kind == UnitKind::reorder    ? port < 1
                        : kind == UnitKind::processing ? port < 4
                                                       : port < 4 && buffer != "in2";
    if (!exists) refuse("{} has no input buffer {}", code_.units[unit].name, quoted_word(buffer));
    move.to = unit;
    move.port = static_cast<Port>(port);
  }

  std::pair<UnitId, std::string> address(std::string_view token, std::string_view hint) {
    const std::size_t at = token.find('@');
    if (at == std::string_view::npos) refuse("{} makes no sense here: {}", quoted_word(token), hint);
    return {unit_named(lower_case(token.substr(0, at))), lower_case(token.substr(at + 1))};
  }

  UnitId unit_named(const std::string& name) {
    if (const auto found = units_.find(name); found != units_.end()) return found->second;
    if (name != "rob" && name != "lsu_input" && name != "lsu_output") {
      refuse(
          "there is no unit {}: the machine has cu, lsu, lsu_input, lsu_output, scratch, rob and pu0 to pu{} (see "
          "--units)",
          quoted_word(name), pus_ - 1);
    }
    code_.units.push_back({name, name == "rob" ? UnitKind::reorder : UnitKind::memory});
    return units_[name] = code_.units.size() - 1;
  }

  MoveScanner scanner_;
  std::array<Token, 2> tokens_{scanner_.next(), scanner_.next()};
  std::uint32_t line_ = 1;  ///< where the present statement starts
  int pus_;
  MoveCode code_;
  wafersim::scad::OperationTable operations_;
  std::unordered_map<std::string, UnitId> units_;
  std::unordered_map<std::string_view, std::size_t> labels_;
  std::vector<std::pair<std::size_t, std::string_view>> references_;  ///< moves, and the labels that they send
};

}  // namespace

std::string_view without_comment(std::string_view line) {
  return line.substr(0, std::min(line.find("//"), line.find('#')));
}

std::optional<Word> parse_word(std::string_view text) {
  if (text.contains('.')) {
    const auto number = parse_number(text);
    return number ? std::optional(ir::to_bits(*number)) : std::nullopt;
  }
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  Word word = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), word, hexadecimal ? 16 : 10);
  if (error != std::errc() || end != text.end() || (negative && word > Word{1} << 63)) return std::nullopt;
  return negative ? -word : word;
}

MoveCode parse_move_code(std::string_view text, std::string_view name, int pus) {
  // An empty file is a program that does nothing.
  return MoveParser(text.empty() ? text : TextSource(text, name, nullptr).text(), name, pus).parse();
}

std::string format_move_code(const MoveCode& code) {
  std::vector<bool> labelled(code.moves.size() + 1);
  for (const Move& move : code.moves) {
    if (move.spelling == Spelling::label) labelled[move.immediate] = true;
  }
  std::string text = "// SCAD move code, version 1\n";
  for (std::size_t at = 0; at < labelled.size(); ++at) {
    if (labelled[at]) text += fmt::format("L{}:\n", at);
    if (at < code.moves.size()) text += fmt::format("  {}\n", code.text(code.moves[at]));
  }
  return text;
}

}  // namespace wafersim::io
