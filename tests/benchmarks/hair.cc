#include "tests/benchmarks/hair.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/integrate/driver/driver.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/ropes.h"

namespace hooke::benchmarks {
namespace {

constexpr int kFrames = 45;
constexpr int kSwungFrames = 20;
const peers::Rope kRope;

// The processor time of one thread's work, which other programs disturb less than the clock.
double CpuSeconds(const std::function<void()>& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

std::vector<double> BestCpuSeconds(int rounds, const std::vector<std::function<void()>>& works) {
  std::vector<double> best(works.size(), kInfinity);
  for (int round = 0; round < rounds; ++round) {
    for (size_t k = 0; k < works.size(); ++k) best[k] = std::min(best[k], CpuSeconds(works[k]));
  }
  return best;
}

std::shared_ptr<const Model> Swing(int particles, const std::string& integrator = "") {
  return Build(absl::StrFormat(
      "world: {gravity: [0, 0, %g]}\nstrands: [{name: hair, particles: %d, from: [0, 0, 0], to: "
      "[%g, 0, 0], "
      "mass: %g, stretch: %g, bend: %g, pinned: 2}]\nintegrator: {engine: compiled, %s}",
      -kRope.gravity, particles, kRope.length, kRope.mass, kRope.stretch, kRope.bend, integrator));
}

// Takes the same step again and again, from where the converged swing is after some frames.
class OneStep {
 public:
  OneStep(int particles, const std::string& integrator) : model_(Swing(particles, integrator)) {
    const auto driver = Driver::Create(Swing(particles)->request()).value();
    driver->Advance(Goal::Steps(kSwungFrames), {}, nullptr).value();
    next = state = driver->run().state().z;
    stepper_ = model_->request().method.make(*model_->request().system, 0);
  }

  SolverWork Take(int repeats = 1) {
    const Step step{.h = kRope.frame,
                    .end = kRope.frame,
                    .parameters = (*model_->request().system)->parameters.data()};
    for (int k = 0; k < repeats; ++k) {
      if (!stepper_->Try(step, state.data(), next.data()).converged)
        throw std::runtime_error("a step failed");
    }
    return stepper_->TakeWork().solver;
  }

  std::vector<double> state, next;

 private:
  std::shared_ptr<const Model> model_;
  std::unique_ptr<Stepper> stepper_;
};

void Linearized() {
  constexpr int kRepeats = 50;
  OneStep direct(kRope.particles, "method: linearized_backward_euler");
  OneStep pcg(kRope.particles, "method: linearized_backward_euler, solver: pcg");
  peers::EigenRope eigen(kRope);
  std::vector<double> theirs;
  eigen.Step(direct.state, theirs);
  direct.Take();
  const SolverWork work = pcg.Take();
  for (size_t k = 0; k < theirs.size() / 2; ++k) {
    if (!(std::abs(theirs[k] - direct.next[k]) < 1e-7))
      throw std::runtime_error("hooke and Eigen disagree");
  }
  const auto best = BestCpuSeconds(30, {[&] { direct.Take(kRepeats); },
                                        [&] {
                                          for (int k = 0; k < kRepeats; ++k)
                                            eigen.Step(direct.state, theirs);
                                        }});
  const double ours = best[0] / kRepeats;
  const double iterative = BestCpuSeconds(5, {[&] { pcg.Take(); }})[0];
  absl::PrintF(
      "Linearized step of 500: %.1f us; Eigen's SimplicialLDLT %.1f us; %.2fx (at least 3: %s)\n",
      ours * 1e6, best[1] / kRepeats * 1e6, best[1] / best[0], Verdict(best[1] >= 3 * best[0]));
  absl::PrintF("  pcg: %.0f us in %d iterations, to a residual of %.1e; %.0fx (at least 500: %s)\n",
               iterative * 1e6, work.linear_iterations, work.linear_residual, iterative / ours,
               Verdict(iterative >= 500 * ours));
}

// Seconds for a converged frame of the swing, and its Newton iterations.
std::pair<double, double> SwingSeconds(int particles, int rounds) {
  const auto model = Swing(particles);
  std::unique_ptr<Simulation> run;
  const double best =
      BestCpuSeconds(rounds, {[&] { Advance(*(run = Start(*model)), Goal::Steps(kFrames)); }})[0];
  return {best / kFrames, run->Stats().solver().newton_iterations()};
}

// The time of a frame with the fewest substeps, in steps of a fifth, that keep the length within
// 1%; infinite if that is above `bound`.
std::pair<double, int> Tuned(const std::function<std::unique_ptr<peers::RopeEngine>(int)>& make,
                             double bound) {
  for (int substeps = 1; substeps < 5000; substeps += 1 + substeps / 5) {
    const auto engine = make(substeps);
    double seconds = 0;
    int frame = 0;
    for (bool kept = true; frame < kFrames && kept; frame += kept ? 1 : 0) {
      seconds += CpuSeconds([&] { engine->Frame(); });
      if (seconds > bound * kFrames) return {kInfinity, substeps};
      kept = std::abs(engine->Length() / kRope.length - 1) <= 0.01;
    }
    if (frame == kFrames) return {seconds / kFrames, substeps};
  }
  return {kInfinity, 0};
}

void Engines() {
  const auto [ours, iterations] = SwingSeconds(kRope.particles, 30);
  absl::PrintF("Converged step of 500: %.0f us, in %.2f Newton iterations (at most 4: %s)\n",
               ours * 1e6, iterations, Verdict(iterations <= 4));
  double best = kInfinity;
  std::string setting;
  const auto report = [&, ours = ours](const char* name, double target) {
    absl::PrintF("  %s: %.0f us with %s; %.0fx (at least %g: %s)\n", name, best * 1e6, setting,
                 best / ours, target, Verdict(best >= target * ours));
    best = kInfinity;
  };
  for (const int passes : {8, 16, 4, 32, 2}) {
    const auto [seconds, substeps] =
        Tuned([&](int n) { return peers::BulletRope(kRope, n, passes); }, best);
    if (seconds < best) setting = absl::StrCat(substeps, " substeps of ", passes, " iterations");
    best = std::min(best, seconds);
  }
  report("Bullet", 40);
  for (const char* solver : {"Newton", "CG"}) {
    const auto [seconds, substeps] =
        Tuned([&](int n) { return peers::MujocoRope(kRope, n, solver); }, best);
    if (seconds < best) setting = absl::StrCat(substeps, " substeps of ", solver);
    best = std::min(best, seconds);
  }
  report("MuJoCo", 150);
}

void Growth() {
  const double small = SwingSeconds(500, 30).first;
  const double large = SwingSeconds(5000, 10).first;
  absl::PrintF("Converged step, 500 to 5,000 particles: %.0f to %.0f us, %.1fx (at most 12: %s)\n",
               small * 1e6, large * 1e6, large / small, Verdict(large <= 12 * small));
}

void Longest() {
  for (const std::string method : {"backward_euler", "linearized_backward_euler"}) {
    for (const std::string solver : {"direct", "pcg", "cg"}) {
      int longest = 0;
      for (int n = solver == "direct" ? 20'000 : 50;; n += n / 5) {
        try {
          OneStep step(n, absl::StrCat("method: ", method, ", solver: ", solver));
          if (step.Take().unconverged_solves > 0 ||
              BestCpuSeconds(2, {[&] { step.Take(); }})[0] > 0.1)
            break;
        } catch (const std::exception& error) {
          absl::PrintF("  %d particles: %s\n", n, error.what());
          break;
        }
        longest = n;
      }
      absl::PrintF("Longest strand at 10 steps a second, %s, %s: %d particles\n", method, solver,
                   longest);
    }
  }
}

// A head of 10,000 strands of 32 particles in the wind, some frames after its start.
class Head {
 public:
  Head(int threads, bool in_lanes, const std::string& world = "") {
    RunRequest request =
        Build(absl::StrCat("world: {gravity: [0, 0, -9.81], drag: 2, wind: [2, 0, 0]", world,
                           "}\nstrands: [{name: hair, count: 10000, particles: 32, mass: 2e-6, "
                           "stretch: 20, bend: 8e-9, "
                           "pinned: 2, grow: {length: 0.3, sphere: {radius: 0.1, angle: 1.5}}}]\n"
                           "integrator: {engine: compiled, threads: ",
                           threads, "}"))
            ->request();
    Definition definition = **request.system;
    definition.points->solver.in_lanes = in_lanes;
    request.system = std::make_shared<const System>(std::move(definition));
    const auto driver = Driver::Create(request).value();
    driver->Advance(Goal::Steps(2 * kSwungFrames), {}, nullptr).value();
    next_ = state_ = driver->run().state().z;
    system_ = request.system;
    stepper_ = request.method.make(*system_, 0);
    Step();
  }

  double Step() {
    stepper_->Try(
        {.h = kRope.frame, .end = kRope.frame, .parameters = (*system_)->parameters.data()},
        state_.data(), next_.data());
    const SolverWork work = stepper_->TakeWork().solver;
    return static_cast<double>(work.newton_iterations) / static_cast<double>(work.chain_steps);
  }

 private:
  std::shared_ptr<const System> system_;
  std::unique_ptr<Stepper> stepper_;
  std::vector<double> state_, next_;
};

void Lanes() {
  Head lanes(1, true);
  Head single(1, false);
  const auto best = BestCpuSeconds(10, {[&] { lanes.Step(); }, [&] { single.Step(); }});
  absl::PrintF(
      "Head, one thread: %.0f ms a step in lanes, in %.1f iterations; %.0f ms one strand at a "
      "time; %.2fx (at least 3: %s)\n",
      best[0] * 1e3, lanes.Step(), best[1] * 1e3, best[1] / best[0],
      Verdict(best[1] >= 3 * best[0]));
}

void Threads() {
  constexpr int kSteps = 5;
  Head one(1, true);
  Head two(2, true);
  const auto steps = [](Head& head) {
    for (int k = 0; k < kSteps; ++k) head.Step();
  };
  const auto best = BestSeconds(9, {[&] { steps(one); }, [&] { steps(two); },
                                    [&] {
                                      const pid_t child = fork();
                                      if (child < 0)
                                        throw std::runtime_error("cannot start a second process");
                                      steps(one);
                                      if (child == 0) _exit(0);
                                      waitpid(child, nullptr, 0);
                                    }});
  const double of_threads = best[0] / best[1];
  const double of_processes = 2 * best[0] / best[2];
  absl::PrintF(
      "Head, two threads: %.1f steps a second, a gain of %.2fx; two processes gain %.2fx; %.0f%% "
      "(at least 85: %s)\n",
      kSteps / best[1], of_threads, of_processes, 100 * of_threads / of_processes,
      Verdict(of_threads >= 0.85 * of_processes));
}

void Contact() {
  for (const char* friction : {"0", "0.3"}) {
    Head head(2, true, absl::StrCat(", spheres: [{radius: 0.1, friction: ", friction, "}]"));
    absl::PrintF(
        "Head on its sphere, friction %s, two threads: %.1f steps a second, in %.1f iterations; "
        "%.0f ms of processor time\n",
        friction, 1 / BestSeconds(5, {[&] { head.Step(); }})[0], head.Step(),
        1e3 * CpuSeconds([&] { head.Step(); }));
  }
}

}  // namespace

std::vector<Row> HairRows() {
  return {{"strand", Linearized}, {"strand", Engines}, {"strand", Growth}, {"longest", Longest},
          {"head", Lanes},        {"head", Threads},   {"head", Contact}};
}

}  // namespace hooke::benchmarks
