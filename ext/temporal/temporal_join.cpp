// temporal_join: rows whose keys match, for the time that they share.
#include <algorithm>

#include "engine/vtab/read_ahead.h"
#include "options/formats.h"
#include "temporal/batch_join.h"
#include "temporal/input_times.h"
#include "temporal/join_rows.h"
#include "temporal/modules.h"

namespace almanac {
namespace {

struct TemporalJoin : Operator {
  explicit TemporalJoin(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  Validity result_validity(const BindContext& context) const;

  JoinShape shape;
  std::vector<InputTimes> times;
  std::vector<JoinRule> rules;
  std::size_t valid_from;
};

TemporalJoin::TemporalJoin(BindContext& context) : shape(context) {
  const CalendarSource calendar(context.options(), context, time_format(context.options()));
  std::vector<InputColumn> sources;
  for (JoinInput& input : shape.inputs()) {
    using enum JoinKind;
    input.kind =
        input.options.choice("join", {{"inner", kInner}, {"left", kLeft}, {"full", kFull}, {"anti", kAnti}}, kInner);
    const InputTimes& own = times.emplace_back(input.options, input.table, context, calendar);
    input.hidden = own.interval().columns();
    input.define_where(context, own.interval().format(), own.instant_columns());
    for (const std::size_t column : own.interval_columns()) sources.push_back({&input.table, column});
  }
  shape.define(schema_, {"valid_from", "valid_to", "valid_on"});
  for (const JoinInput& input : shape.inputs()) {
    const bool is_first = rules.empty();
    rules.push_back({input.kind, input.options.boolean("many", false) || (!is_first && input.keys.empty())});
    if (is_first && rules[0].many && times[0].interval_columns().empty())
      input.options.required("many").fail("the first input has no versions; move it to the input that has them");
  }
  valid_from = add_validity(schema_, result_validity(context), sources);
}

// The whole join's options, else the first that an input gives.
Validity TemporalJoin::result_validity(const BindContext& context) const {
  const Options& options = context.options();
  std::optional<Bounds> bounds;
  if (options.has("bounds")) bounds = bounds_of(options.required("bounds"));
  TimeFormat format = time_format(options);
  bool has_encoding = options.has("time_format");
  std::vector<TimeFormat> formats;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const JoinInput& input = shape.inputs()[i];
    const IntervalColumns& interval = times[i].interval();
    if (!bounds) bounds = interval.bounds();
    if (!has_encoding && (input.options.has("time_format") || input.table.validity())) {
      format.encoding = interval.format().encoding;
      has_encoding = true;
    }
    if (format.date_order == DateOrder::kUnknown) format.date_order = interval.format().date_order;
    if (!format.rules) format.rules = interval.format().rules;
    if (!times[i].columns().empty()) formats.push_back(interval.format());
  }
  formats.push_back(format);
  require_one_scale(context, formats);
  return {bounds.value_or(Bounds::kClosed), format};
}

std::vector<std::vector<std::size_t>> time_columns(const TemporalJoin& definition) {
  std::vector<std::vector<std::size_t>> columns;
  columns.reserve(definition.times.size());
  for (const InputTimes& times : definition.times) columns.push_back(times.columns());
  return columns;
}

class TemporalJoinStream : public DetachableStream, IntervalJoin::Keys {
 public:
  TemporalJoinStream(const TemporalJoin& definition, ExecutionContext& context)
      : definition_(definition),
        diagnostics_(context.diagnostics()),
        rows_(definition.shape, time_columns(definition), context),
        validity_(definition.schema(), definition.valid_from, context) {
    for (std::size_t input = 0; input < definition.times.size(); ++input) {
      InputTimes::TimesReader times(definition.times[input], rows_.layout(input), context);
      InputScan scan(definition.shape.inputs()[input], rows_.layout(input), /*ordered=*/false, context);
      TimedRows& timed = rows_.inputs()[input];
      context.scan_batches(scan.request, [&](const Batch& batch) {
        times.start(batch);
        rows_.add(input, batch, scan.select(batch, [&](std::uint32_t row) { return times.add(row, timed); }));
      });
    }
    join_.emplace(rows_.inputs(), definition.rules, static_cast<Keys&>(*this), context.interrupts());
  }

  bool next(std::span<Value> row) override {
    do {
      if (!join_->next()) return false;
    } while (!validity_.holds_time(join_->span()));
    rows_.write(join_->rows(), row);
    validity_.write(join_->span(), row);
    return true;
  }

  bool rewind() override {
    join_->rewind();
    return true;
  }

