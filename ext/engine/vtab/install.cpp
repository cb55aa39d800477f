#include "engine/vtab/install.h"

#include <memory>

#include "engine/scan/scan_query.h"
#include "engine/vtab/operator_table.h"
#include "sqlite/collation_probe.h"

namespace almanac {

void install(sqlite3* db, const std::vector<Family>& families) {
  const auto connection = std::make_shared<Connection>(db, families);
  install_sink(db);
  sqlite::install_collation_probe(db);
  int number = 0;
  for (const Family& family : families) {
    for (const Module& module : family.modules) install_module(connection, module);
    for (const Function& function : family.functions) install_function(connection, function, number++);
    if (family.install_internals != nullptr) family.install_internals(db);
  }
}

}  // namespace almanac
