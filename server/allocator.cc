// hooke-server's `new`, which holds large allocations to the limit of server/base/memory.h.

#include <algorithm>
#include <cstdlib>
#include <new>

#include "server/base/memory.h"

// A sanitizer brings its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void* operator new(size_t bytes) {
  if (bytes >= hooke::server::kCheckedAllocationBytes) hooke::server::CheckAllocation(bytes);
  void* block = std::malloc(std::max<size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

#endif
