// temporal_split: each row, cut at the ends of periods.
#include <algorithm>

#include "options/formats.h"
#include "temporal/modules.h"
#include "temporal/period_cuts.h"
#include "values/text.h"

namespace almanac {
namespace {

struct TemporalSplit : PeriodOperator {
  explicit TemporalSplit(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  PeriodCuts cuts;
  std::size_t share;
};

TemporalSplit::TemporalSplit(BindContext& context) : PeriodOperator(context), cuts(context, interval.format()) {
  for (const std::size_t source : input.all_columns()) {
    if (std::ranges::count(dimensions, source) > 0) continue;
    Column& column = schema_.columns[schema_.add_dimension(input, source)];
    const std::string name = to_lower(column.name);
    const bool is_bound = name == "valid_from" || name == "valid_to";
    if (is_bound || name == "period" || name == "share") column.name = "input_" + column.name;
    column.hidden = is_bound && std::ranges::count(interval.columns(), source) > 0;
  }
  schema_.partitioning = {.divided = {&input}};
  cuts.parameters().declare(schema_);
  add_period(cuts);
  share = schema_.add({.name = "share", .type = "REAL", .sources = schema_.columns[period].sources});
}

class SplitStream : public RowStream {
 public:
  SplitStream(const TemporalSplit& definition, ExecutionContext& context)
      : definition_(definition),
        periods_(definition.cuts.periods(context)),
        until_(definition.cuts.until(periods_, definition.schema().validity->bounds, context)),
        spells_(context.uses(definition.period)),
        validity_(definition.schema(), definition.valid_from(), context) {
    std::vector<std::size_t> kept;
    for (std::size_t column = 0; column < definition.period; ++column) {
      const std::vector<InputColumn>& source = definition.schema().columns[column].filters;
      if (source.empty() || !context.uses(column)) continue;
      outputs_.push_back({column, 0});
      kept.push_back(source[0].column);
    }
    const ScanLayout layout = definition.layout(kept);
    for (std::size_t i = 0; i < kept.size(); ++i) outputs_[i].position = layout.position(kept[i]);
    cells_.resize(layout.kept_width());
    context.scan(layout.scan(), [&](Row row) {
      std::optional<Span> span = definition.interval.read_valid(row, layout, context.diagnostics());
      if (!span || !make_finite(*span, layout.key(row))) return;
      rows_.values.add(layout.kept(row));
      append_per_row(rows_.spans, *span);
    });
  }

  bool next(std::span<Value> row) override {
    if (rest_.interval().empty()) {
      if (next_row_ == rows_.size()) return false;
      rows_.values.get(next_row_, cells_);
      rest_ = periods_.written_alike(rows_.spans[next_row_++]);
      length_ = rest_.to.at - rest_.from.at;
    }
    const CutPeriods::CutPeriod period = periods_.holding(rest_.from.at);
    const Bound cut = periods_.end(period);
    const Span piece{rest_.from, cut.at < rest_.to.at ? cut : rest_.to};
    for (const PassedColumn& output : outputs_) row[output.column] = cells_[output.position];
    validity_.write(piece, row);
    if (spells_) row[definition_.period] = Value::of_text(spelled_ = periods_.spell(period));
    row[definition_.share] = Value::of_real(static_cast<double>((piece.to.at - piece.from.at).count()) /
                                            static_cast<double>(length_.count()));
    rest_.from = cut;
    return true;
  }

  bool rewind() override {
    next_row_ = 0;
    rest_.from.at = kForever;
    return true;
  }

 private:
  struct PassedColumn {
    std::size_t column;
    std::size_t position;
  };

  // False for a row that starts after `until` has ended it.
  bool make_finite(Span& span, RowKey key) const {
    const auto fail = [&](const std::string& problem) { throw Error(located(problem, key)); };
    if (span.from.at == kBeginning) fail("a row with no start cannot be split; give it one in the input");
    if (span.to.instant() == kForever) {
      if (!until_) fail("a row with no end cannot be split; say where such rows end with until=...");
      span.to = *until_;
    }
    if (span.interval().empty()) return false;
    if (periods_.count_between(periods_.holding(span.from.at), periods_.holding(span.to.at - Duration{1})) >=
        kMostCuts) {
      fail("a row would have more than the limit of 100,000 pieces; use a longer unit");
    }
    return true;
  }

  const TemporalSplit& definition_;
  CutPeriods periods_;
  std::optional<Bound> until_;
  bool spells_;
  ValidityWriter validity_;
  std::vector<PassedColumn> outputs_;
  TimedRows rows_;

  std::uint32_t next_row_ = 0;
  std::vector<Value> cells_;
  Span rest_{.from = {kForever}};
  Duration length_{};
  std::string spelled_;
};

std::unique_ptr<RowStream> TemporalSplit::read(ExecutionContext& context) const {
  check_comparisons(context.comparisons(), context.diagnostics());
  return std::make_unique<SplitStream>(*this, context);
}

}  // namespace

Module temporal_split_module() {
  const OptionList own{
      {"unit", "The periods to cut at: hour, '5 minutes', day, week, month, quarter, year or a fiscal one"},
      {"until", "The `to` of rows that have no end: a time, a period, today or :name"},
      {"parameters", "Names with defaults, as in (upto=today), that a query may bind; write until=:upto"},
      time_zone_option()};
  return {.name = "temporal_split",
          .help = "Cuts each row at the ends of periods, with each piece's share of its time",
          .options = history_operator_options(own + calendar_options()),
          .table = define<TemporalSplit>};
}

}  // namespace almanac
