// Every member of a sweep against the run of a scene that has its values written into it.
#include "core/optimize/sweep.h"

#include <bit>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

std::string At(const std::string& scene, double value) {
  return absl::StrReplaceAll(scene, {{"@", ExactText(value)}});
}

struct Tally {
  int64_t in_lanes = 0;
  size_t failures = 0;
  size_t warnings = 0;
};

// `@` in the scene stands for the value on the axis.
Tally ExpectSingleRuns(const std::string& scene, const SweepAxis& axis, double own = 1) {
  const std::shared_ptr<const Sweep> sweep =
      Sweep::Plan(SceneOf(At(scene, own)), {axis}, {}).value();
  SweepPart part(sweep, 0, sweep->members());
  while (!part.Advance(Slice::For({}))) {
  }
  const SweepRows& rows = part.rows();
  for (int64_t member = 0; member < sweep->members(); ++member) {
    SCOPED_TRACE(absl::StrCat(scene, "\nmember ", member));
    const double* row = &rows.values[member * sweep->columns().size()];
    const auto notes = [&](const std::vector<SweepRows::Note>& all) {
      std::vector<std::string> texts;
      for (const SweepRows::Note& note : all) {
        if (note.member == member) texts.push_back(note.text);
      }
      return texts;
    };
    const auto model = Model::Build(SceneOf(At(scene, row[0])));
    const std::unique_ptr<Simulation> run = model.ok() ? (*model)->StartRun().value() : nullptr;
    const absl::Status status =
        run ? run->Advance(Goal::End(), {}, nullptr).status() : model.status();
    if (!status.ok()) {
      EXPECT_THAT(notes(rows.failures), testing::ElementsAre(status.message()));
      EXPECT_TRUE(std::isnan(row[1]));
      continue;
    }
    EXPECT_THAT(notes(rows.failures), testing::IsEmpty());
    const Sample last = Present(*run);
    for (size_t c = 1; c < sweep->columns().size(); ++c) {
      const auto found = last.find(sweep->columns()[c]);
      const double single = found == last.end() ? kNan : found->second;
      if (std::isnan(single) && std::isnan(row[c])) continue;
      EXPECT_EQ(std::bit_cast<uint64_t>(row[c]), std::bit_cast<uint64_t>(single))
          << sweep->columns()[c];
    }
    EXPECT_EQ(notes(rows.warnings), run->TakeWarnings());
  }
  return {part.members_in_lanes(), rows.failures.size(), rows.warnings.size()};
}

const std::string kSweptLorenz =
    "parameters: {rho: @}\nequations: [x' = 10*(y - x), y' = x*(rho - z) - y, z' = x*y - 8/3*z]\n"
    "initial: {x: 1, y: 1, z: 1}\ntime: {until: 30}";

TEST(Sweeps, GiveChaosItsOwnBitsInLanes) {
  for (const std::string options :
       {"engine: compiled", "engine: interpreted", "precision: float"}) {
    const Tally tally = ExpectSingleRuns(With(kSweptLorenz, "dt: 0.01, " + options),
                                         {.name = "rho", .from = 20, .to = 60, .count = 37});
    EXPECT_EQ(tally.in_lanes, 37) << options;
  }
}

TEST(Sweeps, EqualSingleRunsUnderEveryMethod) {
  const std::string scene =
      "parameters: {k: @, c: sqrt(k)/10}\nequations: [x'' = -k*sin(x) - c*x'/(2 + cos(x)) + "
      "cos(t)]\ninitial: {x: 1/k}\n"
      "outputs: {speed: exp(x') + t}\ntime: {start: 0.25, until: 3.123}";
  int in_lanes = 0;
  for (const std::string& method : EveryMethod(0.02))
    in_lanes += ExpectSingleRuns(With(scene, method), {.name = "k", .from = 1, .to = 3, .count = 5})
                            .in_lanes == 5
                    ? 1
                    : 0;
  EXPECT_GE(in_lanes, 7);
}

TEST(Sweeps, TurnBodiesInLanes) {
  const std::string scene =
      "parameters: {spin: @}\ntime: {until: 1}\nbodies: [{name: b, mass: 1, inertia: [1, 2, 3], "
      "orientation: [1, 2, 0, spin], angular_velocity: [0.1, spin, 0]}]";
  EXPECT_EQ(ExpectSingleRuns(With(scene, "dt: 0.01"), {"spin", {1, 2, 3, 4}}).in_lanes, 4);
}

