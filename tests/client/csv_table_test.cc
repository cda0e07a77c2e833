#include "scene_file/csv_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

// The table as `name=1 2|name=3 <word>`, or the error.
std::string TableOf(const std::string& text) {
  const auto table = ReadCsvTable({.name = "d.csv", .text = text});
  if (!table.ok()) return std::string(table.status().message());
  return absl::StrJoin(table->columns, "|", [](std::string* out, const CsvColumn& column) {
    absl::StrAppend(out, column.name, "=");
    for (size_t row = 0; row < column.values.size(); ++row) {
      const double value = column.values[row];
      const bool word = std::isnan(value) && !column.cells.empty() && !column.cells[row].empty();
      absl::StrAppend(out, row > 0 ? " " : "",
                      word ? "<" + column.cells[row] + ">" : ExactText(value));
    }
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
           "Exported,2024-01-31\nt,x\n0,1.5\n0.5,-2\n",
           "Run 7 of 12\nt,x\n-,m\n0,1.5\n0.5,-2\n",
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

TEST(CsvTableTest, KeepsWordsForWhoeverReadsTheColumn) {
  EXPECT_EQ(TableOf("t,\"a \"\"note\"\"\",x\n0,\"fine,\ncalm\",1\n1,5\" wide,2\n2,7,3\n"),
            "t=0 1 2|a \"note\"=<fine,\ncalm> <5\" wide> 7|x=1 2 3");
  EXPECT_EQ(TableOf("t,x\n0,one\n1,2\n2,inf\n3,4\n"), "t=0 1 2 3|x=<one> 2 <inf> 4");
  EXPECT_EQ(TableOf("t,x\n#DIV/0!,1\n1,2\n"), "t=<#DIV/0!> 1|x=1 2");
  EXPECT_EQ(TableOf("id,t\ne\u0301,1\n\u00E9,2\n"), "id=<é> <é>|t=1 2");
}

TEST(CsvTableTest, DatesAreDataAndStayWhole) {
  EXPECT_EQ(TableOf("date\n2024-01-30\n2024-01-31\n"), "date=<2024-01-30> <2024-01-31>");
  EXPECT_EQ(TableOf("time\n2024-01-30 10:15\n"), "time=<2024-01-30 10:15>");
  EXPECT_EQ(TableOf("Report\n9 Apr 2021\n\nday;x\nApr 9, 2021;1,5\n"), "day=<Apr 9, 2021>|x=1.5");
  EXPECT_EQ(TableOf("t,x\n10:15:00,5\n"), "t=<10:15:00>|x=5");
}

TEST(CsvTableTest, TellsARowOfUnitsFromTheHeading) {
  EXPECT_EQ(TableOf("Time (h),y\nhours,mg\n1,2\n"), "Time (h)=1|y=2");
  EXPECT_EQ(TableOf("Time,y\n(min),(mg)\n1,2\n"), "Time (min)=1|y=2");
  EXPECT_EQ(TableOf("depth,y\n[m],[mg]\n1,2\n"), "depth=1|y=2");
}

TEST(CsvTableTest, RefusesWhatIsNoTable) {
  using testing::StartsWith;
  EXPECT_THAT(TableOf("t,x\n"), StartsWith("d.csv:1:1: the file has no rows"));
  EXPECT_THAT(TableOf("t,x\n0,1\n1,2,5\n"), StartsWith("d.csv:3:5: this row has 3 cells"));
  EXPECT_THAT(TableOf("t\n0,5\n1,5\n"), StartsWith("d.csv:2:3: this row has 2 cells"));
  EXPECT_THAT(TableOf("t\n1,200.25\n"), testing::HasSubstr("thousands separator"));
}

TEST(CsvTableTest, ReadsThousandsWhereTheFileShowsThem) {
  for (const char* text :
       {"t,x\n0,950\n1,\"1,200.25\"\n2,\"-3,000\"\n", "t;x\n0;950\n1;1.200,25\n2;-3.000\n",
        "t;x\n0;950\n1;1 200,25\n2;-3\u00A0000\n", "t\tx\n0\t950\n1\t1'200.25\n2\t-3\u202F000\n"}) {
    EXPECT_EQ(TableOf(text), "t=0 1 2|x=950 1200.25 -3000") << text;
  }
  EXPECT_EQ(TableOf("t;x\n0,5;900\n1;1.089\n"), "t=0.5 1|x=900 1089");
  EXPECT_EQ(TableOf("t;x\n0;1,234,567\n1;12,34,567\n2;1,234\n"), "t=0 1 2|x=1234567 1234567 1234");
}

TEST(CsvTableTest, ReadsDecimalsWhereTheFileShowsThem) {
  for (const char* text : {"t;x\n0;900\n1;1.0890\n", "t,x\n0,900\n1,1.089\n"})
    EXPECT_EQ(TableOf(text), "t=0 1|x=900 1.089") << text;
  EXPECT_EQ(TableOf("t;x\n0.5;900\n1;1.089\n"), "t=0.5 1|x=900 1.089");
  EXPECT_EQ(TableOf("t;x\n0;1\n1;1,089\n"), "t=0 1|x=1 1.089");
  EXPECT_EQ(TableOf("t;x\n0;2500\n1;1.089\n"), "t=0 1|x=2500 1.089");
}

TEST(CsvTableTest, NeverGuessesWhatAMarkMeans) {
  EXPECT_EQ(TableOf("t,x\n0,\"1,234\"\n"), "t=0|x=<1,234>");
  EXPECT_EQ(TableOf("t;x\n0;1.234\n"), "t=0|x=<1.234>");
  EXPECT_EQ(TableOf("t;x\n0;900\n1;1,089\n"), "t=0 1|x=900 <1,089>");
  EXPECT_EQ(TableOf("t\tx\n0\t900\n1\t1.089\n"), "t=0 1|x=900 <1.089>");
  EXPECT_EQ(TableOf("t;x\n0,5;1\n1;1.234\n"), "t=0.5 1|x=1 <1.234>");
  EXPECT_EQ(TableOf("t;x\n0;1.5\n1;1,234\n2;2,5\n3;3.5\n"), "t=0 1 2 3|x=1.5 <1,234> <2,5> 3.5");
}

TEST(CsvTableTest, LeavesOutTotals) {
  for (const char* total :
       {"Total,10,14", "Grand Total,,14", "Mean:,2.5,3.5", "Summe,10,14", ",,14"}) {
    const std::string text = absl::StrCat("id,t,x\nA,1,2\nA,2,3\nB,3,4\nB,4,5\n", total);
    EXPECT_EQ(TableOf(text), "id=<A> <A> <B> <B>|t=1 2 3 4|x=2 3 4 5") << total;
    EXPECT_THAT(ReadCsvTable({.name = "d.csv", .text = text}).value().warning,
                testing::StartsWith("d.csv:6:1: this row sums up others"));
  }
  EXPECT_EQ(TableOf("t,x\n0,1\n1,3\nMin,1\nAverage,2\nStd dev,1.4\n"), "t=0 1|x=1 3");
  EXPECT_EQ(TableOf("t,x\n0,1\n1,2\nTotal,3\n"), "t=0 1|x=1 2");
  EXPECT_EQ(TableOf("x,id\n1,A\n2,A\n3,Total\n4,B\n5,B\n9,Total\n"),
            "x=1 2 4 5|id=<A> <A> <B> <B>");
}

TEST(CsvTableTest, KeepsASeriesThatIsNamedTotal) {
  EXPECT_EQ(TableOf("id,t\nfree,1\nfree,2\ntotal,3\ntotal,4\n"),
            "id=<free> <free> <total> <total>|t=1 2 3 4");
}

}  // namespace
}  // namespace hooke::client
