#include "mapping/ir/toolchain.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <sstream>

#include "engine/error.hpp"
#include "mapping/ir/front_end.hpp"
#include "mapping/ir/openmp.hpp"
#include "mapping/ir/transfer.hpp"

namespace wafersim::ir {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t files_at_once = 4;
constexpr std::uintmax_t most_expanded_mib = 64;

/// Beside an installed program; for other users of the library, in the build tree or where it was installed.
fs::path find_lowering_program() {
  const fs::path beside = fs::read_symlink("/proc/self/exe").parent_path() / LOWER_FROM_PROGRAM;
  for (const fs::path& folder : {beside, fs::path(LOWER_BUILT), fs::path(LOWER_INSTALLED)}) {
    if (fs::exists(folder / "wafersim-lower")) return folder / "wafersim-lower";
  }
  fail(Failure::system, "the installation lacks {}", (beside / "wafersim-lower").lexically_normal().string());
}

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

/// A path that clang takes for no option.
std::string source_name(const fs::path& path) {
  if (!fs::exists(path)) refuse("{}: no such file", path.string());
  if (fs::is_directory(path)) refuse("{} is a folder, not a C file", path.string());
  return path.string().starts_with('-') || path.string().starts_with('@') ? "." / path : path;
}

}  // namespace

bool has_front_end() { return !std::string_view(CLANG).empty(); }

Toolchain::Toolchain(std::span<const std::string> flags) : flags_(flags.begin(), flags.end()) {
  if (!has_front_end()) refuse("this build cannot compile C or Brook: configure it with -DWAFERSIM_LLVM=ON");
  // A makefile's flags may hold these. The one would silence a warning that is needed, and the other stop the link.
  std::erase_if(flags_, [](const std::string& flag) { return flag == "-w" || flag == "-c"; });
  std::string name = fs::temp_directory_path() / "wafersim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail_system_call("make the folder " + name);
  folder_ = name;
  janitor_.emplace(
      Words{"/bin/sh", "-c", R"(trap '' INT TERM HUP; read -r _ < "$1"; rm -rf -- "$0")", name, Tool::gate});
}

Toolchain::~Toolchain() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

/// The user's flags override the defaults, but not the arguments.
Toolchain::Words Toolchain::clang(const Words& defaults, const Words& arguments) const {
  Words command{CLANG, "-Qunused-arguments", "-fno-caret-diagnostics", "-ferror-limit=5", "-ffp-contract=off"};
  // A fortified memcpy is a call of the C library, which a kernel cannot make.
  for (const Words& words :
       {defaults, flags_, Words{"-Wno-everything", "-Wno-error", "-U_FORTIFY_SOURCE"}, arguments}) {
    command.insert(command.end(), words.begin(), words.end());
  }
  return command;
}

std::string Toolchain::module_path(std::size_t module) const { return folder_ / fmt::format("{}.bc", module); }

Toolchain::Words Toolchain::compilation(const std::string& source, const char* language, std::size_t module) const {
  Words arguments{"-c",
                  "-emit-llvm",
                  "-Xclang",
                  "-disable-llvm-passes",
                  "-fno-openmp",
                  "-Wsource-uses-openmp",
                  "-fno-discard-value-names",
                  "-gline-tables-only",
                  "-fdebug-compilation-dir=.",
                  "-o",
                  module_path(module),
                  "-x",
                  language,
                  source};
  const bool openmp =
      std::ranges::any_of(flags_, [](const auto& flag) { return flag == "-fopenmp" || flag.starts_with("-fopenmp="); });
  if (openmp) arguments.emplace_back("-D_OPENMP=201811");  // as clang 14 would
  return clang({"-O2"}, arguments);
}

Toolchain::Words Toolchain::lowering(std::string_view kernel, const std::string& host, std::size_t modules) const {
  Words command{find_lowering_program(), Tool::gate, std::string(kernel), folder_ / "graph", host};
  for (std::size_t module = 0; module < modules; ++module) command.push_back(module_path(module));
  return command;
}

