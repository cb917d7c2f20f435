#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "engine/error.hpp"
#include "mapping/ir/lower/translator.hpp"

namespace wafersim::ir::lowering {
namespace {

llvm::StringRef callee_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call == nullptr ? "" : call->getCalledOperand()->stripPointerCasts()->getName();
}

bool calls(const llvm::Loop& loop, llvm::StringRef prefix) {
  return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [&](const llvm::Instruction& it) { return callee_name(it).startswith(prefix); });
  });
}

/// Whether an OpenMP pragma is on the loop, or collapses it into one around it.
bool is_marked(const llvm::Loop& loop) {
  int depth = 0;
  for (const llvm::Loop* at = &loop; at != nullptr; at = at->getParentLoop(), ++depth) {
    if (llvm::getIntLoopAttribute(at, "llvm.loop.pipeline.initiationinterval") > depth) return true;
  }
  return false;
}

}  // namespace

std::optional<Type> scalar_type(const llvm::Type* type) {
  if (type->isPointerTy()) return Type::i64;
  if (type->isFloatTy()) return Type::f32;
  if (type->isDoubleTy()) return Type::f64;
  if (type->isIntegerTy() && type->getIntegerBitWidth() <= 64) return integer_type(type->getIntegerBitWidth());
  return {};
}

void refuse_at(const llvm::Instruction& instruction, const std::string& because) {
  // Optimisation leaves some instructions without a line: the next that has one is near.
  for (const llvm::Instruction* at = &instruction; at != nullptr; at = at->getNextNode()) {
    const llvm::DILocation* place = at->getDebugLoc();
    if (place == nullptr || place->getLine() == 0) continue;
    // The place may be in a header that the user has never seen, as for atoi.
    const llvm::DILocation* call = place;
    while (call->getInlinedAt() != nullptr && call->getFilename() == place->getFilename()) call = call->getInlinedAt();
    const std::string origin = call->getFilename() == place->getFilename()
                                   ? ""
                                   : fmt::format(" (reached from {}:{})", call->getFilename().str(), call->getLine());
    refuse("{}:{}: cannot take a kernel that {}{}", place->getFilename().str(), place->getLine(), because, origin);
  }
  const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram();
  if (function == nullptr) refuse("cannot take a kernel that {}", because);
  refuse("{}:{}: cannot take a kernel that {}", function->getFilename().str(), function->getLine(), because);
}

Function translate(llvm::Function& function) { return Translator(function).run(); }

Translator::Translator(llvm::Function& source)
    : source_(source),
      layout_(source.getParent()->getDataLayout()),
      dominators_(source),
      loops_(dominators_),
      current_(&source.front().front()) {
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&source)) {
    blocks_[block] = order_.size();
    order_.push_back(block);
  }
  graph_.blocks.resize(order_.size());
  if (const llvm::DISubprogram* function = source.getSubprogram()) {
    graph_.files.push_back(function->getFilename().str());
    build_.location.line = function->getLine();
  }
}

Function Translator::run() && {
  add_parameters();
  for (llvm::BasicBlock* block : order_) add_block(*block);
  for (llvm::BasicBlock* block : order_) connect_phis(*block);
  if (llvm::none_of(graph_.blocks, [](const Block& block) { return block.successors.empty(); }))
    refuse_at(*current_, "never returns");
  return std::move(graph_);
}

void Translator::add_parameter(const llvm::Value& source, Parameter parameter, Type type) {
  const auto index = static_cast<std::uint32_t>(graph_.parameters.size());
  if (parameter.name.empty()) parameter.name = fmt::format("unnamed{}", index);
  parameter.value = graph_.add({.operation = {Opcode::parameter, type}, .immediate = index});
  values_[&source] = {parameter.value};
  parameters_[&source] = index;
  graph_.parameters.push_back(std::move(parameter));
}

void Translator::add_parameters() {
  using enum Parameter::Kind;
  for (llvm::Argument& argument : source_.args()) {
    const auto kind = !argument.getType()->isPointerTy() ? scalar : argument.hasNoAliasAttr() ? restricted : pointer;
    add_parameter(argument, {argument.getName().str(), kind}, *scalar_type(argument.getType()));
  }
  for (llvm::Instruction& it : llvm::instructions(source_)) {
    // The tables behind <ctype.h> are found by a call, which the program makes for us.
    if (const llvm::StringRef name = callee_name(it); name.startswith("__ctype_") && name.endswith("_loc")) {
      add_parameter(it, {name.str() + "()", global, none, sizeof(void*)});
      parameters_.erase(&it);  // several calls give one address
    }
    if (llvm::isa<llvm::CallInst>(it)) continue;  // none that is taken has an address for an argument
    for (llvm::Value* operand : it.operands()) add_global(*operand);
  }
  if (heap_ != nullptr) add_parameter(*heap_, {std::string(heap_name), local});
  for (llvm::Instruction& it : llvm::instructions(source_)) {
    if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(&it)) add_local(*array);
  }
}

void Translator::add_global(llvm::Value& used) {
  if (!llvm::isa<llvm::Constant>(used) || values_.count(&used) != 0) return;
  if (!llvm::isa<llvm::GlobalValue>(used)) {
    for (llvm::Value* operand : llvm::cast<llvm::Constant>(used).operands()) add_global(*operand);
    return;
  }
  if (used.getName().equals(heap_name)) {
    heap_ = &used;
    return;
  }
  Parameter parameter{used.getName().str(), Parameter::Kind::global};
  if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&used);
      variable != nullptr && variable->getValueType()->isSized()) {
    parameter.bytes = layout_.getTypeAllocSize(variable->getValueType());
  }
  add_parameter(used, std::move(parameter));
}

