#include "client/scene/spelling.h"

#include "hooke/v1/spelling.pb.h"

namespace hooke::client {

Spelling SpellingOf(const google::protobuf::Descriptor* type) {
  if (type == nullptr || !type->options().HasExtension(v1::spelling)) return {};
  const v1::Spelling& names = type->options().GetExtension(v1::spelling);
  return {.key = type->FindFieldByName(names.key()),
          .value = type->FindFieldByName(names.value()),
          .scalar = type->FindFieldByName(names.scalar()),
          .sequence = type->FindFieldByName(names.sequence())};
}

}  // namespace hooke::client
