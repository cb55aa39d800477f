#include "sqlite/collation_probe.h"

#include <memory>

#include "sqlite/pragma.h"
#include "sqlite/virtual_table.h"
#include "values/text.h"

namespace almanac::sqlite {
namespace {

constexpr const char* kProbe = "almanac:collation";

// The answer goes back as an error, which needs no state beside the connection's own.
constexpr std::string_view kAnswer = "compared by ";

class ProbeTable : public VirtualTable {
 public:
  ProbeTable() : VirtualTable(kProbe) {}

  bool plan(sqlite3_index_info& info) override {
    throw Error(std::string(kAnswer) + (info.nConstraint > 0 ? sqlite3_vtab_collation(&info, 0) : "BINARY"));
  }
  std::unique_ptr<Cursor> open() override { return nullptr; }
};

class ProbeFactory : public TableFactory {
 public:
  explicit ProbeFactory(sqlite3* db) : db_(db) {}

  std::string title(const Request& /*request*/) const override { return kProbe; }
  std::unique_ptr<VirtualTable> make(const Request& /*request*/) override {
    db_.check(sqlite3_declare_vtab(db_.handle(), "CREATE TABLE x(probe)"));
    return std::make_unique<ProbeTable>();
  }

 private:
  Database db_;
};

}  // namespace

void install_collation_probe(sqlite3* db) {
  register_module(db, kProbe, {.with_create = false, .without_create = true, .writable = false},
                  std::make_unique<ProbeFactory>(db));
}

bool has_foreign_collations(Database db) {
  constexpr int kBuiltIn = 3;
  int known = 0;
  unless_refused([&] {
    for (Statement all = db.prepare("PRAGMA collation_list"); all.step();) ++known;
  });
  return known != kBuiltIn;
}

// The LIMIT keeps the arms of a compound query from being compared one by one.
std::string collation_of(Database db, const std::string& from, std::string_view column) {
  const std::string reply = problem_of([&] {
    db.prepare("SELECT 1 FROM (SELECT " + quote(column) + " AS c FROM " + from + " LIMIT 1) CROSS JOIN " +
               quote(kProbe) + " WHERE c > probe");
  });
  const std::string start = kProbe + (": " + std::string(kAnswer));
  if (!reply.starts_with(start)) throw Failure(SQLITE_ERROR, reply);
  return reply.substr(start.size());
}

}  // namespace almanac::sqlite
