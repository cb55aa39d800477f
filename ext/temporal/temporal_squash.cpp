// temporal_squash: squash's measures over the rows that are valid, per stretch of time or per period.
#include <algorithm>

#include "engine/aggregation/measure_evaluator.h"
#include "intervals/sweep.h"
#include "options/formats.h"
#include "temporal/input_times.h"
#include "temporal/kept_arguments.h"
#include "temporal/modules.h"
#include "temporal/period_cuts.h"

namespace almanac {
namespace {

struct TemporalSquash : PeriodOperator {
  explicit TemporalSquash(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  std::optional<PeriodCuts> cuts;
  std::int64_t day;
  std::size_t first_measure;
  std::optional<MeasureSet> measures;  // after the calendar, whose table is the second input
};

TemporalSquash::TemporalSquash(BindContext& context) : PeriodOperator(context), day(day_number(context.options())) {
  const Options& options = context.options();
  for (const OptionSpec& option : OptionList{{"day"}, {"until"}} + calendar_options())
    options.needs(option.name, "unit");
  if (options.has("unit")) {
    cuts.emplace(context, interval.format());
    if (cuts->is_under_a_day() && day != 1 && day != kLastDayOfPeriod)
      options.required("day").fail("is not in a period under a day; write first or last");
    add_period(*cuts);
  }
  first_measure = schema_.columns.size();
  measures.emplace(context, input, dimensions, interval.columns(), interval.format());
  measures->add_columns(context, schema_);
  measures->parameters().declare(schema_);
}

LeadingColumns leading_columns(const Histories& histories) {
  const std::vector<std::size_t> columns = histories.scan().columns;
  return {columns, columns.size()};
}

bool is_sum(const AggregateCall& call) { return call.function->name == "sum" || call.function->name == "sum_once"; }

// The condition of a sum's FILTER, which leaves its value NULL in the other rows.
std::optional<NodeId> filter_of_sum(const AggregateCall& call, const Formulas& formulas) {
  const FormulaNode& value = formulas[call.value];
  const bool is_filtered = is_sum(call) && call.value != call.argument && value.kind == FormulaNode::Kind::kCase;
  return is_filtered ? std::optional(value.operands[0]) : std::nullopt;
}

// Reads the input, and moves a window for each aggregate through the time of one group after another.
class SweepingStream : public RowStream {
 protected:
  SweepingStream(const TemporalSquash& definition, ExecutionContext& context)
      : definition_(definition),
        interrupts_(context.interrupts()),
        histories_(definition, context),
        arguments_(*definition.measures, definition.first_measure, leading_columns(histories_), context),
        windows_(definition.measures->calls().size()),
        evaluator_(*definition.measures, context, [this](std::size_t call) { return result_of(call); }) {
    load(context.diagnostics());
    histories_.sort();
    for (const std::size_t call : arguments_.calls()) {
      windows_[call].valid = arguments_.states(call).window(AggregateWindow::Removal::kAnyOrder);
      windows_[call].tickets.resize(histories_.spans().size());
    }
  }

  // The bounds at which rows last came and went in one advance().
  struct SweptBounds {
    std::optional<Bound> entered;
    std::optional<Bound> left;
  };

  SweptBounds advance(Instant instant) {
    SweptBounds changes;
    const auto note = [](std::optional<Bound>& last, Bound bound) { last = last ? later_bound(*last, bound) : bound; };
    sweep_.advance(
        instant, interrupts_,
        [&](std::uint32_t row) {
          enter(row);
          note(changes.entered, histories_.spans()[row].from);
        },
        [&](std::uint32_t row) {
          leave(row);
          note(changes.left, histories_.spans()[row].to);
        });
    return changes;
  }

  bool start_group() {
    advance(kForever);
    if (next_group_ == histories_.groups()) return false;
    sweep_.start(histories_.index().of_key(next_group_++));
    return true;
  }

  void restart() {
    advance(kForever);
    next_group_ = 0;
  }

  // After the dimensions, which a measure may read.
  void write_totals(std::span<Value> row) {
    result_bytes_.clear();
    evaluator_.start(row);
    evaluator_.write(arguments_.used_measures(), row.subspan(definition_.first_measure));
  }

  const TemporalSquash& definition_;
  InterruptCheck& interrupts_;
  Histories histories_;
  IntervalSweep sweep_;
  std::uint32_t next_group_ = 0;

 private:
  struct CallWindow {
    std::unique_ptr<AggregateWindow> valid;
    std::vector<std::uint32_t> tickets;  // by row
    std::optional<NodeId> filter;
    std::vector<bool> filtered_out;  // by row, where there is a filter
    std::size_t valid_filtered_out = 0;
  };

  void load(Diagnostics& diagnostics) {
    const MeasureSet& measures = *definition_.measures;
    for (const std::size_t call : arguments_.calls())
      windows_[call].filter = filter_of_sum(measures.calls()[call], measures.inputs()[0].formulas);
    arguments_.reader().request().ordered |= histories_.scan().ordered;
    arguments_.scan([&](Row cells, std::size_t row) {
      const std::optional<Span> span = definition_.interval.read_valid(cells, histories_.layout(), diagnostics);
      if (!span) return false;
      histories_.add(cells, *span);
      for (CallWindow& window : windows_) {
        if (window.filter) window.filtered_out.push_back(arguments_.reader().test(row, *window.filter) != true);
      }
      return true;
    });
  }

  StateId state_of(std::size_t call, std::uint32_t row) {
    const RowPlace place{.number = row};
    arguments_.states(call).reset(KeptArguments::kState);
    arguments_.update(call, {&place, 1});
    return KeptArguments::kState;
  }

