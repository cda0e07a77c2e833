// Tables, events and fits that read their files as people save them.
#include "tests/client/folder.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

class DataFilesTest : public testing::Test {
 protected:
  // The integral of the table `flow` up to `until`.
  std::string Flow(const std::string& csv, const std::string& keys = "", double until = 10) {
    folder_.Write("d.csv", csv);
    return absl::StrCat("tables: {flow: {file: d.csv", keys, "}}\nequations: [v' = flow(t)]\n",
                        "initial: {v: 0}\ntime: {until: ", until, "}\n");
  }

  // Adds up the doses, and keeps the time of the last.
  std::string Doses(const std::string& csv, const std::string& keys = "") {
    folder_.Write("d.csv", csv);
    return absl::StrCat("discrete: {given: 0, last: -1}\nequations: [x' = 0]\ninitial: {x: 0}\n",
                        "time: {until: 1e7}\nevents: [{at: {file: d.csv", keys,
                        "}, set: {given: given + dose, last: t}}]\n");
  }

  std::string Line(const std::string& csv, const std::string& keys = "") {
    folder_.Write("d.csv", csv);
    return absl::StrCat("parameters: {speed: 0}\nequations: [x' = speed]\ninitial: {x: 0}\n",
                        "optimize: {vary: [speed], fit: {file: d.csv", keys, "}}\n");
  }

  static double Speed(const std::string& scene) { return OptimumOf(scene).parameters(0).values(0); }

  client::ScratchFolder folder_;
};

TEST_F(DataFilesTest, ATableFindsItsColumns) {
  for (const char* csv : {
           "0,100\n10,300\n",
           "a,b\n0,100\n10,300\n",
           ",time,flow\n0,0,100\n1,10,300\n",
           ",a,b\n0,0,100\n1,10,300\n",
           ",t,q\n4,0,100\n9,10,300\n",
           "Unnamed: 0,a,b\n0,0,100\n1,10,300\n",
           "time,temp,flow\n0,20,100\n10,hot,300\n",
           "T (K),Flow [l/s],Time (s)\n20,100,0\n22,300,10\n",
           "flow,depth\n100,0\n300,10\n",
           "q,time\n100,0\n300,10\n",
           "depth,T\n0,100\n10,300\n",
           "site,a,b\nnorth,0,100\nnorth,10,300\n",
       }) {
    EXPECT_NEAR(Last(Flow(csv))["v"], 2000, 1e-6) << csv;
  }
}

TEST_F(DataFilesTest, ATableAsksForColumnsThatItsFileDoesNotShow) {
  for (const char* csv :
       {"a,b,c\n0,20,100\n10,22,300\n", "0,20,100\n10,22,300\n",
        ",temp,flow\n0,20,100\n10,22,300\n", "t,flow (a),flow (b)\n0,1,100\n10,2,300\n"}) {
    EXPECT_THAT(Refusal(Flow(csv)), HasSubstr("`columns")) << csv;
    EXPECT_NEAR(Last(Flow(csv, ", columns: [1, 3]"))["v"], 2000, 1e-6) << csv;
  }
  const std::string csv = "c,b,A (s)\n100,20,0\n300,22,10\n";
  EXPECT_NEAR(Last(Flow(csv, ", columns: [a, c]"))["v"], 2000, 1e-6);
  EXPECT_THAT(Refusal(Flow(csv, ", columns: [a, d]")), HasSubstr("no column `d`"));
  EXPECT_THAT(Refusal(Flow(csv, ", columns: [a]")), HasSubstr("names two"));
}

TEST_F(DataFilesTest, ACellThatIsReadMustBeANumber) {
  EXPECT_THAT(Refusal(Flow("t,x\n0,1\n\n1,2\n5,eleven\n")),
              HasSubstr("d.csv:5:3: `eleven` in column `x`"));
  EXPECT_THAT(Refusal(Flow("0,1\n1,inf\n2,3\n")), HasSubstr("d.csv:2:3: `inf` in column 2"));
  EXPECT_THAT(Refusal(Flow("t,x\n0,\"1,200\"\n")), HasSubstr("thousands separator"));
  EXPECT_THAT(Refusal(Doses("t,dose\n4,5 mg\n")), HasSubstr("d.csv:2:3: `5 mg`"));
}

