// Brook kernels against values worked out by hand, and the refusals of what is no stencil.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/error.hpp"
#include "mapping/brook/kernel.hpp"
#include "mapping/ir/front_end.hpp"
#include "mapping/stencil/evaluator.hpp"
#include "mapping/stencil/sums.hpp"

namespace wafersim::brook {
namespace {

using stencil::Point;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Language : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!ir::has_front_end()) GTEST_SKIP() << "built without LLVM";
  }
};

/// Parameters hold 2, 3, 4 and so on.
Kernel compiled(std::string_view text) {
  return compile(text, "k.br", {.values_of = [](const Parameter& parameter) {
                   std::vector<double> values(std::max<std::int64_t>(parameter.count(), 1));
                   for (std::size_t i = 0; i < values.size(); ++i) values[i] = 2.0 + i;
                   return values;
                 }});
}

/// The outputs at cell (5, 7) of inputs that hold x + 10 y, from the body and the interpreter alike.
std::vector<float> outputs_of(std::string_view text) {
  const Kernel kernel = compiled(text);
  const Point cell{5, 7, 0};
  std::vector<stencil::Grid> inputs = stencil::grids_for(kernel.body.inputs, {{}, {16, 16, 1}});
  for (stencil::Grid& grid : inputs) {
    grid.box.for_each([&](Point at) { grid.set(at, ir::to_bits(static_cast<float>(at.x + 10 * at.y))); });
  }
  std::vector<stencil::Grid> outputs = stencil::grids_for(kernel.body.outputs, {cell, {1, 1, 1}});
  stencil::evaluate_directly(kernel.body, inputs, stencil::Boundary::clamp, outputs);
  const auto interpreted =
      kernel.interpret(cell, [&](const stencil::Tap& tap) { return inputs[tap.input].at(cell + tap.offset); });
  std::vector<float> values;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_EQ(outputs[i].at(cell), interpreted[i]);
    values.push_back(ir::to_float(outputs[i].at(cell)));
  }
  return values;
}

std::string refusal_of(std::string_view text) {
  try {
    compiled(text);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Failure::input);
    return error.what();
  }
  return "not refused";
}

std::vector<Point> offsets_of(const Kernel& kernel) {
  std::vector<Point> offsets;
  offsets.reserve(kernel.body.taps.size());
  for (const stencil::Tap& tap : kernel.body.taps) offsets.push_back(tap.offset);
  std::ranges::sort(offsets);
  return offsets;
}

TEST_F(Language, VectorsSwizzleSpreadAndNarrow) {
  EXPECT_THAT(outputs_of(R"(kernel void k(float a<>, float4 c, out float4 o<>, out float3 p<>, out float2 q<>) {
    float2 v = {a, 1};
    v = v.yx;
    o = float4(v, c.wz);
    o.zx += a.xx;
    p = cross(c.xyz, float3(0, 0, 1)) + dot(c, c);
    float2 narrowed = indexof o;
    q = narrowed > 6 ? -narrowed : (c < 2.5).xy;
  })"),
              ElementsAre(76, 75, 80, 4, 57, 52, 54, 1, -7));
}

TEST_F(Language, HelpersReturnValuesAndWriteOutputs) {
  EXPECT_THAT(outputs_of(R"(
    kernel float left(float g[][], float2 p) { if (p.x < 1) return -1; return g[p - float2(1, 0)]; }
    kernel void swap(float a<>, float b<>, out float c<>, out float d<>) { c = b; d = a; }
    kernel void k(float g[][], out float2 o<>) {
      o = float2(left(g, indexof(o).xy), 3 / 2 + 7 % 4);
      swap(o.x, o.y, o.x, o.y);
    })"),
              ElementsAre(4, 74));
}

TEST_F(Language, BranchesAndLoopsMayDependOnData) {
  EXPECT_THAT(outputs_of(R"(kernel void k(float a<>, out float4 o<>) {
    float v = a;
    int halvings = 0;
    while (halvings < 20 && v > 1) { v /= 2; ++halvings; }
    o.x = halvings;
    for (int i = 0; i < 10; i++) { if (i == 2) continue; if (i * 20 > a) break; o.y += i; }
    if (a < 10) o.z = 1; else if (a < 80) o.z = 2; else o.z = 3;
    do o.w++; while (o.w < 3);
    if (a > 0) return;
    o = 0;
  })"),
              ElementsAre(7, 4, 2, 3));
}

TEST_F(Language, LocalArraysTakeIndicesThatDependOnData) {
  EXPECT_THAT(outputs_of(R"(kernel void k(float g[][], out float3 o<>) {
    float sorted[5];
    int2 p = instance().xy;
    for (int i = 0; i < 5; i++) {
      float v = fmod(g[p.y][p.x + i] * 7, 10);
      int j = i;
      for (; j > 0 && sorted[j - 1] > v; j--) sorted[j] = sorted[j - 1];
      sorted[j] = v;
    }
    float table[][2] = {{1, 2}, {3, 4}, 5, 6};
    o = float3(sorted[0], sorted[2], table[sorted[0]][1]);
  })"),
              ElementsAre(2, 5, 6));
}

