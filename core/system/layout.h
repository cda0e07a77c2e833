// The names of a system's numbers, and where each one is kept.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/expr/passes/interval.h"

namespace hooke {

enum class Region : uint8_t { kState, kParameter, kOutput };

// One number of a run.
struct Cell {
  Region region = Region::kState;
  int64_t offset = 0;
};

// Named things that have the same quantities: a scalar, the elements of an array, or particles.
struct Group {
  // What setting a quantity means, beyond storing a number.
  enum class Role : uint8_t {
    kPlain,
    kStiffness,  // It may not be negative.
    kPin,        // Unless it is 0, its particle stops.
  };

  // The name of a quantity is its member's, then `suffix`. Member m's is at first + m*stride.
  struct Quantity {
    std::string suffix;
    Cell first;
    int64_t stride = 1;
    Role role = Role::kPlain;
  };

  int64_t size() const;
  std::string MemberName(int64_t member) const;
  // Such as `u[1..99]`.
  std::string Summary() const;

  std::string name;
  std::vector<Range> ranges;         // Of an array's indices; the last changes fastest.
  std::vector<std::string> members;  // In place of `name` and `ranges`.
  std::vector<Quantity> quantities;
  // Of a dependent parameter: where its members' flags are, which say that it was set.
  std::optional<int64_t> set_flags;
  // Why it cannot change during a run, if it cannot.
  std::string fixed_because;
  // What a member is, such as "body", if forces act on it as a whole.
  std::string owner;
};

// Numbers picked out by a name.
struct Selection {
  const Group* group = nullptr;
  int64_t first_member = 0;
  std::vector<Cell> cells;
  Group::Role role = Group::Role::kPlain;
};

struct Layout {
  // Calls `visit` for each column after `t`, in order. `name` is only worked out on request.
  void ForEachColumn(
      const std::function<void(Cell, const std::function<std::string()>& name)>& visit) const;

  // A number such as `u[3]'` or `k`, or every member of an array such as `rest`.
  std::optional<Selection> Find(std::string_view name) const;
  std::string NameOf(Cell cell) const;
  // The group and the member that a cell belongs to. No group for an internal quantity.
  std::tuple<const Group*, int64_t, const Group::Quantity*> Locate(Cell cell) const;
  // Names to suggest for a misspelt one.
  std::vector<std::string> KnownNames() const;

  std::vector<Group> columns;     // The states, then the outputs.
  std::vector<Group> parameters;  // Those that are no column.
  std::vector<Group> handles;     // Parameters that pin and grab particles.
  // Parameters that a run changes and that are saved with it, but which users cannot name.
  std::vector<Group> hidden;
};

}  // namespace hooke