  bool is_self_contained() const override { return !rows_.runs_sql() && !join_->may_count_twice(); }

 private:
  std::uint32_t sought(std::size_t input, Combination rows) override { return rows_.sought(input, rows); }

  void counted_twice(std::size_t input, std::size_t versions, Combination rows, Instant date) override {
    const JoinInput& own = definition_.shape.inputs()[input];
    key_names_.clear();
    key_values_.clear();
    for (const JoinKey& key : own.keys) {
      key_names_.push_back(own.table[key.column].name);
      key_values_.push_back(rows_.value(key.earlier, rows));
    }
    std::size_t dated = versions == input ? 0 : input;
    while (definition_.times[dated].key_dates().empty()) ++dated;
    const std::string& column = definition_.shape.inputs()[dated].table[definition_.times[dated].key_dates()[0]].name;
    SpanWriter writer(Bounds::kClosed, definition_.schema().validity->format);
    // A delay can carry a date past the years that can be written.
    const bool writable = definition_.schema().validity->format.encoding == TimeEncoding::kNumber ||
                          (date >= kFirstDay && date < kLastDay + std::chrono::days{1});
    const Value written = writable ? writer.from({date}) : Value{};
    diagnostics_.reject(WarningKind::kOverlap, column, written, {key_names_, key_values_}, [&] {
      const std::string& alias = definition_.shape.inputs()[versions].alias;
      return "in joining " + own.alias + ", the key date " + describe(written) + " matches rows that overlap, so its " +
             "row would count more than once; check the bounds of " + alias + " and mend what temporal_check finds " +
             "in it, or give it many=true if a row for each match is meant";
    });
  }

  const TemporalJoin& definition_;
  Diagnostics& diagnostics_;
  JoinRows rows_;
  ValidityWriter validity_;
  std::optional<IntervalJoin> join_;
  std::vector<std::string> key_names_;
  std::vector<Value> key_values_;
};

// The common join by key date: facts that have no interval, and dimensions that have no key date.
bool hand_over_by_key_date(const TemporalJoin& definition, ExecutionContext& context) {
  const InputTimes& facts = definition.times[0];
  const auto is_undated = [](const InputTimes& times) { return times.key_dates().empty(); };
  if (!BatchJoin::can_serve(definition.shape, context) || !facts.interval_columns().empty() || is_undated(facts) ||
      !std::ranges::all_of(std::span(definition.times).subspan(1), is_undated)) {
    return false;
  }
  const JoinRows rows(definition.shape, time_columns(definition), context);
  BatchJoin join(definition.shape, rows, context);
  for (std::size_t input = 1; input < definition.times.size(); ++input) {
    using enum ManyToOneJoin::Versions;
    InputTimes::TimesReader times(definition.times[input], rows.layout(input), context);
    const auto interval_of = [&](std::size_t row) {
      const std::optional<Span> span = times.span(row);
      return span ? std::optional(span->interval()) : std::nullopt;
    };
    if (!join.load(definition.times[input].interval_columns().empty() ? kNone : kIntervals, /*ordered=*/false,
                   {[&](const Batch& batch) { times.start(batch); }, interval_of})) {
      return false;
    }
  }
  InputTimes::TimesReader times(facts, rows.layout(0), context);
  std::optional<TimeColumn> plain_dates;
  if (facts.moves_no_date() && facts.key_dates().size() == 1)
    plain_dates.emplace(rows.layout(0), facts.key_dates()[0], facts.interval().format(), context.diagnostics());
  join.hand_over({[&](const Batch& batch) { times.start(batch); }, [&](std::size_t row) { return times.dates(row); }},
                 plain_dates);
  return true;
}

std::unique_ptr<RowStream> TemporalJoin::read(ExecutionContext& context) const {
  if (hand_over_by_key_date(*this, context)) return std::make_unique<RowList>();
  return std::make_unique<TemporalJoinStream>(*this, context);
}

}  // namespace

Module temporal_join_module() {
  const OptionList formats = time_options() + number_options() + calendar_options();
  const OptionList fields =
      join_input_options() + input_time_options() +
      OptionList{{"join", "inner (default), left, full or anti"},
                 {"many", "Whether a key date may match several of this input's versions; default false"}} +
      formats;
  return {.name = "temporal_join",
          .help = "Joins tables by key and by the time in which their rows are valid",
          .options = OptionList{{.name = "input", .help = "One table of the join", .repeated = true, .fields = fields},
                                bounds_option(),
                                nulls_match_option()} +
                     formats + common_options(),
          .table = define<TemporalJoin>};
}

}  // namespace almanac
