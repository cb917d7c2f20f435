// Native code for the user's program. LLVM is loaded here already, which saves starting clang for it.
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "engine/error.hpp"
#include "mapping/ir/lower/lower.hpp"

namespace wafersim::ir::lowering {

void write_object(llvm::Module& program, const std::string& path) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(program.getTargetTriple(), problem);
  if (target == nullptr) refuse("cannot compile the program for this host: {}", problem);
  llvm::TargetOptions options;
  options.UseInitArray = true;
  // Each function names its own processor and features.
  const std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      program.getTargetTriple(), "", "", options, llvm::Reloc::PIC_, program.getCodeModel(), llvm::CodeGenOpt::Less));
  run_passes(program, "default<O1>", machine.get());

  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  llvm::legacy::PassManager passes;
  if (error || machine->addPassesToEmitFile(passes, file, nullptr, llvm::CGFT_ObjectFile)) {
    fail(Failure::system, "cannot write {}", path);
  }
  passes.run(program);
}

}  // namespace wafersim::ir::lowering
