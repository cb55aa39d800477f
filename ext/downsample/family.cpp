// downsample: a chart's worth of each series' own rows.
#include "engine/core/family.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "downsample/extremes.h"
#include "engine/bind/bind_context.h"
#include "engine/formulas/parameters.h"
#include "engine/vtab/zoom.h"
#include "options/formats.h"
#include "values/key.h"
#include "values/row_store.h"

namespace almanac {
namespace {

std::size_t count_of_points(Value given) {
  const Value number = parse_number(given, {}).number;
  if (!number.is_number() || number.number() < kFewestPoints) {
    throw Error("points is " + describe(given) + "; give a number of " + std::to_string(kFewestPoints) +
                " or more, for the first, the last, the least and the greatest");
  }
  return static_cast<std::size_t>(std::min<double>(number.number(), UINT32_MAX));
}

// The result has the input's columns, in their order.
struct Downsample final : Operator, ZoomingOperator {
  explicit Downsample(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  bool takes_filters_on(std::size_t column) const override { return columns[column] == time; }

  std::size_t position_of(std::size_t column) const {
    return static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
  }

  Input& input;
  std::vector<std::size_t> dimensions;
  std::size_t time;
  std::size_t value;
  std::vector<std::size_t> columns;
  TimeFormat times;
  NumberFormat numbers;
  Parameters parameters;
  std::optional<std::size_t> points_parameter;
  std::size_t points = 0;  // where there is no such parameter
};

Downsample::Downsample(BindContext& context)
    : input(context.input(context.options().required("input"))),
      dimensions(input.columns(context.options().find("dimensions"))),
      time(input.column(context.options().required("time"))),
      value(input.column(context.options().required("value"))),
      columns(input.all_columns()),
      times(time_format(context.options())),
      numbers(number_format(context.options())),
      parameters(context.options()),
      points_parameter(parameters.named_by(context.options().required("points"))) {
  const auto is_dimension = [&](std::size_t column) { return std::ranges::count(dimensions, column) > 0; };
  if (is_dimension(time)) context.options().required("time").fail("is also among the dimensions; list it only here");
  if (!points_parameter) points = count_of_points(context.options().required("points").value().get());

  for (const std::size_t column : columns) {
    if (column == time || is_dimension(column)) {
      schema_.add_dimension(input, column);
    } else {
      schema_.pass_through(input, column);
    }
  }
  std::vector<Column> labels;
  for (const std::size_t column : dimensions) labels.push_back(schema_.columns[position_of(column)]);
  schema_.partitioning.by_groups(labels, /*has_subtotals=*/false);
  parameters.declare(schema_);
}

class DownsampleStream : public RowStream {
 public:
  DownsampleStream(const Downsample& definition, ExecutionContext& context)
      : definition_(definition), context_(context), groups_(definition.input.collations(definition.dimensions)) {
    const std::optional<std::size_t> parameter = definition.points_parameter;
    const std::size_t points =
        parameter ? count_of_points(definition.parameters.value(*parameter, context)) : definition.points;
    scan();
    for (std::vector<ChartPoint>& series : series_) choose_extremes(series, points, chosen_, context.interrupts());
    series_.clear();
  }

  bool next(std::span<Value> row) override {
    if (next_ == chosen_.size()) return false;
    rows_.get(chosen_[next_++], cells_);
    for (std::size_t i = 0; i < shown_.size(); ++i) row[shown_[i]] = cells_[i];
    return true;
  }

  bool rewind() override {
    next_ = 0;
    return true;
  }

 private:
  // A scanned row has the dimensions, the time, the value, and then the columns that the query uses.
  void scan() {
    ScanRequest request{definition_.input, definition_.dimensions};
    request.columns.push_back(definition_.time);
    request.columns.push_back(definition_.value);
    names_ = definition_.input.names(request.columns);
    for (std::size_t column = 0; column < definition_.columns.size(); ++column) {
      if (!context_.uses(column)) continue;
      shown_.push_back(column);
      request.columns.push_back(definition_.columns[column]);
    }
    cells_.resize(shown_.size());
    const Zoom zoom(context_.filters_on(definition_.position_of(definition_.time)), definition_.schema(),
                    definition_.input, request.columns, definition_.dimensions.size());
    context_.note_filtered();
    context_.scan(request, [&](Row row) {
      if (zoom.admits(row)) add(row);
    });
  }

  void add(Row row) {
    const std::size_t width = definition_.dimensions.size();
    const std::optional<Time> time = time_of(row[width], names_[width], {std::span(names_).first(width), row});
    if (!time) return;
    const Value value = context_.diagnostics().number(row[width + 1], definition_.numbers, names_.back(),
                                                      {std::span(names_).first(width + 1), row});
    if (value.is_null()) return;
    const std::uint32_t series = groups_.insert(row).id;
    if (series == series_.size()) series_.emplace_back();
    const bool is_number = definition_.times.encoding == TimeEncoding::kNumber;
    series_[series].push_back({is_number ? time->instant.time_since_epoch().count() : order_key(*time), value,
                               rows_.add(row.subspan(names_.size(), shown_.size()))});
  }

  std::optional<Time> time_of(Value cell, const std::string& name, RowKey key) {
    const std::optional<Time> time = context_.diagnostics().time(cell, definition_.times, name, key);
    if (time || !is_blank_time(cell, definition_.times)) return time;
    context_.diagnostics().warn(WarningKind::kBlankTime, name, cell, key, [&] {
      return name + " is blank, so the row is left out; give it a time, or filter it out of the input";
    });
    return std::nullopt;
  }

  const Downsample& definition_;
  ExecutionContext& context_;
  std::vector<std::string> names_;  // of the dimensions, the time and the value
  std::vector<std::size_t> shown_;  // the columns of the result that rows_ has
  Groups groups_;
  std::vector<std::vector<ChartPoint>> series_;
  RowStore rows_;
  std::vector<std::uint32_t> chosen_;
  std::size_t next_ = 0;
  std::vector<Value> cells_;
};

std::unique_ptr<RowStream> Downsample::read(ExecutionContext& context) const {
  return std::make_unique<DownsampleStream>(*this, context);
}

}  // namespace

Family downsample_family() {
  const OptionList own{{"input", "The table, view or (SELECT ...) with the readings"},
                       {"dimensions", "The columns that tell one series from another; default: all rows are one"},
                       {"time", "The column with a row's time; a query's filter on it applies first"},
                       {"value", "The column with the number that is drawn"},
                       {"points", "The most rows to give for each series: 4 or more, or a :parameter"},
                       {"parameters", "Names with defaults, as in (n=500), that a query may bind; write points=:n"}};
  return {.modules = {{.name = "downsample",
                       .help = "A chart's worth of each series' rows, with its ends and its spikes among them",
                       .options = own + time_options() + number_options() + common_options(),
                       .table = define<Downsample>}}};
}

}  // namespace almanac
