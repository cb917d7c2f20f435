#include "io/matrix/matrix_file.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "engine/error.hpp"
#include "mapping/sparse/factor.hpp"
#include "mapping/sparse/generators.hpp"
#include "mapping/sparse/levels.hpp"
#include "mapping/sparse/random.hpp"
#include "tests/support/files.hpp"

namespace wafersim::io {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::ScratchFolder;
using testing::shared_path;
using ::testing::ThrowsMessage;

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
const std::string small = banner + "2 3 3\n1 1 1.5\n2 3 -250\n1 2 0.01\n";
const sparse::Matrix small_matrix{2, 3, {0, 2, 3}, {0, 1, 2}, {{1.5, 0.01, -250}}};

sparse::Matrix parse(const std::string& text) { return parse_matrix(text, "m"); }

void expect_refused(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { parse(text); }, ThrowsMessage<Error>(HasSubstr(message))) << text.substr(0, 200);
}

void expect_file_refused(const std::filesystem::path& path, const std::string& message) {
  EXPECT_THAT([&] { load_matrix(path.string(), 0); }, ThrowsMessage<Error>(HasSubstr(message)));
}

void run_in(const ScratchFolder& folder, const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the archives come from the real tools
  ASSERT_EQ(std::system(("cd '" + folder.path().string() + "' && " + command).c_str()), 0) << command;
}

TEST(MatrixMarket, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& text : {
           small,
           "\xef\xbb\xbf" + small,
           std::string("%MatrixMarket MATRIX Coordinate Real General\r\n2 3 3\r\n1 1 1.5\r\n2 3 -250\r\n1 2 .01\r\n"),
           std::string("\n %%matrixmarket matrix coordinate real general\r2 3 3\r1 1 1.5\r\r2 3 -250\r1 2 1e-2"),
           banner + "% note\n\n2\t3\t3 \n 1 1 +0.15D1 % note\n% note\n2 3.0 -.25+003\n1e0 +2 1d-2\n\n\n",
       }) {
    EXPECT_EQ(parse(text), small_matrix) << text;
  }
}

/// Holds the fast path to strtod, over chunks that comments and blank lines leave partly unused.
TEST(MatrixMarket, NumbersOfEveryLengthReadAsStrtodDoes) {
  constexpr sparse::Index count = 30000;
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    sparse::Random random(1, line_end.size());
    const auto digits = [&](int length) {
      std::string text;
      while (std::ssize(text) < length) text += static_cast<char>('0' + random.below(10));
      return text;
    };
    sparse::Matrix expected{count, 20'000'000};
    std::string text = fmt::format("{0}{1} {2} {1}{3}", banner, count, expected.cols, line_end);
    for (sparse::Index i = 0; i < count; ++i) {
      std::string value = (random.below(2) == 0 ? "-" : "") + digits(1 + random.below(9));
      if (random.below(4) != 0) value += "." + digits(random.below(10));
      if (random.below(8) == 0) value += "e-" + digits(2);
      expected.row_start.push_back(i + 1);
      expected.col.push_back(random.below(expected.cols >> random.below(24)));
      expected.values.real.push_back(std::strtod(value.c_str(), nullptr));
      text += fmt::format("{} {:0{}} {}{}", i + 1, expected.col.back() + 1, 1 + random.below(16), value, line_end);
      if (random.below(1000) == 0) text += (i % 2 == 0 ? "% 1 1 1" : "") + line_end;
    }
    EXPECT_TRUE(parse(text) == expected);
  }
  for (const char* line : {"1 1 --1", "1 1 -", "1 1 1.2.3", "1 1 1\xb5", "1\xb5 1 1", "1 1 1\r1"}) {
    expect_refused(banner + "2 2 1\n" + line + "\n% far from the end\n", "line ");
  }
}

TEST(MatrixMarket, AddsDuplicatesAndKeepsZeros) {
  EXPECT_EQ(parse(banner + "3 2 5\n3 2 1\n1 1 0\n3 1 4\n3 2 2\n3 1 -4\n"),
            (sparse::Matrix{3, 2, {0, 1, 1, 3}, {0, 0, 1}, {{0, 0, 3}}}));
  EXPECT_EQ(parse(banner + "2 5 0\n"), (sparse::Matrix{2, 5, {0, 0, 0}}));
}

TEST(MatrixMarket, LongAndEmptyRowsInOrderSpanTasks) {
  const std::array<int, 6> lengths{0, 200'000, 0, 3, 100'000, 0};
  sparse::Matrix expected{6, 200'000};
  std::string text = "%%MatrixMarket matrix coordinate pattern general\n6 200000 300003\n";
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < lengths[i]; ++j) text += fmt::format("{} {}\n", i + 1, expected.col.emplace_back(j) + 1);
    expected.row_start.push_back(std::ssize(expected.col));
  }
  expected.values.real.assign(expected.col.size(), 1);
  EXPECT_TRUE(parse(text) == expected);
}

