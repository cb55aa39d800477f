#include "derive/rows/live.h"

#include "derive/rows/deriver.h"
#include "derive/rows/ordered_rows.h"

namespace almanac::derive {
namespace {

// Below those of the stored rows, and the same whichever series are read.
Value rowid_of(Row key_and_time) {
  return Value::of_integer(INT64_MIN + static_cast<std::int64_t>(digest_of(key_and_time) >> 2));
}

}  // namespace

RowStore unstored_rows(const SeriesTable& table, ExecutionContext& context) {
  RowStore rows;
  SeriesGraph& graph = context.once<SeriesGraph>(&table, [&] { return SeriesGraph(table.connection()); });
  Deriver deriver(table, graph, context, {.filter = dimension_filter(table, context)});
  std::vector<Value> row;
  TimeWriter writer;
  const auto add_rows = [&](const SeriesPosition& series) {
    bool complete = true;
    const EmitRow keep = [&](std::int64_t, Instant time, Row values) {
      row = series.key;
      row.push_back(writer.write(time, Precision::kTick, table.definition().times.encoding));
      row.insert(row.end(), values.begin(), values.end());
      row.push_back(Value::of_integer(complete ? 1 : 0));
      if (table.definition().target.rowid) row.push_back(rowid_of(Row(row).first(series.key.size() + 1)));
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
