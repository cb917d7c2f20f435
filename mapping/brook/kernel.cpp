#include "mapping/brook/kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "mapping/brook/inference.hpp"
#include "mapping/ir/front_end.hpp"
#include "mapping/ir/interpreter.hpp"

namespace wafersim::brook {
namespace {

/// A directive that names the file from its first line on.
std::string first_line_of(const std::string& file) {
  std::string directive = "#line 1 \"";
  for (const unsigned char byte : file) directive += fmt::format("\\{:03o}", byte);
  return directive + "\"\n";
}

/// Includes belong to the host code, so they are blanked.
std::string without_includes(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    const std::size_t word = line.find_first_not_of(" \t#");
    const bool includes = line.find('#') < word && word != line.npos && line.substr(word).starts_with("include");
    // A comment that opens on such a line must still open.
    kept += includes ? line.substr(std::min(line.find("/*"), line.size())) : line;
    kept += text.substr(line.size(), 1);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return kept + "\n";
}

/// Starting clang takes longer than a small run, so it is left out where it would only drop the comments.
bool needs_preprocessor(std::string_view text) {
  return text.contains("__") || std::ranges::any_of(text, [](unsigned char byte) {
           return byte == '#' || byte == '\\' || byte == '\r' || byte >= 0x80;
         });
}

std::string expand_macros(const std::string& text, const std::string& file) {
  try {
    return ir::preprocess(first_line_of(file) + text);
  } catch (const Error& error) {
    // clang's own messages name the file and the line.
    if (std::string_view(error.what()).contains(file + ':')) throw;
    fail(error.kind(), "{}: {}", file, error.what());
  }
}

/// The kernel that is named, or else the only one that could be meant: no other calls it, and it does not reduce.
const Definition& choose_kernel(const std::vector<Definition>& definitions, const std::string& file,
                                std::string_view name) {
  std::vector<Definition> kernels;
  std::ranges::copy_if(definitions, std::back_inserter(kernels), [](const Definition& d) {
    return d.kind == Definition::Kind::kernel || d.kind == Definition::Kind::reduce;
  });
  if (kernels.empty()) refuse("{} has no kernel; one starts with 'kernel void' or 'reduce void'", file);
  const auto narrow = [&](auto unlikely) {
    if (!std::ranges::all_of(kernels, unlikely)) std::erase_if(kernels, unlikely);
  };
  if (name.empty()) {
    std::set<std::string_view> called;
    for (const Definition& kernel : kernels) {
      Cursor cursor = kernel.start;
      while (!cursor.at_end() && !cursor.at("{")) cursor.next();
      const Token* first = &cursor.peek();
      cursor.skip_brackets();
      for (const Token& token : std::span(first, &cursor.peek())) {
        if ((&token)[1].text == "(") called.insert(token.text);
      }
    }
    narrow([&](const Definition& d) { return called.contains(d.name); });
    narrow([](const Definition& d) { return !d.start.at("void"); });
    narrow([](const Definition& d) { return d.kind == Definition::Kind::reduce; });
    std::vector<std::string_view> names;
    names.reserve(kernels.size());
    for (const Definition& kernel : kernels) names.push_back(kernel.name);
    if (names.size() > 1) refuse("{} has several kernels; choose one with --kernel: {}", file, fmt::join(names, ", "));
    name = names[0];
  }
  find_named(kernels, "kernel", name);
  return find_named(definitions, "kernel", name);
}

void require_usable(const Kernel& kernel, const Definition& definition) {
  const Cursor& place = definition.start;
  if (kernel.outputs.empty()) place.refuse("'{}' has no output stream", definition.name);
  if (!kernel.reduces) return;
  const bool pair = kernel.inputs.size() == 2 && kernel.outputs.size() == 1 && kernel.dimensions == 0 &&
                    kernel.inputs[0].lanes == kernel.inputs[1].lanes &&
                    kernel.body.inputs.front().type == kernel.body.inputs.back().type;
  const auto is_index = [](const stencil::Node& node) { return node.kind == stencil::Node::Kind::index; };
  if (!pair || std::ranges::any_of(kernel.body.nodes, is_index)) {
    place.refuse("a reduce kernel takes one stream and one result of the same type, and has no indexof");
  }
}

}  // namespace

std::int64_t Parameter::count() const {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count = std::min<std::int64_t>(count * size, INT32_MAX);
  return count;
}

Kernel compile(std::string_view text, const std::string& file, const CompileOptions& options) {
  if (text.size() > most_text_bytes) refuse("{} is larger than {} MiB", file, most_text_bytes >> 20);
  if (text.contains('\0')) refuse("{} is not text in UTF-8", file);
  std::string expanded = without_includes(text);
  if (needs_preprocessor(expanded)) expanded = expand_macros(expanded, file);
  const std::vector<Token> tokens = tokenize(expanded, file);
  const std::vector<Definition> definitions = outline(Cursor(tokens, file));
  const Definition& definition = choose_kernel(definitions, file, options.kernel);
  const Translation translation =
      translate(definitions, definition, options.real == ir::Type::f64 ? "double" : "float");

  Kernel kernel;
  kernel.body.name = definition.name;
  kernel.reduces = std::ranges::contains(translation.arguments, Formal::Role::accumulator, &Argument::role);
  // With lifetime markers, a break and the next iteration share a block, where a loop's counter would merge with data.
  const std::array<std::string, 3> flags{"-fwrapv", "-Xclang", "-disable-lifetime-markers"};
  kernel.function = ir::lower(first_line_of(file) + translation.text, cell_function, flags);
  infer_stencil(kernel, translation.arguments, options);
  require_usable(kernel, definition);
  if (kernel.reduces) kernel.inputs.pop_back();
  return kernel;
}

std::vector<ir::Bits> Kernel::interpret(stencil::Point cell,
                                        const std::function<ir::Bits(const stencil::Tap&)>& read) const {
  ir::Memory memory([](ir::Address, ir::Memory::PageBytes) { return true; });
  for (const auto& [address, constant] : constants) memory.store(address, constant.first, constant.second);
  for (const stencil::Tap& tap : body.taps) {
    stencil::Point element;
    for (int axis = 0; axis < input_ranks[tap.input]; ++axis) element[axis] = cell[axis] + tap.offset[axis];
    memory.store(memory_start + input_slots[tap.input] * slot_bytes + place_in_slot(element),
                 body.inputs[tap.input].type, read(tap));
  }
  const std::array<ir::Bits, 4> arguments{ir::Bits(cell.x), ir::Bits(cell.y), ir::Bits(cell.z), memory_start};
  ir::Interpreter(function).run(ir::bind_parameters(function, arguments, memory), memory);
  std::vector<ir::Bits> results;
  results.reserve(output_slots.size());
  for (std::size_t i = 0; i < output_slots.size(); ++i) {
    results.push_back(memory.load(memory_start + output_slots[i] * slot_bytes, body.outputs[i].type));
  }
  return results;
}

}  // namespace wafersim::brook