std::string Toolchain::write(const std::string& name, std::string_view text) const {
  const fs::path path = folder_ / name;
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) fail_system_call("write " + path.string());
  return path;
}

/// Messages then name no temporary file.
std::string Toolchain::write_source(std::string_view text) const {
  return write("kernel.c", fmt::format("#line 1 \"kernel.c\"\n{}", text));
}

std::string Toolchain::expand(const std::string& source, const Words& defaults) const {
  const std::string expanded = folder_ / "expanded.i";
  Tool(clang(defaults, {"-E", "-fno-temp-file", "-o", expanded, "-x", "c", source})).finish([&] {
    std::error_code absent;
    if (const auto size = fs::file_size(expanded, absent); !absent && size > most_expanded_mib << 20) {
      refuse("the macros expand to more than the limit of {} MiB", most_expanded_mib);
    }
  });
  return contents_of(expanded);
}

void Toolchain::compile_with_pragmas(const std::string& source, std::size_t module) const {
  const std::string marked = write("marked.i", mark_openmp_loops(expand(source, {"-O2"})));
  Tool(compilation(marked, "cpp-output", module)).finish();
}

/// `first` is at work on the first source already. clang warns of the OpenMP pragmas that it passes over.
void Toolchain::finish_compiling(std::span<const std::string> sources, Tool& first) const {
  std::deque<Tool> others;
  for (std::size_t module = 0; module < sources.size(); ++module) {
    for (std::size_t next = others.size() + 1; next < std::min(sources.size(), module + files_at_once); ++next) {
      others.emplace_back(compilation(sources[next], "c", next));
    }
    const std::string warnings = (module == 0 ? first : others[module - 1]).finish();
    if (warnings.contains("#pragma omp")) compile_with_pragmas(sources[module], module);
  }
}

Function Toolchain::read_graph() const {
  std::ifstream graph(folder_ / "graph", std::ios::binary);
  std::uint32_t version = 0;
  transfer(graph, version);
  if (version != transfer_version) {
    fail(Failure::system, "{} is from another version of wafersim", find_lowering_program().string());
  }
  Function function;
  transfer(graph, function);
  check(function);
  return function;
}

std::string Toolchain::preprocess(std::string_view text) const { return expand(write_source(text), {"-undef"}); }

Function Toolchain::lower(std::string_view text, std::string_view kernel) {
  flags_.emplace_back("-femit-all-decls");  // a static kernel has no caller here
  const std::string source = write_source(text);
  Tool compiler(compilation(source, "c", 0));
  Tool lowerer(lowering(kernel, "", 1));
  finish_compiling({&source, 1}, compiler);
  lowerer.finish();
  return read_graph();
}

std::pair<Function, Descriptor> Toolchain::build(std::span<const fs::path> files, std::string_view kernel) const {
  if (files.empty()) refuse("no C file was given");
  Words sources;
  for (const fs::path& file : files) {
    std::string& source = sources.emplace_back(source_name(file));
    // A pipe can be read only once.
    if (fs::is_fifo(file)) source = write(fmt::format("pipe{}.c", sources.size()), contents_of(file));
  }
  const std::string host = folder_ / "host.o";
  const std::string program = folder_ / "program";
  Tool compiler(compilation(sources[0], "c", 0));
  Tool lowerer(lowering(kernel, host, sources.size()));
  Tool linker(clang({host}, {"-lm", "-o", program, std::string("@") + Tool::gate}));
  finish_compiling(sources, compiler);
  lowerer.finish();
  Function function = read_graph();
  linker.finish();

  const std::string image = contents_of(program);
  Descriptor file(memfd_create("program", MFD_CLOEXEC));
  if (::write(file.number(), image.data(), image.size()) != std::ssize(image)) fail_system_call("load the program");
  return {std::move(function), std::move(file)};
}

std::string preprocess(std::string_view text, std::span<const std::string> flags) {
  return Toolchain(flags).preprocess(text);
}

Function lower(std::string_view text, std::string_view kernel, std::span<const std::string> flags) {
  return Toolchain(flags).lower(text, kernel);
}

}  // namespace wafersim::ir