TEST_F(DataFilesTest, AnEventFindsItsColumns) {
  for (const char* csv : {"Dose (mg),Time (h),note\n5,2,first\n7,30,\n",
                          ",day,dose\n0,2,5\n1,30,7\n", "day,dose\n2,5\n30,7\nTotal,12\n"}) {
    Sample end = Last(Doses(csv));
    EXPECT_EQ(end["given"], 12) << csv;
    EXPECT_EQ(end["last"], 30) << csv;
  }
  EXPECT_EQ(
      Last(Doses("Amount given,Day\n5,2\n", ", columns: {t: Day, dose: Amount given}"))["given"],
      5);
  EXPECT_THAT(Refusal(Doses("t,dose (mg),dose (ml)\n1,2,3\n")), HasSubstr("`columns`"));
}

TEST_F(DataFilesTest, DatesAndClockTimesCountFromTheEarliest) {
  struct Case {
    const char* first;
    const char* second;
    double apart;
  };
  for (const auto& [first, second, apart] : std::vector<Case>{
           {"2024-02-28", "2024-03-01", 2},
           {"2023/2/28", "2023/3/1", 1},
           {"28.02.2024", "1.3.2024", 2},
           {"2/28/2024", "3/1/2024", 2},
           {"28 Feb 2024", "March 1, 2024", 2},
           {"28-Feb-24", "01-Mar-24", 2},
           {"2024-02", "2024-03", 29},
           {"20240228", "20240301", 2},
           {"2024-02-28", "2024-02-28 00:01", 60},
           {"2024-12-31T23:59:59.5", "2025-01-01T00:00:01", 1.5},
           {"2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+0200", 3600},
           {"2024-01-01T00:00:00Z", "2024-01-01 05:30:10 +05:30", 10},
           {"2/28/2024 12:30 AM", "2/28/2024 1:00:05 PM", 45005},
           {"9:15", "10:15:02,25", 3602.25},
           {"23:00:00", "36:00:00", 46800},
           {"59:30.5", "75:00.0", 929.5},
       }) {
    EXPECT_EQ(Last(Doses(absl::StrCat("date;dose\n", first, ";1\n", second, ";1\n")))["last"],
              apart)
        << first;
  }
  EXPECT_EQ(Last(Doses("date,dose\n2024-03-01,1\n2024-02-28,1\n", ", unit: h"))["last"], 48);
  EXPECT_EQ(Last(Doses("Date,Time,dose\n2024-01-30,23:50,1\n2024-01-31,00:10,1\n"))["last"], 1200);
  EXPECT_EQ(Last(Doses("date (mm/dd/yyyy),dose\n01/02/2024,1\n01/03/2024,1\n"))["last"], 1);
  EXPECT_EQ(Last(Doses("time (mm:ss),dose\n00:30,1\n75:00,1\n"))["last"], 4470);
  EXPECT_EQ(Last(Doses("time (min),dose\n90,1\n", ", unit: h"))["last"], 1.5);
}

TEST_F(DataFilesTest, TheWholeColumnShowsWhatItsTimesMean) {
  EXPECT_EQ(Last(Doses("time,dose\n0:00,1\n0:45.5,1\n1:00,1\n"))["last"], 60);
  EXPECT_EQ(Last(Doses("time (min),dose\n0:00,1\n1:30,1\n"))["last"], 90);
  EXPECT_EQ(Last(Doses("t,dose\n0 days 01:00:00,1\n1 days 02:30:00,1\n", ", unit: h"))["last"],
            26.5);
  EXPECT_EQ(Last(Doses("t,dose\n1 days,1\n3 days,1\n"))["last"], 3);
  EXPECT_THAT(Refusal(Doses("time,dose\n08:00,1\n20:00,1\n08:00,1\n")), HasSubstr("next day"));
  EXPECT_NEAR(
      Speed(Line("id,time,x\nA,8:00,0\nA,9:00,3\nB,8:00,0\nB,10:00,6\n", ", by: id, unit: h")), 3,
      1e-8);
}

