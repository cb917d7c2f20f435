// Rewrites LLVM's compound operations in terms of simple ones.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include "mapping/ir/lower/lower.hpp"

namespace wafersim::ir::lowering {
namespace {

using Build = llvm::IRBuilder<>;
namespace intrinsic = llvm::Intrinsic;

/// A copy or fill of at most this many words needs no loop.
constexpr std::uint64_t most_straight_words = 8;

llvm::Value* call_library(Build& build, const char* name, std::vector<llvm::Value*> arguments) {
  llvm::Function* callee = build.GetInsertBlock()->getModule()->getFunction(name);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = build.CreateTruncOrBitCast(arguments[i], callee->getArg(i)->getType());
  return build.CreateCall(callee, arguments);
}

/// The widest word that the addresses are aligned to and that divides the length.
std::uint64_t word_size(const llvm::MemIntrinsic& call) {
  const llvm::KnownBits length = llvm::computeKnownBits(call.getLength(), call.getModule()->getDataLayout());
  std::uint64_t size = std::min(std::uint64_t{1} << std::min(length.countMinTrailingZeros(), 3U),
                                call.getDestAlign().valueOrOne().value());
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call))
    size = std::min(size, copy->getSourceAlign().valueOrOne().value());
  return size;
}

void expand_memory_call(Build& build, llvm::MemIntrinsic& call) {
  const std::uint64_t size = word_size(call);
  llvm::Value* source = call.getArgOperand(1);
  const bool fill = llvm::isa<llvm::MemSetInst>(call);
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  if (length == nullptr || length->getZExtValue() > most_straight_words * size) {
    const char* name = fill                                 ? "wafersim_fill_units"
                       : llvm::isa<llvm::MemMoveInst>(call) ? "wafersim_move_units"
                                                            : "wafersim_copy_units";
    call_library(
        build, name,
        {call.getRawDest(), source, build.CreateZExt(call.getLength(), build.getInt64Ty()), build.getInt64(size)});
    return;
  }
  llvm::Type* word = build.getIntNTy(8 * size);
  const auto place = [&](llvm::Value* start, std::uint64_t i) {
    return build.CreateConstGEP1_64(word, build.CreatePointerCast(start, llvm::PointerType::getUnqual(word)), i);
  };
  llvm::SmallVector<llvm::Value*, most_straight_words> words;
  for (std::uint64_t i = 0; i < length->getZExtValue() / size; ++i) {
    words.push_back(
        fill ? build.CreateMul(build.CreateZExt(source, word), llvm::ConstantInt::get(word, 0x0101010101010101))
             : build.CreateLoad(word, place(source, i)));
  }
  for (std::size_t i = 0; i < words.size(); ++i) build.CreateStore(words[i], place(call.getRawDest(), i));
}

llvm::Value* expand_wide_division(Build& build, llvm::Instruction& division) {
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem;
  llvm::Type* wide = build.getInt128Ty();
  std::array<llvm::Value*, 2> places{};
  for (unsigned i = 0; i < 2; ++i) {
    places[i] = Build(&division.getFunction()->front().front()).CreateAlloca(wide);
    build.CreateStore(build.CreateIntCast(division.getOperand(i), wide, is_signed), places[i]);
  }
  call_library(build, "wafersim_divide_wide", {places[0], places[1], build.getInt32(is_signed ? 1 : 0)});
  const bool remainder = opcode == llvm::Instruction::SRem || opcode == llvm::Instruction::URem;
  return build.CreateTrunc(build.CreateLoad(wide, places[remainder ? 1 : 0]), division.getType());
}

/// Computes with enough bits that nothing is lost, then saturates or reports the overflow.
llvm::Value* expand_checked(Build& build, llvm::BinaryOpIntrinsic& call) {
  llvm::Type* type = call.getLHS()->getType();
  const unsigned bits = type->getIntegerBitWidth();
  const bool is_signed = call.isSigned();
  llvm::Type* wide = build.getIntNTy(call.getBinaryOp() == llvm::Instruction::Mul ? 2 * bits : bits + 1);
  const auto widen = [&](llvm::Value* value) { return build.CreateIntCast(value, wide, is_signed); };
  llvm::Value* exact = build.CreateBinOp(call.getBinaryOp(), widen(call.getLHS()), widen(call.getRHS()));
  llvm::Value* result = build.CreateTrunc(exact, type);
  llvm::Value* overflow = build.CreateICmpNE(widen(result), exact);
  if (llvm::isa<llvm::WithOverflowInst>(call)) {
    return build.CreateInsertValue(build.CreateInsertValue(llvm::UndefValue::get(call.getType()), result, 0), overflow,
                                   1);
  }
  llvm::Value* limit = build.getInt(call.getBinaryOp() == llvm::Instruction::Add ? llvm::APInt::getMaxValue(bits)
                                                                                 : llvm::APInt(bits, 0));
  if (is_signed) {
    limit = build.CreateSelect(build.CreateICmpSLT(exact, llvm::Constant::getNullValue(wide)),
                               build.getInt(llvm::APInt::getSignedMinValue(bits)),
                               build.getInt(llvm::APInt::getSignedMaxValue(bits)));
  }
  return build.CreateSelect(overflow, limit, result);
}

