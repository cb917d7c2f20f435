#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "engine/error.hpp"
#include "mapping/ir/lower/lower.hpp"

namespace wafersim::ir::lowering {
namespace {

/// Of the kernel with all its calls inlined, before it is optimised.
constexpr std::size_t most_instructions = 500'000;
/// How many times inlining may uncover the targets of function pointers.
constexpr int most_rounds = 32;

constexpr const char* clean_up =
    "function(lower-expect,sroa,early-cse,simplifycfg,instcombine,sroa,early-cse<memssa>,instcombine,simplifycfg)";

// Loops keep their shape: nothing is vectorised, unrolled or unswitched. Partial redundancy elimination is off, since
// it carries loaded values from one iteration to the next, which would chain independent iterations together.
constexpr const char* improve =
    "function(lower-constant-intrinsics,scalarizer,sroa,sccp,correlated-propagation,simplifycfg,instcombine,"
    "reassociate,"
    "loop-mssa(licm,loop-rotate,licm),simplifycfg,instcombine,loop(indvars,loop-deletion),"
    "gvn<no-pre;no-load-pre>,sccp,bdce,instcombine,correlated-propagation,dse,loop-mssa(licm),adce,simplifycfg,"
    "instcombine,simplifycfg)";

constexpr const char* canonicalise = "function(instsimplify,mergereturn,loop-simplify)";

/// The function whose body a call runs: the program's own or library.c's. Null if there is none.
llvm::Function* body_of(llvm::CallBase& call) {
  auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
  if (callee == nullptr || !callee->isDeclaration()) return callee;
  return call.getModule()->getFunction((library_prefix + callee->getName()).str());
}

/// Makes the call a direct one of `callee`, whose pointer types may differ. False if more than those do.
bool call_directly(llvm::CallBase& call, llvm::Function& callee) {
  if (call.arg_size() != callee.arg_size()) return false;
  llvm::IRBuilder<> build(&call);
  const auto matches = [](llvm::Type* a, llvm::Type* b) { return a == b || (a->isPointerTy() && b->isPointerTy()); };
  llvm::Type* expected = call.getType();
  if (!call.use_empty() && expected != callee.getReturnType()) return false;
  for (llvm::Argument& parameter : callee.args()) {
    llvm::Value* argument = call.getArgOperand(parameter.getArgNo());
    if (!matches(argument->getType(), parameter.getType())) return false;
    call.setArgOperand(parameter.getArgNo(), build.CreateBitCast(argument, parameter.getType()));
  }
  call.mutateFunctionType(callee.getFunctionType());
  call.setCalledFunction(&callee);
  return true;
}

/// Inlines every call whose target is known, and those that this brings in. False if there was none.
bool inline_calls(llvm::Function& function) {
  struct Site {
    llvm::CallBase* call;
    std::vector<const llvm::Function*> callers;
  };
  std::vector<Site> work;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) work.push_back({call, {&function}});
  }
  bool changed = false;
  for (std::size_t size = function.getInstructionCount(); !work.empty();) {
    auto [call, callers] = std::move(work.back());
    work.pop_back();
    llvm::Function* callee = body_of(*call);
    if (callee == nullptr) continue;
    const std::string name = call->getCalledOperand()->stripPointerCasts()->getName().str();
    if (llvm::is_contained(callers, callee)) refuse_at(*call, fmt::format("calls '{}' recursively", name));
    if (callee->isVarArg())
      refuse_at(*call, fmt::format("calls '{}', which takes a variable number of arguments", name));
    if (!call_directly(*call, *callee)) refuse_at(*call, fmt::format("calls '{}' with types other than its own", name));
    size += callee->getInstructionCount();
    if (size > most_instructions) {
      refuse_at(*call, fmt::format("has over {} instructions once its calls are inlined", most_instructions));
    }
    llvm::InlineFunctionInfo inlined;
    if (!llvm::InlineFunction(*call, inlined).isSuccess())
      refuse_at(*call, fmt::format("calls '{}', which cannot be inlined", name));
    callers.push_back(callee);
    for (llvm::CallBase* inner : inlined.InlinedCallSites) work.push_back({inner, callers});
    changed = true;
  }
  return changed;
}

