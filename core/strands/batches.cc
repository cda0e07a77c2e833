#include "core/strands/batches.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/jit/lanes.h"

namespace hooke::strands {
namespace {

// Longer strands fill the vectors on their own, and several at once would overflow the cache.
constexpr int64_t kLongestInLanes = 2000;
// Tables for lanes round differently, so whether they are used must not depend on the processor.
constexpr int64_t kFewestInLanes = 3;

void Include(ChainForm& form, const ChainSet& set, int dimensions) {
  form.segments = std::max(form.segments, SegmentsOf(set, dimensions));
  form.curled |= set.curled;
  form.damped |= set.damped;
}

int LanesFor(const SolverOptions& options, int64_t chains, int64_t length) {
  if (options.method != LinearMethod::kDirect || !options.in_lanes) return 1;
  return chains >= kFewestInLanes && length <= kLongestInLanes ? std::max(NativeLanes(), 2) : 1;
}

}  // namespace

int64_t Batch::bundles() const {
  const ChainForm& form = tables->form;
  return form.network ? 1 : (std::ssize(runs[0].chains) + form.lanes - 1) / form.lanes;
}

int32_t Batch::ChainAt(int64_t bundle, int lane) const {
  return runs[0].chains[bundle * tables->form.lanes + std::min(lane, LanesUsed(bundle) - 1)];
}

int Batch::LanesUsed(int64_t bundle) const {
  const int64_t lanes = tables->form.lanes;
  return static_cast<int>(std::min(lanes, std::ssize(runs[0].chains) - bundle * lanes));
}

Statements Batch::TraceLoad() const {
  return tables->form.network ? strands::TraceLoad(*tables, runs)
                              : strands::TraceLoad(*tables, runs[0].set);
}

Batches::Batches(const PointInputs& inputs, bool in_lanes) {
  const PointModel& model = inputs.model;
  std::vector<bool> linked(model.count);
  for (const LinkEnds& ends : model.links) {
    for (const int32_t end : ends) {
      if (end >= 0) linked[end] = true;
    }
  }
  ChainForm network{.network = true};
  std::vector<ChainRun> joined;
  std::vector<int32_t> node_of(model.links.empty() ? 0 : model.count);
  for (size_t s = 0; s < model.sets.size(); ++s) {
    const ChainSet& set = model.sets[s];
    ChainRun alone{s};
    ChainRun tied{s, {}, network.nodes};
    for (int32_t chain = 0; chain < set.count; ++chain) {
      const int64_t first = set.first + chain * set.length;
      const auto end = linked.begin() + first + set.length;
      const bool touched = std::find(linked.begin() + first, end, true) != end;
      (touched ? tied : alone).chains.push_back(chain);
      for (int64_t j = 0; touched && j < set.length; ++j)
        node_of[first + j] = static_cast<int32_t>(network.nodes++);
    }
    if (!tied.chains.empty()) {
      Include(network, set, model.dimensions);
      joined.push_back(std::move(tied));
    }
    if (alone.chains.empty()) continue;
    ChainForm form{.nodes = set.length};
    Include(form, set, model.dimensions);
    if (in_lanes) form.lanes = LanesFor(model.solver, std::ssize(alone.chains), set.length);
    Add(inputs, form, {std::move(alone)});
  }
  if (joined.empty()) return;
  for (int32_t link = 0; link < std::ssize(model.links); ++link) {
    LinkEnds ends = model.links[link];
    if (ends[0] < 0 && ends[1] < 0) continue;
    for (int32_t& end : ends) end = end < 0 ? -1 : node_of[end];
    network.links.push_back(link);
    network.link_ends.push_back(ends);
  }
  Add(inputs, network, std::move(joined));
  // It is the longest task, so it starts first.
  std::rotate(all_.begin(), all_.end() - 1, all_.end());
}

void Batches::Add(const PointInputs& inputs, const ChainForm& form, std::vector<ChainRun> runs) {
  const std::string form_key =
      absl::StrCat(form.network ? "network " : "chain ", form.nodes, " ", form.segments, " ",
                   form.lanes, form.curled ? " curled" : "", form.damped ? " damped" : "");
  const Tables& tables = tables_.try_emplace(form_key, inputs, form).first->second;
  all_.push_back({form_key, absl::StrCat(form_key, " ", all_.size()), &tables, std::move(runs)});
}

}  // namespace hooke::strands
