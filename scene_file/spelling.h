// The short spellings that a message declares with the option in hooke/v1/spelling.proto.
#pragma once

#include <google/protobuf/descriptor.h>

namespace hooke::client {

// The fields that the option names; null for those that it leaves out.
struct Spelling {
  const google::protobuf::FieldDescriptor* key;
  const google::protobuf::FieldDescriptor* value;
  const google::protobuf::FieldDescriptor* scalar;
  const google::protobuf::FieldDescriptor* sequence;
};

// All null if `type` is null, as the message type of a scalar field is.
Spelling SpellingOf(const google::protobuf::Descriptor* type);

}  // namespace hooke::client
