#include "sqlite/blob_reader.h"

#include <cstddef>

namespace almanac::sqlite {

bool BlobReader::read(std::int64_t rowid, std::string& bytes) {
  // A handle whose row has been written, or which has missed a row, has to be made anew.
  int code = blob_ ? sqlite3_blob_reopen(blob_.get(), rowid) : SQLITE_ABORT;
  if (code == SQLITE_ABORT) {
    blob_.reset();
    sqlite3_blob* opened = nullptr;
    code = sqlite3_blob_open(db_.handle(), schema_.c_str(), table_.c_str(), column_, rowid, 0, &opened);
    blob_.reset(opened);
  }
  if (code == SQLITE_ERROR) return false;
  db_.check(code);
  const int size = sqlite3_blob_bytes(blob_.get());
  bytes.resize(static_cast<std::size_t>(size));
  db_.check(sqlite3_blob_read(blob_.get(), bytes.data(), size, 0));
  return true;
}

}  // namespace almanac::sqlite
