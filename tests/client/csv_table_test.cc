#include "scene_file/csv_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hooke::client {
namespace {

// The table as `name=1 2|name=3 4`, or the error.
std::string TableOf(const std::string& text) {
  const auto columns = ReadCsvTable({.name = "d.csv", .text = text});
  if (!columns.ok()) return std::string(columns.status().message());
  return absl::StrJoin(*columns, "|", [](std::string* out, const CsvColumn& column) {
    absl::StrAppend(out, column.name, "=", absl::StrJoin(column.values, " "));
  });
}

TEST(CsvTableTest, ReadsOneTableHoweverItWasSaved) {
  for (const char* text : {
           "t,x\n0,1.5\n0.5,-2\n",
           "t,x\n0,1.5\n0.5,-2",
           "t;x\n0;1,5\n0,5;-2\n",
           "t;x\n0;1.5\n0.5;-2\n",
           "t\tx\n0\t1,5\n0,5\t-2\n",
           "t|x\n0|1.5\n0.5|-2\n",
           "  t    x\n  0  1.5\n0.5   -2  \n",
           "sep=;\nt;x\n0;1,5\n0,5;-2\n",
           " t , x \n 0 ,\t+1.5\n5E-1, \u22122\n",
           "\"t\",\"x\"\n\"0\",\"1,5\"\n\"0,5\",\"-2\"\n",
           "t,x,\n0,1.5,\n0.5,-2,\n",
           ",t,x\n,0,1.5\n,0.5,-2\n",
           "Cart on the track\n\nt,x\n0,1.5\n\n0.5,-2\n,\n",
           "Cart, second try\nRun,5\n2024\nt,x\n0,1.5\n0.5,-2\n",
           "Run 7 of 12\nt,x\ns,m\n0,1.5\n0.5,-2\n",
           "# made by a script\n# t,x\n0,1.5\n# a pause\n0.5,-2\n",
       }) {
    EXPECT_EQ(TableOf(text), "t=0 0.5|x=1.5 -2") << text;
  }
}

TEST(CsvTableTest, NeedsNoHeading) {
  EXPECT_EQ(TableOf("0,1.5\n2,3\n"), "=0 2|=1.5 3");
  EXPECT_EQ(TableOf("A title\n0,1.5\n2,3\n"), "=0 2|=1.5 3");
  EXPECT_EQ(TableOf("0,5;1,5\n1,5;2,5\n"), "=0.5 1.5|=1.5 2.5");
  EXPECT_EQ(TableOf("1\n2.5\n"), "=1 2.5");
}

TEST(CsvTableTest, MissingCellsAreNan) {
  EXPECT_EQ(TableOf("t,x\n0,\n1,NA\n2\n3,#N/A\n4,5\n"), "t=0 1 2 3 4|x=nan nan nan nan 5");
}

TEST(CsvTableTest, AColumnOfTextKeepsItsPosition) {
  EXPECT_EQ(TableOf("t,\"a \"\"note\"\"\",x\n0,\"fine,\ncalm\",1\n1,5\" wide,2\n2,7,3\n"),
            "t=0 1 2|a \"note\"=nan nan nan|x=1 2 3");
}

TEST(CsvTableTest, ABadCellIsPlaced) {
  using testing::StartsWith;
  EXPECT_THAT(TableOf("t,x\n0,1\n\n1,2\n5,eleven\n"),
              StartsWith("d.csv:5:3: `eleven` in column `x`"));
  EXPECT_THAT(TableOf("t,x\n0,one\n1,2\n2,3\n"), StartsWith("d.csv:2:3: `one`"));
  EXPECT_THAT(TableOf("0,one\n1,2\n2,3\n"), StartsWith("d.csv:1:3: `one` in column 2"));
  EXPECT_THAT(TableOf("t,x\n0,1\n1,inf\n"), StartsWith("d.csv:3:3: `inf`"));
  EXPECT_THAT(TableOf("t,x\n0,1\n1,2\nTotal,3\n"), StartsWith("d.csv:4:1: `Total`"));
  EXPECT_THAT(TableOf("t,x\n#DIV/0!,1\n1,2\n"), StartsWith("d.csv:2:1: `#DIV/0!`"));
  EXPECT_THAT(TableOf("t,x\n"), StartsWith("d.csv:1:1: the file has no rows"));
}

TEST(CsvTableTest, NeverGuessesWhatACommaMeans) {
  using testing::StartsWith;
  EXPECT_THAT(TableOf("t,x\n0,1\n1,2,5\n"), StartsWith("d.csv:3:5: this row has 3 cells"));
  EXPECT_THAT(TableOf("t\n0,5\n1,5\n"), StartsWith("d.csv:2:3: this row has 2 cells"));
  EXPECT_THAT(TableOf("t,x\n0,\"1,234\"\n"), StartsWith("d.csv:2:4: cannot tell"));
  EXPECT_THAT(TableOf("t;x\n0,5;1\n1;1.234\n"), StartsWith("d.csv:3:3: cannot tell"));
}

TEST(CsvTableTest, WarnsOfAMarkThatMaySeparateThousands) {
  const auto warnings = [](const std::string& text) {
    const auto columns = ReadCsvTable({.name = "d.csv", .text = text}).value();
    return columns[0].warning + columns[1].warning;
  };
  using testing::StartsWith;
  EXPECT_THAT(warnings("t;x\n0;900\n1;990\n2;1.089\n3;1.198\n"),
              StartsWith("d.csv:4:3: `1.089` is read as a decimal, but may mean 1089;"));
  EXPECT_THAT(warnings("t;x\n-1.000;5\n"), StartsWith("d.csv:2:1: `-1.000`"));
  EXPECT_THAT(warnings("t\tx\n0\t900\n1\t1.089\n"), StartsWith("d.csv:3:3: `1.089`"));
  EXPECT_THAT(warnings("t;x\n0;900\n1;1,089\n"), StartsWith("d.csv:3:3: `1,089`"));
  for (const char* text : {"t;x\n0;900\n1;1.0890\n2;1.198\n", "t;x\n0.5;900\n1;1.089\n",
                           "t;x\n0;0.900\n1;1.089\n", "t;x\n0;1\n1;1,089\n", "t;x\n0;900\n1;1089\n",
                           "t,x\n0,900\n1,1.089\n", "t\tx\n100\t1\n200\t1.089\n"}) {
    EXPECT_EQ(warnings(text), "") << text;
  }
}

}  // namespace
}  // namespace hooke::client
