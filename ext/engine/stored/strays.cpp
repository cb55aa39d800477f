#include "engine/stored/strays.h"

#include <algorithm>
#include <string>

#include "engine/stored/refresh.h"

namespace almanac {
namespace {

// One whose definition cannot be built says why when it is used.
void add_strays(Connection& connection, const std::string& schema, const std::string& table,
                const std::string& left_out, Strays& strays) {
  if (sqlite3_db_readonly(connection.db().handle(), schema.c_str()) != 0) return;
  for (const Identity& reader : Subscription::strays(connection, schema, table, left_out)) {
    sqlite::problem_of([&] {
      const bool is_cache = dynamic_cast<StoredCache*>(connection.find(reader)->storage()) != nullptr;
      std::vector<Identity>& list = is_cache ? strays.caches : strays.others;
      if (std::ranges::count(list, reader.sql(), &Identity::sql) == 0) list.push_back(reader);
    });
  }
}

}  // namespace

Strays Strays::all(Connection& connection) {
  Strays strays;
  for (const std::string& schema : connection.db().schemas()) add_strays(connection, schema, "", "", strays);
  return strays;
}

Strays Strays::beside(const Operator& definition) {
  Strays strays;
  for (const auto& input : definition.inputs()) {
    if (const std::optional<Origin>& table = input->origin(); table && table->type == "table")
      add_strays(definition.connection(), table->schema, table->name, definition.identity().sql(), strays);
  }
  return strays;
}

void Strays::rejoin_others(Connection& connection) const {
  for (const Identity& reader : others) Subscription(connection, reader).rejoin();
}

void tie_strays_beside(const Operator& definition) {
  Connection& connection = definition.connection();
  const Strays strays = Strays::beside(definition);
  strays.rejoin_others(connection);
  for (const Identity& cache : strays.caches) {
    const Nesting nesting(connection);
    const std::shared_ptr<Operator> owner = connection.find(cache);
    build_under_lock(dynamic_cast<StoredCache&>(*owner->storage()));
  }
}

}  // namespace almanac
