#include "engine/stored/cost_afresh.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/query/flat_query.h"
#include "engine/stored/index_files.h"
#include "engine/stored/work_limit.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr double kCostOfIndexedRow = 8;  // in a column index
constexpr double kCostOfRow = 30;
constexpr double kCostOfRowFromSql = 200;
constexpr double kCostOfSoughtRow = 400;
constexpr double kUnknownCost = std::numeric_limits<double>::infinity();

// Counting through the joins would cost nearly as much as the read. Empty if it has no conditions of its own.
std::string rows_of_table(const FlatQuery& query, std::size_t table) {
  std::vector<std::string> terms;
  for (const QueryCondition& condition : query.conditions) {
    if (!condition.outer && !condition.sql.empty() && query.tables_of(condition.node) == only_table(table))
      terms.push_back("(" + condition.sql + ")");
  }
  return terms.empty() ? "" : "SELECT 1 FROM " + query.tables[table].relation.from + " WHERE " + join(terms, " AND ");
}

}  // namespace

CostAfresh::CostAfresh(ExecutionContext& context, std::vector<const Input*> inputs,
                       const std::vector<InputRecord>& records)
    : context_(context) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Origin>& origin = inputs[i]->origin();
    const bool is_table = origin && origin->type == "table";
    inputs_.push_back(
        {inputs[i], is_table ? origin->name : records[i].main_table, static_cast<double>(records[i].rows())});
  }
}

CostAfresh::ScanCost CostAfresh::cost_of(const ScanPlan& plan, const InputSize& size) const {
  const sqlite::Database db = context_.connection().db();
  double cost_of_row = kCostOfRowFromSql;
  std::string sought;
  sqlite::problem_of([&] {
    ScanPlan unordered = plan;
    unordered.order_by.clear();
    const FlatQuery query(context_.connection(), unordered.select(), plan.parameters);
    for (std::size_t table = 0; table < query.tables.size(); ++table) {
      const Origin& origin = query.tables[table].origin;
      if (!same_name(origin.name, size.main_table)) continue;
      cost_of_row = indexes_on(db, origin.schema, origin.name).empty() ? kCostOfRow : kCostOfIndexedRow;
      if (query.tables.size() == 1) return;
      cost_of_row *= 2;
      sought = rows_of_table(query, table);
    }
  });
  ScanCost cost{size.rows * cost_of_row};
  if (plan.expected.wasteful) {
    cost.known = cost.of_all_rows;
  } else if (!sought.empty()) {
    cost.uncounted = {db.handle(), sought, plan.relation.from_schema};
  } else {
    cost.uncounted = {db.handle(), "SELECT 1 FROM " + plan.from + plan.where, plan.relation.from_schema};
    for (std::size_t i = 0; i < plan.parameters.size(); ++i)
      cost.uncounted.bind(static_cast<int>(i) + 1, plan.parameters[i]);
  }
  return cost;
}

void CostAfresh::rehearse() {
  scans_.emplace();
  const auto is_opaque = [](const InputSize& size) { return size.main_table.empty() || size.input->state().supplied; };
  const auto note = [&](const ScanPlan& plan) {
    const auto is_read = [&](const InputSize& size) { return &size.input->relation() == &plan.relation; };
    const auto found = std::ranges::find_if(inputs_, is_read);
    if (found != inputs_.end()) scans_->push_back(cost_of(plan, *found));
    return found != inputs_.end();
  };
  if (std::ranges::any_of(inputs_, is_opaque) || !sqlite::problem_of([&] { context_.rehearse(note); }).empty())
    scans_->push_back({kUnknownCost, kUnknownCost});
}

bool CostAfresh::allows(double cost) {
  double lacking = cost - WorkLimit::kMillisecond;
  if (lacking <= 0) return true;
  if (!scans_) rehearse();
  for (const ScanCost& scan : *scans_) lacking -= scan.known;
  for (ScanCost& scan : *scans_) {
    for (; lacking > 0 && scan.uncounted; lacking -= kCostOfSoughtRow) {
      scan.known += kCostOfSoughtRow;
      if (scan.known >= scan.of_all_rows || !scan.uncounted.step()) scan.uncounted = {};
    }
  }
  return lacking <= 0;
}

}  // namespace almanac
