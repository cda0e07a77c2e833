#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "scene_file/overrides.h"
#include "tests/client/folder.h"
#include "tests/client/scenes.h"

namespace hooke::client {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string Blamed(const SceneFile& file, const Place& place) {
  const std::string message(file.Blame(place, "why").message());
  return message.substr(0, message.find('\n'));
}

absl::StatusOr<std::string> Set(const std::string& text, SceneFile& file) {
  const absl::StatusOr<v1::Parameter> setting = ParseSetting(text);
  return setting.ok() ? ApplySetting(*setting, file.scene()) : setting.status();
}

// The text that Save writes for `text` after `change`.
std::string Saved(const std::string& text, const std::function<void(SceneFile&)>& change) {
  const ScratchFolder folder;
  SceneFile file = ParseScene(text).value();
  change(file);
  EXPECT_TRUE(file.Save("out.yaml").ok());
  EXPECT_EQ(Summary(SceneFile::Read("out.yaml")), file.scene().ShortDebugString());
  return ReadFile("out.yaml");
}

std::string SavedWith(const std::string& text, const std::string& setting) {
  return Saved(text, [&](SceneFile& file) { EXPECT_TRUE(Set(setting, file).ok()); });
}

TEST(SceneFileTest, PlacesAnOffsetInEveryStyleOfScalar) {
  for (const auto& [text, place] : std::vector<std::pair<std::string, std::string>>{
           {"lagrangian: θ' + Q", "1:18"},
           {"lagrangian: a +\n\n    Q", "3:5"},
           {"lagrangian: &name !!str a + Q", "1:29"},
           {"lagrangian: 'x'''' + Q'", "1:22"},
           {R"(lagrangian: "\u03b8\t\"\x20\\ Q")", "1:31"},
           {"lagrangian: \"a \\\n  + Q\"", "2:5"},
           {"lagrangian: |  # Q\n  a # b\n\n    Q\n", "4:5"},
           {R"({"lagrangian": "\ud835\udf03 Q"})", "1:30"},
           {"lagrangian: >-\n  a\n  b Q\n", "3:5"},
       }) {
    const SceneFile file = ParseScene(text).value();
    const int offset = static_cast<int>(file.scene().lagrangian().find('Q'));
    EXPECT_EQ(Blamed(file, {"lagrangian", offset}), "s.yaml:" + place + ": why") << text;
  }
}

TEST(SceneFileTest, PlacesAFieldOrTheNearestAroundIt) {
  const SceneFile file =
      ParseScene(
          "name: a\nparameters:\n  k: 1\n  rest: [1, 2+b]\nequations: |\n  a = (\n  b = 1\n"
          "time: {every: 1}\n")
          .value();
  EXPECT_EQ(Blamed(file, {"parameters[1].name"}), "s.yaml:4:3: why");
  EXPECT_EQ(Blamed(file, {"parameters[0].value.expression"}), "s.yaml:3:6: why");
  EXPECT_EQ(Blamed(file, {"parameters[1].value.items[1].expression", 2}), "s.yaml:4:15: why");
  EXPECT_EQ(Blamed(file, {"equations[0]", 5}), "s.yaml:6:8: why");
  EXPECT_EQ(Blamed(file, {"time.until", 3}), "s.yaml:8:1: why");
  EXPECT_EQ(Blamed(file, {"integrator.dt"}), "s.yaml:1:1: why");
}

TEST(SceneFileTest, BlamesAFlagForWhatItSet) {
  SceneFile file = ParseScene("parameters: {r: [1, 2]}").value();
  file.Attribute(Set("r[1]=q", file).value(), "--set r[1]=q");
  EXPECT_EQ(Blamed(file, {"parameters[0].value.items[1].expression", 0}), "--set r[1]=q: why");
  EXPECT_EQ(Blamed(file, {"parameters[0].value.items[0].expression", 0}), "s.yaml:1:18: why");
}

TEST(SceneFileTest, SetsParametersEntriesAndStartingValues) {
  SceneFile file =
      ParseScene("parameters: {k: 1, m: [[1, 2]], 'u[i]': 0 for i in 0..1}\ninitial: {x: 1}")
          .value();
  for (const char* text : {"k = 2*pi", "m[0][1]=5", "u=[max(1, 2), m[0][0]]", "x=3", "x'=4"}) {
    EXPECT_TRUE(Set(text, file).ok()) << text;
  }
  EXPECT_EQ(file.scene().ShortDebugString(),
            Summary(ParseScene("parameters: {k: 2*pi, m: [[1, 5]], u: ['max(1, 2)', 'm[0][0]']}\n"
                               "initial: {x: 3, x': 4}")));
}

TEST(SceneFileTest, RefusesABadSetting) {
  SceneFile file = ParseScene("parameters: {mass: 1, rest: [1, 2]}\ninitial: {x: 1}").value();
  const auto error = [&](const char* text) { return Set(text, file).status().ToString(); };
  EXPECT_THAT(error("mas=1"), HasSubstr("did you mean `mass`?"));
  EXPECT_THAT(error("rest[2]=1"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(error("mass[0]=1"), HasSubstr("as a whole"));
  EXPECT_THAT(error("mass"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(error("rest=[1,,2]"), HasSubstr("missing"));
  EXPECT_THAT(error("rest=[1,2"), HasSubstr("balance"));
  EXPECT_THAT(error("x=[1]"), HasSubstr("not from a list"));
}

TEST(SceneFileTest, LoadsDataFilesBesideTheSceneAndPlacesErrorsInThem) {
  const ScratchFolder folder;
  folder.Write("in/s.yaml", "tables: {f: {file: d.csv}}\nevents: [{at: {file: e.csv}}]");
  folder.Write("in/d.csv", "Title\nt,x\n0,1\n\n2,3\n");
  EXPECT_THAT(Summary(SceneFile::Read("in/s.yaml")),
              StartsWith("in/s.yaml:2:22: cannot read in/e.csv"));
  folder.Write("in/e.csv", "t,dose\n4,5 mg\n");
  const SceneFile file = SceneFile::Read("in/s.yaml").value();
  EXPECT_EQ(file.scene().tables(0).data(1).ShortDebugString(), R"(name: "x" values: 1 values: 3)");
  EXPECT_EQ(Blamed(file, {"tables[0].data[1].values[1]"}), "in/d.csv:5:3: why");
  EXPECT_EQ(Blamed(file, {"tables[0].data"}), "in/d.csv:1:1: why");
  EXPECT_EQ(Blamed(file, {"events[0].at.data[1].values[0]"}), "in/e.csv:2:3: why");
}

TEST(SceneFileTest, SavingChangesOnlyTheValues) {
  EXPECT_EQ(SavedWith("# a\nparameters: {k: 'x''', m: 1.0}  # b\n", "k=2"),
            "# a\nparameters: {k: 2, m: 1.0}  # b\n");
  EXPECT_EQ(SavedWith("parameters:\n  r:\n  - 1  # a\n  - 2  # b\n", "r=[3,-4e-05]"),
            "parameters:\n  r:\n  - 3  # a\n  - -4e-05  # b\n");
  EXPECT_EQ(SavedWith("parameters:\n  r:\n  - 1\n  - 2\nname: a\n", "r=[max(1,2)]"),
            "parameters:\n  r:\n    [\"max(1,2)\"]\nname: a\n");
  EXPECT_EQ(SavedWith("parameters:\n  u[i]: 0 for i in 0..1  # a\n", "u=[1,2]"),
            "parameters:\n  u: [1, 2]  # a\n");
  EXPECT_EQ(SavedWith("parameters: {a: &v 1, b: *v}  # c\n", "b=2"),
            "parameters: {a: &v 1, b: 2}  # c\n");
}

TEST(SceneFileTest, AListKeepsIndicesThatDoNotStartAtZero) {
  const std::string saved =
      SavedWith("parameters:\n  w[i][j]: sum(k for k in 0..1) for j in n-1..n for i in 1..1  # a\n",
                "w=[[1,2]]");
  EXPECT_EQ(saved,
            "parameters:\n"
            "  w[i][j]: \"w_values[i - 1][j - (n-1)] for j in n-1..n for i in 1..1\"  # a\n"
            "  w_values: [[1, 2]]\n");
  EXPECT_EQ(SavedWith(saved, "w=[[1,3]]"), saved.substr(0, saved.size() - 4) + "3]]\n");
}

TEST(SceneFileTest, SavingAddsAndClearsFields) {
  const auto change = [](SceneFile& file) {
    file.scene().mutable_integrator()->clear_tableau();
    file.scene().mutable_integrator()->set_method("rk4");
    file.scene().mutable_time()->set_until("2*pi");
  };
  EXPECT_EQ(Saved("integrator:\n  tableau: {b: [1]}  # a\n", change),
            "integrator:\n  tableau: null  # a\n  method: rk4\ntime: {until: \"2*pi\"}\n");
  EXPECT_EQ(Saved("time:\nintegrator: {}  # a", change),
            "time: {until: \"2*pi\"}\nintegrator: {method: rk4}  # a");
  EXPECT_EQ(Saved(R"({"time": {"start": 1}})", change),
            R"({"time": {"start": 1, "until": "2*pi"}, "integrator": {"method": "rk4"}})");
}

TEST(SceneFileTest, SavingLeavesTheAliasesOfAChangedValueAlone) {
  EXPECT_EQ(SavedWith("parameters: {a: &v 1, b: *v}", "a=2"), "parameters: {a: 2, b: 1}\n");
}

TEST(SceneFileTest, SavingElsewhereKeepsDataFilesInReach) {
  const ScratchFolder folder;
  folder.Write("in/s.yaml", "tables: {f: {file: d.csv}}  # a\n");
  folder.Write("in/d.csv", "0,1\n");
  std::filesystem::create_directory("out");
  EXPECT_TRUE(SceneFile::Read("in/s.yaml").value().Save("out/s.yaml").value());
  EXPECT_EQ(ReadFile("out/s.yaml"), "tables: {f: {file: \"../in/d.csv\"}}  # a\n");
}

}  // namespace
}  // namespace hooke::client
