// model, and the table that lists what each model can be asked.
#include <array>
#include <memory>
#include <string>

#include "engine/core/family.h"
#include "engine/scan/execution_context.h"
#include "model/model.h"
#include "model/question_cursor.h"
#include "model/question_plan.h"
#include "values/text.h"

namespace almanac {
namespace {

class ModelFields : public Operator {
 public:
  explicit ModelFields(BindContext& /*context*/) {
    for (const char* name : {"model", "name", "kind"}) schema_.add({name, "TEXT", Collation::kNoCase});
    for (const char* name : {"sql", "inputs"}) schema_.add({name, "TEXT"});
    schema_.add({.name = "model_schema", .type = "TEXT", .collation = Collation::kNoCase, .hidden = true});
  }

  // A model whose definition cannot be built has none.
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    auto rows = std::make_unique<RowList>();
    for (const Identity& table : context.connection().tables("model")) {
      sqlite::problem_of([&] {
        const std::shared_ptr<Operator> found = context.connection().find(table);
        list(table, dynamic_cast<const model::Model&>(*found).definition(), *rows);
      });
    }
    return rows;
  }

 private:
  static void list(const Identity& table, const model::ModelDefinition& definition, RowList& rows) {
    const auto add = [&](const std::string& name, std::string_view kind, const std::string& sql, const auto& reads) {
      std::vector<std::string> inputs;
      for (std::size_t fact = 0; fact < definition.tables.size(); ++fact) {
        if (reads(fact)) inputs.push_back(definition.star.facts[fact].alias);
      }
      rows.add({Value::of_text(table.name), Value::of_text(name), Value::of_text(kind),
                sql.empty() ? Value{} : Value::of_text(sql), Value::of_text(join(inputs)),
                Value::of_text(table.schema)});
    };
    for (std::size_t position = 0; position < definition.fields.size(); ++position) {
      const model::Field& field = definition.fields[position];
      constexpr std::array<std::string_view, 4> kKinds{"dimension", "tree", "time", "row"};
      add(field.name(), kKinds[static_cast<std::size_t>(field.kind)],
          field.sql == quote(field.name()) ? field.name() : field.sql,
          [&](std::size_t fact) { return definition.column_of(fact, position).has_value(); });
    }
    for (const model::ModelMeasure& measure : definition.measures)
      add(measure.name, "measure", measure.written,
          [&](std::size_t fact) { return measure.needs.facts.contains(fact); });
  }
};

}  // namespace

Family model_family() {
  return {.modules = {{.name = "model",
                       .help = "Tables, joins, dimensions and measures, defined once; ask it as name(fields, options)",
                       .options = model::model_options(),
                       .table = define<model::Model>,
                       .plan = model::plan_question,
                       .open = model::open_questions},
                      {.name = "almanac_fields",
                       .help = "The fields and measures of each model, with their SQL",
                       .eponymous = define<ModelFields>}}};
}

}  // namespace almanac
