// hooke-server's `new`, which charges each allocation to an owner. See server/base/memory.h.

#include <malloc.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "server/base/memory.h"

// A sanitizer brings its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

using hooke::server::MemoryAccount;

// A block's account is kept in its last bytes, which malloc's rounding often leaves spare.
void* operator new(size_t bytes) {
  constexpr size_t kAddressSpace = size_t{1} << 56;
  if (bytes >= kAddressSpace) throw std::bad_alloc();
  auto* const block = static_cast<char*>(std::malloc(bytes + sizeof(MemoryAccount)));
  const size_t size = block != nullptr ? malloc_usable_size(block) : bytes;
  MemoryAccount account = 0;
  try {
    account = hooke::server::ChargeAllocation(size);
  } catch (...) {
    std::free(block);
    throw;
  }
  if (block == nullptr) {
    hooke::server::RefundAllocation(account, size);
    throw std::bad_alloc();
  }
  std::memcpy(block + size - sizeof(account), &account, sizeof(account));
  return block;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  const size_t size = malloc_usable_size(block);
  MemoryAccount account = 0;
  std::memcpy(&account, static_cast<char*>(block) + size - sizeof(account), sizeof(account));
  hooke::server::RefundAllocation(account, size);
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }

#endif
