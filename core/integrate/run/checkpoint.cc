#include "core/integrate/run/checkpoint.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "hooke/store/v1/checkpoint.pb.h"

namespace hooke {
namespace {

using store::v1::Checkpoint;

constexpr int kFormatVersion = 1;

template <typename T>
constexpr bool kIsVector = std::is_same_v<std::decay_t<T>, std::vector<double>>;

uint64_t ChecksumOf(const Checkpoint& checkpoint) {
  uint64_t sum = 0;
  for (const Checkpoint::Part& part : checkpoint.parts()) {
    for (const char c : part.name()) sum = MixBits(sum + c);
    for (const double value : part.values()) sum = MixBits(sum + std::bit_cast<uint64_t>(value));
  }
  return sum;
}

}  // namespace

std::string SaveState(const Run& run) {
  Checkpoint checkpoint;
  checkpoint.set_format_version(kFormatVersion);
  checkpoint.set_method(run.method.name);
  RunState::ForEach(run.state, [&](const char* name, const auto& value) {
    Checkpoint::Part& part = *checkpoint.add_parts();
    part.set_name(name);
    if constexpr (kIsVector<decltype(value)>) {
      part.mutable_values()->Add(value.begin(), value.end());
    } else {
      part.add_values(static_cast<double>(value));
    }
  });
  checkpoint.set_checksum(ChecksumOf(checkpoint));
  return checkpoint.SerializeAsString();
}

absl::Status RestoreState(const std::string& saved, Run& run) {
  Checkpoint checkpoint;
  const bool parsed = checkpoint.ParseFromString(saved);
  if (parsed && checkpoint.format_version() > kFormatVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the saved state has format ", checkpoint.format_version(),
                     ", from a later release; this one reads up to ", kFormatVersion));
  }
  if (!parsed || checkpoint.format_version() < 1 ||
      checkpoint.checksum() != ChecksumOf(checkpoint)) {
    return absl::DataLossError("the saved state is damaged");
  }
  bool fits = checkpoint.method() == run.method.name;
  RunState::ForEach(run.state, [&](const char* name, auto& value) {
    const auto part =
        std::find_if(checkpoint.parts().begin(), checkpoint.parts().end(),
                     [&](const Checkpoint::Part& each) { return each.name() == name; });
    if (part == checkpoint.parts().end()) return;
    if constexpr (kIsVector<decltype(value)>) {
      // One from a release without handles lacks them. They come last, and keep their starting
      // values.
      const bool older = &value == &run.state.parameters &&
                         part->values_size() + run.system->handles == std::ssize(value);
      fits &= older || part->values_size() == std::ssize(value);
      if (fits) std::copy(part->values().begin(), part->values().end(), value.begin());
    } else {
      fits &= part->values_size() == 1;
      if (fits) value = static_cast<std::decay_t<decltype(value)>>(part->values(0));
    }
  });
  return fits ? absl::OkStatus() : absl::DataLossError("the saved state belongs to another scene");
}

}  // namespace hooke
