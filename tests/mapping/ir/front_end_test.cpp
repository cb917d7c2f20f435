// Lowering and running C, against the same code compiled for the host.
#include "mapping/ir/front_end.hpp"

#include <gmock/gmock.h>

#include "engine/error.hpp"
#include "mapping/ir/control_flow.hpp"
#include "mapping/ir/interpreter.hpp"
#include "tests/support/files.hpp"

namespace wafersim::ir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class FrontEnd : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_front_end()) GTEST_SKIP() << "built without LLVM";
  }

  static Outcome interpret(const Program& program) {
    Interpreter interpreter(program.kernel());
    return program.run(std::bind_front(&Interpreter::run, &interpreter));
  }

  Program compile(std::string_view text) const { return Program({{folder.write("user.c", text)}, "kernel"}); }

  testing::ScratchFolder folder;
};

TEST_F(FrontEnd, EveryFeatureMatchesNativeCode) {
  for (const char* name :
       {"integers", "wide_integers", "mathematics", "strings", "aggregates", "control", "heap", "complex_numbers"}) {
    SCOPED_TRACE(name);
    const Program program(
        {{testing::source_path("tests/mapping/ir/data/features.c")}, "kernel", {fmt::format("-DCASE={}", name)}});
    EXPECT_EQ(interpret(program).calls, 200);  // the program fails at any difference
  }
}

TEST_F(FrontEnd, ArgumentsAndResultsOfAnyShapeCrossBetweenFiles) {
  folder.write("types.h", "struct P { float x, y; }; struct Q { double d; long n; }; struct Big { int v[20]; };");
  const auto first = folder.write("main.c", R"(#include "types.h"
    static int scale = 2;
    static int own(void) { return scale; }
    struct Q through(struct P p, signed char c, struct Big big);
    int main(int argc, char** argv) {
      struct Big big = {{[7] = 5}};
      struct Q q = through((struct P){1.5f, 4}, -3, big);
      return !(q.d == 60 && q.n == -15 && big.v[7] == 5 && own() == 2 && argv[argc - 1][0] == 'x');
    })");
  const auto second = folder.write("other.c", R"(#include "types.h"
    static volatile int scale = 10;
    static struct Q inner(struct P p, signed char c, struct Big big) {
      big.v[4 - c] *= c;
      return (struct Q){p.x * p.y * scale, big.v[7]};
    }
    struct Q through(struct P p, signed char c, struct Big big) { return inner(p, c, big); })");
  EXPECT_EQ(interpret(Program({{first, second}, "inner", {}, {"x"}})).calls, 1);
}

TEST_F(FrontEnd, TheProgramSeesWhatTheBackEndDid) {
  const Program program = compile(R"(#include <stdio.h>
    static int kernel(int* x) { return *x += 1; }
    int main(void) { int x = 1, y = kernel(&x); printf("%d %d", x, y); })");
  ::testing::internal::CaptureStdout();
  const Outcome right = interpret(program);
  const Outcome wrong = program.run([](std::span<const Bits> parameters, Memory& memory) {
    memory.store(parameters[0], Type::i32, 7);
    return 2;
  });
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "2 2\n7 2\n");
  EXPECT_TRUE(right.verified);
  EXPECT_FALSE(wrong.verified);
  EXPECT_NE(right.digest, wrong.digest);
}

