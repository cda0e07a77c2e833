#include "core/expr/ir/graph.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "core/base/execution.h"

namespace hooke {
namespace {

// Sums and products of a few such numbers are exact in a double.
bool IsSmallWhole(double value) { return std::abs(value) < 0x1p31 && value == std::floor(value); }

bool IsIntegral(const Node& node) {
  switch (node.op) {
    case Op::kIndex:
      return true;
    case Op::kLoad:
      return node.array->integral;
    case Op::kNeg:
    case Op::kAdd:
    case Op::kMul:
    case Op::kAbs:
    case Op::kMin:
    case Op::kMax:
      return node.args[0].integral() && node.args[1].integral();
    default:
      return false;
  }
}

}  // namespace

bool Expr::integral() const { return node_ == nullptr ? IsSmallWhole(value_) : node_->integral; }

uint64_t Expr::hash() const {
  return node_ == nullptr ? MixBits(std::bit_cast<uint64_t>(value_)) : node_->hash;
}

uint64_t Expr::shape() const { return node_ == nullptr ? 0 : node_->shape; }

bool Expr::Same(Expr other) const {
  return node_ == other.node_ &&
         std::bit_cast<uint64_t>(value_) == std::bit_cast<uint64_t>(other.value_);
}

struct Graph::Storage {
  struct NodeHash {
    size_t operator()(const Node* node) const {
      return absl::HashOf(node->hash, node->payload, node->array, node->args[0].node(),
                          node->args[1].node(), node->args[2].node());
    }
  };

  struct NodeEqual {
    bool operator()(const Node* a, const Node* b) const {
      return a->op == b->op && a->payload == b->payload && a->array == b->array &&
             a->args[0].Same(b->args[0]) && a->args[1].Same(b->args[1]) &&
             a->args[2].Same(b->args[2]);
    }
  };

  std::mutex mutex;
  int64_t max_nodes = 0;
  std::deque<Node> nodes;
  std::deque<ArrayInfo> arrays;
  absl::flat_hash_set<const Node*, NodeHash, NodeEqual> index;
};

Graph::Graph(int64_t max_nodes) : storage_(std::make_unique<Storage>()) {
  storage_->max_nodes = max_nodes;
}

Graph::~Graph() = default;

ArrayInfo* Graph::NewArray(int64_t size, Sources sources) {
  const std::lock_guard lock(storage_->mutex);
  return &storage_->arrays.emplace_back(ArrayInfo{.graph = this, .size = size, .sources = sources});
}

Array Graph::NewConstant(std::vector<double> values) {
  ArrayInfo* array = NewArray(std::ssize(values), 0);
  array->is_constant = true;
  array->integral = std::all_of(values.begin(), values.end(), IsSmallWhole);
  array->values = std::move(values);
  return array;
}

Expr Graph::Index(int level) {
  if (level >= kMaxLevels) throw LimitExceeded("loops are nested past the limit");
  return Intern({.op = Op::kIndex, .payload = level});
}

Expr Graph::Intern(Node node) {
  PollInterruption();
  node.graph = this;
  node.integral = IsIntegral(node);
  node.levels = node.op == Op::kIndex ? 1 << node.payload : 0;
  node.sources = node.array == nullptr ? 0 : node.array->sources;
  node.shape = MixBits(static_cast<uint64_t>(node.op) + (uint64_t{node.sources} << 8) +
                       (static_cast<uint64_t>(node.payload % kLabelUnit) << 16));
  node.hash = node.shape;
  for (const Expr arg : node.args) {
    node.levels |= arg.levels();
    node.sources |= arg.sources();
    node.hash = MixBits(node.hash + arg.hash());
    node.shape = MixBits(node.shape + arg.shape());
  }
  const std::lock_guard lock(storage_->mutex);
  if (const auto found = storage_->index.find(&node); found != storage_->index.end()) {
    return Expr(*found);
  }
  if (static_cast<int64_t>(storage_->nodes.size()) >= storage_->max_nodes) {
    throw LimitExceeded(absl::StrCat("the model needs more operations than the limit of ",
                                     storage_->max_nodes,
                                     "; write repeated equations as an array, with `for`"));
  }
  const Node* stored = &storage_->nodes.emplace_back(node);
  storage_->index.insert(stored);
  return Expr(stored);
}

}  // namespace hooke
