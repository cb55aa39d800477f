// The file of a table, where reading its pages provably gives the rows that the scan's SQL would give.
//
// The scan's own statement is started and left open. It passes the authorizer, and holds the lock or the snapshot.
// Its bytecode must be a bare loop over one b-tree, and says which fields are read. The file is then that snapshot if
// this connection has not changed it, shares no cache, and has no frame in its write-ahead log: a rival's
// checkpoint copies no frame that is newer than an open reader. It is read through SQLite's own handle, since closing
// a second one would drop the process's locks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pages/leaf_walk.h"
#include "pages/record_decoder.h"
#include "sqlite/database.h"

namespace almanac {

class TableFile final : public PageFile {
 public:
  // Null where that cannot be proved, and `obstacle` then says why. `select` reads a rowid table of `schema`, with no
  // index.
  static std::unique_ptr<TableFile> open(sqlite::Database db, const std::string& schema, const std::string& select,
                                         std::string_view& obstacle);

  void read(std::uint32_t first, std::span<std::uint8_t> out) override;

  LeafWalk walk() { return {*this, page_size_, pages_, root_}; }
  const std::vector<StoredField>& fields() const { return fields_; }

 private:
  bool find_file(sqlite::Database db, const std::string& schema);
  bool find_fields(sqlite::Database db, const std::string& select);

  sqlite::Statement snapshot_;
  sqlite3_file* file_ = nullptr;
  std::size_t page_size_ = 0;
  std::uint32_t pages_ = 0;
  std::uint32_t root_ = 0;
  std::vector<StoredField> fields_;
};

}  // namespace almanac
