#include "core/integrate/run/checkpoint_format.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/integrate/run/build_stamp.h"
#include "hooke/store/v1/checkpoint.pb.h"

namespace hooke {
namespace {

using Message = store::v1::Checkpoint;

constexpr int kFormatVersion = 2;
// A message and a row of a store have their limits, and the portable part must always fit.
constexpr size_t kLargestSnapshot = size_t{1} << 29;

// Numbers of a PortableState that are saved under one name.
struct NamedPart {
  std::string name;
  std::vector<double> PortableState::*vector = nullptr;
  int64_t first = 0;
  int64_t count = 1;
  int64_t stride = 1;
  bool required = false;  // Whether a checkpoint that lacks it belongs to another scene.
};

void AddGroups(const std::vector<Group>& groups, bool required, std::vector<NamedPart>& parts) {
  for (const Group& group : groups) {
    for (const Group::Quantity& quantity : group.quantities) {
      const auto [region, offset] = quantity.first;
      const auto vector = region == Region::kState       ? &PortableState::state
                          : region == Region::kParameter ? &PortableState::parameters
                                                         : &PortableState::outputs;
      parts.push_back({absl::StrCat(region == Region::kOutput ? "output " : "value ",
                                    group.Summary(), quantity.suffix),
                       vector, offset, group.size(), quantity.stride,
                       required && region != Region::kOutput});
    }
    if (group.set_flags)
      parts.push_back(
          {"set " + group.Summary(), &PortableState::parameters, *group.set_flags, group.size()});
  }
}

const std::vector<NamedPart>& NamedPartsOf(const System& system) {
  return system.Cached<std::vector<NamedPart>>("named parts", [&] {
    std::vector<NamedPart> parts;
    AddGroups(system->layout->columns, true, parts);
    AddGroups(system->layout->parameters, true, parts);
    AddGroups(system->layout->handles, false, parts);
    AddGroups(system->layout->hidden, false, parts);
    for (size_t e = 0; e < system->events.size(); ++e) {
      if (const EventRule& event = system->events[e]; event.trigger == EventRule::Trigger::kWhen)
        parts.push_back({absl::StrCat("when ", e + 1), &PortableState::conditions, event.entry});
    }
    for (const SwitchBlock& block : system->switch_blocks) {
      parts.push_back({"slack " + system->switch_labels[block.label], &PortableState::slack,
                       2 * block.first, 2 * block.count});
    }
    // Switches may share a label.
    absl::flat_hash_map<std::string, int> uses;
    for (NamedPart& part : parts) {
      if (const int use = ++uses[part.name]; use > 1) absl::StrAppend(&part.name, " #", use);
    }
    return parts;
  });
}

uint64_t ChecksumOf(const Message& message) {
  uint64_t sum = 0;
  for (const Message::Part& part : message.parts()) {
    for (const char c : part.name()) sum = MixBits(sum + c);
    for (const double value : part.values()) sum = MixBits(sum + std::bit_cast<uint64_t>(value));
  }
  return message.format_version() == 1 ? sum : Seal(message.snapshot(), sum);
}

void AddPart(std::string name, std::initializer_list<double> values, Message& message) {
  Message::Part& part = *message.add_parts();
  part.set_name(std::move(name));
  part.mutable_values()->Add(values.begin(), values.end());
}

class PartsByName {
 public:
  explicit PartsByName(const Message& message) {
    for (const Message::Part& part : message.parts())
      parts_[part.name()] = {part.values().data(), static_cast<size_t>(part.values_size())};
  }

  // Empty if there is none.
  std::span<const double> operator[](std::string_view name) const {
    const auto found = parts_.find(name);
    return found == parts_.end() ? std::span<const double>() : found->second;
  }
  double Number(std::string_view name) const {
    const std::span<const double> values = (*this)[name];
    return values.empty() ? 0 : values[0];
  }

