// Timing, and running scenes the way the server does. Failures are thrown.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "tests/benchmarks/verdict.h"

namespace hooke::benchmarks {

struct Finished {
  std::string printed;
  double peak_bytes = 0;  // The resident memory of the program, or of the largest that it started.
};

Finished RunCommand(std::vector<std::string> words);

double Seconds(const std::function<void()>& work);

// The least time of each piece of work over `rounds`, in each of which they take turns.
std::vector<double> BestSeconds(int rounds, const std::vector<std::function<void()>>& works);

// The numbers that a script in peers/ prints, under the Python that the variable `python` names.
std::vector<double> RunPeer(const char* python, const std::string& script,
                            std::vector<std::string> arguments = {});

// A benchmark, under a name that several may share.
using Row = std::pair<std::string, std::function<void()>>;

// Bytes that the process has allocated and not freed.
double HeapBytes();

v1::Scene SceneOf(const std::string& yaml);
std::shared_ptr<const Model> Build(const std::string& yaml);
std::unique_ptr<Simulation> Start(const Model& model);
void Advance(Simulation& simulation, const Goal& goal);
// Runs a model to its end, and returns these columns there.
std::vector<double> Solve(const Model& model, const std::vector<std::string>& columns);

}  // namespace hooke::benchmarks
