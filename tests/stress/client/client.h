// What a program that uses the extension needs: a connection, and a place for its files.
#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <string>
#include <vector>

namespace stress {

// Is ALMANAC_STRESS=long set?
bool is_long_run();

// A new, empty folder that lasts as long as the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Each row as its values with | between them.
using Rows = std::vector<std::string>;
std::string row_of(sqlite3_stmt* statement);

class Client {
 public:
  explicit Client(const std::filesystem::path& file, const char* vfs = nullptr);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { sqlite3_close(db_); }

  sqlite3* handle() const { return db_; }
  bool in_transaction() const { return sqlite3_get_autocommit(db_) == 0; }

  // Returns SQLite's result code.
  int try_load() const;
  // These throw std::runtime_error on any failure.
  void load() const;
  Rows run(const std::string& statements) const;

 private:
  sqlite3* db_ = nullptr;
};

}  // namespace stress