llvm::Value* expand_funnel_shift(Build& build, llvm::IntrinsicInst& call, bool left) {
  const unsigned bits = call.getType()->getIntegerBitWidth();
  const auto number = [&](std::uint64_t n) { return build.getIntN(bits, n); };
  llvm::Value* high = call.getArgOperand(0);
  llvm::Value* low = call.getArgOperand(1);
  llvm::Value* count = call.getArgOperand(2);
  count = llvm::isPowerOf2_32(bits) ? build.CreateAnd(count, bits - 1) : build.CreateURem(count, number(bits));
  llvm::Value* rest = build.CreateSub(number(bits), count);
  llvm::Value* mixed =
      build.CreateOr(build.CreateShl(high, left ? count : rest), build.CreateLShr(low, left ? rest : count));
  return build.CreateSelect(build.CreateIsNull(count), left ? high : low, mixed);
}

/// Swaps ever smaller halves of the value, widened to a power of two.
llvm::Value* expand_bit_reverse(Build& build, llvm::Value* value) {
  const unsigned bits = value->getType()->getIntegerBitWidth();
  const unsigned whole = llvm::PowerOf2Ceil(bits);
  llvm::Value* x = build.CreateZExt(value, build.getIntNTy(whole));
  for (unsigned half = whole / 2; half > 0; half /= 2) {
    const llvm::APInt lower = llvm::APInt::getSplat(whole, llvm::APInt::getLowBitsSet(2 * half, half));
    x = build.CreateOr(build.CreateShl(build.CreateAnd(x, lower), half),
                       build.CreateAnd(build.CreateLShr(x, half), lower));
  }
  return build.CreateTrunc(build.CreateLShr(x, whole - bits), value->getType());
}

/// Null where the intrinsic stays.
llvm::Value* expand_intrinsic(Build& build, llvm::IntrinsicInst& call) {
  if (auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call)) return expand_checked(build, *checked);
  const auto operand = [&](unsigned i) { return call.getArgOperand(i); };
  const bool wide = !scalar_type(call.getType());
  if (auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call); extreme != nullptr && wide) {
    return build.CreateSelect(build.CreateICmp(extreme->getPredicate(), operand(0), operand(1)), operand(0),
                              operand(1));
  }
  switch (call.getIntrinsicID()) {
    case intrinsic::abs:
      if (!wide) return nullptr;
      return build.CreateSelect(build.CreateICmpSLT(operand(0), llvm::Constant::getNullValue(call.getType())),
                                build.CreateNeg(operand(0)), operand(0));
    case intrinsic::fshl:
    case intrinsic::fshr:
      return expand_funnel_shift(build, call, call.getIntrinsicID() == intrinsic::fshl);
    case intrinsic::bitreverse:
      return expand_bit_reverse(build, operand(0));
    case intrinsic::lround:
    case intrinsic::llround:
      return build.CreateFPToSI(build.CreateUnaryIntrinsic(intrinsic::round, operand(0)), call.getType());
    case intrinsic::lrint:
    case intrinsic::llrint:
      return build.CreateFPToSI(build.CreateUnaryIntrinsic(intrinsic::rint, operand(0)), call.getType());
    case intrinsic::powi:  // of the optimiser's making, under -ffast-math
      return build.CreateBinaryIntrinsic(intrinsic::pow, operand(0), build.CreateSIToFP(operand(1), call.getType()));
    case intrinsic::fmuladd:  // contraction was allowed: it happens where native code would do it
      if (call.getFunction()->getFnAttribute("target-features").getValueAsString().contains("+fma")) return nullptr;
      return build.CreateFAdd(build.CreateFMul(operand(0), operand(1)), operand(2));
    default:
      return nullptr;
  }
}

void replace(llvm::Instruction& instruction, llvm::Value* replacement) {
  if (replacement == nullptr) return;
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

}  // namespace

void expand_to_loops(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    Build build(&instruction);
    if (auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      expand_memory_call(build, *call);
      call->eraseFromParent();
    } else if (auto* power = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
               power != nullptr && power->getIntrinsicID() == intrinsic::powi && scalar_type(power->getType())) {
      replace(instruction, call_library(build, power->getType()->isFloatTy() ? "wafersim_powif" : "wafersim_powi",
                                        {power->getArgOperand(0), power->getArgOperand(1)}));
    } else if (instruction.isIntDivRem() && instruction.getType()->getScalarSizeInBits() > 64) {
      if (instruction.getType()->getPrimitiveSizeInBits() <= 128)
        replace(instruction, expand_wide_division(build, instruction));
    }
  }
}

void expand_intrinsics(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    Build build(&instruction);
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call != nullptr && !call->getType()->isVectorTy()) replace(instruction, expand_intrinsic(build, *call));
  }
}

}  // namespace wafersim::ir::lowering
