// wafersim-lower GATE KERNEL GRAPH HOST MODULE...
// Waits for the end of the file GATE, so that it can load while clang works. Then it links the bitcode MODULEs,
// writes the graph of KERNEL to GRAPH and, unless HOST is empty, writes there the object code of the program with its
// kernel diverted. Only mapping/ir/toolchain.cpp runs it.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <filesystem>
#include <fstream>

#include "engine/error.hpp"
#include "mapping/ir/lower/lower.hpp"
#include "mapping/ir/lower/tidy.hpp"
#include "mapping/ir/transfer.hpp"

namespace wafersim::ir::lowering {
namespace {

/// Follows the kernel through linking, which renames static functions.
constexpr llvm::StringLiteral kernel_mark = "wafersim-kernel";

std::unique_ptr<llvm::Module> read_module(const std::string& path, llvm::LLVMContext& context) {
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseIRFile(path, diagnostic, context);
  if (!module) refuse("clang gave no bitcode, which a flag may have prevented: {}", diagnostic.getMessage().str());
  return module;
}

void link_into(llvm::Module& program, std::unique_ptr<llvm::Module> module) {
  // On failure LLVM prints the reason, such as a name that is defined twice.
  if (llvm::Linker::linkModules(program, std::move(module))) refuse("the files do not link");
}

void link_own_bitcode(llvm::Module& program, const char* name) {
  auto module =
      read_module(std::filesystem::read_symlink("/proc/self/exe").replace_filename(name), program.getContext());
  if (module->getDataLayout() != program.getDataLayout()) refuse("clang's flags must not select another architecture");
  link_into(program, std::move(module));
}

std::unique_ptr<llvm::Module> link_program(std::span<const std::string> paths, const std::string& kernel,
                                           llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> program;
  for (const std::string& path : paths) {
    auto module = read_module(path, context);
    if (llvm::Function* found = module->getFunction(kernel); found != nullptr && !found->isDeclaration())
      found->addFnAttr(kernel_mark);
    if (program) {
      link_into(*program, std::move(module));
    } else {
      program = std::move(module);
    }
  }
  // Names tie the globals of the kernel's copy of the module to the program's.
  for (llvm::GlobalValue& global : program->global_values()) {
    if (!global.hasName()) global.setName("unnamed");
  }
  return program;
}

llvm::Function& find_kernel(llvm::Module& module, const std::string& name) {
  std::vector<llvm::Function*> found;
  std::string others;
  for (llvm::Function& function : module) {
    if (function.hasFnAttribute(kernel_mark)) found.push_back(&function);
    const bool own = !function.isDeclarationForLinker();
    if (own && others.size() < 200) others += (others.empty() ? "; there are " : ", ") + function.getName().str();
  }
  if (found.empty()) refuse("no function '{}' is defined, or it is static and never called{}", name, others);
  if (found.size() > 1) refuse("several files define a static function '{}': rename all but one", name);
  return *found.front();
}

/// Leaves to globaldce the stand-ins for functions that the program does not name, which saves optimising them.
void drop_unused_library(llvm::Module& module) {
  for (llvm::Function& function : module) {
    llvm::StringRef name = function.getName();
    if (name.consume_front(library_prefix) && !function.isDeclaration() && module.getFunction(name) == nullptr) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
}

Function lower_kernel(const llvm::Module& program, const std::string& name) {
  const auto module = llvm::CloneModule(program);
  llvm::Function& entry = scalar_entry(find_kernel(*module, name));
  entry.setLinkage(llvm::GlobalValue::ExternalLinkage);
  for (llvm::Function& function : *module) {
    if (&function == &entry || function.isDeclaration()) continue;
    // What is internal is dropped unless the kernel reaches it. A pointer may lead to the others.
    function.setLinkage(function.hasAddressTaken() ? llvm::GlobalValue::ExternalLinkage
                                                   : llvm::GlobalValue::InternalLinkage);
    if (function.hasAddressTaken()) function.addFnAttr(target_mark);
  }
  link_own_bitcode(*module, "library.bc");
  drop_unused_library(*module);
  optimise(entry);
  Function graph = translate(entry);
  graph.name = name;
  tidy(graph);
  return graph;
}

/// The initial bytes of a global; empty if they are zeros or unknown, or hold addresses.
std::vector<std::uint8_t> initial_contents(llvm::GlobalVariable& global, const llvm::DataLayout& layout) {
  if (!global.hasInitializer() || global.getInitializer()->isNullValue() || global.getInitializer()->needsRelocation())
    return {};
  std::vector<std::uint8_t> bytes(layout.getTypeAllocSize(global.getValueType()));
  llvm::Type* byte = llvm::Type::getInt8Ty(global.getContext());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const llvm::Constant* folded =
        llvm::ConstantFoldLoadFromConst(global.getInitializer(), byte, llvm::APInt(64, i), layout);
    if (const auto* known = llvm::dyn_cast_or_null<llvm::ConstantInt>(folded)) bytes[i] = known->getZExtValue();
  }
  return bytes;
}

/// With no program to hold them, the globals' contents go with the graph.
void add_contents(const llvm::Module& program, Function& graph) {
  for (Parameter& parameter : graph.parameters) {
    auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(program.getNamedValue(parameter.name));
    if (parameter.kind == Parameter::Kind::global && global != nullptr)
      parameter.contents = initial_contents(*global, program.getDataLayout());
  }
}

void write_host(llvm::Module& program, const Function& graph, const std::string& path) {
  const llvm::Function* main = program.getFunction("main");
  if (main == nullptr || main->isDeclaration()) refuse("the program has no main to call {} from", graph.name);
  llvm::StripDebugInfo(program);
  link_own_bitcode(program, "runtime.bc");
  divert(find_kernel(program, graph.name), graph);
  write_object(program, path);
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 5) refuse("wafersim-lower is a part of wafersim, and is not run by hand");
  const std::string& kernel = arguments[1];
  const std::string& graph_path = arguments[2];
  const std::string& host_path = arguments[3];
  llvm::LLVMContext context;
  std::ifstream(arguments[0]).get();
  const auto program = link_program(std::span(arguments).subspan(4), kernel, context);
  Function graph = lower_kernel(*program, kernel);
  if (host_path.empty()) add_contents(*program, graph);
  std::ofstream file(graph_path, std::ios::binary);
  transfer(file, transfer_version);
  transfer(file, graph);
  if (!file.flush()) fail(Failure::system, "cannot write {}", graph_path);
  if (!host_path.empty()) write_host(*program, graph, host_path);
}

}  // namespace
}  // namespace wafersim::ir::lowering

int main(int argc, char** argv) {
  try {
    wafersim::ir::lowering::run({argv + 1, argv + argc});
  } catch (const wafersim::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return static_cast<int>(error.kind());
  }
}