TEST(MatrixMarket, MirrorsEachSymmetry) {
  const auto mirrored = [](const std::string& symmetry) {
    return parse("%%MatrixMarket matrix coordinate complex " + symmetry + "\n2 2 1\n2 1 3 4\n").values[0];
  };
  EXPECT_EQ(mirrored("symmetric"), std::complex(3.0, 4.0));
  EXPECT_EQ(mirrored("skew-symmetric"), std::complex(-3.0, -4.0));
  EXPECT_EQ(mirrored("hermitian"), std::complex(3.0, -4.0));
  EXPECT_THAT(parse("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n").values.real,
              ElementsAre(-1, -2, 1, -3, 2, 3));
}

TEST(MatrixMarket, RefusalsNameTheLine) {
  expect_refused(banner + "2 2 2\n1 1 1\n3 1 1\n", "line 4: the row \"3\" is outside 1 to 2");
  expect_refused(banner + "2 2 2\r\n1 1 1\r\n1 0 1\r\n", "line 4: the column \"0\"");
  expect_refused(banner + "2 2 1\n18446744073709551617 1 1\n", "line 3: the row");
  expect_refused(banner + "2 2 2\n1 1 1\n", "line 3: the file ends after 1 of its 2 entries");
  expect_refused(banner + "2 2 2\n1 1 1\n2 2", "line 4: the line ends before its value");
  expect_refused(banner + "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: the header declares 1 entries, but there are 2");
  expect_refused(banner + "2 2 1000000000000\n1 1 1\n", "ends after 1 of its 1000000000000 entries");
  expect_refused(banner + "2 2 1\n1 1 1,5\n", "decimal point");
  expect_refused(banner + "2 2 1\n1 1 1 2\n", "a line holds 3 numbers");
  expect_refused(banner + "2 2 1\n1 1.5\n", "line 3: the column");
  for (const char* value : {"nan", "inf", "1e999", "1e", "1-2", "0x10"}) {
    expect_refused(banner + "2 2 1\n1 1 " + value + "\n", "not a finite number");
  }
  expect_refused("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "both (1, 2) and (2, 1)");
  expect_refused("%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "line 2: a matrix of 2 by 3");
  expect_refused(banner + "2 2 2\n2 1 1e308\n2 1 1e308\n", "m: the entries at (2, 1) add up");
  expect_refused("1 2 3\n", "line 1: expected a banner");
}

TEST(MatrixMarket, ReadsManyChunksAndBlamesTheFirstBadLine) {
  const sparse::Matrix matrix = sparse::generate("random:20000:10", 1);
  std::string body;
  for (sparse::Index i = matrix.rows; i-- > 0;) {
    for (std::int64_t k = matrix.row_start[i + 1]; k-- > matrix.row_start[i];) {
      body += fmt::format("{} {} {}\n", i + 1, matrix.col[k] + 1, matrix.values.real[k]);
    }
  }
  const std::string head = banner + "20000 20000 200000\n";
  EXPECT_TRUE(parse(head + body) == matrix);
  expect_refused(head + body + "1 1 a\n" + body + "1 1 b\n", "line 200003: the value \"a\"");
}

TEST(Boeing, ReadsTouchingFieldsScalesAndRightHandSides) {
  const std::string head = "title\n 4 1 1 1 1\nRRA   2 3 3 0\n(4I1) (3I1) ";
  const std::string indices = "\nF 1\n1234\n112\n";
  EXPECT_EQ(parse(head + "(1P,3D9.2) (1E9.2)" + indices + " 1.50D+00 1.00D-02-2.50D+02\n9.\n"), small_matrix);
  EXPECT_EQ(parse(head + "(3E9.2)" + indices + " 1.50E 00 1.00-002-2.50E 02\n"), small_matrix);
  EXPECT_EQ(parse(head + "(3F6.2)" + indices + "   150     1-25000\n"), small_matrix);
  EXPECT_EQ(parse(head + "(3E25.16)" + indices + "1.5 0.01 -250\n"), small_matrix);
  expect_refused(head + "(3E9.2)" + indices, "line 7: the file ends 3 numbers early");
  expect_refused(head + "(3E9.2)" + indices + " 1.50E+00 1.00E-02-2.50", "line 8: the file ends within");
  expect_refused(head + "(3E9.2)\nF 1\n1234\n113\n", "line 7: the row \"3\"");
  expect_refused(head + "(3E9.2)\nF 1\n1324\n", "line 6: the column pointer \"2\"");
  expect_refused("title\n1 1 1 1\nrse 2 2 2 2\n", "elemental");
  expect_refused("title\n1 1 1 1\nrua 2 2 1000000000000 0\n", "too short");
}

TEST(Archives, GiveTheMatrixAndNotItsRightHandSide) {
  const ScratchFolder folder;
  folder.write("m.mtx", small);
  folder.write("m_b.mtx", banner + "2 1 0\n");
  folder.write("other.mtx", small);
  run_in(folder, "tar czf m.tar.gz m_b.mtx m.mtx && tar cf two.tar m.mtx other.mtx && gzip -k m.mtx");
  EXPECT_EQ(load_matrix((folder.path() / "m.tar.gz").string(), 0), small_matrix);
  EXPECT_EQ(load_matrix((folder.path() / "m.mtx.gz").string(), 0), small_matrix);
  expect_file_refused(folder.path() / "two.tar", "unpack it and name one");
}

TEST(Archives, DamageAndBombsAreRefused) {
  const ScratchFolder folder;
  folder.write("m.mtx", small);
  run_in(folder,
         "gzip m.mtx && head -c -12 m.mtx.gz > cut.gz && (head -c -8 m.mtx.gz; printf 12345678) > crc.gz && "
         "yes | head -c 4M | gzip > part && for i in $(seq 100); do cat part; done > bomb.gz");
  expect_file_refused(folder.path() / "cut.gz", "unexpected end of file");
  expect_file_refused(folder.path() / "crc.gz", "incorrect data check");
  expect_file_refused(folder.path() / "bomb.gz", "expands more than");
  expect_file_refused(folder.write("empty.mtx", ""), "is empty");
  expect_file_refused(folder.path() / "absent.mtx", "No such file");
  expect_file_refused(folder.path(), "Is a directory");
  expect_file_refused("laplace2:10", "laplace2d");
}

TEST(Vectors, ReadBackExactly) {
  const ScratchFolder folder;
  for (const sparse::Values& vector : {sparse::Values{{0.1, 0, -1e-300}}, sparse::Values{{1 / 3.0, 2}, {0, -7e200}}}) {
    write_vector(folder.path() / "v.mtx", vector);
    EXPECT_EQ(read_vector(folder.path() / "v.mtx"), vector);
  }
  EXPECT_THAT(read_vector(folder.write("row.mtx", banner + "1 3 1\n1 2 5\n")).real, ElementsAre(0, 5, 0));
  EXPECT_THAT([&] { read_vector(folder.write("m.mtx", small)); }, ThrowsMessage<Error>(HasSubstr("2 by 3")));
}

TEST(ReferenceData, FormatTestsGiveTheirExpectedReadings) {
  const auto folder = shared_path("data/matrix-market");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no reference data";
  const auto readings = nlohmann::json::parse(std::ifstream(folder / "expected.json"));
  for (const auto& [name, expected] : readings.items()) {
    SCOPED_TRACE(name);
    if (expected.contains("reject")) {
      expect_file_refused(folder / name, ", line ");
      continue;
    }
    Warnings warnings;
    const sparse::Matrix matrix = load_matrix((folder / name).string(), 0, &warnings);
    EXPECT_TRUE(!name.starts_with("lenient") || !warnings.empty());
    std::vector real(matrix.rows, std::vector<double>(matrix.cols));
    auto imag = real;
    const nlohmann::json zeros = real;
    for (sparse::Index i = 0; i < matrix.rows; ++i) {
      for (std::int64_t k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k) {
        real[i][matrix.col[k]] = matrix.values[k].real();
        imag[i][matrix.col[k]] = matrix.values[k].imag();
      }
    }
    EXPECT_EQ(nlohmann::json(real), expected["re"]);
    EXPECT_EQ(nlohmann::json(imag), expected.value("im", zeros));
  }
}

TEST(ReferenceData, CollectionMatchesItsIndex) {
  const auto folder = shared_path("data/matrices");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no reference data";
  std::ifstream index(folder / "index.csv");
  std::string line;
  for (std::getline(index, line); std::getline(index, line);) {
    std::vector<std::string> cells;
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
    SCOPED_TRACE(cells[0]);
    const sparse::Matrix matrix = load_matrix((folder / cells[0]).string(), 0);
    EXPECT_EQ(matrix.nnz(), std::stoll(cells[5]));
    const sparse::Values y = sparse::multiply(matrix, sparse::default_vector(matrix.cols));
    double squares = 0;
    for (std::size_t i = 0; i < y.size(); ++i) squares += std::norm(y[i]);
    EXPECT_NEAR(std::sqrt(squares) / std::stod(cells[12]), 1, 1e-11);
    if (matrix.rows != matrix.cols) continue;
    EXPECT_EQ(sparse::level_sets(sparse::make_factor("pattern", matrix, false).matrix).count(), std::stoi(cells[11]));
  }
}

}  // namespace
}  // namespace wafersim::io
