#include "engine/scan/scan_plan.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

// A group shows its first row's spelling, so the order matters once a dimension spells one value in two ways. These
// are the positions where that may happen. Nothing under a collation, where it is too common to be worth watching for.
std::optional<std::vector<std::size_t>> spellings_to_watch(const ScanRequest& request, const Schema& schema) {
  std::vector<std::size_t> watched;
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const bool in_key = std::ranges::count(schema.key, column) > 0;
    for (const InputColumn source : in_key ? schema.columns[column].sources : schema.columns[column].filters) {
      const auto found = std::ranges::find(request.columns, source.column);
      if (source.input != &request.input || found == request.columns.end()) continue;
      if (in_key && request.input[source.column].collation != Collation::kBinary) return std::nullopt;
      if (request.input[source.column].affinity() == Affinity::kNone)
        watched.push_back(found - request.columns.begin());
    }
  }
  return watched;
}

// True if a view must be read in its own order. Otherwise says what to watch.
bool needs_view_order(const ScanRequest& request, const ScanSituation& situation, ScanPlan& plan) {
  if (!plan.relation.input_order.empty()) return false;
  if (request.ordered || situation.view_order == ViewOrder::kKept) return true;
  if (situation.view_order == ViewOrder::kFree) return false;
  std::optional<std::vector<std::size_t>> watched = spellings_to_watch(request, situation.schema);
  // Rows that were pulled may have left the operator, so it could not start again.
  if (!watched || (situation.pulled && !watched->empty())) return true;
  plan.watched = std::move(*watched);
  return false;
}

void choose_columns(const ScanRequest& request, std::vector<std::size_t> columns, bool traced, bool in_view_order,
                    ScanPlan& plan) {
  const Input& input = request.input;
  plan.tested = columns.size() - plan.width;
  for (std::size_t column = 0; traced && column < input.size(); ++column) {
    if (input.is_computed(column)) continue;
    columns.push_back(column);
    plan.traced.push_back(input[column].name);
  }
  for (std::size_t column = 0; in_view_order && column < input.size(); ++column) {
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  for (const std::size_t column : columns) plan.columns.push_back(plan.relation.columns[column]);
}

// The filter as SQL on the input, for each column that holds its values as the result does.
std::vector<std::string> terms_for(const Filter& filter, const ScanRequest& request, const Schema& schema,
                                   std::vector<Value>& parameters) {
  const Column& shown = schema.columns[filter.column];
  std::vector<std::string> terms;
  for (const auto [input, column] : shown.filters) {
    const Column& own = (*input)[column];
    if (input != &request.input || own.affinity() != shown.affinity() || own.collation != shown.collation) continue;
    std::string term = input_condition(filter, own, input->relation().columns[column], parameters);
    if (!term.empty()) terms.push_back(std::move(term));
  }
  return terms;
}

// A WHERE could change a view's order. This cannot, and keeps the view from computing, and perhaps failing on, the
// columns of rows that an equality rules out. Those become all NULL, so that the row filter drops them even where it is
// less exact than the SQL. Only a column that is to be NULL keeps its value.
void guard_columns(const ScanRequest& request, const ScanSituation& situation, ScanPlan& plan) {
  std::vector<std::string> terms;
  for (const Filter& filter : situation.pushdown.filters) {
    if (is_equality(filter.comparison))
      std::ranges::move(terms_for(filter, request, situation.schema, plan.parameters), std::back_inserter(terms));
  }
  for (std::size_t position = 0; position < plan.columns.size() && !terms.empty(); ++position) {
    const auto asks_for_null = [&](const Filter& term) { return term.column == position && term.asks_for_null(); };
    if (std::ranges::none_of(plan.row_filter.terms(), asks_for_null))
      plan.columns[position] = "CASE WHEN " + join(terms, " AND ") + " THEN " + plan.columns[position] + " END";
  }
}

// False if the filters are held back.
bool choose_conditions(const ScanRequest& request, const ScanSituation& situation, bool filtered,
                       StatementCache& statements, ScanPlan& plan) {
  const auto seeks = [&](const std::string& where) {
    return !where.empty() && statements.access_path("SELECT 1 FROM " + plan.from + where).seeks;
  };
  if (!request.condition.empty()) plan.where = " WHERE (" + request.condition + ")";
  for (const OwnedValue& value : request.condition_values) plan.parameters.push_back(value.get());

  std::string where = plan.where;
  std::vector<Value> parameters = plan.parameters;
  for (const Filter& filter : filtered ? situation.pushdown.filters : std::span<const Filter>()) {
    for (const std::string& term : terms_for(filter, request, situation.schema, parameters))
      where += (where.empty() ? " WHERE " : " AND ") + term;
  }
  plan.expected.wasteful = !seeks(where);
  const bool is_served = where != plan.where && !plan.expected.wasteful;
  if (situation.pushdown.probing == Probing::kByIndex && !is_served) return false;
  plan.expected.filtered = where != plan.where;
  plan.where = std::move(where);
  plan.parameters = std::move(parameters);
  return true;
}

void choose_order(const ScanRequest& request, bool numbered, StatementCache& statements, ScanPlan& plan) {
  std::vector<std::string> terms;
  for (const std::size_t column : request.sort) {
    terms.push_back(plan.relation.columns[column] + " COLLATE " +
                    std::string(keyword(request.input[column].collation)));
  }
  if (!plan.relation.input_order.empty()) terms.push_back(plan.relation.input_order);
  if (numbered) terms.emplace_back("`almanac:row`");
  if (terms.empty()) return;
  plan.order_by = " ORDER BY " + join(terms);
  // To save a sort, SQLite may pass over the index that the operator counts on. The plus leaves it nothing to save.
  if (!request.condition.empty() && !plan.expected.wasteful && !statements.access_path(plan.select()).seeks)
    plan.order_by = " ORDER BY +" + join(terms);
}

}  // namespace