 private:
  absl::flat_hash_map<std::string_view, std::span<const double>> parts_;
};

// Returns whether the parts fit the system.
bool ReadByName(const PartsByName& parts, const System& system, PortableState& portable) {
  portable.time = parts.Number("time");
  if (const std::span<const double> grid = parts["fixed step"]; grid.size() == 3)
    portable.grid = {grid[0], grid[1], grid[2]};
  portable.outputs.resize(ResultSize(system->outputs));
  bool has_outputs = true;
  for (const NamedPart& part : NamedPartsOf(system)) {
    const std::span<const double> values = parts[part.name];
    if (std::ssize(values) != part.count) {
      if (part.required) return false;
      has_outputs &= part.vector != &PortableState::outputs;
      continue;
    }
    for (int64_t k = 0; k < part.count; ++k)
      (portable.*part.vector)[part.first + k * part.stride] = values[k];
  }
  if (!has_outputs) portable.outputs.clear();
  return true;
}

// Format 1 holds the driver's vectors as releases 0.1.0 and 0.2.0 laid them out. States and
// parameters are still in those places, and parameters that came later are after them.
bool ReadFormat1(const PartsByName& parts, PortableState& portable) {
  const std::span<const double> z = parts["z"];
  const std::span<const double> parameters = parts["parameters"];
  if (z.size() < portable.state.size() || parameters.size() > portable.parameters.size())
    return false;
  portable.time = parts.Number("now");
  portable.grid = {parts.Number("h"), parts.Number("anchor"), parts.Number("grid")};
  std::copy_n(z.begin(), portable.state.size(), portable.state.begin());
  std::ranges::copy(parameters, portable.parameters.begin());
  for (const auto& [name, values] :
       {std::pair{"conditions", &portable.conditions}, {"slack", &portable.slack}}) {
    if (parts[name].size() == values->size()) std::ranges::copy(parts[name], values->begin());
  }
  return true;
}

}  // namespace

absl::Status ForeignState() {
  return absl::DataLossError("the saved state belongs to another scene");
}

std::string Encode(const Checkpoint& checkpoint, const Run& run) {
  Message message;
  message.set_format_version(kFormatVersion);
  message.set_method(checkpoint.method);
  if (checkpoint.snapshot.size() <= kLargestSnapshot) {
    message.set_build(BuildStamp());
    message.set_snapshot(checkpoint.snapshot);
  }
  message.set_failure(checkpoint.failure);
  if (const std::optional<PortableState>& portable = checkpoint.portable) {
    AddPart("started", {1}, message);
    AddPart("time", {portable->time}, message);
    AddPart("steps", {static_cast<double>(portable->steps)}, message);
    if (portable->stopped) AddPart("stopped", {1}, message);
    if (const auto& grid = portable->grid)
      AddPart("fixed step", {grid->h, grid->anchor, grid->index}, message);
    for (const NamedPart& named : NamedPartsOf(run.system)) {
      Message::Part& part = *message.add_parts();
      part.set_name(named.name);
      part.mutable_values()->Reserve(static_cast<int>(named.count));
      for (int64_t k = 0; k < named.count; ++k)
        part.add_values(((*portable).*named.vector)[named.first + k * named.stride]);
    }
  }
  message.set_checksum(ChecksumOf(message));
  return message.SerializeAsString();
}

absl::StatusOr<Checkpoint> Decode(const std::string& saved, const Run& run) {
  Message message;
  const bool parsed = message.ParseFromString(saved);
  if (parsed && message.format_version() > kFormatVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the saved state has format ", message.format_version(),
                     ", from a later release; this one reads up to ", kFormatVersion));
  }
  if (!parsed || message.format_version() < 1 || message.checksum() != ChecksumOf(message))
    return absl::DataLossError("the saved state is damaged");
  Checkpoint checkpoint{.method = message.method(), .failure = message.failure()};
  const PartsByName parts(message);
  if (parts.Number("started") == 0) return checkpoint;

  const System& system = run.system;
  PortableState& portable = checkpoint.portable.emplace(
      PortableState{.steps = static_cast<int64_t>(parts.Number("steps")),
                    .stopped = parts.Number("stopped") != 0,
                    .state = std::vector<double>(system->states),
                    .parameters = run.state().parameters,
                    .conditions = std::vector<double>(ResultSize(system->conditions), kNan),
                    .slack = std::vector<double>(2 * system->switches)});
  if (!(message.format_version() == 1 ? ReadFormat1(parts, portable)
                                      : ReadByName(parts, system, portable)))
    return ForeignState();
  // Format 1 tells of a run that failed at Zeno behaviour only by its count of such firings.
  const std::span<const double> streaks = parts["streaks"];
  for (size_t e = 0; e < std::min(streaks.size(), system->events.size()); ++e) {
    if (streaks[e] < 3) continue;
    portable.conditions[system->events[e].entry] = 0;
    checkpoint.failure = absl::StrCat("at t = ", portable.time, ": ", system->events[e].label,
                                      " fires again and again with no time in between");
  }
  if (message.method() != run.method.name) {
    portable.grid.reset();
  } else if (message.build() == BuildStamp()) {
    checkpoint.snapshot = std::move(*message.mutable_snapshot());
  }
  return checkpoint;
}

bool HasThisBuildsStamp(const std::string& saved) {
  Message message;
  return message.ParseFromString(saved) && message.build() == BuildStamp();
}

}  // namespace hooke
