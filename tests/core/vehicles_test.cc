// The examples of bodies, each against a closed form or a published figure.
#include <complex>

#include "absl/strings/str_replace.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

std::vector<Sample> Flown(const std::string& name, const std::string& from = "",
                          const std::string& to = "") {
  const std::string text = ExampleText(name);
  const Outcome outcome = Simulate(from.empty() ? text : absl::StrReplaceAll(text, {{from, to}}));
  EXPECT_TRUE(outcome.status.ok()) << outcome.status;
  EXPECT_EQ(outcome.warnings, "");
  return outcome.samples;
}

// The mean time between the instants at which a column falls through `level`.
double PeriodOf(const std::vector<Sample>& samples, const std::string& column, double level) {
  std::vector<double> times;
  for (size_t k = 1; k < samples.size(); ++k) {
    const double before = samples[k - 1].at(column) - level;
    const double after = samples[k].at(column) - level;
    if (before > 0 && after <= 0)
      times.push_back(
          std::lerp(samples[k - 1].at("t"), samples[k].at("t"), before / (before - after)));
  }
  return (times.at(times.size() - 1) - times[0]) / static_cast<double>(times.size() - 1);
}

TEST(Vehicles, ThePhugoidHasLanchestersPeriod) {
  const double pitch_damping = 1.225 * 17.1 * 1.74 * 4.44 * 10 / (4 * 1250 * 0.68);
  const double period = kPi * std::sqrt(2 * (1 + pitch_damping)) * 54 / 9.81;
  EXPECT_NEAR(PeriodOf(Flown("phugoid"), "speed", 54) / period, 1, 0.01);
}

TEST(Vehicles, TheMissileTurnsAsProportionalNavigationSays) {
  // For a small heading error, the acceleration dies away as (1 - t/flight)^(N*V/closing - 2).
  const std::vector<Sample> samples = Flown("missile");
  EXPECT_NEAR(samples.back().at("range"), 1, 1e-6);
  EXPECT_NEAR(samples.back().at("t"), 10, 0.02);
  EXPECT_NEAR(samples[0].at("side_acceleration"), -4 * 600 * 600 * std::sin(0.05) / 8000, 1e-9);
  EXPECT_NEAR(samples[100].at("side_acceleration") / samples[0].at("side_acceleration"), 0.5,
              0.005);
}

TEST(Vehicles, TheCarHeavesByItsTransmissibility) {
  const std::complex<double> spring(4 * 20000, 4 * 1500 * 2 * kPi);
  const double amplitude =
      0.02 * std::cos(0.5) * std::abs(spring / (spring - 1200 * 4 * kPi * kPi));
  const std::vector<Sample> samples = Flown("car");
  const auto [low, high] = std::minmax_element(
      samples.end() - 100, samples.end(),
      [](const Sample& a, const Sample& b) { return a.at("heave") < b.at("heave"); });
  EXPECT_NEAR((high->at("heave") - low->at("heave")) / 2 / amplitude, 1, 0.005);
}

TEST(Vehicles, TheShipRollsLikeAPendulum) {
  const double period = 4 * 7.5 / std::sqrt(9.81 * 1.2) * std::comp_ellint_1(std::sin(kPi / 36));
  EXPECT_NEAR(PeriodOf(Flown("ship", "damping: 0.03", "damping: 0"), "roll_degrees", 0), period,
              1e-4);
}

TEST(Vehicles, TheSatellitesNodeTurnsAtTheRateOfJ2) {
  const double a = 6378137 + 700e3;
  const double rate = -1.5 * std::sqrt(3.986004418e14 / (a * a * a)) * 1.08262668e-3 *
                      std::pow(6378137 / a, 2) * std::cos(98.19 * kPi / 180);
  EXPECT_NEAR(Flown("satellite").back().at("node_degrees") / (rate * 86400 * 180 / kPi), 1, 0.01);
}

TEST(Vehicles, TheRocketObeysTsiolkovsky) {
  const Sample end = Flown("rocket").back();
  EXPECT_NEAR(end.at("t"), 240, 1e-8);
  EXPECT_NEAR(end.at("rocket.vz"),
              3000 * (std::log(26500.0 / 6500) + std::log(4300.0 / 800)) - 9.81 * 240, 1e-5);
}

TEST(Vehicles, TheBrickMatchesNasasCheckCase) {
  const Sample end = Flown("brick").back();
  EXPECT_NEAR(end.at("p"), 12.6183907757, 1e-4);
  EXPECT_NEAR(end.at("q"), -17.3974747619, 1e-4);
  EXPECT_NEAR(end.at("r"), 31.1195888868, 1e-4);
}

TEST(Vehicles, TheQuadrotorClimbsAsItsSampledLoopDoesAndArrives) {
  double z = 0.05;
  double speed = 0;
  for (int k = 0; k < 100; ++k) {
    const double held = 4 * (2 - z) - 4 * speed;
    z += 0.01 * (speed + 0.005 * held);
    speed += 0.01 * held;
  }
  EXPECT_NEAR(Flown("quadrotor", "[1, 0.5, 2]", "[0, 0, 2]")[50].at("quad.z"), z, 1e-9);
  const Sample end = Flown("quadrotor").back();
  EXPECT_LT(std::hypot(end.at("quad.x") - 1, end.at("quad.y") - 0.5, end.at("quad.z") - 2), 1e-3);
}

}  // namespace
}  // namespace hooke
