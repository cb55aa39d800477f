// asof_join: for each row on the left, the one row on the right that is nearest in time.
#include <algorithm>
#include <array>

#include "engine/bind/ordering.h"
#include "engine/columns/interval_columns.h"
#include "options/formats.h"
#include "temporal/batch_join.h"
#include "temporal/join_rows.h"
#include "temporal/modules.h"
#include "temporal/nearest.h"

namespace almanac {
namespace {

struct AsofJoin : Operator {
  explicit AsofJoin(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  JoinShape shape;
  std::vector<std::size_t> times;
  std::vector<TimeFormat> formats;
  std::vector<SortTerm> order;
  NearestRule rule;
};

AsofJoin::AsofJoin(BindContext& context) : shape(context) {
  using enum NearestRule::Direction;
  const Options& options = context.options();
  if (shape.inputs().size() != 2) throw Error("it joins exactly two inputs; give input=(table=..., time=...) twice");
  for (JoinInput& input : shape.inputs()) {
    times.push_back(input.table.column(input.options.required("time")));
    formats.push_back(time_format(input.options, time_format(options)));
    input.define_where(context, formats.back(), {times.back()});
  }
  require_one_scale(context, formats);
  if (const Option* misplaced = shape.inputs()[0].options.find("order_by")) {
    misplaced->fail("decides among the rows of the second input; move it there");
  }

  JoinInput& right = shape.inputs()[1];
  const Option* join = inherited("join", right.options, options);
  right.kind = join == nullptr ? JoinKind::kLeft
                               : join->choice<JoinKind>({{"left", JoinKind::kLeft}, {"inner", JoinKind::kInner}});
  order = sort_terms(inherited("order_by", right.options, options), right.table, options);
  for (SortTerm& term : order) {
    term.numbers = number_format(right.options, term.numbers);
    term.times = formats[1];
    term.times.encoding = TimeEncoding::kText;  // a number among them is a number
  }
  rule.direction =
      options.choice("direction", {{"backward", kBackward}, {"forward", kForward}, {"nearest", kNearest}}, kBackward);
  rule.inclusive = options.boolean("inclusive", true);
  if (const Option* tolerance = options.find("tolerance")) rule.tolerance = distance_of(*tolerance, formats[0]);

  shape.define(schema_, {});
  // Without some of its key's rows, a left row would find another.
  for (std::size_t column = 0; column < schema_.columns.size(); ++column) {
    if (shape.outputs()[column][0].input == 1) schema_.columns[column].filters.clear();
  }
}

std::vector<std::vector<std::size_t>> timing_columns(const AsofJoin& definition) {
  std::vector<std::size_t> right = columns_of(definition.order);
  right.insert(right.begin(), definition.times[1]);
  return {{definition.times[0]}, right};
}

TimeColumn times_of(const AsofJoin& definition, const JoinRows& rows, std::size_t input, ExecutionContext& context) {
  return {rows.layout(input), definition.times[input], definition.formats[input], context.diagnostics()};
}

// The common join, to the latest row so far. Rows of one key and microsecond are left to NearestRows.
bool hand_over_latest(const AsofJoin& definition, ExecutionContext& context) {
  const NearestRule& rule = definition.rule;
  if (!BatchJoin::can_serve(definition.shape, context) || rule.direction != NearestRule::Direction::kBackward ||
      !rule.inclusive || rule.tolerance || !definition.order.empty()) {
    return false;
  }
  const JoinRows rows(definition.shape, timing_columns(definition), context);
  BatchJoin join(definition.shape, rows, context);
  bool has_nanoseconds = false;
  TimeColumn right = times_of(definition, rows, 1, context);
  const auto interval_of = [&](std::size_t row) -> std::optional<Interval> {
    const std::optional<Time> time = right.read(row);
    has_nanoseconds |= time && time->nanoseconds != 0;
    return time ? std::optional(Interval{time->instant}) : std::nullopt;
  };
  if (!join.load(ManyToOneJoin::Versions::kLatest, /*ordered=*/true,
                 {[&](const Batch& batch) { right.start(batch); }, interval_of}))
    return false;
  if (has_nanoseconds) {
    context.forget_warnings();
    return false;
  }
  TimeColumn left = times_of(definition, rows, 0, context);
  const auto dates_of = [&](std::size_t row) { return KeyDates::of(left.read(row)); };
  join.hand_over({[&](const Batch& batch) { left.start(batch); }, dates_of}, times_of(definition, rows, 0, context));
  return true;
}

class AsofStream : public RowStream {
 public:
  AsofStream(const AsofJoin& definition, ExecutionContext& context)
      : definition_(definition),
        interrupts_(context.interrupts()),
        rows_(definition.shape, timing_columns(definition), context) {
    load(0, context, [&](const Batch& /*batch*/, std::size_t /*row*/, std::optional<Time> time) {
      append_per_row(times_, time ? FineTime{time->instant, time->nanoseconds} : FineTime{kForever});
      return true;
    });
    definition.shape.inputs()[1].table.collations(columns_of(definition.order));  // refuses an application's own
    RowOrder ties(definition.order);
    std::vector<std::uint16_t> nanoseconds;
    load(1, context, [&](const Batch& batch, std::size_t row, std::optional<Time> time) {
      if (!time) return false;
      append_per_row(rows_.inputs()[1].dates, KeyDates::at(time->instant));
      if (time->nanoseconds != 0) {
        nanoseconds.resize(rows_.inputs()[1].dates.size());
        nanoseconds.back() = time->nanoseconds;
      }
      ties.add([&](std::size_t column) { return batch.vector(rows_.layout(1).position(column)).value(row); });
      return true;
    });
    nearest_.emplace(rows_.inputs()[1], nanoseconds, ties, definition.rule, interrupts_);
  }

