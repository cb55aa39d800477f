#include "derive/rows/ordered_rows.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "derive/series_id.h"
#include "engine/scan/index_seeker.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

class StatementRows final : public RowSource {
 public:
  StatementRows(StatementCache& statements, std::string sql, bool from_schema, Row parameters)
      : statements_(statements),
        sql_(std::move(sql)),
        statement_(statements.borrow(sql_, from_schema)),
        row_(static_cast<std::size_t>(statement_.columns())) {
    statement_.with(parameters);
  }
  StatementRows(const StatementRows&) = delete;
  StatementRows& operator=(const StatementRows&) = delete;
  ~StatementRows() override { statements_.give_back(sql_, std::move(statement_)); }

  const Value* next() override {
    has_ended_ = has_ended_ || !statement_.step();
    if (has_ended_) return nullptr;
    for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = statement_.column(static_cast<int>(i));
    return row_.data();
  }
  bool rewind() override { return false; }

 private:
  StatementCache& statements_;
  std::string sql_;
  sqlite::Statement statement_;
  std::vector<Value> row_;
  bool has_ended_ = false;
};

}  // namespace

RowFilter dimension_filter(const SeriesTable& table, const ExecutionContext& context) {
  std::vector<Filter> filters;
  for (std::size_t column = 0; column < table.definition().width(); ++column)
    std::ranges::move(context.filters_on(column), std::back_inserter(filters));
  return {filters, table.schema()};
}

std::optional<Groups> stored_keys(const SeriesTable& table, ExecutionContext& context) {
  const OutputTable& target = table.definition().target;
  const std::span<const std::size_t> dimensions = std::span(target.columns).first(table.definition().width());
  auto& seeker = context.once<std::optional<IndexSeeker>>(&target, [&] {
    return IndexSeeker::over(table.db(), *target.input, {dimensions.begin(), dimensions.end()}, {},
                             target.columns[dimensions.size()]);
  });
  if (!seeker) return std::nullopt;
  Groups keys(target.input->collations(dimensions));
  seeker->each_key(dimension_filter(table, context), [&](Row key) { return keys.insert(key).id > 0; });
  return keys;
}

std::unique_ptr<RowSource> ordered_rows(const SeriesTable& table, const ScanRequest& scan, Row key,
                                        ExecutionContext& context) {
  const SeriesDefinition& definition = table.definition();
  const Relation& relation = scan.input.relation();
  std::vector<std::string> columns;
  for (const std::size_t column : scan.columns) columns.push_back(relation.columns[column]);
  std::vector<std::string> conditions{scan.condition.empty() ? "1" : scan.condition};
  std::vector<Value> parameters = values_of(scan.condition_values);
  for (std::size_t i = 0; i < key.size(); ++i) {
    parameters.push_back(key[i]);
    conditions.push_back(columns[i] + " IS ?" + std::to_string(parameters.size()));
  }
  const std::string& time = columns[key.size()];
  const std::vector<Filter> filters =
      definition.converts_times() ? std::vector<Filter>() : context.filters_on(key.size());
  for (const Filter& filter : filters) {
    std::string term = input_condition(filter, scan.input[scan.columns[key.size()]], time, parameters);
    if (!term.empty()) conditions.push_back(std::move(term));
  }
  std::string sql = "SELECT " + join(columns) + " FROM " + relation.from + " WHERE " + join(conditions, " AND ") +
                    " ORDER BY " + time + (context.order() == SortDirection::kDescending ? " DESC" : "");
  return std::make_unique<StatementRows>(context.statements(), std::move(sql), relation.from_schema, parameters);
}

}  // namespace almanac::derive
