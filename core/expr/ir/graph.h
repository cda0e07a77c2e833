// The expression graph that every model is traced into.
//
// Nodes are immutable and hash-consed: equal expressions are the same node. An Expr is a constant
// or a pointer to a node, and is valid while its Graph lives.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/guarded.h"
#include "core/base/numbers.h"
#include "core/expr/ir/op.h"

namespace hooke {

class Graph;
struct Node;

// Bits that say what a value is computed from. The graph only carries them upward; their meaning
// belongs to whoever makes the arrays.
using Sources = uint8_t;
// The source of a temporary about which nothing more is known.
inline constexpr Sources kComputed = 0x80;

// A run of doubles in memory: an argument of a function, one of its temporaries, or a constant.
struct ArrayInfo {
  Graph* graph = nullptr;
  int64_t size = 0;
  Sources sources = 0;
  bool is_constant = false;
  bool integral = false;       // Every entry is a whole number.
  std::vector<double> values;  // Of a constant.
};
using Array = const ArrayInfo*;

class Expr {
 public:
  Expr() = default;
  Expr(double value) : value_(value) {}  // NOLINT(google-explicit-constructor)
  Expr(int value) : value_(value) {}     // NOLINT(google-explicit-constructor)
  Expr(int64_t value)                    // NOLINT(google-explicit-constructor)
      : value_(static_cast<double>(value)) {}
  explicit Expr(const Node* node) : node_(node) {}

  bool is_constant() const { return node_ == nullptr; }
  bool Is(double value) const { return is_constant() && value_ == value; }
  inline bool Is(Op op) const;
  double value() const { return value_; }
  const Node* node() const { return node_; }
  inline Expr arg(int k) const;

  // Bit k is set if it reads the counter of loop level k.
  inline uint16_t levels() const;
  inline Sources sources() const;
  // Whether it is always a whole number, as index arithmetic is.
  bool integral() const;
  // Blind to which arrays it reads, so an order built on it is the same whatever was traced before.
  uint64_t hash() const;
  // Like hash(), but blind to the values of constants too.
  uint64_t shape() const;

  // Whether the two are the same node, or constants with the same bits.
  bool Same(Expr other) const;

 private:
  const Node* node_ = nullptr;
  double value_ = 0;
};

struct Node {
  Op op = Op::kIndex;
  bool integral = false;
  Sources sources = 0;
  uint16_t levels = 0;
  int32_t payload = 0;    // The level of a kIndex; the mark of a kSwitch.
  Array array = nullptr;  // Of a kLoad or kSearch, or a kSwitch between a table's segments.
  std::array<Expr, 3> args;
  uint64_t hash = 0;
  uint64_t shape = 0;
  Graph* graph = nullptr;
};

bool Expr::Is(Op op) const { return node_ != nullptr && node_->op == op; }
Expr Expr::arg(int k) const { return node_->args[k]; }
uint16_t Expr::levels() const { return node_ == nullptr ? 0 : node_->levels; }
Sources Expr::sources() const { return node_ == nullptr ? 0 : node_->sources; }

inline constexpr int kMaxLevels = 16;
// A payload's multiples of this are a label, which has no bearing on hash() or shape().
inline constexpr int kLabelUnit = kMaxLevels;

// Owns nodes and arrays. Safe to use from several threads.
class Graph {
 public:
  explicit Graph(int64_t max_nodes = INT64_MAX);
  ~Graph();

  // Its size and sources may be filled in later, but before any expression reads it.
  ArrayInfo* NewArray(int64_t size, Sources sources = kComputed);
  Array NewConstant(std::vector<double> values);

  // The counter of the loop at `level`, in [0, kMaxLevels).
  Expr Index(int level);

  // The one node with the op, payload, array and args of `node`, with no simplification. Throws
  // LimitExceeded once the graph is full.
  Expr Intern(Node node);

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

}  // namespace hooke
