#include "client/client.h"

#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace stress {

bool is_long_run() {
  const char* form = std::getenv("ALMANAC_STRESS");
  return form != nullptr && std::string_view(form) == "long";
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "almanac-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() { std::filesystem::remove_all(path_); }

std::string row_of(sqlite3_stmt* statement) {
  std::string row;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    if (column > 0) row += '|';
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
    row += text == nullptr ? "NULL" : std::string(text, sqlite3_column_bytes(statement, column));
  }
  return row;
}

Client::Client(const std::filesystem::path& file, const char* vfs) {
  if (sqlite3_open_v2(file.c_str(), &db_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs) != SQLITE_OK) {
    throw std::runtime_error("cannot open " + file.string());
  }
  sqlite3_db_config(db_, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 1, nullptr);
}

int Client::try_load() const { return sqlite3_load_extension(db_, ALMANAC_EXTENSION, "sqlite3_almanac_init", nullptr); }

void Client::load() const {
  if (try_load() != SQLITE_OK) throw std::runtime_error("cannot load " ALMANAC_EXTENSION);
}

Rows Client::run(const std::string& statements) const {
  Rows rows;
  for (const char* rest = statements.c_str(); *rest != '\0';) {
    const char* start = rest;
    sqlite3_stmt* statement = nullptr;
    const int prepared = sqlite3_prepare_v2(db_, start, -1, &statement, &rest);
    while (statement != nullptr && sqlite3_step(statement) == SQLITE_ROW) rows.push_back(row_of(statement));
    if (prepared != SQLITE_OK || sqlite3_finalize(statement) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(db_) + (", in: " + std::string(start).substr(0, 200)));
    }
  }
  return rows;
}

}  // namespace stress
