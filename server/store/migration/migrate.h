// Brings a SQLite store to the present format.
#pragma once

#include "SQLiteCpp/Database.h"

namespace hooke::server {

// The layout of the tables and of what they hold. A store with a higher one is refused.
inline constexpr int kStoreFormatVersion = 3;

// From `format`, which is 0 for a store without tables. Call it inside a transaction. It throws
// SQLite::Exception.
void Migrate(SQLite::Database& connection, int format);

}  // namespace hooke::server
