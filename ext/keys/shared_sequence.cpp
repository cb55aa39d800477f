#include "keys/shared_sequence.h"

#include "engine/core/format.h"

namespace almanac {
namespace {

constexpr const char* kSequenceTable = "almanac_key_sequence";

}  // namespace

void SharedSequence::create() {
  if (!db_.type_of(schema_, kSequenceTable).empty()) return prepare();
  const std::string table = sqlite::qualified(schema_, kSequenceTable);
  db_.execute("CREATE TABLE " + table + "(id INTEGER PRIMARY KEY, last_key INTEGER NOT NULL) WITHOUT ROWID");
  db_.execute("INSERT INTO " + table + " VALUES (1, 0)");
}

void SharedSequence::prepare() {
  if (advance_) return;
  require_ordinary_table(db_, schema_, kSequenceTable);
  const std::string table = sqlite::qualified(schema_, kSequenceTable);
  last_ = db_.prepare("SELECT last_key FROM " + table + " WHERE id = 1");
  advance_ = db_.prepare("UPDATE " + table + " SET last_key = ?1 WHERE id = 1 AND last_key < ?1");
}

std::int64_t SharedSequence::last() {
  prepare();
  const Resetting row(last_);
  if (!row->step() || !row->column(0).is_integer()) throw Damaged(std::string(kSequenceTable) + " holds no last key");
  return row->integer(0);
}

void SharedSequence::advance_to(std::int64_t key) {
  prepare();
  advance_.with({Value::of_integer(key)}).run();
}

}  // namespace almanac
