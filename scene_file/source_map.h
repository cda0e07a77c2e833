// Which YAML node each field of a message was read from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scene_file/yaml_node.h"

namespace hooke::client {

// Built for millions of fields and few look-ups: it stores no paths, and searches linearly.
// It points into a YamlDocument, which must outlive it.
class SourceMap {
 public:
  // Stands for the whole message.
  static constexpr int kRoot = 0;

  struct Entry {
    int parent = -1;
    // A step of a path is either an index or the name of a field, which must outlive the map.
    int index = -1;
    const std::string* field = nullptr;
    const YamlNode* node = nullptr;
    // The key that `node` stands under, if any.
    const YamlNode* key = nullptr;
  };

  explicit SourceMap(const YamlNode& root) : entries_{{.node = &root}} {}

  // Returns the entry's number. Requires depth-first order.
  int Add(const Entry& entry);

  // The entries directly under `parent`, in the order read.
  std::vector<int> Children(int parent) const;

  const Entry& operator[](int number) const { return entries_[number]; }

  struct Match {
    Entry entry;
    // False if `entry` only encloses the path, whose last steps are not in the file.
    bool exact;
  };

  // The entry nearest to a path such as `parameters[0].value.items[1]`.
  Match Find(std::string_view path) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace hooke::client
