#include "scene_file/spelling.h"

#include <map>

#include "hooke/v1/spelling.pb.h"

namespace hooke::client {

namespace {

Spelling LookUpSpelling(const google::protobuf::Descriptor* type) {
  if (!type->options().HasExtension(v1::spelling)) return {};
  const v1::Spelling& names = type->options().GetExtension(v1::spelling);
  return {.key = type->FindFieldByName(names.key()),
          .value = type->FindFieldByName(names.value()),
          .scalar = type->FindFieldByName(names.scalar()),
          .sequence = type->FindFieldByName(names.sequence())};
}

}  // namespace

Spelling SpellingOf(const google::protobuf::Descriptor* type) {
  if (type == nullptr) return {};
  // A large scene asks millions of times.
  thread_local std::map<const google::protobuf::Descriptor*, Spelling> known;
  const auto [place, fresh] = known.try_emplace(type);
  if (fresh) place->second = LookUpSpelling(type);
  return place->second;
}

}  // namespace hooke::client