/// Turns each call through a pointer into a choice among the functions that it may lead to. False if there was none.
bool choose_among_targets(llvm::Function& function) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && call->isIndirectCall()) calls.push_back(call);
  }
  for (llvm::CallBase* call : calls) {
    bool any = false;
    for (llvm::Function& target : *function.getParent()) {
      if (!target.hasFnAttribute(target_mark) || target.getFunctionType() != call->getFunctionType()) continue;
      llvm::promoteCallWithIfThenElse(*call, &target);
      any = true;
    }
    if (!any) refuse_at(*call, "calls through a function pointer whose target is not in the given files");
    llvm::IRBuilder<>(call).CreateIntrinsic(llvm::Intrinsic::trap, {}, {});
    call->replaceAllUsesWith(llvm::UndefValue::get(call->getType()));
    call->eraseFromParent();
  }
  return !calls.empty();
}

/// A kernel's mathematical functions leave errno alone, so they do not get in the way of its loads and stores.
void describe_declarations(llvm::Module& module) {
  for (llvm::Function& function : module) {
    function.removeFnAttr(llvm::Attribute::OptimizeNone);
    const std::optional<Opcode> opcode =
        function.isDeclaration() && !function.isIntrinsic() ? opcode_of(function) : std::nullopt;
    if (!opcode) {
      // A refusal then names printf, and not the puts that LLVM would make of it.
      if (!function.isIntrinsic()) function.addFnAttr(llvm::Attribute::NoBuiltin);
      continue;
    }
    function.setDoesNotThrow();
    function.setWillReturn();
    // Without errno LLVM would turn pow(x, 0.5) into sqrt(x), which rounds differently.
    if (opcode != Opcode::pow) {
      function.setDoesNotAccessMemory();
    } else {
      function.setOnlyAccessesInaccessibleMemory();
    }
  }
}

/// Whether a call can go from a block that ends in an error: one that ends the program, or reports why.
bool only_reports(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->use_empty() && !call->getCalledOperand()->getName().contains("longjmp");
}

/// Where control cannot go on, as after abort(), stores to `trap_address` and returns.
void return_from_dead_ends(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    auto* end = llvm::dyn_cast<llvm::UnreachableInst>(block.getTerminator());
    if (end == nullptr) continue;
    llvm::IRBuilder<> build(end);
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      if (only_reports(instruction)) instruction.eraseFromParent();
    }
    llvm::Value* nowhere =
        build.CreateIntToPtr(build.getInt64(trap_address), llvm::PointerType::getUnqual(build.getInt8Ty()));
    build.CreateStore(build.getInt8(0), nowhere, true);
    llvm::Type* result = function.getReturnType();
    result->isVoidTy() ? build.CreateRetVoid() : build.CreateRet(llvm::Constant::getNullValue(result));
    end->eraseFromParent();
  }
}

}  // namespace

void run_passes(llvm::Module& module, const char* pipeline, llvm::TargetMachine* machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error =
      LLVMRunPasses(llvm::wrap(&module), pipeline, reinterpret_cast<LLVMTargetMachineRef>(machine), options);
  LLVMDisposePassBuilderOptions(options);
  if (error != nullptr) fail(Failure::system, "LLVM: {}", llvm::toString(llvm::unwrap(error)));
}

void optimise(llvm::Function& function) {
  const std::array options{"wafersim-lower", "-scalarize-load-store", "-rotation-max-header-size=1000"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
  llvm::Module& module = *function.getParent();
  const bool as_written = function.getSection() == "as_written";
  describe_declarations(module);
  run_passes(module, "globaldce,function(sroa)");
  for (int round = 0;
       inline_calls(function) || round == 0 || (choose_among_targets(function) && inline_calls(function)); ++round) {
    if (round == most_rounds) refuse_at(function.front().back(), "calls itself through a function pointer");
    run_passes(module, "globaldce");
    if (!as_written) run_passes(module, clean_up);
  }
  expand_to_loops(function);
  inline_calls(function);
  for (llvm::Function& other : module) {
    if (&other != &function) other.deleteBody();
  }
  describe_declarations(module);
  if (!as_written) {
    run_passes(module, "function(loweratomic,sroa,simplifycfg,instcombine)");
    run_passes(module, improve);
  }
  run_passes(module, "function(lowerswitch)");
  llvm::EliminateUnreachableBlocks(function);
  expand_intrinsics(function);
  return_from_dead_ends(function);
  run_passes(module, canonicalise);
}

}  // namespace wafersim::ir::lowering
