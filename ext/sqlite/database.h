// Statements and values, with errors as exceptions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sqlite/api.h"
#include "values/error.h"
#include "values/value.h"

namespace almanac::sqlite {

// A failure with a result code of SQLite's, which reaches the caller unchanged.
class Failure : public Error {
 public:
  Failure(int code, const std::string& message) : Error(message), code_(code) {}
  int code() const { return code_; }
  // False for an interrupt, a lack of memory, a lock or an I/O error, which must never be swallowed.
  bool is_about_sql() const { return (code_ & 0xff) == SQLITE_ERROR; }

 private:
  int code_;
};

// Runs `work`, and returns what is wrong with the SQL, the options or the data, if anything. Other failures pass.
template <class Work>
std::string problem_of(const Work& work) {
  try {
    work();
    return {};
  } catch (const Failure& failure) {
    if (!failure.is_about_sql()) throw;
    return failure.what();
  } catch (const Error& error) {
    return error.what();
  }
}

// The view lasts as long as `value` is unchanged.
[[gnu::always_inline]] inline Value view(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return Value::of_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return Value::of_real(sqlite3_value_double(value));
    case SQLITE_TEXT: {
      const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
      if (text == nullptr) throw std::bad_alloc();
      return Value::of_text({text, static_cast<std::size_t>(sqlite3_value_bytes(value))});
    }
    case SQLITE_BLOB: {
      const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      if (bytes == nullptr && size > 0) throw std::bad_alloc();
      return Value::of_blob({bytes, size});
    }
    default:
      return {};
  }
}

// As CAST(value AS TEXT); empty for NULL.
inline std::string_view text_of(sqlite3_value* value) {
  if (sqlite3_value_type(value) == SQLITE_NULL) return {};
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(value));
  if (text == nullptr && (size > 0 || sqlite3_value_type(value) != SQLITE_BLOB)) throw std::bad_alloc();
  return {text, size};
}

// Gives SQLite a copy of `value`.
void set_result(sqlite3_context* context, Value value);

class Statement {
 public:
  Statement() = default;
  // One statement. With `from_schema` it may call only what a view may call, on hosts that can tell.
  Statement(sqlite3* db, std::string_view sql, bool from_schema = false);

  // Parameters count from 1. The value is copied.
  Statement& bind(int parameter, Value value);
  // Resets, and binds ?1, ?2, ... to copies of `values`.
  Statement& with(Row values);
  Statement& with(std::initializer_list<Value> values) { return with(Row(values.begin(), values.size())); }
  // `type` is a string literal.
  Statement& bind_pointer(int parameter, void* pointer, const char* type);

  // True while there is a row. Resets itself at the end and on failure; reset() it when leaving early.
  bool step();
  void run();
  void reset() noexcept { sqlite3_reset(handle()); }

  // Columns count from 0. The view lasts until the next step.
  Value column(int index) const { return view(sqlite3_column_value(handle(), index)); }
  std::string text(int index) const;
  std::int64_t integer(int index) const { return sqlite3_column_int64(handle(), index); }
  int columns() const { return sqlite3_column_count(handle()); }

  sqlite3_stmt* handle() const { return handle_.get(); }
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// A connection, not owned.
class Database {
 public:
  explicit Database(sqlite3* handle) : handle_(handle) {}

  Statement prepare(std::string_view sql) const { return {handle_, sql}; }
  // One statement, to its end.
  void execute(std::string_view sql, std::initializer_list<Value> parameters = {}) const;
  // The first column of the first row; NULL when there is no row.
  OwnedValue scalar(std::string_view sql, std::initializer_list<Value> parameters = {}) const;

  // "table", "view", "trigger" or "index"; empty when `schema` holds nothing of that name.
  std::string type_of(std::string_view schema, std::string_view name) const;
  // main, temp, and the attached ones.
  std::vector<std::string> schemas() const;

  bool in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }
  // All that are prepared, the application's too.
  std::vector<sqlite3_stmt*> statements() const;
  // Is a statement that writes under way?
  bool is_writing() const { return !writers().empty(); }
  std::vector<sqlite3_stmt*> writers() const;

  // Makes SQLite read the schema again, and connect virtual tables anew, before it next prepares or starts a statement.
  // It does not touch the file. No statement that writes may go on afterwards: it could point into the old schema.
  void forget_schema() const;

  // Throws the connection's error unless `code` is SQLITE_OK.
  void check(int code) const;
  sqlite3* handle() const { return handle_; }

 private:
  sqlite3* handle_;
};

// `schema`.`name`
std::string qualified(std::string_view schema, std::string_view name);

}  // namespace almanac::sqlite