TEST(Sweeps, ReportWhatSingleRunsReport) {
  const SweepAxis axis{.name = "k", .values = {0.5, 3, 0.75, 900, 290, -2, 0.1}};
  const auto tally = [&](const std::string& model) {
    return ExpectSingleRuns(
        "parameters: {k: @}\nintegrator: {dt: 0.01}\ntime: {until: 1}\n" + model, axis, 0.5);
  };
  EXPECT_EQ(tally("equations: [x' = k*x^2]\ninitial: {x: 1}").failures, 3);
  const Tally unstable = tally("equations: [x' = -k*x]\ninitial: {x: 1}");
  EXPECT_EQ(unstable.failures, 1);
  EXPECT_EQ(unstable.warnings, 1);
  EXPECT_EQ(unstable.in_lanes, 5);
  EXPECT_GE(tally("equations: [x' = 1/(1.003 - k*t)]\ninitial: {x: 1}").failures, 3);
  EXPECT_GE(
      tally("equations: [x'' = -20*k*x]\ninitial: {x: 1}\nconserved: [x'^2 + 20*k*x^2]").warnings,
      2);
  EXPECT_EQ(tally("equations: [x' = 1]\ninitial: {x: 1}\noutputs: {root: sqrt(k)}").warnings, 1);
  EXPECT_EQ(tally("particles: [{name: a, position: [0, 0], mass: k, force: [1, 0]}]").failures, 1);
}

TEST(Sweeps, VaryWhateverASceneCanSet) {
  const std::string decay = "equations: [x' = -k*x]\nintegrator: {dt: 0.01}\n";
  const std::vector<double> values = {1, 2, 3, 5, 4};
  EXPECT_EQ(ExpectSingleRuns(decay + "parameters: {k: 1}\ninitial: {x: @}\ntime: {until: -1}",
                             {"x", values})
                .in_lanes,
            5);
  EXPECT_EQ(
      ExpectSingleRuns(
          decay + "parameters: {w: [7, @], k: \"w[1]/w[0]\"}\ninitial: {x: 1}\ntime: {until: 1}",
          {"w[1]", values})
          .in_lanes,
      5);
  ExpectSingleRuns(decay + "discrete: {k: @}\ninitial: {x: 1}\ntime: {until: 1}", {"k", values});
  ExpectSingleRuns(decay + "parameters: {k: @}\ninitial: {x: 1}\ntime: {until: k}", {"k", values});
  ExpectSingleRuns(
      "parameters: {n: @}\nequations:\n  - u[i]' = -i*u[i] for i in 0..n\ninitial:\n  u[i]: "
      "1\ntime: {until: 1}",
      {"n", {1, 2, 4}});
  ExpectSingleRuns(absl::StrReplaceAll(kBall, {{"0.8}", "@}"}}) + "time: {until: 2}",
                   {"e", {0.7, 0.8, 0.9, 1}});
}

TEST(Sweeps, ChangeTheLastAxisFastestInRoundNumbers) {
  const std::vector<std::string> columns = {"x'"};
  const auto sweep =
      Sweep::Plan(SceneOf(kOscillator),
                  {{.name = "k", .from = 0.1, .to = 0.5, .count = 5}, {"x", {1, 2}}}, columns)
          .value();
  EXPECT_THAT(sweep->columns(), testing::ElementsAre("k", "initial.x", "t", "x'"));
  SweepPart part(sweep, 5, 2);
  ASSERT_TRUE(part.Advance({}));
  const auto speed = [](double k, double x) {
    return testing::DoubleNear(-x * std::sqrt(k) * std::sin(10 * std::sqrt(k)), 1e-6);
  };
  EXPECT_THAT(part.rows().values,
              testing::ElementsAre(0.3, 2, 10, speed(0.3, 2), 0.4, 1, 10, speed(0.4, 1)));
}

TEST(Sweeps, RefuseABadGrid) {
  const auto refusal = [](std::vector<SweepAxis> axes) {
    const std::string scene =
        "parameters: {k: 1, w: [1, 2]}\nequations: [x' = k]\ninitial: {x: 0}\noutputs: {y: "
        "x}\ntime: {until: 1}";
    return std::string(Sweep::Plan(SceneOf(scene), std::move(axes), {}).status().message());
  };
  EXPECT_THAT(refusal({}), HasSubstr("something to vary"));
  EXPECT_THAT(refusal({{"K", {1}}}), HasSubstr("did you mean `k`"));
  EXPECT_THAT(refusal({{"w", {1}}}), HasSubstr("such as `w[0]`"));
  EXPECT_THAT(refusal({{"y", {1}}}), HasSubstr("is an output"));
  EXPECT_THAT(refusal({{"k", {kNan}}}), HasSubstr("finite"));
  EXPECT_THAT(refusal({{"k"}}), HasSubstr("positive count"));
  EXPECT_THAT(refusal({{"k", {1}}, {"k", {2}}}), HasSubstr("twice"));
  EXPECT_THAT(refusal({{.name = "k", .count = 1 << 20}, {.name = "x", .count = 1 << 20}}),
              HasSubstr("limit"));
}

}  // namespace
}  // namespace hooke
