#include "core/jit/packs.h"

#include <algorithm>
#include <map>

#include "core/jit/lanes.h"

namespace hooke {
namespace {

// Filling a vector and emptying it takes time too, which a few quick operations do not win back.
size_t FewestWorthPacking(Op op) {
  if (op == Op::kDiv) return 8;
  if (op == Op::kSqrt) return 4;
  return op >= Op::kSin && VectorFunctionOf(op) != nullptr ? 3 : SIZE_MAX;
}

class Packer {
 public:
  Packer(const Code& code, int32_t begin, int32_t end)
      : code_(code), begin_(begin), pack_of_(end - begin), placed_(end - begin) {}

  std::vector<Pack> Run(size_t width) {
    // Instructions behind equally many slow ones cannot depend on each other.
    std::vector<int32_t> depths(pack_of_.size());
    std::map<std::pair<int32_t, Op>, Pack> alike;
    for (int32_t k = 0; k < std::ssize(depths); ++k) {
      ForEachInput(k, [&](int32_t input) { depths[k] = std::max(depths[k], depths[input]); });
      const Op op = code_.instructions[begin_ + k].op;
      if (FewestWorthPacking(op) != SIZE_MAX) alike[{++depths[k], op}].push_back(k);
      pack_of_[k] = {k};
    }
    for (const auto& [key, all] : alike) {
      for (size_t first = 0; all.size() >= FewestWorthPacking(key.second) && first < all.size();
           first += width) {
        const std::span pack = std::span(all).subspan(first, std::min(width, all.size() - first));
        for (const int32_t k : pack) pack_of_[k].assign(pack.begin(), pack.end());
      }
    }
    for (int32_t k = 0; k < std::ssize(depths); ++k) Place(k);
    return std::move(order_);
  }

 private:
  template <typename Visit>
  void ForEachInput(int32_t k, const Visit& visit) const {
    for (const int32_t r : code_.instructions[begin_ + k].args) {
      if (r >= code_.ResultRegister(begin_)) visit(r - code_.ResultRegister(begin_));
    }
  }

  void Place(int32_t k) {
    if (placed_[k]) return;
    Pack pack = pack_of_[k];
    for (const int32_t member : pack) placed_[member] = true;
    for (const int32_t member : pack) ForEachInput(member, [&](int32_t input) { Place(input); });
    for (int32_t& member : pack) member += begin_;
    order_.push_back(std::move(pack));
  }

  const Code& code_;
  int32_t begin_;
  std::vector<Pack> pack_of_, order_;
  std::vector<bool> placed_;
};

}  // namespace

std::vector<Pack> StorePacksOf(const Code& code, int32_t width) {
  std::map<std::pair<int32_t, int64_t>, Pack> neighbours;
  const auto address = [&](int32_t k) {
    return static_cast<int64_t>(code.constants[code.writes[k].address]);
  };
  for (int32_t k = 0; k < std::ssize(code.writes); ++k)
    neighbours[{code.writes[k].slot, address(k) / width}].push_back(k);
  std::vector<Pack> packs;
  for (auto& [place, pack] : neighbours) {
    std::stable_sort(pack.begin(), pack.end(),
                     [&](int32_t a, int32_t b) { return address(a) < address(b); });
    bool whole = std::ssize(pack) == width;
    for (int32_t lane = 0; whole && lane < width; ++lane)
      whole = !code.writes[pack[lane]].add && address(pack[lane]) % width == lane;
    for (size_t k = 0; k < (whole ? 1 : pack.size()); ++k)
      packs.push_back(whole ? pack : Pack{pack[k]});
  }
  return packs;
}

bool WaitsOnItself(const Code& code) {
  constexpr size_t kInstructionsPerCycle = 4;
  // The passes of a loop overlap, unless each takes up what the last one stored.
  const auto carries = [&](const Code::Write& write) {
    return !write.add && write.address < std::ssize(code.constants);
  };
  if (!code.levels.empty() && std::ranges::none_of(code.writes, carries)) return false;
  std::vector<size_t> ready(code.ResultRegister(code.instructions.size()));
  const auto [begin, end] = code.InstructionsAt(code.levels.size());
  size_t longest = 0;
  for (int32_t k = begin; k < end; ++k) {
    const Code::Instruction& in = code.instructions[k];
    size_t& time = ready[code.ResultRegister(k)];
    for (const int32_t r : in.args) time = std::max(time, ready[r]);
    longest = std::max(longest, time += LatencyOf(in.op));
  }
  return kInstructionsPerCycle * longest >= static_cast<size_t>(end - begin);
}

std::vector<Pack> PacksOf(const Code& code, int32_t begin, int32_t end, int32_t width) {
  return Packer(code, begin, end).Run(width);
}

}  // namespace hooke