TEST_F(FrontEnd, FaultsAtRunTimeAreNamed) {
  const auto source = folder.write("user.c", R"(#include <assert.h>
    void perror(const char*), exit(int);
    int kernel(int* p, long i, int d) {
      assert(d >= 0); if (d == 99) { perror("kernel"); exit(1); }
      return p[i] =
          12 / d; }
    int main(int argc, char** argv) {
      int x;
      switch (argv[1][0]) {
        case 'a': return kernel(&x, 0, -1);
        case 'e': return kernel(&x, 0, 99);
        case 'd': return kernel(&x, 0, 0);
        case 'n': return kernel(0, 0, 1);
        case 'w': return kernel(&x, 1L << 45, 1);
        case 'r': return kernel((int*) "constant", 0, 1);
        case 's': exit(kernel(&x, 0, 4));
        case 'c': kernel(&x, 0, 1), __builtin_trap();
      }
    })");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"assert", "user.c:4: the kernel fails an assertion"},
      {"exit", "user.c:4: the kernel fails an assertion, calls abort, exit"},
      {"divide", "user.c:6: the kernel divides by zero"},
      {"null", "user.c:5: the kernel stores through a null pointer"},
      {"wild", "user.c:5: the kernel stores outside the program's memory, by way of 'p'"},
      {"read-only", "stores to read-only memory"},
      {"status", "ended with status 3 after 1 call of kernel"},
      {"crash", "the program crashed"},
      {"uncalled", "ended without calling kernel"}};
  for (const auto& [argument, message] : cases) {
    const Program program({{source}, "kernel", {}, {argument}});
    EXPECT_THAT([&] { interpret(program); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST_F(FrontEnd, AKernelMayAllocateButNotHandOver) {
  const auto source = folder.write("user.c", R"(#include <stdlib.h>
    int* kept;
    int kernel(int n, int release) {
      int *a = kept = calloc(n, sizeof *a), *b = malloc(n * sizeof *b), sum = 0;
      for (int i = 0; i < n; ++i) b[i] = i, a[i / 2] += 2;
      for (int i = 0; i < n; ++i) sum += a[i] + b[i];
      free(b);
      if (release) free(a);
      return sum;
    }
    int main(int argc, char** argv) { return kernel(3, 1) != 9 || kernel(2000, argc == 1) != 2003000; })");
  EXPECT_EQ(interpret(Program({{source}, "kernel"})).calls, 2);
  const Program keeping({{source}, "kernel", {}, {"keep"}});
  EXPECT_THAT([&] { interpret(keeping); }, ThrowsMessage<Error>(HasSubstr("memory that it got from malloc")));
}

TEST_F(FrontEnd, RefusalsGiveFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"int kernel(int n) {\n return n < 2 ? n : kernel(n - 1) + 1; }",
       "kernel.c:2: cannot take a kernel that calls 'kernel' recursively"},
      {"int g(int); int f(int n) { return n ? g(n) : 0; }\nint g(int n) { return f(n / 2); }\nint kernel(int n) { "
       "return f(n); }",
       "kernel.c:2: cannot take a kernel that calls 'f' recursively"},
      {"#include <stdio.h>\nvoid kernel(int n) {\n printf(\"done\\n\"); }",
       "kernel.c:3: cannot take a kernel that calls 'printf'"},
      {"#include <stdlib.h>\nint kernel(char* s) {\n return atoi(s); }", "kernel.c:3"},
      {"int kernel(int (*f)(void)) {\n return f(); }",
       "kernel.c:2: cannot take a kernel that calls through a function pointer"},
      {"void kernel(long double* x) {\n *x *= *x; }",
       "kernel.c:2: cannot take a kernel that uses a floating-point type"},
      {"void kernel(volatile int* x) {\n for (;;) ++*x; }", "kernel.c:2: cannot take a kernel that never returns"},
      {"int kernel(void) {\n return missing; }", "kernel.c:2:9: error: use of undeclared identifier"},
      {"void colonel(void) {}",
       "no function 'kernel' is defined, or it is static and never called; there are colonel"}};
  for (const auto& one : cases)
    EXPECT_THAT([&] { lower(one.first, "kernel"); }, ThrowsMessage<Error>(HasSubstr(one.second)));
  EXPECT_THAT([&] { compile("void kernel(void) {}"); }, ThrowsMessage<Error>(HasSubstr("no main")));
}

TEST_F(FrontEnd, LoopsWithAnOpenMpPragmaAreMarked) {
  const Function function = lower(R"(#define SIMD _Pragma("omp simd")
    void kernel(int n, int* a, int* b) {
      #pragma omp parallel for collapse(2)
      for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j)
          for (int k = 0; k < n; ++k) a[i * n + j] += b[k];
      SIMD
      for (int i = 0; i < n; ++i) a[b[i]] = _OPENMP;
      #pragma omp single
      for (int i = 0; i < n; ++i) a[b[i]] += i;
    })",
                                  "kernel", std::array<std::string, 4>{"-w", "-Wall", "-Werror", "-fopenmp"});
  std::vector<std::uint32_t> marked;
  for (const Loop& loop : LoopForest(function).loops) {
    EXPECT_NE(loop.preheader, none);
    EXPECT_NE(function.blocks[loop.latch].condition, none);
    if (function.blocks[loop.header].parallel) marked.push_back(function.blocks[loop.header].location.line);
  }
  EXPECT_THAT(marked, ElementsAre(4, 5, 8));
}

TEST_F(FrontEnd, AccessesKnowTheirObjects) {
  const Function function = lower(
      "int g, h; void kernel(int* p, int* restrict r, int** q) { *p = 1, *r = 2, g = 3, h = 4, **q = 5; }", "kernel");
  std::vector<Instruction> stores;
  std::ranges::copy_if(function.values, std::back_inserter(stores),
                       [](const auto& it) { return it.opcode() == Opcode::store; });
  ASSERT_EQ(stores.size(), 5) << to_string(function);
  std::string table;
  for (const Instruction& a : stores) {
    for (const Instruction& b : stores) table += may_alias(function, a, b) ? 'x' : '.';
    table += ' ';
  }
  EXPECT_EQ(table, "x.xxx .x..x x.x.x x..xx xxxxx ");
}

TEST_F(FrontEnd, FloatsAreContractedOnlyOnRequest) {
  const char* text =
      "static const double c[] = {0, -1}; static double kernel(double a, double b, int i) { return a * b + c[i]; }";
  const auto result = [&](const std::vector<std::string>& flags) {
    const Function function = lower(text, "kernel", flags);
    Memory memory;
    const std::array<Bits, 3> arguments{to_bits(1 + 0x1p-30), to_bits(1 - 0x1p-30), 1};
    return to_double(Interpreter(function).run(bind_parameters(function, arguments, memory), memory));
  };
  EXPECT_EQ(result({}), 0);
#ifdef __x86_64__
  EXPECT_EQ(result({"-mfma"}), 0);
  EXPECT_EQ(result({"-mfma", "-ffp-contract=on"}), -0x1p-60);
#endif
}

}  // namespace
}  // namespace wafersim::ir
