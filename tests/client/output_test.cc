#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "client/cli/reports.h"
#include "client/cli/sample_formatter.h"

namespace hooke::client {
namespace {

v1::SampleChunk Chunk(int count, const std::vector<std::string>& names,
                      const std::vector<double>& values) {
  v1::SampleChunk chunk;
  chunk.set_column_count(count);
  chunk.mutable_columns()->Add(names.begin(), names.end());
  chunk.mutable_values()->Add(values.begin(), values.end());
  return chunk;
}

std::string Formatted(Format format, bool single, const std::vector<std::string>& names,
                      const std::vector<double>& values) {
  return SampleFormatter(format, single)
      .Add(Chunk(static_cast<int>(names.size()), names, values))
      .value();
}

TEST(SampleFormatterTest, GivesOnlyWholeLines) {
  SampleFormatter formatter(Format::kCsv, /*single=*/false);
  EXPECT_EQ(formatter.Add(Chunk(3, {"t", "x"}, {})).value(), "");
  EXPECT_EQ(formatter.Add(Chunk(3, {"x'"}, {0, 0.1 + 0.2})).value(), "t,x,x'\n");
  EXPECT_EQ(formatter.Add(Chunk(0, {}, {5e-324, 1})).value(), "0,0.30000000000000004,5e-324\n");
}

TEST(SampleFormatterTest, RefusesValuesBeforeTheHeader) {
  EXPECT_FALSE(SampleFormatter(Format::kCsv, false).Add(Chunk(2, {"t"}, {1})).ok());
}

TEST(SampleFormatterTest, JsonStaysValid) {
  EXPECT_EQ(Formatted(Format::kJson, false, {"a\"\\\t", "θ"},
                      {-std::numeric_limits<double>::infinity(), std::nan("")}),
            "{\"a\\\"\\\\\\t\": null, \"θ\": null}\n");
}

TEST(SampleFormatterTest, CsvIsSafeInASpreadsheet) {
  EXPECT_EQ(Formatted(Format::kCsv, false, {"=1+1", "a,\"b\""}, {-1, -std::nan("")}),
            "'=1+1,\"a,\"\"b\"\"\"\n-1,nan\n");
}

TEST(SampleFormatterTest, TablesLineUp) {
  EXPECT_EQ(Formatted(Format::kTable, false, {"θ", "a_rather_long_name"}, {1.0 / 3, -2}),
            "            θ a_rather_long_name\n    0.3333333                 -2\n");
  EXPECT_EQ(Formatted(Format::kTable, true, {"t", "θ'"}, {1, 1.0 / 3}),
            "t   1\nθ'  0.3333333333333333\n");
}

TEST(ReportsTest, ListsKeepTheirShape) {
  v1::Gradient gradient;
  gradient.set_cost(0.5);
  v1::NamedValues& matrix = *gradient.add_gradient();
  matrix.set_name("m");
  for (const double value : {1, 2}) matrix.add_values(value);
  for (const int length : {2, 1}) matrix.add_shape(length);
  EXPECT_EQ(FormatGradient(gradient, Format::kJson),
            "{\"cost\": 0.5, \"gradient\": {\"m\": [[1], [2]]}}\n");
  EXPECT_EQ(FormatGradient(gradient, Format::kCsv),
            "name,value\ncost,0.5\nd cost / d m[0][0],1\nd cost / d m[1][0],2\n");
}

TEST(ReportsTest, AFailedMethodHasNoFigures) {
  v1::Comparison comparison;
  comparison.add_methods()->set_method("euler");
  comparison.mutable_methods(0)->set_failure("blew up, badly");
  EXPECT_EQ(FormatComparison(comparison, Format::kCsv),
            "method,error,order,drift,evaluations,steps,seconds,failure\n"
            "euler,,,,,,,\"blew up, badly\"\n");
}

}  // namespace
}  // namespace hooke::client
