// What the compiler decides: threads, configurations and initiation intervals; and what the checker catches.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "io/step/program_file.hpp"
#include "mapping/step/checker.hpp"
#include "tests/kernels/step/harness.hpp"

namespace wafersim::step {
namespace {

using ::testing::HasSubstr;

ir::Function lower_body(std::string_view body) {
  return ir::lower(fmt::format("int f(int n, int* a, int* b, int* c, int* d) {{ int s = 0;\n{}\nreturn s; }}", body),
                   "f");
}

TEST_F(StepKernel, OnlyIndependentLoopsBecomeThreads) {
  struct Case {
    const char* body;
    std::int64_t threads;
    const char* reason;
  };
  const std::vector<Case> cases{
      {"for (int i = 0; i < n; i++) a[i] += b[c[i]];", 40, "independent"},
      {"for (int i = n; i > 0; i -= 3) a[i] = a[i + 1] + 1;", 14, "independent"},
      {"for (int i = 0; i < n; i++) a[i] = a[i + n] * 3;", 40, "independent"},
      {"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i * n + j] += i ^ j;", 1600, "independent"},
      {"for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) a[i * n + j] += a[j * n + i] + 1;", 820,
       "independent"},
      {"for (int i = 0; i < n; i++) for (int j = 0; j <= n; j++) a[i * n + j] += i ^ j;", 41, "another iteration"},
      {"for (int i = 0; i < n; i++) a[i + n - 1] = a[i] * 3;", 1, "another iteration"},
      {"for (int i = 0; i < n; i++) a[b[i]]++;", 1, "another iteration"},
      {"for (int i = 0; i < n; i++) a[(unsigned char)(i * 16)] += i;", 1, "another iteration"},
      {"for (int i = 0; i < n; i++) *(short*)((char*)a + i) += 257;", 1, "another iteration"},
      {"for (int i = 0; i < n; i++) s += a[i];", 1, "value from the one before"},
      {"for (int i = 0; i < n; i++) b[i] = s = a[i];", 1, "used after it"},
      {"for (int i = 0; a[i] != 7; i++) b[i] = 1;", 1, "trip count"},
      {"#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i * 64 + b[i]]++;", 40, "OpenMP"},
      {"#pragma omp for\nfor (int i = 0; i < n; i++) a[b[i]]++;", 1, "another iteration"},
      {"#pragma omp simd\nfor (int i = 0; i < n; i++) { d[i] = a[c[i]]; a[b[i]] = i; }", 1, "another iteration"},
      {"#pragma omp for\nfor (int i = 0; i < n; i++) { ((char*)a)[i] = 1; d[i] = a[c[i] & 3]; }", 1, "another iter"},
      {"for (int t = 0; t < 3; t++)\n#pragma omp for\nfor (int i = 0; i < n; i++) a[(i + t) % n * 64 + b[i]] += c[0];",
       40, "another iteration"},
      {"#pragma omp parallel for\nfor (int i = 0; i < n; i++) { int t[64] = {0}; t[a[i]] = i; b[i] = t[c[i]] + "
       "t[a[i]]; }",
       0, "another iteration"},
  };
  for (const Case& it : cases) {
    const Trial trial = run_trial(lower_body(it.body), 40);
    EXPECT_TRUE(trial.agrees) << it.body;
    EXPECT_TRUE(it.threads == 0 || trial.threads == it.threads) << it.body << ": " << trial.threads;
    EXPECT_THAT(trial.compiled.loops.at(0).reason, HasSubstr(it.reason)) << it.body;
  }
}

TEST_F(StepKernel, TriangularNestsGiveAThreadForEachInnermostIteration) {
  const std::vector<std::pair<const char*, std::int64_t>> cases{
      {"for (int i = 0; i < n; i++) for (int j = i; j < n; j++) a[i * n + j] = b[j] + i;", 20 * 21 / 2},
      // A row with no iteration still takes one thread.
      {"for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) a[i * n + j] = b[j] + i;", 20 * 19 / 2 + 1},
      {"for (long i = 0; i < n; i++) for (long j = i + 1; j < n; j++) a[i * n + j] = b[j] + i;", 20 * 19 / 2 + 1},
      {"for (int i = 0; i < n; i++) for (int j = i; j >= 0; j--) a[i * n + j] = b[j] + i;", 20 * 21 / 2},
      {"for (int i = 0; i < n; i++) for (int j = i; j < i + 5; j++) a[i * 64 + j] = b[j];", 20 * 5},
      {"for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) for (int k = 0; k <= j; k++)"
       "a[(i * n + j) * n + k] = b[k] + j;",
       20 * 21 * 22 / 6},
      // Each thread may redo a store that nothing in its row touches, but no other.
      {"for (int i = 0; i < n - 1; i++) { a[i * n + i] = 1; for (int j = i + 1; j < n; j++) a[j * n + i] = b[j]; }",
       20 * 19 / 2},
      {"for (int i = 0; i < n; i++) { a[i * n + i] = 1; for (int j = i; j < n; j++) a[j * n + i] += b[j]; }", 20},
  };
  for (const auto& [body, threads] : cases) {
    const Trial trial = run_trial(lower_body(body), 20, {}, {.mesh = fabric::Mesh{28, 4}});
    EXPECT_TRUE(trial.agrees) << body;
    EXPECT_EQ(trial.threads, threads) << body;
  }
}

TEST_F(StepKernel, ALongBlockStaysNearItsLowerBound) {
  std::string body;
  for (int i = 0; i < 120; ++i) body += fmt::format("s = a[s & 63] * {} + b[{}]; c[s & 31] += s;", 2 * i + 3, i);
  const Trial trial = run_trial(lower_body(body), 0);
  EXPECT_TRUE(trial.agrees);
  EXPECT_GT(trial.compiled.lower_bound, 120);
  EXPECT_LE(trial.compiled.program.configurations.size(), trial.compiled.lower_bound * 1.1);
}

TEST_F(StepKernel, OverlappingPointersKeepALoopInOrder) {
  const ir::Function function = lower_body("for (int i = 0; i < n; i++) b[i] = a[i] * 3 + a[c[i] & 1];");
  EXPECT_EQ(run_trial(function, 100).threads, 100);
  for (const Schedule schedule : {Schedule::step, Schedule::modulo}) {
    const Trial trial = run_trial(function, 100, {}, {.schedule = schedule}, 4);
    EXPECT_TRUE(trial.agrees);
    EXPECT_EQ(trial.threads, 1);
  }
}

TEST_F(StepKernel, PeelingSavesAConfigurationOfALoop) {
  const ir::Function function = lower_body("s = *c; for (int i = 0; i < n; i++) s += a[i] * b[i];");
  const Trial plain = run_trial(function, 500, {}, {.peel = false});
  const Trial peeled = run_trial(function, 500);
  EXPECT_TRUE(plain.agrees && peeled.agrees);
  EXPECT_EQ(plain.compiled.program.configurations.size(), 3);
  EXPECT_EQ(peeled.compiled.program.configurations.size(), 2);
  EXPECT_EQ(peeled.result.totals.sum.memory_words, plain.result.totals.sum.memory_words);
}

const char* const tangled_loop = R"(for (int i = 0; i < n; i++) {
  int p = a[i], q = b[i], r = c[i], t = p * q + r, u = (p ^ r) - q, v = (t & u) + p, w = (t | q) - r;
  d[i] = (v ^ w) + (u >> (t & 3)) + (v < w ? t : u) + (w + u) * (v - t);
})";

