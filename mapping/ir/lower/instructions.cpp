#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/error.hpp"
#include "mapping/ir/lower/translator.hpp"

namespace wafersim::ir::lowering {
namespace {

using Llvm = llvm::Instruction;

/// Calls that say something to the optimiser, and do nothing.
bool is_hint(const llvm::Function& callee) {
  static constexpr std::array prefixes{
      "llvm.lifetime.", "llvm.dbg.",         "llvm.assume",    "llvm.experimental.noalias.",
      "llvm.prefetch",  "llvm.stackrestore", "llvm.stacksave", "llvm.invariant.",
      "llvm.sideeffect"};
  return llvm::any_of(prefixes, [&](const char* prefix) { return callee.getName().startswith(prefix); });
}

bool is_wide(const llvm::Type* type) { return type->isIntegerTy() && !scalar_type(type); }

}  // namespace

std::optional<Opcode> opcode_of(const llvm::Function& callee) {
  static const std::map<llvm::StringRef, llvm::StringRef> synonyms{
      {"trunc", "ftrunc"}, {"nearbyint", "rint"}, {"scalbn", "ldexp"}, {"minnum", "fmin"}, {"maxnum", "fmax"},
      {"fmuladd", "fma"},  {"ctpop", "popcount"}, {"ctlz", "clz"},     {"cttz", "ctz"}};
  const auto type = scalar_type(callee.getReturnType());
  llvm::StringRef name = callee.getName();
  const bool intrinsic = name.consume_front("llvm.");
  if (intrinsic) name = name.split('.').first;
  if (!type || (!intrinsic && (!is_float(*type) || (type == Type::f32 && !name.consume_back("f"))))) return {};
  if (const auto synonym = synonyms.find(name); synonym != synonyms.end()) name = synonym->second;
  const auto opcode = find_opcode(name);
  if (opcode && !intrinsic && (*opcode < Opcode::fabs || callee.arg_size() != info(*opcode).operands)) return {};
  return opcode;
}

Translator::Parts Translator::instruction(llvm::Instruction& source) {
  if (auto* it = llvm::dyn_cast<llvm::BinaryOperator>(&source)) return binary(*it);
  if (auto* it = llvm::dyn_cast<llvm::CastInst>(&source)) return cast(*it);
  Parts result;
  switch (source.getOpcode()) {
    case Llvm::PHI:
      for (const Field field : fields(source.getType())) result.push_back(build_.emit({Opcode::phi, field.type}, {}));
      return result;
    case Llvm::Select: {
      const Value condition = scalar(source.getOperand(0));
      const Parts if_true = parts(source.getOperand(1));
      const Parts if_false = parts(source.getOperand(2));
      for (std::size_t i = 0; i < if_true.size(); ++i)
        result.push_back(build_.select(condition, if_true[i], if_false[i]));
      return result;
    }
    case Llvm::Freeze:
      return parts(source.getOperand(0));
    case Llvm::FNeg:
      return {build_.apply(Opcode::fneg, {scalar(source.getOperand(0))})};
    case Llvm::ICmp:
      return {compare_integers(llvm::cast<llvm::ICmpInst>(source))};
    case Llvm::FCmp:
      return {compare_floats(llvm::cast<llvm::FCmpInst>(source))};
    case Llvm::GetElementPtr:
      return {address(llvm::cast<llvm::GetElementPtrInst>(source))};
    case Llvm::Load:
    case Llvm::Store:
      return access(source);
    case Llvm::ExtractValue:
    case Llvm::InsertValue:
    case Llvm::ExtractElement:
    case Llvm::InsertElement:
      return member(source);
    case Llvm::Call:
      return call(llvm::cast<llvm::CallInst>(source));
    default:
      refuse_at(*current_, fmt::format("needs LLVM's '{}'", source.getOpcodeName()));
  }
}

Builder::Wide Translator::widen(llvm::Value* value, bool is_signed) {
  const Parts halves = parts(value);
  if (halves.size() == 2) return {halves[0], build_.resize(halves[1], Type::i64, is_signed)};
  const Value low = build_.resize(halves[0], Type::i64, is_signed);
  return {low, is_signed ? build_.apply(Opcode::ashr, {low, build_.word(63)}) : build_.word(0)};
}

Translator::Parts Translator::narrow(Builder::Wide wide, llvm::Type* type) {
  Parts result;
  for (const Field field : fields(type))
    result.push_back(build_.resize(field.offset == 0 ? wide.low : wide.high, field.type));
  return result;
}

Translator::Parts Translator::binary(llvm::BinaryOperator& source) {
  // Opcodes have LLVM's names.
  const Opcode opcode = find_opcode(source.getOpcodeName()).value_or(Opcode::fmod);
  if (is_wide(source.getType())) {
    if (source.isIntDivRem()) refuse_at(*current_, "needs a division of over 64 bits");
    const Builder::Wide a = widen(source.getOperand(0), opcode == Opcode::ashr);
    return narrow(build_.apply_wide(opcode, a, widen(source.getOperand(1), false)), source.getType());
  }
  const Value value = build_.apply(opcode, {scalar(source.getOperand(0)), scalar(source.getOperand(1))});
  const bool is_new = value + 1 == graph_.values.size() && graph_[value].opcode() == opcode;
  if (is_new)
    graph_[value].no_signed_wrap = llvm::isa<llvm::OverflowingBinaryOperator>(source) && source.hasNoSignedWrap();
  return {value};
}

Value Translator::compare_integers(llvm::ICmpInst& source) {
  const bool swap = llvm::ICmpInst::isGT(source.getPredicate()) || llvm::ICmpInst::isGE(source.getPredicate());
  const Opcode opcode =
      *find_opcode(llvm::CmpInst::getPredicateName(swap ? source.getSwappedPredicate() : source.getPredicate()));
  llvm::Value* a = source.getOperand(swap ? 1 : 0);
  llvm::Value* b = source.getOperand(swap ? 0 : 1);
  if (!is_wide(a->getType())) return build_.apply(opcode, {scalar(a), scalar(b)});
  const Builder::Wide first = widen(a, source.isSigned());
  return build_.compare_wide(opcode, first, widen(b, source.isSigned()));
}

Value Translator::compare_floats(llvm::FCmpInst& source) {
  using enum Opcode;
  using Predicate = llvm::CmpInst;
  const Value a = scalar(source.getOperand(0));
  const Value b = scalar(source.getOperand(1));
  const auto test = [&](Opcode opcode, Value x, Value y) { return build_.apply(opcode, {x, y}); };
  // clang-format off
  switch (source.getPredicate()) {
    case Predicate::FCMP_OEQ: return test(feq, a, b);
    case Predicate::FCMP_UNE: return test(fne, a, b);
    case Predicate::FCMP_OLT: return test(flt, a, b);
    case Predicate::FCMP_OGT: return test(flt, b, a);
    case Predicate::FCMP_OLE: return test(fle, a, b);
    case Predicate::FCMP_OGE: return test(fle, b, a);
    case Predicate::FCMP_ULT: return test(fult, a, b);
    case Predicate::FCMP_UGT: return test(fult, b, a);
    case Predicate::FCMP_ULE: return test(fule, a, b);
    case Predicate::FCMP_UGE: return test(fule, b, a);
    case Predicate::FCMP_ONE: return build_.apply(bit_or, {test(flt, a, b), test(flt, b, a)});
    case Predicate::FCMP_UEQ: return build_.apply(bit_and, {test(fule, a, b), test(fule, b, a)});
    case Predicate::FCMP_ORD: return build_.apply(bit_and, {test(feq, a, a), test(feq, b, b)});
    case Predicate::FCMP_UNO: return build_.apply(bit_or, {test(fne, a, a), test(fne, b, b)});
    default: return build_.constant(Type::i1, source.getPredicate() == Predicate::FCMP_TRUE ? 1 : 0);
  }
  // clang-format on
}

Translator::Parts Translator::cast(llvm::CastInst& source) {
  llvm::Value* operand = source.getOperand(0);
  const Parts from = parts(operand);
  const Type type = fields(source.getType()).front().type;
  const bool wide = is_wide(source.getSrcTy()) || is_wide(source.getType());
  if (source.getOpcode() == Llvm::BitCast) return reinterpret(from, source.getType());
  if (!source.getSrcTy()->isFloatingPointTy() && !is_float(type)) {
    const bool is_signed = source.getOpcode() == Llvm::SExt;
    return wide ? narrow(widen(operand, is_signed), source.getType()) : Parts{build_.resize(from[0], type, is_signed)};
  }
  if (wide) refuse_at(*current_, "converts between floating point and an integer of over 64 bits");
  return {build_.emit({find_opcode(source.getOpcodeName()).value_or(Opcode::fpcast), type, build_.type_of(from[0])},
                      {from[0]})};
}

/// The same bits, cut into the parts of another type.
Translator::Parts Translator::reinterpret(const Parts& from, llvm::Type* type) {
  Parts result;
  unsigned start = 0;
  for (const Field field : fields(type)) {
    const Type bits = integer_type(width(field.type));
    Value value = build_.constant(bits, 0);
    unsigned at = 0;
    for (const Value part : from) {
      const unsigned size = width(build_.type_of(part));
      if (at < start + width(bits) && start < at + size) {
        const Type own = integer_type(size);
        const Value lowered =
            build_.apply(Opcode::lshr, {build_.retype(part, own), build_.constant(own, start - std::min(start, at))});
        const Value raised =
            build_.apply(Opcode::shl, {build_.resize(lowered, bits), build_.constant(bits, at - std::min(start, at))});
        value = build_.apply(Opcode::bit_or, {value, raised});
      }
      at += size;
    }
    result.push_back(build_.retype(value, field.type));
    start += width(bits);
  }
  return result;
}

/// The terms that change least often are added first, so that the partial sums can leave the inner loops.
Value Translator::address(llvm::GetElementPtrInst& source) {
  llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
  llvm::APInt offset(64, 0);
  llvm::cast<llvm::GEPOperator>(source).collectOffset(layout_, 64, scaled, offset);
  auto terms = scaled.takeVector();
  std::ranges::stable_sort(terms, {}, [&](const auto& term) {
    const auto* definition = llvm::dyn_cast<llvm::Instruction>(term.first);
    return definition == nullptr ? 0 : loops_.getLoopDepth(definition->getParent());
  });
  Value sum = build_.apply(Opcode::add, {scalar(source.getPointerOperand()), build_.word(offset.getZExtValue())});
  for (const auto& [index, scale] : terms) {
    const Value steps = build_.resize(scalar(index), Type::i64, true);
    sum = scale == 1 ? build_.apply(Opcode::add, {sum, steps})
                     : build_.apply(Opcode::index, {sum, steps, build_.word(scale.getZExtValue())});
  }
  return sum;
}

Translator::Parts Translator::access(llvm::Instruction& source) {
  llvm::Value* pointer = llvm::getLoadStorePointerOperand(&source);
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  const auto base = objects.size() == 1 ? parameters_.find(objects[0]) : parameters_.end();
  const bool stores = llvm::isa<llvm::StoreInst>(source);
  Parts result;
  for (const Field field : fields(llvm::getLoadStoreType(&source))) {
    std::vector<Value> operands{build_.apply(Opcode::add, {scalar(pointer), build_.word(field.offset)})};
    if (stores) operands.push_back(parts(source.getOperand(0))[result.size()]);
    result.push_back(build_.emit({stores ? Opcode::store : Opcode::load, field.type}, std::move(operands)));
    if (base != parameters_.end()) graph_[result.back()].base = base->second;
  }
  return result;
}

/// Extracts or replaces a member of a struct, an array or a vector.
Translator::Parts Translator::member(llvm::Instruction& source) {
  llvm::Type* type = source.getOperand(0)->getType();
  std::vector<unsigned> path;
  if (const auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&source)) {
    path = extract->getIndices();
  } else if (const auto* insert = llvm::dyn_cast<llvm::InsertValueInst>(&source)) {
    path = insert->getIndices();
  } else if (const auto* lane = llvm::dyn_cast<llvm::ConstantInt>(source.getOperand(source.getNumOperands() - 1))) {
    path.push_back(lane->getZExtValue());
  } else {
    refuse_at(*current_, "indexes a vector by a variable");
  }
  std::size_t first = 0;
  for (const unsigned index : path) {
    const auto element = [&](unsigned i) { return type->getContainedType(type->isStructTy() ? i : 0); };
    for (unsigned i = 0; i < index; ++i) first += fields(element(i)).size();
    type = element(index);
  }
  Parts whole = parts(source.getOperand(0));
  const auto start = whole.begin() + first;
  if (llvm::isa<llvm::ExtractValueInst, llvm::ExtractElementInst>(source))
    return Parts(start, start + fields(type).size());
  llvm::copy(parts(source.getOperand(1)), start);
  return whole;
}

