#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "engine/error.hpp"

namespace wafersim::cli {
namespace {

std::string overview() {
  std::string text = "wafersim: a cycle-exact parallel simulator of wafer-scale dataflow machines\n\n";
  text += "Usage: wafersim COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands()) text += fmt::format("  {:<12}{}\n", command.name, command.help);
  return text + "\n'wafersim COMMAND --help' lists a command's options.\n";
}

void refuse_unknown_options(std::span<const std::string> words, std::span<const Option> options) {
  std::vector<std::string> spelled{"--help"};
  for (const Option& option : options) spelled.push_back(fmt::format("--{}", option.name));
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (name.starts_with("--") && !std::ranges::contains(spelled, name)) {
      refuse_unknown("option", name, std::vector<std::string_view>(spelled.begin(), spelled.end()));
    }
  }
}

/// `sweep spmv` takes the options of both commands. Returns the second, if there is one.
const Command* swept_command(const Command& command, std::span<const std::string> words) {
  if (command.name != "sweep" || words.empty() || words[0].find_first_of("-./") != std::string::npos) return nullptr;
  const std::span<const Command> table = commands();
  return &find_named(table, "command", words[0]);
}

/// Shows the input as the command spells it. CLI11 would add dots to any that it reads into a vector.
class HelpFormat final : public CLI::Formatter {
  std::string make_option_usage(const CLI::Option* input) const override { return input->get_description(); }
  std::string make_positionals(const CLI::App* /*app*/) const override { return ""; }
};

Invocation parse_options(const Command& command, std::span<const std::string> words) {
  Invocation invocation{&command};
  Arguments& arguments = invocation.arguments;
  const auto dashes = std::ranges::find(words, "--");
  const Command* swept = swept_command(command, words);
  const bool passes_on = (swept != nullptr ? *swept : command).passes_on;
  if (passes_on && dashes != words.end()) arguments.passed_on.assign(dashes + 1, words.end());
  std::vector<Option> options = command.all_options();
  // A flag of a swept command may have a list too, as in --structured=false,true.
  const std::size_t first_swept = options.size();
  for (const Option& option : swept != nullptr ? swept->all_options() : std::vector<Option>{}) {
    if (!std::ranges::contains(options, option.name, &Option::name)) options.push_back(option);
  }
  refuse_unknown_options({words.begin(), dashes}, options);

  CLI::App app(std::string(command.help), fmt::format("wafersim {}", command.name));
  app.formatter(std::make_shared<HelpFormat>());
  app.get_formatter()->column_width(36);
  if (!command.input.empty()) {
    // CLI11 takes one word as a name.
    const std::string spelling(command.input);
    auto* inputs = app.add_option(spelling.substr(0, spelling.find(' ')), arguments.inputs, spelling);
    if (!command.input.starts_with('[')) inputs->required();
  }
  std::vector<const CLI::Option*> parsed;
  for (const Option& option : options) {
    const std::string name = fmt::format("--{}", option.name);
    const std::string help =
        fmt::format(fmt::runtime(option.fallback.empty() ? "{}" : "{} (default {})"), option.help, option.fallback);
    if (option.value.empty()) {
      parsed.push_back(app.add_flag(name, help)->disable_flag_override(parsed.size() < first_swept));
    } else {
      using Policy = CLI::MultiOptionPolicy;
      parsed.push_back(
          app.add_option(name, CLI::callback_t(), help)
              ->type_name(std::string(option.value))
              ->multi_option_policy(option.role == Option::Role::repeatable ? Policy::TakeAll : Policy::TakeLast));
    }
  }
  try {
    std::vector<std::string> reversed(words.begin(), passes_on ? dashes : words.end());
    std::ranges::reverse(reversed);
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::ParseError& error) {
    refuse("{}; see 'wafersim {} --help'", error.what(), command.name);
  }
  if (!command.many_inputs && arguments.inputs.size() > 1) {
    refuse("{} takes one {}, but '{}' follows it", command.name, command.input, arguments.inputs[1]);
  }
  for (std::size_t i = 0; i < options.size(); ++i) {
    std::vector<std::string> values = parsed[i]->reduced_results();
    if (options[i].value.empty() && !values.empty() && i < first_swept) values = {""};
    if (values.empty() && !options[i].fallback.empty()) values.emplace_back(options[i].fallback);
    if (!values.empty()) arguments.options.emplace(options[i].name, std::move(values));
  }
  return invocation;
}

}  // namespace

Invocation parse_command_line(std::span<const std::string> words) {
  if (words.empty()) refuse("a command is needed\n\n{}", overview());
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") return {.text = overview()};
  if (words[0] == "--version") return {.text = "wafersim " WAFERSIM_VERSION "\n"};
  const std::span<const Command> table = commands();
  return parse_options(find_named(table, "command", words[0]), words.subspan(1));
}

}  // namespace wafersim::cli