TEST_F(StepKernel, AConfigurationThatDoesNotRouteIsSplit) {
  const auto scarce = fabric::Machine().set("array.width", 16).set("array.height", 1).set("array.tracks", 1);
  const Trial trial = run_trial(lower_body(tangled_loop), 50, scarce);
  EXPECT_TRUE(trial.agrees);
  EXPECT_GT(trial.compiled.splits, 0);
}

/// The loops of CGRA-Mapper's test kernels, with the intervals that it reaches with fused loop control.
TEST_F(StepKernel, TheBaselineMatchesCgraMappersIntervals) {
  const std::vector<std::pair<const char*, int>> cases{
      {"for (int i = 0; i < n; i++) a[0] += b[i] * c[i];", 1},
      {"for (int x = 0; x < n; x++) s += a[x / 5 * 8 + x % 5] * b[x / 5 * 8 + x % 5];", 1},
      {"for (int x = 0; x < n; x++) { int p = x / 5 * 8 + x % 5; if (a[p] < 9) b[p] = 0; else b[p] = a[p]; }", 1},
      {"for (int k = 0; k < n; k++) for (int j = 0; j < n; j++) c[j] += a[k] * b[k * 64 + j];", 1},
      {"for (int i = 1; i < n; i++) s += a[i + 1] * b[i - 1];", 1},
      {"for (int j = 0; j < n; j++) { a[j] += c[99] * b[j]; d[0] += b[j] * c[j]; }", 2},
      {"for (int i = 0; i < n; i++) { a[i] += c[i * 64] * d[0]; b[i] += c[i] * d[1]; }", 2},
      {"for (int i = 0; i < n; i++) a[b[i]] += c[i] * d[c[i + 64]];", 3},
      {"for (int k = 0; k < n; k++) { int p = *c * a[n + k] - *d * b[n + k], q = *d * a[n + k] + *c * b[n + k];"
       "a[n + k] = a[k] - p; a[k] += p; b[n + k] = b[k] - q; b[k] += q; }",
       2},
  };
  for (const auto& [body, ii] : cases) {
    const Trial trial = run_trial(lower_body(body), 40, {}, {.schedule = Schedule::modulo});
    EXPECT_TRUE(trial.agrees) << body;
    EXPECT_EQ(trial.compiled.loops.back().ii, ii) << body;
  }
}

