#include "core/optimize/adjoint/activity.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace hooke {
namespace {

// The positions in `marks` that these addresses may have.
std::pair<int64_t, int64_t> Within(const std::vector<bool>& marks, Range addresses) {
  const auto size = static_cast<double>(marks.size());
  const double first = std::fmin(std::fmax(addresses.low, 0), size);
  return {static_cast<int64_t>(first),
          static_cast<int64_t>(std::fmax(std::fmin(addresses.high + 1, size), first))};
}

bool AnyMarked(const std::vector<bool>& marks, Range addresses) {
  const auto [first, end] = Within(marks, addresses);
  return std::find(marks.begin() + first, marks.begin() + end, true) != marks.begin() + end;
}

void Mark(std::vector<bool>& marks, Range addresses) {
  const auto [first, end] = Within(marks, addresses);
  std::fill(marks.begin() + first, marks.begin() + end, true);
}

struct Active {
  Active() = default;
  explicit Active(double /*constant*/) {}
  bool is = false;
};

}  // namespace

ActivityAnalysis::ActivityAnalysis(const Definition& system, std::span<const int64_t> varied)
    : parameters_(system.parameters.size()) {
  for (const int64_t offset : varied) parameters_[offset] = true;
  for (const int64_t offset : system.maximum_slots) parameters_[offset] = true;
  for (const EventRule& event : system.events) {
    for (const Cell target : event.targets) {
      if (target.region == Region::kParameter) parameters_[target.offset] = true;
    }
  }
  for (const Function* function :
       {&system.dependent_parameters, &system.set_up, &system.dependent_parameters})
    Propagate(*function, parameters_);
}

bool ActivityAnalysis::AnyActive(Range addresses) const {
  return AnyMarked(parameters_, addresses);
}

std::vector<bool> ActivityAnalysis::Results(const Function& function) const {
  std::vector<bool> parameters = parameters_;
  return Propagate(function, parameters);
}

std::vector<bool> ActivityAnalysis::Propagate(const Function& function,
                                              std::vector<bool>& parameters) {
  std::vector<bool> results(ResultSize(function));
  absl::flat_hash_set<Array> arrays = {function.arguments[kState]};
  for (const Statement& statement : function.body) {
    if (const std::optional<Solve>& solve = statement.solve) {
      if (arrays.contains(solve->right) || arrays.contains(solve->matrix.values))
        arrays.insert(solve->solution);
      continue;
    }
    Folder<Active> activity([&](const Node& node, const Folder<Active>::Args& args) {
      Active result;
      if (node.op != Op::kLoad) {
        result.is = args[0].is || args[1].is || args[2].is;
      } else if (node.array == function.arguments[kParameters]) {
        result.is = AnyMarked(parameters, RangeOver(statement.loops, node.args[0]));
      } else {
        result.is = arrays.contains(node.array);
      }
      return result;
    });
    for (const Store& store : statement.stores) {
      if (!activity(store.value).is) continue;
      arrays.insert(store.array);
      if (store.array == function.arguments[kParameters])
        Mark(parameters, RangeOver(statement.loops, store.address));
      if (store.array == function.arguments[kResult])
        Mark(results, RangeOver(statement.loops, store.address));
    }
  }
  return results;
}

}  // namespace hooke
