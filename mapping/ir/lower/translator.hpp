// Turns optimised LLVM code into the graph. translate.cpp has the structure (parameters, blocks, constants), and
// instructions.cpp each kind of instruction.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include "mapping/ir/lower/builder.hpp"
#include "mapping/ir/lower/lower.hpp"

namespace wafersim::ir::lowering {

class Translator {
 public:
  Translator(llvm::Function& source);
  Function run() &&;

 private:
  /// The scalars that make up an LLVM value: the members of a struct or vector, or the halves of a wide integer.
  using Parts = llvm::SmallVector<Value, 2>;
  struct Field {
    Type type;
    std::uint64_t offset;
  };

  void add_parameters();
  void add_global(llvm::Value& used);
  void add_local(llvm::AllocaInst& local);
  void add_parameter(const llvm::Value& source, Parameter parameter, Type type = Type::i64);
  void add_block(llvm::BasicBlock& source);
  void connect_phis(llvm::BasicBlock& source);
  Location locate(const llvm::DebugLoc& place);

  std::vector<Field> fields(llvm::Type* type) const;
  Parts parts(llvm::Value* value);
  Parts constant_parts(llvm::Constant& constant);
  Value scalar(llvm::Value* value) { return parts(value).front(); }
  Builder::Wide widen(llvm::Value* value, bool is_signed);
  Parts narrow(Builder::Wide wide, llvm::Type* type);

  Parts instruction(llvm::Instruction& source);
  Parts binary(llvm::BinaryOperator& source);
  Value compare_integers(llvm::ICmpInst& source);
  Value compare_floats(llvm::FCmpInst& source);
  Parts cast(llvm::CastInst& source);
  Parts reinterpret(const Parts& from, llvm::Type* type);
  Value address(llvm::GetElementPtrInst& source);
  Parts access(llvm::Instruction& source);
  Parts member(llvm::Instruction& source);
  Parts call(llvm::CallInst& source);

  llvm::Function& source_;
  const llvm::DataLayout& layout_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  Function graph_;
  Builder build_{graph_};
  const llvm::Instruction* current_;  ///< for messages
  const llvm::Value* heap_ = nullptr;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, BlockId> blocks_;
  llvm::DenseMap<const llvm::Value*, Parts> values_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> parameters_;
};

}  // namespace wafersim::ir::lowering
