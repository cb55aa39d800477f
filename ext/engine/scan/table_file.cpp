#include "engine/scan/table_file.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>

#include "sqlite/pragma.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::array<std::string_view, 3> kJournalModes{"delete", "truncate", "persist"};

template <class Result>
Result* ask_file(sqlite::Database db, const std::string& schema, int question) {
  Result* answer = nullptr;
  return sqlite3_file_control(db.handle(), schema.c_str(), question, static_cast<void*>(&answer)) == SQLITE_OK
             ? answer
             : nullptr;
}

std::optional<std::int64_t> bytes_in(sqlite3_file* file) {
  sqlite3_int64 size = 0;
  if (file == nullptr || file->pMethods == nullptr || file->pMethods->xFileSize(file, &size) != SQLITE_OK) return {};
  return size;
}

// Another file layer may keep pages in any form, and may expect to be asked for one at a time.
bool is_ordinary_file(sqlite::Database db, const std::string& schema) {
  constexpr std::array<std::string_view, 4> kOwnLayers{"unix", "unix-excl", "win32", "win32-longpath"};
  const char* path = sqlite3_db_filename(db.handle(), schema.c_str());
  const auto* layer = ask_file<sqlite3_vfs>(db, schema, SQLITE_FCNTL_VFS_POINTER);
  return path != nullptr && *path != '\0' && layer != nullptr && std::ranges::count(kOwnLayers, layer->zName) > 0;
}

// The memory of a shared cache is divided among its connections.
bool shares_a_cache(sqlite::Database db) {
  const auto status = [&](int question) {
    int bytes = 0;
    int most = 0;
    db.check(sqlite3_db_status(db.handle(), question, &bytes, &most, 0));
    return bytes;
  };
  return status(SQLITE_DBSTATUS_CACHE_USED) != status(SQLITE_DBSTATUS_CACHE_USED_SHARED);
}

// A rollback journal is opened before the first page is changed.
bool may_have_changes(sqlite::Database db, const std::string& schema) {
  if (sqlite3_txn_state(db.handle(), schema.c_str()) != SQLITE_TXN_WRITE) return false;
  const OwnedValue mode = sqlite::setting(db, "PRAGMA " + quote(schema) + ".journal_mode");
  const bool keeps_journal = mode.get().is_text() && std::ranges::count(kJournalModes, mode.get().bytes()) > 0;
  const auto* journal = ask_file<sqlite3_file>(db, schema, SQLITE_FCNTL_JOURNAL_POINTER);
  return !keeps_journal || journal == nullptr || journal->pMethods != nullptr;
}

}  // namespace

std::unique_ptr<TableFile> TableFile::open(sqlite::Database db, const std::string& schema, const std::string& select,
                                           std::string_view& obstacle) {
  const auto refuse = [&](std::string_view why) {
    obstacle = why;
    return nullptr;
  };
  if (!is_ordinary_file(db, schema)) return refuse("its database is no ordinary file");
  if (may_have_changes(db, schema)) return refuse("the open transaction has changed its database");
  if (shares_a_cache(db)) return refuse("the connection shares its cache");
  auto table = std::make_unique<TableFile>();
  table->snapshot_ = db.prepare(select);
  if (!table->snapshot_.step()) return refuse("it is empty");
  if (!table->find_file(db, schema)) return refuse("the write-ahead log is not empty, or the file is not plain UTF-8");
  if (!table->find_fields(db, select)) return refuse("a column is generated, or hidden by the authorizer");
  return table;
}

bool TableFile::find_file(sqlite::Database db, const std::string& schema) {
  file_ = ask_file<sqlite3_file>(db, schema, SQLITE_FCNTL_FILE_POINTER);
  const std::optional<std::int64_t> size = bytes_in(file_);
  if (size < static_cast<std::int64_t>(FileHeader::kSize)) return false;
  std::array<std::uint8_t, FileHeader::kSize> first_bytes{};
  read(1, first_bytes);
  const std::optional<FileHeader> header = FileHeader::plain(first_bytes);
  if (!header) return false;
  // A log may lie beside a file whose header does not tell of it.
  auto* log = ask_file<sqlite3_file>(db, schema, SQLITE_FCNTL_JOURNAL_POINTER);
  if ((header->in_wal_mode || (log != nullptr && log->pMethods != nullptr)) && bytes_in(log) != 0) return false;
  page_size_ = header->page_size;
  pages_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(*size / page_size_, UINT32_MAX));
  return static_cast<std::size_t>(sqlite3_limit(db.handle(), SQLITE_LIMIT_LENGTH, -1)) >= page_size_;
}

// Bytecode is no fixed interface, so any instruction but these ends the attempt. Others come with a generated column,
// and with one that the authorizer blanks out.
bool TableFile::find_fields(sqlite::Database db, const std::string& select) {
  constexpr std::array<std::string_view, 10> kFrame{"Init",    "Transaction", "TableLock", "Goto", "Rewind",
                                                    "Explain", "ColumnsUsed", "Noop",      "Next", "Halt"};
  std::map<std::int64_t, StoredField> registers;
  for (sqlite::Statement program = db.prepare("EXPLAIN " + select); program.step();) {
    const std::string opcode = program.text(1);
    const std::int64_t p1 = program.integer(2);
    const std::int64_t p2 = program.integer(3);
    const bool has_p4 = !program.column(5).is_null();
    if (opcode == "OpenRead" && root_ == 0 && !program.text(5).starts_with("k(")) {
      root_ = static_cast<std::uint32_t>(p2);
    } else if (opcode == "Column") {
      registers[program.integer(4)] = {.position = static_cast<std::size_t>(p2), .has_default = has_p4};
    } else if (opcode == "Rowid") {
      registers[p2] = {.position = StoredField::kRowid};
    } else if (opcode == "RealAffinity" && registers.contains(p1)) {
      registers[p1].is_real = true;
    } else if (opcode == "ResultRow" && fields_.empty()) {
      for (std::int64_t i = p1; i < p1 + p2; ++i) {
        if (!registers.contains(i)) return false;
        fields_.push_back(registers[i]);
      }
    } else if (std::ranges::count(kFrame, opcode) == 0) {
      return false;
    }
  }
  return root_ > 1 && std::ssize(fields_) == snapshot_.columns();
}

void TableFile::read(std::uint32_t first, std::span<std::uint8_t> out) {
  const sqlite3_int64 offset = (sqlite3_int64{first} - 1) * static_cast<sqlite3_int64>(page_size_);
  const int code = file_->pMethods->xRead(file_, out.data(), static_cast<int>(out.size()), offset);
  if (code == SQLITE_IOERR_SHORT_READ) throw DamagedPage();
  if (code != SQLITE_OK) throw sqlite::Failure(code, sqlite3_errstr(code));
}

}  // namespace almanac
