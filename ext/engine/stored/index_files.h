// What a column index keeps in the database. docs/formats.md has the layout.
//
//   <index>_meta     the format; 'table', the name of its table; and 'problem', which says why there are no chunks
//   <index>_chunks   stored/chunk_table.h. The directory names its columns in SQL, the key first
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/core/format.h"

namespace almanac {

inline constexpr std::int64_t kIndexFormat = 1;
inline constexpr const char* kIndexChunksSuffix = "chunks";

inline StoredFormat index_format(sqlite::Database db, const Identity& index) { return {db, index, kIndexFormat}; }

// The column indexes that were last built on a table of this name.
std::vector<Identity> indexes_on(sqlite::Database db, const std::string& schema, const std::string& table);

}  // namespace almanac
