#include "scene_file/source_map.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace hooke::client {

int SourceMap::Add(const Entry& entry) {
  entries_.push_back(entry);
  return static_cast<int>(entries_.size()) - 1;
}

std::vector<int> SourceMap::Children(int parent) const {
  std::vector<int> children;
  for (int i = parent + 1; i < std::ssize(entries_) && entries_[i].parent >= parent; ++i) {
    if (entries_[i].parent == parent) children.push_back(i);
  }
  return children;
}

SourceMap::Match SourceMap::Find(std::string_view path) const {
  int found = kRoot;
  for (const absl::string_view step :
       absl::StrSplit(std::string(path), absl::ByAnyChar(".[]"), absl::SkipEmpty())) {
    int index = 0;
    const bool is_index = absl::SimpleAtoi(step, &index);
    const std::vector<int> children = Children(found);
    const auto child = std::ranges::find_if(children, [&](int number) {
      const Entry& entry = entries_[number];
      return entry.field == nullptr ? is_index && entry.index == index : *entry.field == step;
    });
    if (child == children.end()) return {entries_[found], false};
    found = *child;
  }
  return {entries_[found], true};
}

}  // namespace hooke::client
