#include "core/integrate/run/archive.h"

#include "core/expr/ir/op.h"

namespace hooke {

uint64_t Seal(std::string_view bytes, uint64_t seed) {
  uint64_t sum = MixBits(seed + bytes.size());
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof(word), at);
    sum = MixBits(sum + word);
  }
  return sum;
}

}  // namespace hooke
