// wafersim completion: a script for the user's shell, derived from the command table.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "engine/error.hpp"
#include "io/machine_file.hpp"
#include "io/matrix/text_source.hpp"

namespace wafersim::cli {
namespace {

/// The first word of each item of a list such as "a, b or c", or "a|b|c".
std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items;
  bool at_item = true;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find_first_of(" ,|"), list.size());
    const std::string_view word = list.substr(0, end);
    if (word.empty() || word == "or") {
      at_item = true;
    } else if (std::exchange(at_item, false) && word != "a") {
      items.emplace_back(word);
    }
    at_item = at_item || (end < list.size() && list[end] != ' ');
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

/// The words that an option takes, with blanks between: those of its value's name, or of a list that ends its help
/// and holds its default.
std::string choices(const Option& option) {
  if (option.name == "machine") return fmt::to_string(fmt::join(io::preset_names(), " "));
  std::vector<std::string> words;
  if (option.name == "set") {
    for (const fabric::Setting& setting : fabric::all_settings()) words.push_back(fmt::format("{}=", setting.name));
  } else if (option.value == io::lower_case(option.value)) {
    words = list_items(option.value);
  } else {
    const std::size_t colon = option.help.find(": ");
    words = list_items(colon == std::string_view::npos ? option.help : option.help.substr(colon + 2));
    if (!std::ranges::contains(words, option.fallback)) words.clear();
  }
  return fmt::to_string(fmt::join(words, " "));
}

bool takes_file(const Option& option) {
  return option.role == Option::Role::input_file || option.role == Option::Role::output_file || option.value == "DIR";
}

/// Text in single quotes, where the shells agree on every character but these.
std::string in_quotes(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char c) { return std::string_view("'\\[]").contains(c); });
  return "'" + plain + "'";
}

std::string bash_script() {
  std::string cases;
  std::string names;
  for (const Command& command : commands()) {
    names += fmt::format("{} ", command.name);
    std::string options = "--help";
    for (const Option& option : command.all_options()) {
      options += fmt::format(" --{}", option.name);
      if (const std::string words = choices(option); !words.empty()) {
        cases += fmt::format("    {}:--{}:*) words='{}' ;;\n", command.name, option.name, words);
      }
    }
    cases += fmt::format("    {}:*:-*) words+=' {}' ;;\n", command.name, options);
  }
  // Where no word matches, bash offers files.
  return fmt::format(R"(_wafersim() {{
  local command words=
  ((COMP_CWORD == 1)) && words='{0}--help --version'
  # A sweep takes the options of its command too.
  for command in "${{COMP_WORDS[1]}}" $([[ ${{COMP_WORDS[1]}} == sweep ]] && echo "${{COMP_WORDS[2]}}"); do
    case $command:$3:$2 in
{1}    esac
  done
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2> /dev/null; fi
}}
complete -o default -F _wafersim wafersim
)",
                     names, cases);
}

std::string zsh_script() {
  std::string cases;
  std::string names;
  for (const Command& command : commands()) {
    names += fmt::format("\n    {}:{}", command.name, in_quotes(command.help));
    cases += fmt::format("  {}) _arguments '*:input:_files' --help", command.name);
    for (const Option& option : command.all_options()) {
      cases += fmt::format(" \\\n    '{}--{}['{}']'", option.role == Option::Role::repeatable ? "*" : "", option.name,
                           in_quotes(option.help));
      if (option.value.empty()) continue;
      cases += fmt::format("':value:{{compadd {}-- {}{}}}'", option.name == "set" ? "-S \"\" " : "", choices(option),
                           takes_file(option) ? "; _files" : "");
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef wafersim
if ((CURRENT == 2)); then
  local -a names=({})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_script() {
  std::string script;
  for (const Command& command : commands()) {
    script += fmt::format("complete -c wafersim -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          in_quotes(command.help));
    for (const Option& option : command.all_options()) {
      script += fmt::format("complete -c wafersim -n '__fish_seen_subcommand_from {}' -l {} -d {}", command.name,
                            option.name, in_quotes(option.help));
      if (!option.value.empty()) script += fmt::format(" -{} -a '{}'", takes_file(option) ? 'r' : 'x', choices(option));
      script += '\n';
    }
  }
  return script;
}

void show_completion(const Arguments& arguments, const engine::Host& host) {
  struct Shell {
    std::string_view name;
    std::string (*script)();
  };
  constexpr std::array<Shell, 3> shells{{{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}}};
  const Shell& shell = find_named(shells, "shell", arguments.inputs.front());
  if (host.ranks.is_root()) print(shell.script());
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .help = "Print a script with which a shell completes commands, options and their values",
          .input = "bash|zsh|fish",
          .perform = show_completion};
}

}  // namespace wafersim::cli