  void enter(std::uint32_t row) {
    for (const std::size_t call : arguments_.calls()) {
      CallWindow& window = windows_[call];
      window.tickets[row] = window.valid->add(state_of(call, row));
      if (window.filter && window.filtered_out[row]) ++window.valid_filtered_out;
    }
  }

  void leave(std::uint32_t row) {
    for (const std::size_t call : arguments_.calls()) {
      CallWindow& window = windows_[call];
      window.valid->remove(state_of(call, row), window.tickets[row]);
      if (window.filter && window.filtered_out[row]) --window.valid_filtered_out;
    }
  }

  // A sum over no row is known to be 0, while one over rows that are all blank is unknown.
  Value result_of(std::size_t call) {
    const bool has_no_row = sweep_.valid() == windows_[call].valid_filtered_out;
    if (has_no_row && is_sum(definition_.measures->calls()[call])) return Value::of_integer(0);
    // A copy, since the window moves on before the row is read.
    return result_bytes_.keep(windows_[call].valid->value());
  }

  KeptArguments arguments_;
  std::vector<CallWindow> windows_;  // by call
  MeasureEvaluator evaluator_;
  Arena result_bytes_;
};

class StretchStream : public SweepingStream {
 public:
  StretchStream(const TemporalSquash& definition, ExecutionContext& context) : SweepingStream(definition, context) {}

  bool next(std::span<Value> row) override {
    while (true) {
      if (sweep_.done() && !start_group()) return false;
      if (sweep_.valid() == 0) from_ = *advance(sweep_.next_change()).entered;
      // The totals are those before the change, but only the change tells how the stretch's end is written.
      histories_.write_dimensions(next_group_ - 1, row);
      write_totals(row);
      const SweptBounds changes = advance(sweep_.next_change());
      const Span stretch{from_, changes.left ? *changes.left : *changes.entered};
      from_ = changes.entered ? *changes.entered : *changes.left;
      if (histories_.write(next_group_ - 1, stretch, row)) return true;
    }
  }

  bool rewind() override {
    restart();
    return true;
  }

 private:
  Bound from_{};
};

class PeriodStream : public SweepingStream {
 public:
  PeriodStream(const TemporalSquash& definition, ExecutionContext& context)
      : SweepingStream(definition, context), periods_(definition.cuts->periods(context)) {
    const std::optional<Bound> until = definition.cuts->until(periods_, Bounds::kClosed, context);
    for (std::uint32_t group = 0; group < histories_.groups(); ++group) ranges_.push_back(range_of(group, until));
  }

  bool next(std::span<Value> row) override {
    while (rest_.count == 0) {
      if (!start_group()) return false;
      rest_ = ranges_[next_group_ - 1];
    }
    advance(periods_.instant_in(rest_.first, definition_.day));
    histories_.write(next_group_ - 1, periods_.span(rest_.first), row);
    row[definition_.period] = Value::of_text(spelled_ = periods_.spell(rest_.first));
    write_totals(row);
    rest_ = {periods_.next(rest_.first), rest_.count - 1};
    return true;
  }

  bool rewind() override {
    restart();
    rest_ = {};
    return true;
  }

 private:
  struct GroupPeriods {
    CutPeriods::CutPeriod first = {};
    std::int64_t count = 0;
  };

  // From the first time that the group's rows name, so that a group's rows do not depend on the other groups.
  GroupPeriods range_of(std::uint32_t group, std::optional<Bound> until) {
    Instant first = kForever;
    Instant end = kBeginning;
    for (const IntervalEntry& entry : histories_.index().of_key(group)) {
      const Interval interval = entry.interval;
      first = std::min(first, interval.from != kBeginning ? interval.from : interval.to - Duration{1});
      end = std::max(end, interval.to);
    }
    const bool is_open_at_start = histories_.index().of_key(group).front().interval.from == kBeginning;
    if (until) end = until->at;
    const auto is_unbounded = [](const IntervalEntry& entry) { return entry.interval == Interval{}; };
    if (end == kForever && std::ranges::any_of(histories_.index().of_key(group), is_unbounded)) {
      throw Error(histories_.about(group,
                                   "a row has neither start nor end, so the periods have none; leave it out with "
                                   "`where` if it is an empty line or a total, or else name the last with until=..."));
    }
    if (end == kForever) {
      throw Error(histories_.about(group, "a row has no end, so the periods have none; name the last with until=..."));
    }
    const CutPeriods::CutPeriod last = periods_.holding(end - Duration{1});
    if (is_open_at_start) first = std::min(first, end - Duration{1});
    if (first >= periods_.end(last).at) return {};
    const std::int64_t count = periods_.count_between(periods_.holding(first), last) + 1;
    if (count <= kMostCuts) return {periods_.holding(first), count};
    throw Error(histories_.about(group, "more than the limit of 100,000 periods; use a longer unit"));
  }

  CutPeriods periods_;
  std::vector<GroupPeriods> ranges_;  // by group
  GroupPeriods rest_;
  std::string spelled_;
};

std::unique_ptr<RowStream> TemporalSquash::read(ExecutionContext& context) const {
  check_comparisons(context.comparisons(), context.diagnostics());
  if (cuts) return std::make_unique<PeriodStream>(*this, context);
  return std::make_unique<StretchStream>(*this, context);
}

}  // namespace

Module temporal_squash_module() {
  const OptionList own{
      {"unit", "One row per period of this unit, instead of one per stretch of the same rows"},
      {"day", "With unit: count at the start of the first day (default) or of day N, or at the end of the last"},
      {"until", "With unit: the last period, a time in it, today or :name"},
      time_zone_option()};
  return {.name = "temporal_squash",
          .help = "Counts and sums over time: a head count or a total salary, and when it changes",
          .options = history_operator_options(measure_options() + own + calendar_options() + number_options()),
          .table = define<TemporalSquash>};
}

}  // namespace almanac
