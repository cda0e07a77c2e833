#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "tests/client/scenes.h"

namespace hooke::client {
namespace {

std::string Read(const std::string& text) { return Summary(ParseScene(text)); }

void ExpectRefusal(const std::string& text, const std::string& place, const std::string& words) {
  EXPECT_THAT(Read(text), testing::AllOf(testing::StartsWith("s.yaml:" + place + ": "),
                                         testing::HasSubstr(words)))
      << text.substr(0, 200);
}

TEST(MessageReaderTest, ReadsTheShortSpellings) {
  EXPECT_EQ(Read("parameters: {k: 1.0, rest: [a, [2]]}"),
            R"(parameters { name: "k" value { expression: "1.0" } } parameters { name: "rest" )"
            R"(value { items { expression: "a" } items { items { expression: "2" } } } })");
  EXPECT_EQ(Read("equations: |\n  a = 1\n  b = 2\n"), R"(equations: "a = 1\nb = 2\n")");
  EXPECT_EQ(Read("events: [{at: 5, stop: yes}, {at: [1, 2]}]"),
            R"(events { at { times: "5" } stop: true } events { at { times: "1" times: "2" } })");
  EXPECT_EQ(Read("optimize: {vary: {a: {min: 0}, b: }}"),
            R"(optimize { vary { name: "a" min: "0" } vary { name: "b" } })");
  EXPECT_EQ(Read("optimize: {vary: a}"), Read("optimize: {vary: [a]}"));
  EXPECT_EQ(Read("initial:\n- x: 1\n- y: 2"), Read("initial: {x: 1, y: 2}"));
}

TEST(MessageReaderTest, ReadsTheJsonOfProtocolBuffers) {
  const auto file = ParseScene(
      "seed: -7\nparameters: {name: 1, value: [1, [2]]}\nintegrator: {max_dt: 1}\n"
      "tables: {f: {data: [{name: t, values: [0.1, nan]}]}}\nevents: [{at: 1, set: {x': 2}}]");
  ASSERT_TRUE(file.ok()) << file.status();
  std::string json;
  ASSERT_TRUE(google::protobuf::util::MessageToJsonString(file->scene(), &json).ok());
  ASSERT_THAT(json, testing::HasSubstr("maxDt"));
  EXPECT_EQ(Read(json), Summary(file));
}

TEST(MessageReaderTest, ReadsSurrogatePairsInJson) {
  EXPECT_EQ(Read(R"({"name": "\ud835\udf03 \\ud835\\udf03"})"), Read(R"(name: 𝜃 \ud835\udf03)"));
}

TEST(MessageReaderTest, ReadsEveryEscapeAsUtf8) {
  EXPECT_EQ(ParseScene(R"(name: "dose 5\_mg\N\xE9")").value().scene().name(),
            "dose 5\u00A0mg\u0085é");
  ExpectRefusal(R"(name: "a\0")", "1:7", "NUL");
  ExpectRefusal(R"(name: "C:\data")", "1:10", "starts an escape");
}

TEST(MessageReaderTest, ReadsEveryStyleOfScalarWhole) {
  for (const auto& [typed, value] : std::vector<std::pair<std::string, std::string>>{
           {"'x'''' = -x'", "x'' = -x"},
           {"'x'''''' =\n  \"\\\" + 1'", "x''' = \"\\\" + 1"},
           {"\"a\\\\\\\n  b c\"", "a\\b c"},
           {"|\n  a\n\n   b\n", "a\n\n b\n"},
       }) {
    EXPECT_EQ(ParseScene("name: " + typed).value().scene().name(), value);
  }
  EXPECT_THAT(ParseScene("name: >-\n  a\n\n   θ\n").value().scene().name(),
              testing::MatchesRegex("a\n+ θ"));
}

TEST(MessageReaderTest, AWholeNumberIsDecimal) {
  for (const char* ten : {"010", "+10", "'0010'", "10.0", "1e1", "0xA"})
    EXPECT_EQ(Read(absl::StrCat("seed: ", ten)), "seed: 10") << ten;
  EXPECT_EQ(Read("networks: {n: {seed: -09}}"), R"(networks { name: "n" seed: -9 })");
  EXPECT_EQ(Read("tables: {f: {data: [{values: 010}]}}"),
            R"(tables { name: "f" data { values: 10 } })");
  ExpectRefusal("seed: 9223372036854775808", "1:7", "a whole number");
}

TEST(MessageReaderTest, ForgivesLayoutThatHasOneMeaning) {
  EXPECT_EQ(
      Read(
          "conserved:\n  - a\n\t\n  - b\ninitial: {x: 1,# one\ny: 2\n\t# more\n}# two\nname: 'a'#"),
      Read("{conserved: [a, b], initial: {x: 1, y: 2}, name: a}"));
}

TEST(MessageReaderTest, KeepsScalarsAsTyped) {
  const auto file = ParseScene("initial: {no: on, y: 010, null: 1e3, ~: 0.10}");
  ASSERT_TRUE(file.ok()) << file.status();
  std::string pairs;
  for (const v1::Assignment& pair : file->scene().initial()) {
    absl::StrAppend(&pairs, pair.name(), "=", pair.value(), " ");
  }
  EXPECT_EQ(pairs, "no=on y=010 null=1e3 ~=0.10 ");
}

TEST(MessageReaderTest, AnEmptySectionIsAbsentButABlankValueIsAnError) {
  EXPECT_EQ(Read("parameters:\nevents:\nname: a\ntime: {until: null}\n---\n"),
            R"(name: "a" time { })");
  ExpectRefusal("time:\n  until:\n  every: 1", "2:3", "`until` has no value");
  ExpectRefusal("parameters:\n  k:\n  null: 1", "2:3", "`k` has no value");
  ExpectRefusal("world: {gravity: [0,,1]}", "1:21", "empty");
}

TEST(MessageReaderTest, ExpandsAliasesAndMerges) {
  EXPECT_EQ(Read("particles:\n- &p {name: a, mass: &m 2}\n- {<<: *p, name: b}\n- {mass: *m}"),
            Read("particles: [{name: a, mass: 2}, {name: b, mass: 2}, {mass: 2}]"));
}

TEST(MessageReaderTest, NamesTheNearestKey) {
  ExpectRefusal("name: a\nintial: {}", "2:1", "did you mean `initial`?");
  ExpectRefusal("particles:\n  - {name: θ, mas: 1}", "2:15", "did you mean `mass`?");
  ExpectRefusal("dt: 1", "1:1", "belongs under `integrator`");
  ExpectRefusal("time: {finish: 1}", "1:8", "start, until, every");
}

TEST(MessageReaderTest, RefusesRepeatedKeys) {
  ExpectRefusal("parameters:\n  k: 1\n  k: 2", "3:3", "first stands on line 2");
  ExpectRefusal("integrator: {max_dt: 1, maxDt: 2}", "1:25", "twice");
}

TEST(MessageReaderTest, RefusesTheWrongKindOfValue) {
  ExpectRefusal("seed: 1.5", "1:7", "a whole number");
  ExpectRefusal("particles: [{pinned: 2}]", "1:22", "`true` or `false`");
  ExpectRefusal("time: 10", "1:7", "`key: value` pairs for `time`");
  ExpectRefusal("outputs: {a: [1]}", "1:14", "a single value for `a`");
  ExpectRefusal("- a", "1:1", "found a list");
}

TEST(MessageReaderTest, SaysWhatToQuote) {
  ExpectRefusal("springs: [{rest: 2*rest[0], damping: 1}]", "1:18", R"("2*rest[0]")");
  ExpectRefusal("initial: {u[i]': 0}", "1:11", R"("u[i]'")");
  ExpectRefusal("equations: [x' = hypot(x, y) + 1, y' = 1]", "1:13", R"("x' = hypot(x, y) + 1")");
  ExpectRefusal("initial: {x: 1, u[i]': 0}\nequations: [x' = 1]\n", "1:17", R"("u[i]'")");
  ExpectRefusal("outputs: {a: max(x, 1)}", "1:14", R"x("max(x, 1)")x");
  // A bracket that never closes is the expression's own fault.
  EXPECT_EQ(Read("equations: [a = (1, b = 2]"), R"(equations: "a = (1" equations: "b = 2")");
}

TEST(MessageReaderTest, ExplainsSlipsOfTyping) {
  ExpectRefusal("time:\n\tuntil: 1", "2:1", "tab");
  ExpectRefusal("name: “a”", "1:7", "curly");
  ExpectRefusal("time:\n\u00A0\u00A0until: 1", "2:1", "no-break space");
  ExpectRefusal("name:\u00A0a\ntime: {}", "1:6", "no-break space");
  ExpectRefusal("// a\n{\"name\": 1}", "1:1", "starts with `#`");
  ExpectRefusal("initial: {x:1}", "1:11", "space after the colon");
  ExpectRefusal("parameters: {k = 1}", "1:14", "with a colon");
  ExpectRefusal("parameters: {k: 0,5}", "1:19", "point, not a comma");
  ExpectRefusal("initial: {x: 1\ntime: {until: 1}", "1:10", "closing `}`");
  ExpectRefusal("name: \"a\ntime: {until: 1}\n", "1:7", "never closed");
  ExpectRefusal("events: [{when: !a}]", "1:17", "tag");
  ExpectRefusal("```yaml\nname: a\n```", "1:1", "Markdown");
  ExpectRefusal("name: *a", "1:7", "no anchor");
  ExpectRefusal("name: a: b", "1:8", "unexpected `:`");
  ExpectRefusal("time:\n  until: 1\n every: 1", "3:2", "indentation");
  ExpectRefusal(",", "1:1", "not valid YAML");
}

TEST(MessageReaderTest, WantsExactlyOneDocument) {
  ExpectRefusal("", "1:1", "empty");
  ExpectRefusal("# soon\n", "1:1", "empty");
  ExpectRefusal("name: a\n---\nname: b", "3:1", "second YAML document");
}

TEST(MessageReaderTest, RefusesInputPastALimit) {
  ExpectRefusal("parameters: " + std::string(100'000, '[') + std::string(100'000, ']'), "1:52",
                "limit");
  ExpectRefusal("parameters: " + std::string(50, '[') + std::string(50, ']'), "1:52", "limit");
  std::string bomb = "parameters:\n  a0: &a0 [1, 1]\n";
  for (int i = 1; i < 30; ++i) {
    absl::StrAppend(&bomb, "  a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  }
  EXPECT_THAT(Read(bomb), testing::HasSubstr("aliases expand past the limit"));
  ExpectRefusal("parameters: &a {k: *a}", "1:20", "inside what it refers to");
}

}  // namespace
}  // namespace hooke::client
