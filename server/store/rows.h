// How the tables of sessions and of jobs seal their messages with checksums, and count their rows.
#pragma once

#include <sqlite3.h>
#include <zlib.h>

#include <cstdint>
#include <optional>
#include <string>

#include "server/store/database.h"

namespace hooke::server {

inline int64_t Checksum(const void* bytes, size_t size) {
  return static_cast<int64_t>(crc32_z(0, static_cast<const Bytef*>(bytes), size));
}

// A message as it is stored.
struct Sealed {
  explicit Sealed(const google::protobuf::MessageLite& message)
      : bytes(message.SerializeAsString()), checksum(Checksum(bytes.data(), bytes.size())) {}

  Sql::Bytes blob() const { return {bytes}; }

  std::string bytes;
  int64_t checksum;
};

// Reads the message in `column`, whose checksum is in the next.
template <typename Message>
Message Unseal(const SQLite::Statement& row, int column) {
  const SQLite::Column message = row.getColumn(column);
  const SQLite::Column checksum = row.getColumn(column + 1);
  const void* bytes = message.getBlob();
  if (!checksum.isNull() && checksum.getInt64() != Checksum(bytes, message.getBytes())) {
    throw SQLite::Exception("a " + Message().GetTypeName() + " fails its checksum", SQLITE_CORRUPT);
  }
  return Sql::Parse<Message>(message);
}

// Nothing if the message in `column` is damaged.
template <typename Message>
std::optional<Message> TryToUnseal(const SQLite::Statement& row, int column) {
  try {
    return Unseal<Message>(row, column);
  } catch (const SQLite::Exception&) {
    return std::nullopt;
  }
}

template <typename... Values>
int64_t QueryCount(Sql& sql, const char* text, const Values&... values) {
  SQLite::Statement row = sql.Query(text, values...);
  return row.executeStep() ? row.getColumn(0).getInt64() : 0;
}

}  // namespace hooke::server
