// What the database knows about tables and views.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/catalog/schema.h"
#include "sqlite/database.h"

namespace almanac::catalog {

// The statement, never the pragma_ table, whose name a stranger's file could take for a view.
sqlite::Statement pragma(sqlite::Database db, std::string_view schema, std::string_view name, std::string_view subject);

// The table or view of that name in `schema`, or with no schema the one that SQLite would choose.
std::optional<Origin> locate(sqlite::Database db, std::string_view schema, std::string_view name);

// If not, BINARY puts text in another order than compare() does.
inline bool is_utf8(sqlite::Database db) {
  return compare(db.scalar("PRAGMA encoding").get(), Value::of_text("UTF-8")) == 0;
}

// The tables and views of a schema.
std::vector<std::string> relations(sqlite::Database db, std::string_view schema);

// The CREATE statement of a view or a trigger; empty if there is none of that type and name.
std::string definition(sqlite::Database db, std::string_view schema, std::string_view type, std::string_view name);

// The names of SELECT * FROM `from`, and on most hosts the declared types. Throws if `from` holds a parameter.
std::vector<Column> columns(sqlite::Database db, const std::string& from);

// Each fills in what columns() cannot tell. `names` are the columns' names in the table.
void describe_table(sqlite::Database db, const Origin& table, std::span<const std::string> names,
                    std::span<Column> columns);
void describe_collations(sqlite::Database db, const std::string& from, std::span<Column> columns);

struct DescribedSource {
  std::string from;  // gives the columns by these names
  std::vector<Column> columns;
};

// All that can be told of the columns of `from`, which is `origin` or else a query. Of columns with one name, SQLite
// calls the second to fifth name:1 to name:4, and numbers the rest at random. Here they are name:5 and so on,
// unless they are among the names that are known to be `lasting`.
DescribedSource describe(sqlite::Database db, const std::string& from, const std::optional<Origin>& origin,
                         std::span<const std::string> lasting = {});

// A function's argument as the option `input` would have it. A table's own name needs no quotes, whatever is in it.
std::string input_source(sqlite::Database db, std::string_view argument);

// One term of an ordinary table's own order.
struct OrderTerm {
  std::string expression;
  std::string direction;  // what follows it in ORDER BY
};

struct TableOrder {
  bool by_rowid;
  std::vector<OrderTerm> terms;  // none where columns hide every name of the rowid
};

TableOrder order_of(sqlite::Database db, const Origin& table);
// Of a table that is read directly, without its columns. A virtual table has no order of its own.
Relation relation_of(sqlite::Database db, const Origin& table);

using ColumnPairs = std::vector<std::pair<std::string, std::string>>;

// The foreign keys by which `child` refers to `parent`, as pairs of the child's column and the parent's.
std::vector<ColumnPairs> foreign_keys(sqlite::Database db, const Origin& child, const Origin& parent);

// Set for a temporal operator or a history.
std::optional<Validity> validity_of(sqlite::Database db, const Origin& table);

}  // namespace almanac::catalog
