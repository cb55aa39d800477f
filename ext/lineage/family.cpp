// almanac_lineage: a row for each step from a column of an operator back to a column that it is made from.
//
// It reads definitions, never rows. A view that an operator reads is listed too, so that the steps lead on to tables.
#include "engine/table/family.h"

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/execution/execution_context.h"

namespace almanac {
namespace {

// All empty for a source that cannot be told.
struct Place {
  std::string schema;
  std::string table;
  std::string column;

  bool operator<(const Place& other) const {
    return std::tie(schema, table, column) < std::tie(other.schema, other.table, other.column);
  }
};

// The table's column that a view's column shows unchanged. Hosts built without column metadata cannot tell.
Place traced([[maybe_unused]] sqlite::Database db, [[maybe_unused]] const std::string& from,
             [[maybe_unused]] const std::string& column) {
#if !defined(SQLITE_CORE) || defined(SQLITE_ENABLE_COLUMN_METADATA)
  if (sqlite3_compileoption_used("ENABLE_COLUMN_METADATA") == 0) return {};
  const sqlite::Statement query = db.prepare("SELECT " + column + " FROM " + from);
  const char* schema = sqlite3_column_database_name(query.handle(), 0);
  const char* table = sqlite3_column_table_name(query.handle(), 0);
  const char* name = sqlite3_column_origin_name(query.handle(), 0);
  if (schema != nullptr && table != nullptr && name != nullptr) return {schema, table, name};
#endif
  return {};
}

class Steps {
 public:
  explicit Steps(Connection& connection) : connection_(connection) {}

  // An operator whose definition cannot be built, or whose input is gone, has none.
  void add_operator(const Identity& table) {
    try {
      const std::shared_ptr<Operator> definition = connection_.find(table);
      for (const Column& column : definition->schema().columns) {
        for (const InputColumn source : column.sources) add_source({table.schema, table.name, column.name}, source);
      }
    } catch (const sqlite::Failure& failure) {
      if (!failure.is_about_sql()) throw;
    } catch (const Error&) {
      return;
    }
  }

  std::unique_ptr<RowList> take_rows() { return std::move(rows_); }

 private:
  void add_source(const Place& target, InputColumn source) {
    const Input& input = *source.input;
    if (input.missing()) return;
    const auto trace = [&] {
      return traced(connection_.db(), input.relation().from, input.relation().columns[source.column]);
    };
    const std::optional<Origin>& origin = input.origin();
    if (!origin || input.is_computed(source.column)) return add(target, trace());
    const Place named{origin->schema, origin->name, input.source_name(source.column)};
    add(target, named);
    if (origin->type == "view") add(named, trace());
  }

  void add(const Place& target, const Place& source) {
    if (!listed_.emplace(target, source).second) return;
    const auto of_source = [&](const std::string& name) {
      return source.schema.empty() ? Value{} : Value::of_text(name);
    };
    rows_->add({Value::of_text(target.table), Value::of_text(target.column), of_source(source.table),
                of_source(source.column), Value::of_text(target.schema), of_source(source.schema)});
  }

  Connection& connection_;
  std::set<std::pair<Place, Place>> listed_;
  std::unique_ptr<RowList> rows_ = std::make_unique<RowList>();
};

class Lineage : public Operator {
 public:
  explicit Lineage(BindContext& /*context*/) {
    for (const char* name : {"operator", "column_name", "source_table", "source_column"}) {
      schema_.add({name, "TEXT", Collation::kNoCase});
    }
    for (const char* name : {"operator_schema", "source_schema"}) {
      schema_.add({.name = name, .type = "TEXT", .collation = Collation::kNoCase, .hidden = true});
    }
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    Steps steps(context.connection());
    for (const Identity& table : context.connection().tables()) steps.add_operator(table);
    return steps.take_rows();
  }
};

}  // namespace

Family lineage_family() {
  return {.modules = {{.name = "almanac_lineage",
                       .help = "Where each column of each operator comes from",
                       .eponymous = define<Lineage>}}};
}

}  // namespace almanac