TEST_F(DataFilesTest, PlainTimesAreConvertedOrRefused) {
  for (const char* heading : {"Time,dose\n(min),(mg)", "Time,dose\nmin,mg", "time_min,dose",
                              "t/min,dose", "Minutes,dose"})
    EXPECT_EQ(Last(Doses(absl::StrCat(heading, "\n30,1\n"), ", unit: h"))["last"], 0.5) << heading;
  EXPECT_THAT(Refusal(Doses("time,dose\n30,1\n", ", unit: h")), HasSubstr("no unit"));
  folder_.Write("e.csv", "Time (h),push\n0,0\n1,10\n");
  const std::string minutes = Doses("Time (min),dose\n30,1\n");
  EXPECT_EQ(Last(minutes + "tables: {push: {file: e.csv, unit: h}}")["last"], 0.5);
  EXPECT_THAT(Refusal(minutes + "tables: {push: {file: e.csv}}"), HasSubstr("`unit: h`"));
}

TEST_F(DataFilesTest, TimesThatCouldMeanTwoThingsAreRefused) {
  for (const auto& [rows, cause] : std::vector<std::pair<std::string, std::string>>{
           {"01/02/2024,1\n01/03/2024,1", "d.csv:2:1: `01/02/2024` in column `date` is ambiguous"},
           {"13/02/2024,1\n02/14/2024,1", "the other way round"},
           {"13/02/24,1", "which number is the year"},
           {"2023-02-28,1\n2023-02-29,1",
            "d.csv:3:1: `2023-02-29` in column `date` is not a valid"},
           {"23:50,1\n00:10,1", "next day"},
           {"45:10,1", "minutes and seconds"},
           {"2024-01-01T00:00Z,1\n2024-01-01T05:00,1", "time zone"},
           {"45321,1\n45322,1", "`time.start`"},
       }) {
    EXPECT_THAT(Refusal(Doses("date,dose\n" + rows)), HasSubstr(cause));
  }
  EXPECT_THAT(Refusal(Doses("t,dose\n1,1\n", ", unit: fortnight")), HasSubstr("one of s, min"));
}

TEST_F(DataFilesTest, TheFilesOfASceneShareOneClock) {
  folder_.Write("e.csv", "date,push\n2024-01-01,0\n2024-01-11,10\n");
  const std::string table = "tables: {push: {file: e.csv}}\noutputs: {p: push(last)}";
  Sample end = Last(Doses("date,dose\n2024-01-04 12:00,1\n", ", unit: h") + table);
  EXPECT_EQ(end["last"], 84);
  EXPECT_DOUBLE_EQ(end["p"], 3.5);
  EXPECT_THAT(Refusal(Doses("time,dose\n12:00,1\n") + table), HasSubstr("one clock"));
}

TEST_F(DataFilesTest, AFitReadsUnitsDatesAndTotals) {
  for (const char* csv : {"Time (h),X [mg/L]\n0,0\n2,6\n", "date,x\n2024-02-28,0\n2024-03-01,6\n",
                          "id,t,x\nA,1,3\nA,2,6\nTotal,3,10\n", "t,x,x (sd)\n1,3,50\n2,6,50\n"}) {
    EXPECT_NEAR(Speed(Line(csv)), 3, 1e-8) << csv;
  }
  // The weights are 1 and 1/4, so the speed is (1*3 + 2*10/4)/(1 + 4/4).
  EXPECT_NEAR(Speed(Line("time,x (m),SD (m)\n8:00,0,1\n9:00,3,1\n10:00,10,1\n",
                         ", unit: h, sigma: 'sd*max(t, 1)'")),
              4, 1e-8);
  EXPECT_THAT(Refusal(Line("t,x (mean),x (sd)\n1,3,1\n")), HasSubstr("`columns`"));
}

TEST_F(DataFilesTest, AFitFarFromZeroNeedsAStart) {
  const std::string scene = Line("t,x\n1990,0\n1992,6\n");
  EXPECT_THAT(Refusal(scene), HasSubstr("`time.start`"));
  EXPECT_NEAR(Speed(scene + "time: {start: 1990}"), 3, 1e-8);
  EXPECT_NEAR(Speed(Line("t,x\n5,15\n6,18\n")), 3, 1e-8);
  EXPECT_NEAR(Speed(Line("t,x\n24,72\n")), 3, 1e-8);
}

}  // namespace
}  // namespace hooke
