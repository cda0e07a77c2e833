// What the server's tests share, apart from gRPC.
#pragma once

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/statusor.h"
#include "tests/shared/support.h"

namespace hooke::server {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// The value, or a test failure and a default one.
template <typename Value>
Value Unwrap(absl::StatusOr<Value> result) {
  EXPECT_TRUE(result.ok()) << result.status();
  return result.ok() ? *std::move(result) : Value{};
}

}  // namespace hooke::server
