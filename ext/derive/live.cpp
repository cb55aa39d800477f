#include "derive/live.h"

#include "derive/deriver.h"

namespace almanac::derive {

RowStore unstored_rows(const DerivedSeries& table, ExecutionContext& context) {
  RowStore rows;
  Deriver deriver(table, context, true);
  std::vector<Value> row;
  TimeWriter writer;
  for (std::uint32_t id = 0; id < deriver.source().size(); ++id) {
    const Standing series = deriver.standing(id);
    bool complete = true;
    const Emit keep = [&](std::int64_t, Instant time, Row values) {
      row = series.key;
      row.push_back(writer.write(time, Precision::kTick, table.definition().target.times.encoding));
      row.insert(row.end(), values.begin(), values.end());
      row.push_back(Value::of_integer(complete ? 1 : 0));
      rows.add(row);
    };
    std::int64_t done = INT64_MIN;
    Reach reach;
    if (std::optional<Deriver::Plan> plan = deriver.plan_run(series, reach)) {
      done = deriver.derive(plan->timeline, plan->range, reach.waits ? Undecided::kStop : Undecided::kGuess, keep);
    }
    complete = false;
    reach = deriver.reach(series, table.definition().recipe.borrows() ? Rigour::kBoth : Rigour::kLast);
    if (reach.last) {
      Deriver::Plan plan = deriver.plan_new(series, reach, *reach.last, deriver.windows().first_reaching(*reach.last));
      deriver.derive(plan.timeline, plan.range.shared_with({done + 1, INT64_MAX}), Undecided::kGuess, keep);
    }
    deriver.source().release(id);
  }
  return rows;
}

}  // namespace almanac::derive