TEST_F(StepKernel, TheBaselineUsesTheDistanceOfARecurrenceThroughMemory) {
  // Load, multiply, add and store take four cycles, which `distance` iterations share.
  for (const auto& [distance, ii] : {std::pair{2, 2}, {4, 1}}) {
    const auto body = fmt::format("for (int i = 0; i < n; i++) a[i + {}] = a[i] * b[i] + 1;", distance);
    const auto machine = fabric::Machine().set("array.memory_columns", 4);
    const Trial trial = run_trial(lower_body(body), 200, machine, {.schedule = Schedule::modulo});
    EXPECT_TRUE(trial.agrees);
    EXPECT_EQ(trial.compiled.loops.back().ii, ii);
  }
}

/// Runs a given program unchecked, and says whether all went well.
bool survives(const ir::Function& function, const Program& program, const fabric::Machine& machine) {
  try {
    return run_trial(function, 50, machine, {.schedule = program.schedule, .programs = {program}, .check = false})
        .agrees;
  } catch (const Error& error) {
    EXPECT_TRUE(error.kind() == Failure::deadlock || error.kind() == Failure::unverified) << error.what();
    return false;
  }
}

TEST_F(StepKernel, EveryCorruptedSwitchIsCaughtAndChangesTheResult) {
  const ir::Function function = lower_body(tangled_loop);
  for (const auto& [schedule, switched] : {std::pair{Schedule::step, 0}, {Schedule::step, 1}, {Schedule::modulo, 0}}) {
    const auto machine = fabric::Machine().set("array.switched", switched);
    const Program emitted = run_trial(function, 50, machine, {.schedule = schedule}).compiled.program;
    const Program good = io::parse_step_programs(io::format_step_programs({emitted}), "text").front();
    EXPECT_TRUE(survives(function, good, machine));
    int corrupted = 0;
    for (std::size_t block = 0; block < good.configurations.size(); ++block) {
      for (std::size_t i = 0; i < good.configurations[block].switches.size(); ++i, ++corrupted) {
        Program bad = good;
        Tap& tap = bad.configurations[block].switches[i].from;
        tap = tap.side == Side::core ? Tap{bad.configurations[block].switches[i].side, 1 << 10} : Tap{Side::core, 0};
        EXPECT_THAT(find_violation(bad, Array(machine)).value_or(""), HasSubstr("broken route"));
        EXPECT_FALSE(survives(function, bad, machine)) << block << " " << i;
      }
    }
    EXPECT_GT(corrupted, 15);
  }
}

TEST_F(StepKernel, TheCheckerNamesEachBrokenRule) {
  const auto machine = fabric::Machine().set("array.switched", 1);
  const Program good = run_trial(lower_body(tangled_loop), 50, machine).compiled.program;
  const auto finding = [&](const std::function<void(Configuration&, Op&, Port&)>& spoil) {
    Program bad = good;
    Configuration& block = bad.configurations.at(1);
    const auto routed = [](const Port& port) { return port.operand.routed(); };
    Op& op = *std::ranges::find_if(block.ops, [&](const Op& it) { return std::ranges::any_of(it.ports, routed); });
    spoil(block, op, *std::ranges::find_if(op.ports, routed));
    const auto malformed = find_malformation(bad, Array(machine), 5);
    return malformed ? *malformed : find_violation(bad, Array(machine)).value_or("");
  };
  EXPECT_EQ(finding([](auto&, auto&, auto&) {}), "");
  EXPECT_THAT(finding([](auto&, Op& op, auto&) { op.operation.opcode = Opcode::phi; }), HasSubstr("control-flow rule"));
  EXPECT_THAT(finding([](Configuration& block, auto&, Port& port) {
                block.ops[port.operand.value].operation.opcode = Opcode::load;
              }),
              HasSubstr("load rule"));
  EXPECT_THAT(finding([](Configuration& block, Op& op, auto&) { op.pe = block.ops[0].pe; }),
              HasSubstr("resource rule"));
  EXPECT_THAT(finding([](Configuration& block, auto&, auto&) { block.switches[0].track = 2; }),
              HasSubstr("resource rule"));
  EXPECT_THAT(finding([](auto&, auto&, Port& port) { ++port.wait; }), HasSubstr("broken route"));
  EXPECT_THAT(finding([](auto&, auto&, Port& port) { port.operand.value = 999; }), HasSubstr("does not exist"));
}

}  // namespace
}  // namespace wafersim::step
