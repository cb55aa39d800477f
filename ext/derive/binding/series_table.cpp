#include "derive/binding/series_table.h"

#include "values/text.h"

namespace almanac::derive {

void SeriesTable::check_storage() const {
  const StoredFormat stored = format();
  stored.check();
  const Input& target = *definition_.target.input;
  if (definition_.target.is_own) return stored.require_table("data");
  if (target.missing() || !target.origin() || target.origin()->type != "table") {
    throw Error("its output " + target.name() + " is gone, or is no longer such a table as it was; restore it");
  }
}

std::string SeriesTable::view_sql(std::string_view suffix) const {
  const std::string name = identity().companion(suffix);
  if (db().type_of(identity().schema, name) != "view") throw Damaged("the view " + name + " is missing");
  return identity().companion_sql(suffix);
}

sqlite::Statement SeriesTable::open_view(std::string_view suffix) const {
  return {db().handle(), "SELECT * FROM " + view_sql(suffix), !same_name(identity().schema, "temp")};
}

SeriesPointer find_series(Connection& connection, const Identity& table) {
  return std::static_pointer_cast<const SeriesTable>(connection.find(table));
}

SeriesPointer series_at(Connection& connection, const std::optional<Origin>& table) {
  if (!table || table->type != "virtual") return nullptr;
  const std::optional<Identity> series = operator_named(connection, *table, kModule);
  return series ? find_series(connection, *series) : nullptr;
}

SeriesPointer upstream_of(const SeriesTable& table) {
  return series_at(table.connection(), table.definition().input->origin());
}

std::optional<Origin> SeriesTable::stored_in() const {
  const OutputTable& target = definition_.target;
  return target.is_own ? Origin{identity().schema, target.input->name(), "table"} : target.input->origin();
}

}  // namespace almanac::derive
