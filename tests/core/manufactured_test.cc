// Random models whose solutions are known, run with default settings. Each must be right, or fail.
// HOOKE_MANUFACTURED_MODELS sets how many there are, and HOOKE_MANUFACTURED_FIRST the first seed.
#include <cstdlib>
#include <functional>
#include <random>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

// A state and its solution, as a function of the share s of the span that has passed.
struct Known {
  std::string name;
  double size = 1;
  std::function<double(double)> value;
  bool relative = false;  // Whether it must be right beside its present value, and not its size.
};

class RandomModel {
 public:
  explicit RandomModel(int seed) : random_(seed) {
    span_ = std::ldexp(1.0, Pick(41) - 20);
    start_ = Pick(2) == 0 ? 0 : span_ * std::round(LogUniform(1, 1e8));
    equations_ = "  - s = (t - t0)/T\n";
    for (int parts = 1 + Pick(3); parts > 0; --parts) {
      const std::array<void (RandomModel::*)(), 6> kinds = {
          &RandomModel::Coupled,    &RandomModel::Dip,   &RandomModel::Pulse,
          &RandomModel::Oscillator, &RandomModel::Chain, &RandomModel::Relay};
      (this->*kinds[Pick(kinds.size())])();
    }
    if (Pick(10) == 0) {
      equations_ += "  - idle[i]' = 0 for i in 1..300\n";
      initial_ += "  idle[i]: 1\n";
    }
  }

  std::string Text() const {
    return absl::StrCat("parameters: {t0: ", ExactText(start_), ", T: ", ExactText(span_),
                        "}\nequations:\n", equations_, "initial:\n", initial_,
                        "time: {start: t0, until: t0 + T, every: T/8}\n");
  }

  // The largest error of any sample, in units of what is allowed.
  double WorstError(const std::vector<Sample>& samples) const {
    double worst = 0;
    for (const Sample& sample : samples) {
      for (const Known& state : known_) {
        const double wanted = state.value((sample.at("t") - start_) / span_);
        const double error = std::abs(sample.at(state.name) / state.size - wanted);
        worst = std::max(worst, error / (state.relative ? 1e-4 * wanted : 1e-5));
      }
    }
    return worst;
  }

