#include "server/base/task.h"

#include <exception>
#include <new>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "server/base/memory.h"

namespace hooke::server {

absl::Status CurrentExceptionAsStatus() {
  constexpr char kOutOfMemory[] = "the server has too little memory for this request";
  try {
    throw;
  } catch (const Interrupted& interruption) {
    return interruption.reason;
  } catch (const MemoryLimitReached& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(kOutOfMemory);
  } catch (const std::length_error&) {
    return absl::ResourceExhaustedError(kOutOfMemory);
  } catch (const std::exception& exception) {
    return absl::InternalError(absl::StrCat("unexpected exception: ", exception.what()));
  } catch (...) {
    return absl::InternalError("unexpected exception");
  }
}

}  // namespace hooke::server
