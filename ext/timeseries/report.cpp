#include "timeseries/report.h"

#include "engine/execution/execution_context.h"
#include "timeseries/intake.h"
#include "timeseries/timeline.h"

namespace almanac::timeseries {
namespace {

std::vector<Demand> demands_of(const Report& report, const ExecutionContext& context) {
  const BlankRows blank_rows = report.definition().blank_rows;
  std::vector<Demand> demands;
  for (std::size_t column = report.series_position(); column < report.grouping_position(); ++column) {
    const bool keeps_row =
        blank_rows == BlankRows::kDrop || (blank_rows == BlankRows::kSelected && context.named(column));
    demands.push_back({context.uses(column), keeps_row});
  }
  return demands;
}

// Sums and extremes are integers or reals as their input is, so they declare nothing.
std::string declared_type(Series::Kind series, Track::Kind measure) {
  if (series == Series::Kind::kPercent || measure == Track::Kind::kAverage) return "REAL";
  return measure == Track::Kind::kDistinct ? "INTEGER" : "";
}

class ReportRows : public RowStream {
 public:
  ReportRows(const Report& report, ExecutionContext& context, Timeline& timeline)
      : report_(report),
        intake_(report.definition(), context, timeline),
        layout_(timeline.layout(intake_.extent())),
        sheet_(layout_->windows, intake_.cells(), report.definition().series, demands_of(report, context),
               context.interrupts()) {}

  bool next(std::span<Value> row) override {
    if (next_group_ == 0 || !sheet_.next()) {
      if (!open_next_group()) return false;
      const auto mask = static_cast<std::int64_t>(intake_.describe(next_group_ - 1, row));
      if (report_.definition().has_grouping) row[report_.grouping_position()] = Value::of_integer(mask);
    }
    row[report_.period_position()] = Value::of_text(layout_->period_names[sheet_.period()]);
    sheet_.write(row.subspan(report_.series_position()));
    return true;
  }

  bool rewind() override {
    next_group_ = 0;
    return true;
  }

 private:
  // Moves to the first row of the next group that has one.
  bool open_next_group() {
    while (next_group_ < intake_.groups()) {
      sheet_.open(next_group_, intake_.fiscal_ends(next_group_));
      ++next_group_;
      if (sheet_.next()) return true;
    }
    return false;
  }

  const Report& report_;
  Intake intake_;
  std::shared_ptr<Layout> layout_;
  Sheet sheet_;
  std::uint32_t next_group_ = 0;
};

}  // namespace

Report::Report(BindContext& context) : definition_(context) {
  const Input& input = definition_.input;
  const bool separable = definition_.is_self_contained() && definition_.levels.size() == 1;
  for (const std::size_t column : definition_.dimensions) {
    schema_.key.push_back(separable ? schema_.add_dimension(input, column) : schema_.pass_through(input, column));
  }
  for (const std::size_t column : definition_.others) schema_.pass_through(input, column);
  schema_.key.push_back(schema_.add({.name = context.options().text("output_period_column", "period"),
                                     .type = "TEXT",
                                     .sources = {{&input, definition_.period_column}}}));
  for (const Series& series : definition_.series) {
    const Cells::Measure& measure = definition_.measures[series.measure];
    schema_.add({.name = context.generated(definition_.type_name(series) + " " + definition_.measure_name(series)),
                 .type = declared_type(series.kind, measure.kind),
                 .sources = {{&input, definition_.sources[measure.source].column}}});
  }
  if (definition_.has_grouping) schema_.key.push_back(schema_.add({"grouping", "INTEGER"}));
  // SQLite tells which columns a query uses for the first 63 only.
  if (definition_.blank_rows == BlankRows::kSelected && schema_.columns.size() > 63) {
    context.options()
        .required("keep_blank_rows")
        .fail("the limit is 63 columns, and this table has " + std::to_string(schema_.columns.size()) +
              "; use true or false, or fewer columns");
  }
}

std::unique_ptr<RowStream> Report::read(ExecutionContext& context) const {
  const auto& timeline = context.once<std::unique_ptr<Timeline>>(
      &definition_, [&] { return std::make_unique<Timeline>(definition_, context); });
  return std::make_unique<ReportRows>(*this, context, *timeline);
}

}  // namespace almanac::timeseries
