#include "engine/columns/interval_columns.h"

#include <algorithm>

#include "options/formats.h"
#include "values/text.h"

namespace almanac {
namespace {

// Of a cell that holds no time.
Bound open_bound(Value cell, Instant if_blank) { return {infinite_time(cell).value_or(if_blank)}; }

}  // namespace

OptionSpec bounds_option() { return {"bounds", "closed (`to` is included) or half_open (it is excluded)"}; }

OptionList interval_options() {
  return {{"from", "The column with the start of a row's interval; blank is unbounded"},
          {"to", "The column with its end; blank, or the year 9999, is unbounded"},
          bounds_option()};
}

const Option* inherited(std::string_view name, const Options& own, const Options& outer) {
  return own.has(name) ? own.find(name) : outer.find(name);
}

Distance distance_of(const Option& option, const TimeFormat& format) {
  if (format.encoding == TimeEncoding::kNumber) return {{.fixed = Duration{option.integer(0, INT64_MAX)}}};
  const CalendarDuration length = option.duration();
  const std::string text = option.text();
  const CalendarDuration unit =
      parse_duration("1" + text.substr(text.find_last_of("0123456789.") + 1)).value_or(length);
  const auto has_days = [](CalendarDuration it) { return it.months > 0 || it.fixed >= std::chrono::days{1}; };
  const TimeZone* zone = rules_of(format).day_zone();
  return {length, zone != nullptr && has_days(length) && has_days(unit) ? std::optional(*zone) : std::nullopt};
}

void require_one_scale(const BindContext& context, const std::vector<TimeFormat>& formats) {
  const auto numbers =
      std::ranges::count_if(formats, [](const TimeFormat& format) { return format.encoding == TimeEncoding::kNumber; });
  if (context.mode() == BindContext::Mode::kStored || numbers == 0 || numbers == std::ssize(formats)) return;
  throw Error(
      "time_format=number gives plain numbers, which cannot be compared with dates; use it everywhere or nowhere");
}

IntervalColumns::IntervalColumns(const Options& own, const Options& outer, Input& input)
    : format_(time_format(own, time_format(outer))) {
  if (const Option* from = own.find("from")) from_ = input.column(*from);
  if (const Option* to = own.find("to")) to_ = input.column(*to);
  if (const Option* bounds = inherited("bounds", own, outer)) bounds_ = bounds_of(*bounds);

  if (const std::optional<Validity>& brought = input.validity(); brought && !own.has("period")) {
    if (!exist()) {
      from_ = input.column("valid_from", "from");
      to_ = input.column("valid_to", "to");
    }
    // Options that were meant for the result, or for other inputs, do not change how this one is written.
    if (to_ && same_name(input[*to_].name, "valid_to")) {
      if (!own.has("to") || !own.has("bounds")) bounds_ = brought->bounds;
      const TimeEncoding encoding =
          own.has("to") && own.has("time_format") ? format_.encoding : brought->format.encoding;
      format_ = result_format(brought->format.rules ? brought->format : format_);
      format_.encoding = encoding;
    }
  }
  format_ = with_time_zone(own, with_time_zone(outer, format_));
  if (to_ && !bounds_) {
    own.required("to").fail(
        "needs bounds, since a wrong guess counts rows twice; add bounds=closed if a row is still valid at its `to`, "
        "or bounds=half_open if it is not");
  }
}

std::vector<std::size_t> IntervalColumns::columns() const {
  std::vector<std::size_t> columns;
  if (from_) columns.push_back(*from_);
  if (to_ && to_ != from_) columns.push_back(*to_);
  return columns;
}

Span IntervalColumns::read(Row row, const ScanLayout& layout, Diagnostics& diagnostics) const {
  const auto time = [&](std::size_t column) {
    return diagnostics.time(layout.cell(row, column), format_, layout.input()[column].name, layout.key(row));
  };
  Span span;
  if (from_) {
    const std::optional<Time> from = time(*from_);
    span.from = from ? from_bound(*from) : open_bound(layout.cell(row, *from_), kBeginning);
  }
  if (to_) {
    const std::optional<Time> to = time(*to_);
    span.to = to ? to_bound(*to, *bounds_, format_) : open_bound(layout.cell(row, *to_), kForever);
  }
  return span;
}

std::optional<Span> IntervalColumns::read_valid(Row row, const ScanLayout& layout, Diagnostics& diagnostics) const {
  const Span span = read(row, layout, diagnostics);
  if (!span.interval().empty()) return span;
  warn_if_inverted(span, row, layout, diagnostics);
  return std::nullopt;
}

void IntervalColumns::warn_if_inverted(const Span& span, Row row, const ScanLayout& layout,
                                       Diagnostics& diagnostics) const {
  if (!from_ || !to_ || !is_inverted(span.interval())) return;
  const Input& input = layout.input();
  diagnostics.warn(WarningKind::kInvertedInterval, input[*from_].name, layout.cell(row, *from_), layout.key(row), [&] {
    return input[*from_].name + " is after " + input[*to_].name + (input.name().empty() ? "" : " in " + input.name()) +
           ", so the row is left out; correct the input";
  });
}

IntervalColumns::SpanReader::SpanReader(const IntervalColumns& columns, const ScanLayout& layout,
                                        Diagnostics& diagnostics)
    : columns_(columns), layout_(layout), diagnostics_(diagnostics) {
  if (columns.from_) from_.emplace(layout, *columns.from_, columns.format_, diagnostics);
  if (columns.to_) to_.emplace(layout, *columns.to_, columns.format_, diagnostics);
}

void IntervalColumns::SpanReader::start(const Batch& batch) {
  batch_ = &batch;
  if (from_) from_->start(batch);
  if (to_) to_->start(batch);
}

std::optional<Span> IntervalColumns::SpanReader::read_valid(std::size_t row) {
  Span span;
  if (from_) {
    const std::optional<Time> from = from_->read(row);
    span.from = from ? from_bound(*from) : open_bound(from_->cell(row), kBeginning);
  }
  if (to_) {
    const std::optional<Time> to = to_->read(row);
    span.to = to ? to_bound(*to, *columns_.bounds_, columns_.format_) : open_bound(to_->cell(row), kForever);
  }
  if (!span.interval().empty()) return span;
  columns_.warn_if_inverted(span, layout_.row(*batch_, row, row_), layout_, diagnostics_);
  return std::nullopt;
}

std::size_t add_validity(Schema& schema, const Validity& validity, const std::vector<InputColumn>& sources) {
  const std::string type = validity.format.encoding == TimeEncoding::kText ? "TEXT" : "NUMERIC";
  schema.validity = validity;
  for (const char* name : {"valid_from", "valid_to"}) {
    schema.add({.name = name, .type = type, .sources = sources, .expected = Type::kReal});
  }
  return schema.columns.size() - 2;
}

ValidityWriter::ValidityWriter(const Schema& schema, std::size_t from_column, const ExecutionContext& context)
    : schema_(schema),
      from_column_(from_column),
      writes_from_(context.uses(from_column)),
      writes_to_(context.uses(from_column + 1)),
      writer_(schema.validity->bounds, schema.validity->format) {}

}  // namespace almanac
