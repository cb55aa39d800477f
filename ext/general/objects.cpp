#include "general/objects.h"

#include <memory>
#include <string>

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "engine/vtab/operator_table.h"
#include "values/text.h"

namespace almanac {
namespace {

class ObjectsTable : public Operator {
 public:
  explicit ObjectsTable(BindContext& /*context*/) {
    for (const char* name : {"operator", "name", "type", "schema"}) schema_.add({name, "TEXT", Collation::kNoCase});
  }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    const sqlite::Database db = connection().db();
    auto rows = std::make_unique<RowList>();
    const auto add = [&](Value owner, const std::string& name, const std::string& type, const std::string& schema) {
      rows->add({owner, Value::of_text(name), Value::of_text(type), Value::of_text(schema)});
      sqlite::Statement index = db.prepare("SELECT name FROM " + quote(schema) +
                                           ".sqlite_schema WHERE type = 'index' AND tbl_name = ?1 AND sql NOTNULL");
      for (index.with({Value::of_text(name)}); type == "table" && index.step();)
        rows->add({owner, index.column(0), Value::of_text("index"), Value::of_text(schema)});
    };
    for_each_table(connection(), [&](OperatorTable& table) {
      const Identity& owner = table.identity();
      add(Value::of_text(owner.name), owner.name, "table", owner.schema);
      const Companions companions = table.companions();
      for (const Companions::Object& object : companions.objects()) {
        if (object.is_listed) add(Value::of_text(owner.name), object.name, object.type, owner.schema);
      }
    });
    for (const std::string& schema : db.schemas()) {
      sqlite::Statement shared =
          db.prepare("SELECT name, type FROM " + quote(schema) + ".sqlite_schema WHERE type <> 'index' AND " +
                     "(name GLOB 'almanac_log_[1-9]*' OR name IN ('almanac_log_readers', 'almanac_retention'))");
      while (shared.step()) add({}, shared.text(0), shared.text(1), schema);
    }
    return rows;
  }
};

}  // namespace

Module objects_module() {
  return {.name = "almanac_objects",
          .help = "The tables, views, indexes and triggers that belong to each operator, or that operators share",
          .eponymous = define<ObjectsTable>};
}

}  // namespace almanac
