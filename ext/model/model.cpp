#include "model/model.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/scan/execution_context.h"
#include "model/driver_options.h"
#include "model/question.h"
#include "model/report_options.h"
#include "values/text.h"

namespace almanac::model {
namespace {

void explain_scan(const StarTable& table, const std::string& sentence, ExecutionContext& context) {
  context.explain(table.table, sentence);
  ScanRequest request{*table.table, {}};
  request.typed = true;
  for (std::size_t column = 0; column < table.table->size(); ++column) {
    if (table.table->state().slots[column].used) request.columns.push_back(column);
  }
  context.scan_batches(request, [](const Batch& /*batch*/) {});
}

}  // namespace

Model::Model(BindContext& context) : definition_(context) {
  schema_.parameters = {"almanac:fields", "almanac:options"};
  definition_.parameters.declare(schema_);
  schema_.add({.name = "period_type", .type = "TEXT", .collation = Collation::kNoCase, .hidden = true});
  schema_.add({.name = "grouping", .type = "INTEGER", .hidden = true});
  for (const Field& field : definition_.fields) schema_.columns[schema_.add(field.column)].hidden = true;
  schema_.add({"dimensions", "TEXT"});
  for (const ModelMeasure& measure : definition_.measures) {
    if (std::ranges::none_of(schema_.columns, [&](const Column& each) { return same_name(each.name, measure.name); })) {
      schema_.add({measure.name});
      continue;
    }
    throw Error("measures: the name " + measure.name + " is taken by a field or another column; choose another");
  }
  schema_.partitioning.obstacle =
      "a model has no rows until it is asked a question; pass it as a table, and run squash or timeseries on it";
  add_measures(context);
}

// A driver for all the measures finds what is wrong with them, tells their types, and has their subqueries bound.
void Model::add_measures(BindContext& context) {
  MeasureNeeds needs;
  for (const ModelMeasure& measure : definition_.measures) needs.add(measure.needs);
  if (!definition_.star.is_timed() && !needs.types.empty())
    throw Error("measures: AT (" + *needs.types.begin() + ") needs times, and no input has any; give one time=...");
  const Module& module = driver_module(context.connection());
  DriverOptions driver(definition_);
  for (std::size_t fact = 0; fact < definition_.tables.size(); ++fact)
    driver.add_input(fact).periods = std::make_shared<const AskedPeriods>();
  driver.set_dimensions(std::vector(needs.grouped.begin(), needs.grouped.end()));
  driver.set_measures(needs.measures, {named_sql("almanac:rows", "count(*)")});
  driver.set("unit", "day");
  driver.set("period_types", "PERIOD");
  driver.set("output_period_column", quote(kPeriodColumn));
  if (const Option* types = definition_.options.find("custom_period_types"))
    driver.set("custom_period_types", types->source());

  FrontEnd front_end = driver.finish();
  front_end.input = [&, supplied = std::move(front_end.input)](const Option& source) {
    if (std::optional<InputState> known = supplied(source)) return known;
    Input& query = context.input(source);
    query.all_columns();
    definition_.helpers.push_back(&query);
    return std::optional(query.state());
  };
  const std::shared_ptr<Operator> trial =
      BindContext::build(context.connection(), module, context.identity(), front_end, context.mode());
  for (Column& column : std::span(schema_.columns).last(definition_.measures.size())) {
    const Column& computed = *std::ranges::find(trial->schema().columns, "PERIOD " + column.name, &Column::name);
    column = {
        .name = column.name, .type = computed.type, .collation = computed.collation, .expected = computed.expected};
    for (const InputColumn wide : computed.sources) {
      for (const InputColumn source : (*wide.input)[wide.column].sources) {
        if (std::ranges::count(column.sources, source) == 0) column.sources.push_back(source);
      }
    }
  }
}

std::unique_ptr<RowStream> Model::read(ExecutionContext& context) const {
  if (!context.is_explaining())
    throw Error("a model has rows only for a question; give that as the input, as in (SELECT ... FROM " +
                identity().name + "('...'))");
  context.explain(nullptr,
                  "Each question reads the inputs and joins that it needs, and has timeseries aggregate them.");
  for (const Fact& fact : definition_.star.facts) {
    explain_scan(fact,
                 fact.holds_intervals ? "Each row is a fact at the end of each window in which it is valid."
                                      : "Each row is a fact.",
                 context);
  }
  for (const Join& join : definition_.star.joins) {
    const bool has_versions = join.versions != ManyToOneJoin::Versions::kNone;
    explain_scan(
        join,
        std::string("It is held in memory, where each fact finds its row by key") + (has_versions ? " and time." : "."),
        context);
  }
  return std::make_unique<RowList>();
}

FrontEnd Model::front_end_for(const Options& options, const OptionList& declared,
                              const std::shared_ptr<const Operator>& self) const {
  return report_on_model(definition_, options, declared, self);
}

}  // namespace almanac::model
