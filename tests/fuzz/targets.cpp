#include "tests/fuzz/targets.hpp"

#include <array>

#include "engine/error.hpp"
#include "fabric/simulate.hpp"
#include "io/machine_file.hpp"
#include "io/matrix/mapping_file.hpp"
#include "io/matrix/matrix_file.hpp"
#include "io/program_file.hpp"
#include "io/reference_file.hpp"
#include "io/scad/assignment_file.hpp"
#include "io/scad/move_code_file.hpp"
#include "io/step/program_file.hpp"
#include "io/study/store.hpp"
#include "io/study/study_file.hpp"
#include "io/transfer_file.hpp"
#include "kernels/scad/datapath.hpp"
#include "mapping/brook/translation.hpp"
#include "mapping/ir/openmp.hpp"
#include "mapping/sparse/generators.hpp"
#include "mapping/step/checker.hpp"

namespace wafersim::testing {
namespace {

/// Writing what was read, and reading that, must change nothing more.
template <class Parse, class Format>
void round_trip(std::string_view text, Parse parse, Format format) {
  const std::string written = format(parse(text));
  try {
    if (format(parse(written)) == written) return;
  } catch (const Error& error) {
    fail(Failure::system, "what was written is refused: {}\n{}", error.what(), written);
  }
  fail(Failure::system, "what was written reads back differently:\n{}", written);
}

void use_matrix(std::string_view text) {
  const sparse::Matrix matrix = io::parse_matrix(text, "fuzz");
  for (const sparse::Index column : matrix.col) {
    if (column < 0 || column >= matrix.cols) fail(Failure::system, "column {} of {}", column, matrix.cols);
  }
}

void use_mapping(std::string_view text) {
  const sparse::Matrix matrix = sparse::generate("laplace2d:2", 0);
  round_trip(text, [&](std::string_view file) { return io::parse_mapping(file, "fuzz", matrix); }, io::format_mapping);
}

void use_machine(std::string_view text) {
  round_trip(text, [](std::string_view file) { return io::parse_machine(file, "fuzz"); }, io::format_machine);
}

void use_program(std::string_view text) {
  const fabric::Listing listing = io::parse_program(text, "fuzz");
  if (listing.mesh.size() > 4096) return;
  const engine::Host host{.threads = 1, .progress = [](Cycle, double) { refuse("long enough"); }};
  simulate(fabric::ListedProgram(listing), listing.mesh, fabric::Machine(), {host, true});
}

void use_move_code(std::string_view text) {
  const auto parse = [](std::string_view file) { return io::parse_move_code(file, "fuzz", 8); };
  round_trip(text, parse, io::format_move_code);
  const fabric::scad::MoveCode code = parse(text);
  scad::Datapath datapath(code);
  fabric::scad::Simulator(code, fabric::Machine(), {.details = true, .most_cycles = 300}).run(datapath);
}

/// From where clang's preprocessor has run to where its compiler takes over.
void use_brook(std::string_view text) {
  using Kind = brook::Definition::Kind;
  const std::vector<brook::Token> tokens = brook::tokenize(text, "fuzz.br");
  const std::vector<brook::Definition> definitions = brook::outline(brook::Cursor(tokens, "fuzz"));
  for (const brook::Definition& definition : definitions) {
    if (definition.kind == Kind::kernel || definition.kind == Kind::reduce) translate(definitions, definition, "float");
  }
}

void use_step_programs(std::string_view text) {
  const auto parse = [](std::string_view file) { return io::parse_step_programs(file, "fuzz"); };
  round_trip(text, parse, io::format_step_programs);
  static const step::Array array(io::load_machine("cgra"));
  for (const step::Program& program : parse(text)) {
    auto fault = find_malformation(program, array, 3);
    if (!fault) fault = find_violation(program, array);
    if (fault) refuse("{}", *fault);
  }
}

}  // namespace

bool FuzzTarget::accepts(std::string_view text) const {
  try {
    use(text);
    return true;
  } catch (const Error& error) {
    if (error.kind() == Failure::system) throw;
    return false;
  }
}

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array table{
      FuzzTarget{"matrix", use_matrix},
      FuzzTarget{"generator", [](std::string_view text) { sparse::generate(text, 1); }},
      FuzzTarget{"mapping", use_mapping},
      FuzzTarget{"machine", use_machine},
      FuzzTarget{"references", [](std::string_view text) { io::parse_references(text, "fuzz"); }},
      FuzzTarget{"transfers", [](std::string_view text) { io::parse_transfers(text, "fuzz"); }},
      FuzzTarget{"program", use_program},
      FuzzTarget{"move_code", use_move_code},
      FuzzTarget{"assignment", [](std::string_view text) { io::parse_assignment(text, "fuzz"); }},
      FuzzTarget{"brook", use_brook},
      FuzzTarget{"openmp", [](std::string_view text) { ir::mark_openmp_loops(text); }},
      FuzzTarget{"step", use_step_programs},
      FuzzTarget{"study", [](std::string_view text) { io::parse_study(text, "fuzz"); }},
      FuzzTarget{"record", [](std::string_view text) { io::parse_record(text); }},
  };
  return table;
}

}  // namespace wafersim::testing