Translator::Parts Translator::call(llvm::CallInst& source) {
  if (auto* code = llvm::dyn_cast<llvm::InlineAsm>(source.getCalledOperand())) {
    if (code->getAsmString().empty() && source.use_empty()) return {};
    refuse_at(source, "holds assembly code");
  }
  const auto* callee = llvm::dyn_cast<llvm::Function>(source.getCalledOperand()->stripPointerCasts());
  if (callee == nullptr) refuse_at(source, "calls through a function pointer whose target is unknown");
  if (is_hint(*callee)) return {build_.word(0)};
  const auto opcode = opcode_of(*callee);
  if (!opcode || source.getFunctionType() != callee->getFunctionType()) {
    if (!source.getType()->isVoidTy()) fields(source.getType());  // a better reason, if there is one
    if (callee->isIntrinsic()) refuse_at(source, fmt::format("needs LLVM's '{}'", callee->getName().str()));
    refuse_at(source, fmt::format("calls '{}': it can do no I/O, and calls only functions in the given files and "
                                  "the library functions that docs/c-frontend.md lists",
                                  callee->getName().str()));
  }
  std::vector<Value> operands(info(*opcode).operands);
  for (unsigned i = 0; i < operands.size(); ++i) operands[i] = scalar(source.getArgOperand(i));
  return {build_.apply(*opcode, std::move(operands))};
}

}  // namespace wafersim::ir::lowering
