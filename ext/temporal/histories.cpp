#include "temporal/histories.h"

#include <algorithm>

#include "engine/aggregation/similar_labels.h"
#include "options/formats.h"

namespace almanac {

OptionList history_operator_options(const OptionList& own) {
  return OptionList{{"input", "The table, view or (SELECT ...) with the intervals"},
                    {"dimensions", "The columns that tell one history from another; default: all rows are one"}} +
         interval_options() + own + time_options() + common_options();
}

HistoryOperator::HistoryOperator(BindContext& context)
    : input(context.input(context.options().required("input"))),
      dimensions(input.columns(context.options().find("dimensions"))),
      merges(asks_to_merge_labels(context.options())),
      interval(context.options(), {}, input) {
  const Options& options = context.options();
  if (!interval.exist())
    throw Error("the rows have no interval; name its columns with from=..., to=... and bounds=...");
  Validity validity{interval.bounds().value_or(Bounds::kClosed), time_format(options, interval.format())};
  if (const Option* bounds = options.find("bounds")) validity.bounds = bounds_of(*bounds);
  require_one_scale(context, {validity.format, interval.format()});

  for (const std::size_t column : dimensions) schema_.add_dimension(input, column);
  schema_.partitioning.by_groups(schema_.columns, /*has_subtotals=*/false);
  if (merges) read_all_spellings(dimensions.size(), schema_);
  std::vector<InputColumn> sources;
  for (const std::size_t column : interval.columns()) sources.push_back({&input, column});
  add_validity(schema_, validity, sources);
}

ScanLayout HistoryOperator::layout(std::span<const std::size_t> kept) const {
  std::vector<std::size_t> naming = dimensions;
  for (const std::size_t column : interval.columns()) naming.push_back(column);
  return {input, kept, naming};
}

Histories::Histories(const HistoryOperator& definition, ExecutionContext& context, std::span<const std::size_t> others)
    : definition_(definition),
      context_(context),
      layout_(definition.layout(others)),
      groups_(label_collations(definition.input.collations(definition.dimensions), definition.merges)),
      dimensions_(definition.dimensions.size()),
      validity_(definition.schema(), definition.valid_from(), context) {}

ScanRequest Histories::scan(bool ordered) const {
  const auto is_loose = [](Collation collation) { return collation != Collation::kBinary; };
  return layout_.scan(ordered || std::ranges::any_of(groups_.collations(), is_loose));
}

void Histories::add(Row row, const Span& span) {
  for (std::size_t i = 0; i < dimensions_.size(); ++i) dimensions_[i] = layout_.cell(row, definition_.dimensions[i]);
  last_group_ = groups_.insert(dimensions_).id;
  append_per_row(rows_.keys, span.interval().empty() ? kNoKey : last_group_);
  append_per_row(rows_.spans, span);
}

void Histories::sort() {
  warn_of_similar_labels(groups_, definition_.input.names(definition_.dimensions), context_);
  index_ = rows_.index(context_.interrupts());
}

bool Histories::write(std::uint32_t group, const Span& span, std::span<Value> row) {
  if (!validity_.holds_time(span)) return false;
  write_dimensions(group, row);
  validity_.write(span, row);
  return true;
}

std::string Histories::about(std::uint32_t group, std::string problem) {
  groups_.get(group, dimensions_);
  return located(std::move(problem), {definition_.input.names(definition_.dimensions), dimensions_});
}

}  // namespace almanac