std::string ScanPlan::select() const {
  return "SELECT " + (columns.empty() ? "NULL" : join(columns)) + " FROM " + from + where + order_by;
}

bool ScanPlan::reads_whole_table() const {
  return relation.kind != Relation::Kind::kOther && !relation.input_order.empty() && where.empty() && !sorted &&
         row_filter.admits_all() && columns.size() == width;
}

ScanPlan plan_scan(const ScanRequest& request, const ScanSituation& situation, StatementCache& statements) {
  if (request.input.missing()) throw Error(request.input.problem());
  const Relation& relation = request.input.relation();
  ScanPlan plan{.relation = relation, .width = request.columns.size(), .batch_rows = situation.batch_rows};
  plan.typed = request.typed;
  plan.sieve = request.sieve;
  plan.sorted = !request.sort.empty();
  plan.repeats = situation.pushdown.probing == Probing::kByIndex;
  const bool in_view_order = needs_view_order(request, situation, plan);
  const bool numbered = in_view_order && (!request.sort.empty() || !request.condition.empty());
  plan.from = numbered ? "(SELECT *, row_number() OVER () AS `almanac:row` FROM " + relation.from + ")" : relation.from;
  std::vector<std::size_t> columns = request.columns;
  if (request.filtered) plan.row_filter = {situation.pushdown.filters, situation.schema, request.input, columns};
  if (!choose_conditions(request, situation, request.filtered && !in_view_order, statements, plan)) {
    plan.holds_back = !std::exchange(plan.row_filter, {}).admits_all();
    columns = request.columns;
  }
  plan.expected.filtered |= !plan.row_filter.admits_all();
  choose_columns(request, std::move(columns), situation.traced, in_view_order, plan);
  if (in_view_order && !numbered && !plan.row_filter.admits_all()) guard_columns(request, situation, plan);
  choose_order(request, numbered, statements, plan);
  plan.pushable = request.sort.empty() && !in_view_order && plan.traced.empty() &&
                  (relation.kind == Relation::Kind::kRowidTable ? plan.where.empty() && plan.row_filter.admits_all()
                                                                : relation.input_order.empty());
  return plan;
}

}  // namespace almanac
