#include "core/integrate/checks/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/integrate/checks/stability.h"

namespace hooke {
namespace {

// A state that has grown by this much is blowing up, and not merely leaving a domain.
constexpr double kRunawayGrowth = 1e6;

constexpr char kDomainCauses[] =
    "look for a root or logarithm of a negative number, a division by zero or a mass matrix that "
    "has become singular";

struct Suspect {
  int64_t index = 0;
  std::string name;
  double value = 0;
  double rate = 0;
};

// The first state whose rate or whose value in `next` is not finite, or else the one that changes
// fastest for its size.
Suspect FindSuspect(const Run& run, std::span<const double> next) {
  Point here = run.Here();
  here.modes = run.literal_modes.data();
  const std::vector<double> rates = RatesEvaluator(run)(here);
  const auto badness = [&](int64_t i) {
    const double pace =
        std::abs(rates[i]) / (std::abs(run.state().z[i]) + run.settings.atol / run.settings.rtol);
    return std::tuple(!std::isfinite(rates[i]), !next.empty() && !std::isfinite(next[i]),
                      std::isfinite(pace) ? pace : 0);
  };
  int64_t worst = 0;
  for (int64_t i = 1; i < std::ssize(rates); ++i) {
    if (badness(i) > badness(worst)) worst = i;
  }
  return {worst, run.StateName(worst), run.state().z[worst], rates[worst]};
}

bool RanAway(const Suspect& suspect, double usual_size) {
  return std::abs(suspect.value) > kRunawayGrowth * usual_size && usual_size > 0;
}

std::string DomainCauses(const Run& run, const Suspect& suspect) {
  const auto [group, member, quantity] =
      run.system->layout->Locate({Region::kState, suspect.index / (run.system->directions + 1)});
  if (group == nullptr || group->owner.empty()) return kDomainCauses;
  return absl::StrFormat(
      "a %s on the %s %s is not finite: look for a root or logarithm of a negative number, or a "
      "division by zero",
      suspect.index < 2 * run.system->positions ? "force" : "torque", group->owner,
      Quoted(group->MemberName(member)));
}

absl::Status NoRate(const Run& run, const Suspect& suspect, const std::string& advice = "") {
  return run.Failure(absl::StrFormat("the rate of change of %s is %s, with its value at %g; %s%s",
                                     suspect.name,
                                     std::isnan(suspect.rate) ? "not a number" : "infinite",
                                     suspect.value, DomainCauses(run, suspect), advice));
}

}  // namespace

absl::Status ExplainBlowUp(const Run& run, std::span<const double> next,
                           std::span<const double> sound, double usual_size) {
  const Suspect suspect = FindSuspect(run, next);
  for (const double* state : {sound.data(), run.state().z.data()}) {
    if (state == nullptr) continue;
    if (const std::optional<std::string> why = Instability(run, state))
      return run.Failure(suspect.name + " blew up. " + *why);
  }
  const std::string advice = absl::StrFormat(
      "a smaller dt than %g, or `auto`, which chooses its own", std::abs(run.state().h));
  if (RanAway(suspect, usual_size) || std::isinf(next[suspect.index])) {
    if (std::isfinite(suspect.rate) || RanAway(suspect, usual_size)) {
      return run.Failure(absl::StrFormat(
          "%s blew up, after reaching %.3g. Either the solution itself grows without "
          "bound here, or it needs %s",
          suspect.name, suspect.value, advice));
    }
  }
  const std::string retry = run.state().accepted == 0 ? "" : ", or try " + advice;
  if (!std::isfinite(suspect.rate)) return NoRate(run, suspect, retry);
  return run.Failure(
      absl::StrFormat("%s, now %g, has no value after the next step, even with a shorter dt; %s%s",
                      suspect.name, suspect.value, DomainCauses(run, suspect), retry));
}

absl::Status ExplainDivergence(const Run& run) {
  const Suspect suspect = FindSuspect(run, {});
  if (!std::isfinite(suspect.rate)) return NoRate(run, suspect);
  MovingEvaluator rates = RatesEvaluator(run);
  std::vector<double> ahead = rates(run.Here());
  for (size_t i = 0; i < ahead.size(); ++i) ahead[i] = run.state().z[i] + run.state().h * ahead[i];
  ahead = rates({run.state().t + run.state().h, ahead.data(), run.state().parameters.data(),
                 run.literal_modes.data()});
  const auto undefined =
      std::find_if(ahead.begin(), ahead.end(), [](double x) { return std::isnan(x); });
  if (undefined != ahead.end()) {
    return run.Failure(absl::StrFormat(
        "the implicit step did not converge, and one dt ahead the rate of change of %s is not a "
        "number; %s, or try a smaller dt than %g",
        run.StateName(undefined - ahead.begin()), kDomainCauses, std::abs(run.state().h)));
  }
  return run.Failure(
      absl::StrFormat("the implicit step of `%s` did not converge, with %s at %g and changing "
                      "fastest. Use a smaller dt than %g, "
                      "or `auto`, which chooses its own",
                      run.method.name, suspect.name, suspect.value, std::abs(run.state().h)));
}

void WarnOfInexactSolve(Run& run) {
  const SolverOptions& options = run.system->points->solver;
  run.WarnOnce(
      "inexact",
      absl::StrFormat(
          "at t = %.9g `%s` did not converge to a residual of %g in %d iterations, so what "
          "follows may be far off; raise `solver_iterations`, or use `solver: direct`",
          run.state().now, kLinearMethodNames[static_cast<size_t>(options.method)],
          options.tolerance, options.iterations));
}

absl::Status ExplainCrawl(const Run& run, double step) {
  if (!run.method.adaptive)
    return run.Failure(absl::StrFormat(
        "dt has shrunk to %.2g, so the run would not end; give it a floor with max()", step));
  const Suspect suspect = FindSuspect(run, {});
  return run.Failure(absl::StrFormat(
      "the step has shrunk to %.2g and stays there, so the run would not end. %s, "
      "now %.3g, changes fastest. %s"
      "Look for a force that flips with no switch to locate, and smooth it; or give a dt",
      step, suspect.name, suspect.value,
      run.method.implicit ? "" : "If the model is stiff, use `auto`. "));
}

absl::Status ExplainUnderflow(const Run& run, std::span<const double> next, double usual_size) {
  const Suspect suspect = FindSuspect(run, next);
  if (!std::isfinite(suspect.rate) && !RanAway(suspect, usual_size)) return NoRate(run, suspect);
  std::string cause = absl::StrFormat(
      "changes too fast, at %.3g per unit of time. The model is probably singular here, or "
      "needs finer times than the digits of t can hold%s",
      suspect.rate, run.method.implicit ? "" : "; if it is only stiff, use `auto` or `rodas`");
  if (RanAway(suspect, usual_size)) {
    cause = "grows without bound. The solution probably ends here";
  } else if (!std::isfinite(next[suspect.index])) {
    cause = "has no value after any step; " + DomainCauses(run, suspect);
  }
  return run.Failure(
      absl::StrFormat("the step has shrunk to rounding (%.2g) because %s, now %.6g, %s",
                      std::abs(run.state().h), suspect.name, suspect.value, cause));
}

}  // namespace hooke