  bool next(std::span<Value> row) override {
    for (; left_ < times_.size(); interrupts_.poll()) {
      if (left_ % kBatch == 0) match_batch();
      const std::array pair{left_, matches_[left_ % kBatch]};
      ++left_;
      if (pair[1] == kNoRow && definition_.shape.inputs()[1].kind == JoinKind::kInner) continue;
      rows_.write(pair, row);
      return true;
    }
    return false;
  }

  bool rewind() override {
    left_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t kBatch = IntervalIndex::kBatch;

  // keeps(batch, row, time) says which rows are to be kept.
  template <class Keeps>
  void load(std::size_t input, ExecutionContext& context, const Keeps& keeps) {
    TimeColumn times = times_of(definition_, rows_, input, context);
    InputScan scan(definition_.shape.inputs()[input], rows_.layout(input), /*ordered=*/input == 1, context);
    context.scan_batches(scan.request, [&](const Batch& batch) {
      times.start(batch);
      rows_.add(input, batch,
                scan.select(batch, [&](std::uint32_t row) { return keeps(batch, row, times.read(row)); }));
    });
  }

  void match_batch() {
    std::array<IntervalIndex::Probe, kBatch> probes{};
    const std::size_t count = std::min(kBatch, times_.size() - left_);
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint32_t row = left_ + i;
      const Instant time = times_[row].instant;
      probes[i] = {time == kForever ? kNoKey : rows_.sought(1, {&row, 1}), {time, time}};
    }
    nearest_->index().look_ahead(std::span(probes).first(count), found_);
    for (std::size_t i = 0; i < count; ++i) {
      matches_[i] = nearest_->find(probes[i].key, times_[left_ + i]);
      if (matches_[i] != kNoRow) found_.push_back(matches_[i]);
    }
    rows_.inputs()[1].prefetch(found_);
  }

  const AsofJoin& definition_;
  InterruptCheck& interrupts_;
  JoinRows rows_;
  std::vector<FineTime> times_;  // of the left rows; kForever for a blank
  std::optional<NearestRows> nearest_;
  std::uint32_t left_ = 0;
  std::array<std::uint32_t, kBatch> matches_{};
  std::vector<std::uint32_t> found_;
};

std::unique_ptr<RowStream> AsofJoin::read(ExecutionContext& context) const {
  if (hand_over_latest(*this, context)) return std::make_unique<RowList>();
  return std::make_unique<AsofStream>(*this, context);
}

}  // namespace

Module asof_join_module() {
  const OptionList of_right{{"join", "left (default) keeps a row that finds none; inner drops it"},
                            {"order_by", "Among rows of equal time the last by this wins; default: the input's order"}};
  const OptionList fields = join_input_options() + OptionList{{"time", "The column with the row's time"}} + of_right +
                            time_options() + number_options();
  return {
      .name = "asof_join",
      .help = "Joins each row to the one row of another table that is nearest in time",
      .options =
          OptionList{{.name = "input", .help = "The left table, then the right", .repeated = true, .fields = fields},
                     {"direction", "backward (default), forward or nearest"},
                     {"inclusive", "Whether a row at the very same time counts; default true"},
                     {"tolerance", "How far away a row may be, such as '5 minutes'; default: any distance"},
                     nulls_match_option()} +
          of_right + time_options() + number_options() + common_options(),
      .table = define<AsofJoin>};
}

}  // namespace almanac
