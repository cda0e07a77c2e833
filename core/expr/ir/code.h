// A statement as flat instructions, and the reference interpreter that runs them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/expr/ir/program.h"

namespace hooke {

// Holds no pointer into a graph, and no array but by its slot. So the same work on other arrays
// gives equal Code, which is compiled once.
//
// The registers are the constants, then a counter for each loop, then the result of each
// instruction.
struct Code {
  struct Instruction {
    Op op = Op::kAdd;
    bool integral = false;
    int32_t slot = 0;                  // Of a load or a search.
    std::array<int32_t, 3> args = {};  // Registers. A search has the array's size second.
  };
  struct Level {
    int32_t first = 0;  // Registers that hold the loop's bounds.
    int32_t last = 0;
    int32_t begin = 0;  // The first instruction inside this loop.
    int32_t chunk = 0;  // Machine code polls after this many passes, or never if it is 0.
  };
  struct Write {
    int32_t slot = 0;
    int32_t address = 0;
    int32_t value = 0;
    bool add = false;
  };

  int32_t CounterRegister(size_t level) const {
    return static_cast<int32_t>(constants.size() + level);
  }
  int32_t ResultRegister(size_t instruction) const {
    return CounterRegister(levels.size() + instruction);
  }
  // The instructions that run inside `depth` loops and no more.
  std::pair<int32_t, int32_t> InstructionsAt(size_t depth) const;
  // A register file with the constants in place.
  std::vector<double> NewRegisters() const;
  // Bytes that are equal exactly when two Codes are.
  std::string Key() const;

  std::vector<double> constants;
  std::vector<Level> levels;
  std::vector<Instruction> instructions;
  std::vector<Write> writes;  // In the innermost loop, after its instructions.
  int32_t slots = 0;
  // With several lanes: whether each slot points at entries that hold a value for every lane.
  int32_t lanes = 1;
  std::vector<bool> wide;
};

// What a slot points at: an array, moved on by `offset` entries.
struct Binding {
  Array array = nullptr;
  int64_t offset = 0;
};

struct Lowered {
  Code code;
  std::vector<Binding> bindings;
};

// Requires a statement that is not a solve.
Lowered Lower(const Statement& statement);

// Polls at each pass.
void Interpret(const Code& code, double* const* slots, double* registers);

// SearchSorted, among entries that lie `stride` apart.
double SearchStrided(const double* entries, int64_t count, int64_t stride, double x);

// Calls `visit` with the values of `values` in each pass of `loops`, until it returns false. They
// may read no array that is not constant.
void ForEachPass(Graph& graph, std::span<const Loop> loops, std::span<const Expr> values,
                 const std::function<bool(std::span<const double>)>& visit);

}  // namespace hooke
