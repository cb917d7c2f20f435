// A sweep's inputs: the files in a folder, and the programs among C files.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cli/sweep/points.hpp"
#include "io/input_file.hpp"
#include "io/matrix/text_source.hpp"

namespace wafersim::cli {
namespace {

bool is_matrix_file(const std::filesystem::path& path) {
  constexpr std::array plain{".mtx", ".mm", ".rb", ".hb", ".tar", ".tgz", ".zip"};
  constexpr std::array packed{".gz", ".bz2", ".xz", ".zst"};
  const std::string end = io::lower_case(path.extension().string());
  if (std::ranges::contains(packed, end)) return !path.stem().has_extension() || is_matrix_file(path.stem());
  // Harwell-Boeing files are named for their type, such as .rua.
  const auto letter = [&](int at, std::string_view letters) { return letters.contains(end[at]); };
  return std::ranges::contains(plain, end) ||
         (end.size() == 4 && letter(1, "rcip") && letter(2, "suhzr") && letter(3, "a"));
}

/// A command's help calls its input "MATRIX", or names the extensions, as in "FILE.c...|FILE.asm".
bool is_input_of(const Command& command, const std::filesystem::path& path) {
  if (command.input == "MATRIX") return is_matrix_file(path);
  const std::string forms = std::string(command.input) + '|';
  const std::string end = io::lower_case(path.extension().string());
  return end.size() > 1 && (forms.contains(end + '|') || forms.contains(end + "..."));
}

std::vector<std::string> files_in(const Command& command, const std::filesystem::path& folder) {
  std::vector<std::string> files;
  for (auto entry = std::filesystem::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && is_input_of(command, entry->path())) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) refuse("the folder {} has no {} for {}", folder.string(), command.input, command.name);
  std::ranges::sort(files);
  return files;
}

/// Whether a C file has no `main`, and so is only part of a program.
bool is_library(const std::string& path) {
  if (!path.ends_with(".c") || !std::filesystem::is_regular_file(path)) return false;
  const std::string text = '\n' + io::read_file(path, 1 << 28);
  for (std::size_t at = 0; (at = text.find("main", at + 1)) != std::string::npos;) {
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + 4);
    if (std::isspace(static_cast<unsigned char>(text[at - 1])) != 0 && next < text.size() && text[next] == '(') {
      return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Input> list_inputs(const Command& command, const io::Sweep& sweep) {
  std::vector<std::string> words;
  std::set<std::string> seen;
  for (const std::string& input : sweep.inputs) {
    std::error_code absent;
    const std::filesystem::path beside = sweep.folder / input;
    const bool is_path = command.input != "NAME" && (std::filesystem::exists(beside, absent) || beside.has_extension());
    const bool is_folder = is_path && std::filesystem::is_directory(beside, absent);
    for (const std::string& word :
         is_folder ? files_in(command, beside) : std::vector{is_path ? beside.string() : input}) {
      if (seen.insert(word).second) words.push_back(word);
    }
  }
  auto libraries = words.end();
  if (command.many_inputs) libraries = std::stable_partition(words.begin(), words.end(), std::not_fn(is_library));
  if (libraries == words.begin()) ++libraries;

  std::vector<Input> inputs;
  std::map<std::string, int> uses;
  for (auto word = words.begin(); word != libraries; ++word) {
    Input& input = inputs.emplace_back(Input{std::filesystem::path(*word).filename(), {*word}});
    input.words.insert(input.words.end(), libraries, words.end());
    ++uses[input.name];
  }
  for (Input& input : inputs) {
    if (uses[input.name] > 1) input.name = input.words.front();
  }
  return inputs;
}

}  // namespace wafersim::cli
