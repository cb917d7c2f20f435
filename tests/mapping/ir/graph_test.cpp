// The graph on its own, which needs no LLVM: operations, memory and control flow.
#include <gmock/gmock.h>

#include <random>

#include "engine/error.hpp"
#include "mapping/ir/control_flow.hpp"
#include "mapping/ir/evaluate.hpp"
#include "mapping/ir/memory.hpp"
#include "mapping/ir/openmp.hpp"

namespace wafersim::ir {
namespace {

using ::testing::ElementsAre;

TEST(Operation, EveryOpcodeIsReadBackAndNeverTraps) {
  const std::array<Bits, 6> edges{0, 1, 200, Bits{1} << 31, Bits{1} << 63, ~Bits{0}};
  for (auto code = static_cast<int>(Opcode::copy); code <= static_cast<int>(Opcode::lgamma); ++code) {
    const auto opcode = static_cast<Opcode>(code);
    if (info(opcode).unit > Unit::divide || opcode == Opcode::index || opcode == Opcode::mulhu) continue;
    for (const Type type : {Type::i8, integer_type(33), Type::i32, Type::i64}) {
      const Operation operation{opcode, type, type};
      EXPECT_EQ(parse_operation(to_string(operation)), operation);
      for (const Bits a : edges) {
        for (const Bits b : edges) {
          const Bits result = evaluate(operation, truncate(a, type), truncate(b, type));
          EXPECT_EQ(result, truncate(result, type)) << to_string(operation);
        }
      }
    }
  }
  for (const char* text : {"", "add", "add.", "add.i0", "add.i65", "plus.i32", "add.i32.", "add.i32.i8.i8"}) {
    EXPECT_FALSE(parse_operation(text)) << text;
  }
}

TEST(Memory, CopiesPagesAndRecordsStores) {
  Memory memory([](Address address, Memory::PageBytes bytes) {
    std::ranges::fill(bytes, address / Memory::page_size);
    return address == 0x1000 || address == 0x2000;
  });
  EXPECT_EQ(memory.load(0x1ffe, Type::i32), 0x02020101);
  memory.store(0x1fff, Type::i16, 0xbbaa);
  memory.store(0x1000, Type::i8, 1);  // the value that was there
  const Address own = memory.allocate(10);
  memory.store(own, Type::f64, 5);
  EXPECT_EQ(memory.load(0x1ffe, Type::i32), 0x02bbaa01);
  EXPECT_THAT(memory.changes(), ElementsAre(Memory::Run{0x1000, {1}}, Memory::Run{0x1fff, {0xaa, 0xbb}}));
  EXPECT_EQ(memory.changes(true).size(), 3);

  for (const Address wild : {Address{0}, Address{0x3000}, own + Memory::page_size, ~Address{0}}) {
    memory.store(wild, Type::i8, 9);
    EXPECT_EQ(memory.load(wild, Type::i8), 0);
  }
  EXPECT_EQ(memory.wild_loads(), 4);
  EXPECT_EQ(memory.wild_stores(), 4);
}

/// Any shape, natural loops or not. Each block defines a value and uses one from a block that dominates it.
Function random_flow(std::mt19937& random) {
  Function function;
  function.blocks.resize(2 + random() % 12);
  const auto count = static_cast<BlockId>(function.blocks.size());
  const Value one = function.add_constant(Type::i1, 1);
  for (BlockId from = 0; from + 1 < count; ++from) {
    Block& block = function.blocks[from];
    block.successors = {from + 1};
    if (const BlockId other = 1 + random() % (count - 1); other != from + 1 && random() % 3 != 0) {
      block.successors.push_back(other);
      block.condition = one;
    }
    for (const BlockId to : block.successors) function.blocks[to].predecessors.push_back(from);
  }
  const Dominators dominators(function);
  for (BlockId block = 0; block < count; ++block) {
    BlockId above = dominators.parent(block);
    while (above != none && random() % 2 == 0) above = dominators.parent(above);
    function.add({.operands = {above == none ? one : function.blocks[above].body[0]}, .block = block});
  }
  return function;
}

/// Whether a path leads from one block to another without entering `avoided`.
bool has_path(const Function& function, BlockId from, BlockId to, BlockId avoided) {
  std::vector<bool> seen(function.blocks.size());
  const auto search = [&](const auto& self, BlockId at) -> bool {
    if (at == avoided || seen[at]) return false;
    seen[at] = true;
    return at == to ||
           std::ranges::any_of(function.blocks[at].successors, [&](BlockId next) { return self(self, next); });
  };
  return search(search, from);
}

TEST(ControlFlow, AnalysesAgreeWithTheirDefinitions) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Function function = random_flow(random);
    const Dominators dominators(function);
    const LoopForest forest(function);
    const Liveness liveness(function);
    for (BlockId a = 0; a < function.blocks.size(); ++a) {
      const auto loop =
          static_cast<std::uint32_t>(std::ranges::find(forest.loops, a, &Loop::header) - forest.loops.begin());
      const Value defined = function.blocks[a].body[0];
      for (BlockId b = 0; b < function.blocks.size(); ++b) {
        ASSERT_EQ(dominators.dominates(a, b), !has_path(function, 0, b, a));
        const bool in_loop = std::ranges::any_of(function.blocks[a].predecessors, [&](BlockId latch) {
          return dominators.dominates(a, latch) && (a == b || has_path(function, b, latch, a));
        });
        ASSERT_EQ(loop < forest.loops.size() && forest.contains(loop, b), in_loop);
        const bool live = std::ranges::any_of(function.values, [&](const Instruction& user) {
          return user.operands == std::vector{defined} && has_path(function, b, user.block, a);
        });
        ASSERT_EQ(std::ranges::binary_search(liveness.in[b], defined), live);
      }
    }
  }
}

TEST(ControlFlow, SplittingLeavesNoCriticalEdge) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 100; ++trial) {
    Function function = random_flow(random);
    split_critical_edges(function);
    check(function);
    for (const Block& block : function.blocks) {
      for (const BlockId next : block.successors) {
        EXPECT_TRUE(block.successors.size() == 1 || function.blocks[next].predecessors.size() == 1);
      }
    }
    function[function.blocks[0].body[0]].operands = function.blocks[1].body;
    EXPECT_THROW(check(function), Error);
  }
}

TEST(OpenMp, RewritingKeepsLinesAndMarksOnlyLoops) {
  const std::string marked = mark_openmp_loops(
      "#pragma omp parallel for collapse( 2 ) private(j, row)\n# 3 \"a.c\"\n for(;;);\n#pragma omp for\n{}\n"
      "#pragma omp single\nfor(;;);\n#pragma other for\n");
  EXPECT_EQ(marked,
            "#pragma clang loop pipeline_initiation_interval(2)\n# 3 \"a.c\"\n for(;;);\n\n{}\n\nfor(;;);\n#pragma "
            "other for\n");
}

}  // namespace
}  // namespace wafersim::ir