TEST_F(Language, InfersOffsetsFromLoopsParametersAndChoices) {
  const Kernel kernel = compiled(R"(kernel void k(float g[], int radius, float w[4], out float o<>) {
    float x = indexof(o).x;
    for (int i = -radius; i < 0; i++) o += w[i + 2] * g[x + i + 0.25];
    o += g[o > 0 ? x + 1 : x - 3];
  })");
  EXPECT_EQ(kernel.dimensions, 1);
  EXPECT_THAT(offsets_of(kernel), ElementsAre(Point{-3}, Point{-2}, Point{-1}, Point{1}));
  EXPECT_EQ(kernel.inputs.size(), 1U);
  EXPECT_EQ(kernel.parameters.size(), 2U);
}

TEST_F(Language, AGatherUnderATestOfTheIndexIsStillATap) {
  EXPECT_THAT(outputs_of(R"(kernel void k(float g[][], out float o<>) {
    int x = indexof(o).x, y = indexof(o).y;
    if (x == 5 && y == 7) o = g[y][x + 1]; else o = g[y - 1][x];
  })"),
              ElementsAre(76));
}

TEST_F(Language, PassesOverHostCodeAndExpandsMacros) {
  EXPECT_THAT(outputs_of("\xEF\xBB\xBF#include <missing.h>\r\n#define N (1 + 2)\r\n#define AT(dx) g[p.y][p.x + dx]\r\n"
                         "static const float scale = 0.5f;\r\n"
                         "int main() { float s<10, 10>; puts(\"kernel void no() {\"); char c = '}'; }\r\n"
                         "#if 0\r\nkernel void old(out float o<>) {}\r\n#endif\r\n"
                         "kernel void k(float g[][], float m[N][N], out float o<>) {\r\n"
                         "  float2 p = (indexof o).xy; o = scale * AT(1) + m[1][2] + m[float2(0, 2)]; }"),
              ElementsAre(38 + 7 + 8));
}

TEST_F(Language, FindsWeightedSums) {
  const auto form = stencil::as_sums(compiled(R"(kernel void k(float g[], float c, out float o<>) {
    float x = indexof(o).x;
    o = max(g[x] + c * (g[x - 1] - g[x + 2] / 4 - g[x]), 0);
  })")
                                         .body);
  ASSERT_TRUE(form);
  std::vector<double> weights;
  for (const stencil::Term& term : form->sums.at(0).terms) weights.push_back(term.weight);
  EXPECT_THAT(weights, ElementsAre(2, -1, -0.5));
  EXPECT_FALSE(stencil::as_sums(compiled("kernel void k(float g[], out float o<>) {"
                                         "  o = g[indexof(o).x] * g[indexof(o).x + 1]; }")
                                    .body));
}

TEST_F(Language, RefusesWithTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"o = g[a][p.x];", "no stencil"},
      {"o = g[p.x][p.y];", "no stencil"},
      {"o = g[p * 2];", "no stencil"},
      {"o = g[p] - g[0][0];", "fixed cell"},
      {"o = g[p.y][p.x + 5000];", "reaches more than 1024"},
      {"o = t[3];", "index 3 is outside 't'"},
      {"for (o = a; o > 1; o /= 2) {}", "a loop needs a bound"},
      {"while (true) o++;", "never returns"},
      {"o = b;", "'b' is not declared"},
      {"o = p.z;", "no component 'z'"},
      {"float3 v = p;", "cannot convert float2 to float3"},
      {"o = noise(a);", "'noise' is neither"},
      {"k(g, t, a, o);", "calls itself"},
      {"g[p] = 1;", "can be assigned to"},
      {"o = 1", "expected ';'"},
      {"o = " + std::string(5000, '(') + ";", "nested more than"},
  };
  for (const auto& [statement, cause] : cases) {
    const std::string message = refusal_of(
        "/* two\nlines */ kernel void k(float g[][], float t[3], float a<>, out float o<>) {\n"
        "float2 p = indexof(o).xy;\n" +
        statement + "\n}");
    EXPECT_THAT(message, ::testing::AllOf(::testing::StartsWith("k.br:4: "), HasSubstr(cause))) << statement;
  }
  EXPECT_THAT(refusal_of("int main() {}"), HasSubstr("has no kernel"));
  EXPECT_THAT(refusal_of("/* one\ntwo */ // three /*\n/* four"), HasSubstr(":3: this comment does not end"));
  EXPECT_THAT(refusal_of("kernel void a(out float o<>) { o = sqrt" + std::string(300000, 'f') + "(2); }"),
              HasSubstr("nor a standard function"));
  EXPECT_THAT(refusal_of("kernel void a(out float o<>) {} kernel void b(out float o<>) {}"),
              HasSubstr("--kernel: a, b"));
}

}  // namespace
}  // namespace wafersim::brook
