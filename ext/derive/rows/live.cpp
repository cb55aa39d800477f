#include "derive/rows/live.h"

#include "derive/rows/deriver.h"

namespace almanac::derive {

RowStore unstored_rows(const SeriesTable& table, ExecutionContext& context) {
  RowStore rows;
  SeriesGraph graph(table.connection());
  Deriver deriver(table, graph, context, true);
  std::vector<Value> row;
  TimeWriter writer;
  const auto add_rows = [&](const SeriesPosition& series) {
    bool complete = true;
    const EmitRow keep = [&](std::int64_t, Instant time, Row values) {
      row = series.key;
      row.push_back(writer.write(time, Precision::kTick, table.definition().times.encoding));
      row.insert(row.end(), values.begin(), values.end());
      row.push_back(Value::of_integer(complete ? 1 : 0));
      rows.add(row);
    };
    std::int64_t done = INT64_MIN;
    SeriesExtent extent;
    if (std::optional<DerivationPlan> plan = deriver.plan_run(series, extent)) {
      done = deriver.derive(plan->dependencies, plan->range, extent.undecided(), keep);
    }
    complete = false;
    extent = deriver.extent(series, table.definition().rules.borrows() ? Exactness::kBoth : Exactness::kLast);
    if (extent.last) {
      DerivationPlan plan = deriver.plan_new(series, extent, *extent.last, series.windows.first_reaching(*extent.last));
      deriver.derive(plan.dependencies, plan.range.shared_with({done + 1, INT64_MAX}), Undecided::kGuess, keep);
    }
  };
  for (std::uint32_t id = 0; id < deriver.source().size(); ++id) deriver.visit(id, add_rows);
  return rows;
}

}  // namespace almanac::derive
