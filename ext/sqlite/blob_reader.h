// Reads the blobs of one column with one copy, where a SELECT takes two. The authorizer is not asked. While it
// lives, it counts as a statement that is under way.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "sqlite/database.h"

namespace almanac::sqlite {

class BlobReader {
 public:
  BlobReader(Database db, std::string schema, std::string table, const char* column)
      : db_(db), schema_(std::move(schema)), table_(std::move(table)), column_(column) {}

  // False if there is no such row, or it holds a number or NULL.
  bool read(std::int64_t rowid, std::string& bytes);

 private:
  struct CloseBlob {
    void operator()(sqlite3_blob* blob) const { sqlite3_blob_close(blob); }
  };

  Database db_;
  std::string schema_;
  std::string table_;
  const char* column_;
  std::unique_ptr<sqlite3_blob, CloseBlob> blob_;
};

}  // namespace almanac::sqlite