/// With no recursion a variable-length array has one instance at a time, so it too gets one address.
void Translator::add_local(llvm::AllocaInst& local) {
  const llvm::Loop* loop = loops_.getLoopFor(local.getParent());
  if (loop != nullptr && !calls(*loop, "llvm.stackrestore")) refuse_at(local, "calls alloca in a loop");
  const auto bits = local.getAllocationSizeInBits(layout_);
  add_parameter(local, {local.getName().str(), Parameter::Kind::local, none, bits ? bits->getFixedSize() / 8 : 0});
}

/// The last known place, where this one is not.
Location Translator::locate(const llvm::DebugLoc& place) {
  if (!place || place.getLine() == 0) return build_.location;
  const llvm::StringRef name = place->getFilename();
  const auto file = static_cast<std::uint32_t>(llvm::find(graph_.files, name) - graph_.files.begin());
  if (file == graph_.files.size()) graph_.files.push_back(name.str());
  return {file, place.getLine()};
}

void Translator::add_block(llvm::BasicBlock& source) {
  const BlockId id = build_.block = blocks_[&source];
  for (llvm::Instruction& it : source) {
    current_ = &it;
    build_.location = locate(it.getDebugLoc());
    if (it.isTerminator() || values_.count(&it) != 0) continue;
    Parts result = instruction(it);
    values_[&it] = std::move(result);
  }
  Block& block = graph_.blocks[id];
  block.location = build_.location;
  if (loops_.isLoopHeader(&source)) {
    block.location = locate(loops_.getLoopFor(&source)->getStartLoc());
    block.parallel = is_marked(*loops_.getLoopFor(&source));
  }
  if (const auto* end = llvm::dyn_cast<llvm::ReturnInst>(current_)) {
    if (end->getReturnValue() != nullptr) graph_.result = scalar(end->getReturnValue());
    return;
  }
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(current_);
  if (branch == nullptr) refuse_at(*current_, "jumps to a computed address");
  block.successors.push_back(blocks_[branch->getSuccessor(0)]);
  if (source.getUniqueSuccessor() == nullptr) {
    block.successors.push_back(blocks_[branch->getSuccessor(1)]);
    block.condition = scalar(branch->getCondition());
  }
  for (const BlockId next : block.successors) graph_.blocks[next].predecessors.push_back(id);
}

void Translator::connect_phis(llvm::BasicBlock& source) {
  for (llvm::PHINode& phi : source.phis()) {
    const Parts results = parts(&phi);
    for (const BlockId before : graph_.blocks[blocks_[&source]].predecessors) {
      const Parts incoming = parts(phi.getIncomingValueForBlock(order_[before]));
      for (std::size_t i = 0; i < results.size(); ++i) graph_[results[i]].operands.push_back(incoming[i]);
    }
  }
}

std::vector<Translator::Field> Translator::fields(llvm::Type* type) const {
  if (const auto simple = scalar_type(type)) return {{*simple, 0}};
  if (type->isIntegerTy()) {
    if (type->getIntegerBitWidth() > 128) refuse_at(*current_, "uses an integer of over 128 bits");
    return {{Type::i64, 0}, {integer_type(type->getIntegerBitWidth() - 64), 8}};
  }
  std::vector<Field> all;
  const auto append = [&](llvm::Type* element, std::uint64_t offset) {
    for (const Field field : fields(element)) all.push_back({field.type, offset + field.offset});
  };
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < record->getNumElements(); ++i)
      append(record->getElementType(i), layout_.getStructLayout(record)->getElementOffset(i));
  } else if (type->isArrayTy() || type->isVectorTy()) {
    llvm::Type* element = type->getContainedType(0);
    const auto count =
        type->isArrayTy() ? type->getArrayNumElements() : llvm::cast<llvm::FixedVectorType>(type)->getNumElements();
    for (std::uint64_t i = 0; i < count; ++i) append(element, i * layout_.getTypeAllocSize(element));
  } else {
    refuse_at(*current_, "uses a floating-point type other than float and double");
  }
  return all;
}

Translator::Parts Translator::parts(llvm::Value* value) {
  if (const auto known = values_.find(value); known != values_.end()) return known->second;
  Parts result = constant_parts(*llvm::cast<llvm::Constant>(value));
  return values_[value] = std::move(result);
}

Translator::Parts Translator::constant_parts(llvm::Constant& constant) {
  if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
    // It depends on the addresses of globals, so the entry block computes it.
    const llvm::unique_value copy(expression->getAsInstruction());
    const BlockId here = std::exchange(build_.block, 0);
    Parts result = instruction(*llvm::cast<llvm::Instruction>(copy.get()));
    build_.block = here;
    return result;
  }
  Parts result;
  if (constant.getType()->isAggregateType() || constant.getType()->isVectorTy()) {
    for (unsigned i = 0; llvm::Constant* element = constant.getAggregateElement(i); ++i) result.append(parts(element));
    return result;
  }
  llvm::APInt bits;
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) bits = integer->getValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) bits = real->getValueAPF().bitcastToAPInt();
  if (llvm::isa<llvm::BlockAddress>(constant) || llvm::isa<llvm::GlobalValue>(constant))
    refuse_at(*current_, "uses an address in this way");
  for (const Field field : fields(constant.getType())) {
    result.push_back(build_.constant(field.type, bits.zextOrTrunc(128).extractBitsAsZExtValue(64, 8 * field.offset)));
  }
  return result;
}

}  // namespace wafersim::ir::lowering
