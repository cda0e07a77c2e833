#include "core/system/layout.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_cat.h"
#include "core/base/execution.h"

namespace hooke {
namespace {

constexpr int64_t kSuggestedMembers = 100;

Cell CellOf(const Group::Quantity& quantity, int64_t member) {
  return {quantity.first.region, quantity.first.offset + member * quantity.stride};
}

std::optional<int64_t> MemberNamed(const Group& group, std::string_view name) {
  if (!group.members.empty()) {
    const auto found = std::find(group.members.begin(), group.members.end(), name);
    return found == group.members.end() ? std::nullopt
                                        : std::optional(found - group.members.begin());
  }
  if (!name.starts_with(group.name)) return std::nullopt;
  name.remove_prefix(group.name.size());
  int64_t member = 0;
  for (const Range& range : group.ranges) {
    int64_t index = 0;
    if (!name.starts_with('[')) return std::nullopt;
    const auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(), index);
    name.remove_prefix(end - name.data());
    index -= static_cast<int64_t>(range.low);
    if (error != std::errc() || !name.starts_with(']') || index < 0 || index >= range.count())
      return std::nullopt;
    name.remove_prefix(1);
    member = member * range.count() + index;
  }
  return name.empty() ? std::optional(member) : std::nullopt;
}

}  // namespace

int64_t Group::size() const {
  int64_t count = members.empty() ? 1 : std::ssize(members);
  for (const Range& range : ranges) count *= range.count();
  return count;
}

std::string Group::MemberName(int64_t member) const {
  if (!members.empty()) return members[member];
  std::string text = name;
  int64_t below = size();
  for (const Range& range : ranges) {
    below /= range.count();
    absl::StrAppend(&text, "[", static_cast<int64_t>(range.low) + member / below % range.count(),
                    "]");
  }
  return text;
}

std::string Group::Summary() const {
  if (!members.empty()) {
    return members.size() == 1 ? members[0]
                               : absl::StrCat("{", members.front(), "..", members.back(), "}");
  }
  std::string text = name;
  for (const Range& range : ranges) {
    absl::StrAppend(&text, "[", static_cast<int64_t>(range.low),
                    range.count() == 1 ? "" : absl::StrCat("..", static_cast<int64_t>(range.high)),
                    "]");
  }
  return text;
}

void Layout::ForEachColumn(
    const std::function<void(Cell, const std::function<std::string()>&)>& visit) const {
  for (const Group& group : columns) {
    int64_t member = 0;
    const Group::Quantity* quantity = nullptr;
    const std::function<std::string()> name = [&] {
      return group.MemberName(member) + quantity->suffix;
    };
    for (const int64_t size = group.size(); member < size; ++member) {
      PollInterruption();
      for (const Group::Quantity& each : group.quantities) {
        quantity = &each;
        visit(CellOf(each, member), name);
      }
    }
  }
}

std::optional<Selection> Layout::Find(std::string_view name) const {
  std::optional<Selection> whole;  // An array may lie in several groups.
  for (const std::vector<Group>* groups : {&parameters, &columns, &handles}) {
    for (const Group& group : *groups) {
      for (const Group::Quantity& quantity : group.quantities) {
        if (!name.ends_with(quantity.suffix)) continue;
        const std::string_view stem = name.substr(0, name.size() - quantity.suffix.size());
        if (const std::optional<int64_t> member = MemberNamed(group, stem)) {
          return Selection{&group, *member, {CellOf(quantity, *member)}, quantity.role};
        }
        if (group.ranges.empty() || stem != group.name) continue;
        if (!whole) whole = Selection{.group = &group, .role = quantity.role};
        for (int64_t m = 0; m < group.size(); ++m) whole->cells.push_back(CellOf(quantity, m));
      }
    }
  }
  return whole;
}

std::string Layout::NameOf(Cell cell) const {
  const auto [group, member, quantity] = Locate(cell);
  return group == nullptr ? "an internal quantity" : group->MemberName(member) + quantity->suffix;
}

std::tuple<const Group*, int64_t, const Group::Quantity*> Layout::Locate(Cell cell) const {
  for (const std::vector<Group>* groups : {&columns, &parameters, &handles}) {
    for (const Group& group : *groups) {
      for (const Group::Quantity& quantity : group.quantities) {
        const int64_t along = cell.offset - quantity.first.offset;
        if (quantity.first.region == cell.region && along >= 0 && along % quantity.stride == 0 &&
            along / quantity.stride < group.size()) {
          return {&group, along / quantity.stride, &quantity};
        }
      }
    }
  }
  return {};
}

std::vector<std::string> Layout::KnownNames() const {
  std::vector<std::string> names;
  for (const std::vector<Group>* groups : {&parameters, &columns, &handles}) {
    for (const Group& group : *groups) {
      if (!group.ranges.empty()) names.push_back(group.name);
      for (int64_t m = 0; m < std::min(group.size(), kSuggestedMembers); ++m) {
        for (const Group::Quantity& quantity : group.quantities)
          names.push_back(group.MemberName(m) + quantity.suffix);
      }
    }
  }
  return names;
}

}  // namespace hooke
