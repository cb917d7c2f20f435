// The steps of the lowering program, in order. This folder is the only one that includes LLVM.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <optional>
#include <string>
#include <vector>

#include "mapping/ir/function.hpp"

namespace llvm {
class TargetMachine;
}

namespace wafersim::ir::lowering {

/// Starts the names of library.c's stand-ins for the C library.
constexpr llvm::StringLiteral library_prefix = "wafersim_libc_";

/// The attribute of the program's functions that a function pointer may lead to.
constexpr llvm::StringLiteral target_mark = "wafersim-target";

/// The type of an integer of up to 64 bits, a float, a double or a pointer.
std::optional<Type> scalar_type(const llvm::Type* type);

/// The opcode that computes a C library function or LLVM intrinsic.
std::optional<Opcode> opcode_of(const llvm::Function& callee);

/// Refuses the kernel, at the instruction's file and line, because it "uses a long double" or the like.
[[noreturn]] void refuse_at(const llvm::Instruction& instruction, const std::string& because);

/// The kernel, or a wrapper of it that takes by address each argument that is no scalar, and then such a result.
llvm::Function& scalar_entry(llvm::Function& kernel);

/// Runs a pipeline in the syntax of `opt -passes`.
void run_passes(llvm::Module& module, const char* pipeline, llvm::TargetMachine* machine = nullptr);

/// Inlines all that the function calls, optimises it and leaves only what `translate` takes.
void optimise(llvm::Function& function);

/// Turns memset, memcpy, memmove, powi and divisions of over 64 bits into plain code, or into calls of library.c.
void expand_to_loops(llvm::Function& function);

/// Turns the intrinsics that have no opcode into operations that have.
void expand_intrinsics(llvm::Function& function);

/// Parameters that stand for globals get their names in the module.
Function translate(llvm::Function& function);

/// Gives the kernel, in the user's program, a body that passes the graph's parameters to `wafersim_call`.
void divert(llvm::Function& kernel, const Function& graph);

/// Compiles the program for this host, as `clang -O1 -fPIC -c` would.
void write_object(llvm::Module& program, const std::string& path);

}  // namespace wafersim::ir::lowering
