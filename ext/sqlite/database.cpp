#include "sqlite/database.h"

#include "values/text.h"

namespace almanac::sqlite {
namespace {

constexpr unsigned kPrepareFromSchema =
    0x20;  // SQLITE_PREPARE_FROM_DDL, which older headers lack and older hosts ignore

// A null pointer would mean NULL.
const char* bytes_of(Value value) { return value.bytes().empty() ? "" : value.bytes().data(); }

}  // namespace

void set_result(sqlite3_context* context, Value value) {
  switch (value.type()) {
    case Type::kNull:
      return sqlite3_result_null(context);
    case Type::kInteger:
      return sqlite3_result_int64(context, value.integer());
    case Type::kReal:
      return sqlite3_result_double(context, value.real());
    case Type::kText:
      return sqlite3_result_text64(context, bytes_of(value), value.bytes().size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    case Type::kBlob:
      return sqlite3_result_blob64(context, bytes_of(value), value.bytes().size(), SQLITE_TRANSIENT);
  }
}

Statement::Statement(sqlite3* db, std::string_view sql, bool from_schema) {
  sqlite3_stmt* statement = nullptr;
  const char* tail = nullptr;
  const int code = sqlite3_prepare_v3(db, sql.data(), static_cast<int>(sql.size()),
                                      from_schema ? kPrepareFromSchema : 0, &statement, &tail);
  handle_.reset(statement);
  if (code == SQLITE_AUTH && sql.starts_with("PRAGMA"))
    throw Failure(code, "not authorized to run " + std::string(sql) + "; let the connection's authorizer allow that");
  Database(db).check(code);
  if (statement == nullptr || !trim({tail, sql.data() + sql.size()}).empty()) {
    throw Failure(SQLITE_ERROR, "an option holds more or less than the SQL expected of it; check its semicolons");
  }
}

Statement& Statement::bind(int parameter, Value value) {
  const auto code = [&] {
    if (value.is_null()) return sqlite3_bind_null(handle(), parameter);
    if (value.is_integer()) return sqlite3_bind_int64(handle(), parameter, value.integer());
    if (value.is_real()) return sqlite3_bind_double(handle(), parameter, value.real());
    const std::size_t size = value.bytes().size();
    if (!value.is_text()) return sqlite3_bind_blob64(handle(), parameter, bytes_of(value), size, SQLITE_TRANSIENT);
    return sqlite3_bind_text64(handle(), parameter, bytes_of(value), size, SQLITE_TRANSIENT, SQLITE_UTF8);
  }();
  if (code != SQLITE_OK) throw Failure(code, sqlite3_errstr(code));
  return *this;
}

Statement& Statement::with(Row values) {
  reset();
  int parameter = 0;
  for (const Value value : values) bind(++parameter, value);
  return *this;
}

Statement& Statement::bind_pointer(int parameter, void* pointer, const char* type) {
  Database(sqlite3_db_handle(handle())).check(sqlite3_bind_pointer(handle(), parameter, pointer, type, nullptr));
  return *this;
}

bool Statement::step() {
  const int code = sqlite3_step(handle());
  if (code == SQLITE_ROW) return true;
  // The reset repeats the step's error, and ends a statement that a lock has left waiting.
  const int final_code = sqlite3_reset(handle());
  Database(sqlite3_db_handle(handle())).check(code == SQLITE_DONE ? final_code : code);
  return false;
}

void Statement::run() {
  while (step()) {
  }
}

std::string Statement::text(int index) const { return std::string(text_of(sqlite3_column_value(handle(), index))); }

void Database::execute(std::string_view sql, std::initializer_list<Value> parameters) const {
  prepare(sql).with(parameters).run();
}

OwnedValue Database::scalar(std::string_view sql, std::initializer_list<Value> parameters) const {
  Statement statement = prepare(sql);
  return statement.with(parameters).step() ? OwnedValue(statement.column(0)) : OwnedValue();
}

std::string Database::type_of(std::string_view schema, std::string_view name) const {
  // A trigger may share its name with a table, which then is the one meant.
  Statement statement = prepare("SELECT type FROM " + quote(schema) +
                                ".sqlite_schema WHERE name = ?1 COLLATE NOCASE ORDER BY type = 'trigger'");
  return statement.with({Value::of_text(name)}).step() ? statement.text(0) : "";
}

std::vector<std::string> Database::schemas() const {
  std::vector<std::string> names;
  while (const char* name = sqlite3_db_name(handle_, static_cast<int>(names.size()))) names.emplace_back(name);
  return names;
}

std::vector<sqlite3_stmt*> Database::statements() const {
  std::vector<sqlite3_stmt*> found;
  for (sqlite3_stmt* each = nullptr; (each = sqlite3_next_stmt(handle_, each)) != nullptr;) found.push_back(each);
  return found;
}

std::vector<sqlite3_stmt*> Database::writers() const {
  std::vector<sqlite3_stmt*> found;
  for (sqlite3_stmt* each = nullptr; (each = sqlite3_next_stmt(handle_, each)) != nullptr;) {
    if (sqlite3_stmt_busy(each) != 0 && sqlite3_stmt_readonly(each) == 0) found.push_back(each);
  }
  return found;
}

// The pragmas act as they are prepared. Running them would also abort the statements that are under way.
void Database::forget_schema() const {
  int writable = 0;
  check(sqlite3_db_config(handle_, SQLITE_DBCONFIG_WRITABLE_SCHEMA, -1, &writable));
  prepare("PRAGMA writable_schema = RESET");
  if (writable != 0) prepare("PRAGMA writable_schema = ON");
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  if ((code & 0xff) == SQLITE_NOMEM) throw std::bad_alloc();
  const int detailed = sqlite3_extended_errcode(handle_);
  if ((detailed & 0xff) != (code & 0xff)) throw Failure(code, sqlite3_errstr(code));
  const std::string message = sqlite3_errmsg(handle_);
  // SQLite reports a virtual table that needs itself to connect as a lock, though no waiting would help.
  if (code == SQLITE_LOCKED && message.starts_with("vtable constructor called recursively")) {
    throw Failure(SQLITE_ERROR, "the operators form a cycle, each the input of the next");
  }
  // sqlite3_declare_vtab() reports an interrupt as a plain error, and the planner so reports any failure of xBestIndex.
  if (code == SQLITE_ERROR && message == sqlite3_errstr(SQLITE_INTERRUPT)) throw Failure(SQLITE_INTERRUPT, message);
  for (const int hidden : {SQLITE_IOERR, SQLITE_FULL, SQLITE_BUSY, SQLITE_CORRUPT}) {
    if (code == SQLITE_ERROR && message.ends_with(std::string(": ") + sqlite3_errstr(hidden)))
      throw Failure(hidden, message);
  }
  throw Failure(detailed, message);
}

std::string qualified(std::string_view schema, std::string_view name) { return quote(schema) + "." + quote(name); }

}  // namespace almanac::sqlite