 private:
  int Pick(size_t count) { return static_cast<int>(random_() % count); }
  double Uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(random_()) * 0x1p-32;
  }
  double LogUniform(double low, double high) {
    return std::exp(Uniform(std::log(low), std::log(high)));
  }
  static std::string Number(double value) { return "(" + ExactText(value) + ")"; }

  // Declares a state, and returns the text for it in units of its size.
  std::string Declare(std::function<double(double)> value, bool relative = false) {
    const Known& state = known_.emplace_back(
        Known{absl::StrCat("y", known_.size()), (Pick(4) == 0 ? -1 : 1) * LogUniform(1e-20, 1e20),
              std::move(value), relative});
    absl::StrAppend(&initial_, "  ", state.name, ": ", ExactText(state.size * state.value(0)),
                    "\n");
    return absl::StrCat("(", state.name, "/", Number(state.size), ")");
  }
  // Gives the state that was declared `back` from the last its rate by s, in units of its size.
  void Rate(const std::string& rate, int back = 0) {
    const Known& state = known_.rbegin()[back];
    absl::StrAppend(&equations_, "  - ", state.name, "' = ", Number(state.size), "/T*(", rate,
                    ")\n");
  }

  // Two states that are drawn to sines, gently or stiffly, and pull on each other.
  void Coupled() {
    std::array<std::string, 2> misses;
    std::array<std::string, 2> slopes;
    for (const int k : {0, 1}) {
      const double w = Uniform(1, 30);
      const double phase = Pick(2) * Uniform(0, 6);
      const std::string angle = absl::StrCat("(", Number(w), "*s + ", Number(phase), ")");
      misses[k] = absl::StrCat("(", Declare([=](double s) { return std::sin(w * s + phase); }),
                               " - sin", angle, ")");
      slopes[k] = absl::StrCat(Number(w), "*cos", angle);
    }
    const std::string pull = Number(Uniform(0, 10));
    Rate(absl::StrCat(slopes[0], " - ", Number(LogUniform(0.1, 1e6)), "*", misses[0], " + ", pull,
                      "*", misses[1]),
         1);
    Rate(absl::StrCat(slopes[1], " - ", misses[1], "^3 - ", pull, "*", misses[0]));
  }

  // A state that falls by up to 100 orders of magnitude and comes back.
  void Dip() {
    const double depth = LogUniform(5, 230);
    if (Pick(2) == 0) {
      const std::string y =
          Declare([=](double s) { return std::exp(-depth * std::sin(kPi * s)); }, true);
      return Rate(absl::StrCat("-pi*", Number(depth), "*cos(pi*s)*", y));
    }
    const std::string y =
        Declare([=](double s) { return std::exp(-2 * depth * std::min(s, 1 - s)); }, true);
    Rate(absl::StrCat(Number(2 * depth), "*if(", Clock(), " < 0.5, -1, 1)*", y));
  }

  // The time, or a state that keeps it.
  std::string Clock() {
    if (Pick(2) == 0) return "s";
    std::string clock = Declare([](double s) { return s; });
    Rate("1");
    std::swap(known_.back(), known_[known_.size() - 2]);
    return clock;
  }

  // The integral of a narrow pulse of unit area, which lies between two samples.
  void Pulse() {
    const double middle = (Pick(8) + Uniform(0.2, 0.8)) / 8;
    const double width = LogUniform(1e-5, 1e-3) * (start_ > 1e4 * span_ ? 10 : 1);
    const std::vector<std::pair<std::string, std::function<double(double)>>> shapes = {
        {"exp(-V^2)/sqrt(pi)", [](double v) { return std::erf(v) / 2; }},
        {"1/(pi*(1 + V^2))", [](double v) { return std::atan(v) / kPi; }},
        {"0.5/cosh(V)^2", [](double v) { return std::tanh(v) / 2; }},
        {"(tanh(5*(V + 1)) - tanh(5*(V - 1)))/4",
         [](double v) { return std::clamp(v / 2, -0.5, 0.5); }},
        {"max(0, 1 - abs(V))", [](double v) { return std::clamp(v, -0.5, 0.5); }},
        {"if(abs(V) < 50, 0.01, 0)", [](double v) { return std::clamp(v / 100, -0.5, 0.5); }}};
    const auto& [shape, integral] = shapes[Pick(shapes.size())];
    const double drift = Pick(2);
    Declare([=, integral = integral](double s) {
      return integral((s - middle) / width) - integral(-middle / width) + drift * s;
    });
    const std::string v =
        absl::StrCat("((", Clock(), " - ", Number(middle), ")/", Number(width), ")");
    Rate(absl::StrCat(drift, " + ", absl::StrReplaceAll(shape, {{"V", v}}), "/", Number(width)));
  }

  void Oscillator() {
    const double w = LogUniform(1, 100);
    const std::string x = Declare([=](double s) { return std::cos(w * s); });
    const std::string v = Declare([=](double s) { return -std::sin(w * s); });
    Rate(absl::StrCat(Number(w), "*", v), 1);
    Rate(absl::StrCat("-", Number(w), "*", x));
  }

  // Compartments that start empty and fill each other: the terms of a Poisson distribution.
  void Chain() {
    const double k = Uniform(8, 30);
    std::string before = "0";
    for (int j = 0, length = 2 + Pick(7); j < length; ++j) {
      const std::string y = Declare(
          [=](double s) { return std::pow(k * s, j) * std::exp(-k * s) / std::tgamma(j + 1); });
      Rate(absl::StrCat(Number(k), "*(", std::exchange(before, y), " - ", y, ")"));
    }
  }

  // A state that a relay brings to a level and holds there, and the integral of the relay.
  void Relay() {
    const double level = Uniform(0.1, 0.9);
    const std::string y = Declare([=](double s) { return std::min(s, level); });
    Declare([=](double s) { return std::min(s, level) + std::max(s - level, 0.0) / 3; });
    Rate(absl::StrCat("if(", y, " < ", Number(level), ", 1, -0.5)"), 1);
    Rate(absl::StrCat("if(3*", y, " + 7 >= ", Number(3 * level + 7), ", 0, 1)"));
  }

  std::mt19937 random_;
  double start_ = 0;
  double span_ = 1;
  std::string equations_, initial_;
  std::vector<Known> known_;
};

int FromEnvironment(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoi(text);
}

TEST(ManufacturedSolutions, AreRightOrFail) {
  const int first = FromEnvironment("HOOKE_MANUFACTURED_FIRST", 0);
  const int count = FromEnvironment("HOOKE_MANUFACTURED_MODELS", 200);
  int failures = 0;
  std::string reasons;
  for (int seed = first; seed < first + count; ++seed) {
    const RandomModel model(seed);
    const Outcome outcome = Simulate(model.Text());
    EXPECT_LE(model.WorstError(outcome.samples), 1) << "seed " << seed << "\n" << model.Text();
    if (outcome.status.ok()) continue;
    ++failures;
    absl::StrAppend(&reasons, "seed ", seed, ": ", outcome.status.message(), "\n", model.Text());
  }
  std::cout << failures << " of " << count << " failed with a cause\n" << reasons;
  // Failing every model would be no answer.
  EXPECT_LE(failures, count / 100);
}

}  // namespace
}  // namespace hooke
