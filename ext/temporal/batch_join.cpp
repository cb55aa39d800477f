#include "temporal/batch_join.h"

#include <algorithm>

namespace almanac {

bool BatchJoin::can_serve(const JoinShape& shape, const ExecutionContext& context) {
  const auto is_an_inputs = [&](std::size_t column) { return column < shape.outputs().size(); };
  const auto keeps_to_facts = [](const JoinInput& input) {
    return input.kind == JoinKind::kInner || input.kind == JoinKind::kLeft;
  };
  return context.handover() != nullptr && shape.inputs().size() > 1 &&
         std::ranges::all_of(context.handover()->columns, is_an_inputs) &&
         std::ranges::all_of(shape.inputs(), keeps_to_facts);
}

BatchJoin::BatchJoin(const JoinShape& shape, const JoinRows& rows, ExecutionContext& context)
    : shape_(shape), rows_(rows), context_(context), found_(shape.inputs().size()) {}

bool BatchJoin::load(ManyToOneJoin::Versions versions, bool ordered,
                     const std::function<std::optional<Interval>(Row)>& interval_of) {
  const JoinInput& input = shape_.inputs()[joins_.size() + 1];
  const ScanLayout& layout = rows_.layout(joins_.size() + 1);
  ManyToOneJoin& join =
      joins_.emplace_back(context_.connection().db(), input.rules(), input.blanks(), versions, layout.kept_width());
  BatchBuilder waiting(layout.width());
  std::vector<Interval> intervals;
  const auto add_waiting = [&] {
    const Batch& batch = waiting.batch();
    std::vector<const Vector*> keys;
    std::vector<const Vector*> kept;
    for (const JoinKey& key : input.keys) keys.push_back(&batch.vector(layout.position(key.column)));
    for (std::size_t i = 0; i < layout.kept_width(); ++i) kept.push_back(&batch.vector(i));
    join.add(batch.size(), keys, kept, intervals);
    waiting.clear();
    intervals.clear();
  };
  input.scan(layout, ordered, context_, [&](Row row) {
    const std::optional<Interval> interval = interval_of(row);
    if (!interval) return;
    waiting.add(row);
    if (versions != ManyToOneJoin::Versions::kNone) intervals.push_back(*interval);
    if (waiting.size() == Batch::kRows || waiting.bytes() >= Batch::kMostBytes) add_waiting();
  });
  add_waiting();
  join.finish(context_.interrupts());
  if (join.is_ambiguous()) context_.forget_warnings();
  return !join.is_ambiguous();
}

void BatchJoin::hand_over(const FactDates& dates) {
  const Handover& handover = *context_.handover();
  const JoinInput& facts = shape_.inputs()[0];
  ScanRequest request = facts.request(rows_.layout(0), /*ordered=*/false, context_);
  request.typed = true;
  std::optional<RowConditionTest> where;
  if (facts.where) where.emplace(*facts.where, request.columns, context_);
  row_.resize(request.columns.size());
  Batch joined(handover.columns.size());
  context_.scan_to_hand_over(request, [&](const Batch& batch) {
    where ? read_dates_where(batch, dates, *where) : read_dates(batch, dates);
    for (std::size_t input = 1; input < found_.size() && !dates_.empty(); ++input) look_up(input, batch);
    if (dates_.empty()) return;
    joined.resize(dates_.size());
    for (std::size_t i = 0; i < joined.width(); ++i)
      fill(shape_.outputs()[handover.columns[i]][0], batch, joined.vector_to_fill(i));
    handover.sink(joined);
  });
}

// Without the columns that only `where` reads.
Row BatchJoin::row_of(const Batch& batch, std::size_t row) {
  batch.get(row, row_);
  return Row(row_).first(rows_.layout(0).width());
}

void BatchJoin::read_dates_where(const Batch& batch, const FactDates& dates, RowConditionTest& where) {
  found_[0].clear();
  dates_.clear();
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    const Row own = row_of(batch, row);
    if (!where.passes(row_, rows_.layout(0).key(own))) continue;
    found_[0].push_back(row);
    dates_.push_back(dates.of_row(own));
  }
}

void BatchJoin::read_dates(const Batch& batch, const FactDates& dates) {
  select_all(batch.size(), found_[0]);
  dates_.resize(batch.size());
  const Vector* cells = dates.columns.size() == 1 ? &batch.vector(rows_.layout(0).position(dates.columns[0])) : nullptr;
  if (cells != nullptr && cells->kind() == Vector::Kind::kTimes && cells->types() == nullptr &&
      dates.format != nullptr && !dates.format->rules && dates.format->encoding == TimeEncoding::kText) {
    const Duration unit{cells->shape().microseconds_per_count()};
    std::ranges::transform(cells->numbers(), dates_.begin(),
                           [&](std::int64_t count) { return KeyDates::at(Instant{count * unit}); });
    return;
  }
  const Vector* coded = cells != nullptr ? encoder_.encode(*cells, encoded_) : nullptr;
  const std::span<KeyDates> known = coded != nullptr ? entry_dates_.of(coded->dictionary()) : std::span<KeyDates>();
  for (std::size_t row = 0; row < batch.size(); ++row) {
    KeyDates unkept;
    KeyDates& own = coded != nullptr ? known[coded->codes()[row]] : unkept;
    // A blank is read again, since each may have to raise a warning.
    if (own.first != own.last) own = dates.of_row(row_of(batch, row));
    dates_[row] = own;
  }
}

void BatchJoin::fill(JoinColumn source, const Batch& batch, Vector& out) {
  const std::size_t position = rows_.layout(source.input).position(source.column);
  if (source.input > 0) return joins_[source.input - 1].gather(position, found_[source.input], out);
  dates_.size() == batch.size() ? out.borrow(batch.vector(position)) : out.gather(batch.vector(position), found_[0]);
}

void BatchJoin::look_up(std::size_t input, const Batch& batch) {
  const JoinInput& own = shape_.inputs()[input];
  keys_.resize(std::max(keys_.size(), own.keys.size()));
  std::vector<const Vector*> keys;
  for (const JoinKey& key : own.keys) {
    Vector& values = keys_[keys.size()];
    fill(key.earlier[0], batch, values);
    keys.push_back(&values);
  }
  std::vector<std::uint32_t>& rows = found_[input];
  rows.resize(dates_.size());
  joins_[input - 1].find(keys, dates_, rows);
  if (own.kind == JoinKind::kLeft || std::ranges::count(rows, kNoRow) == 0) return;
  std::size_t left = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] == kNoRow) continue;
    for (std::size_t each = 0; each <= input; ++each) found_[each][left] = found_[each][row];
    dates_[left++] = dates_[row];
  }
  for (std::size_t each = 0; each <= input; ++each) found_[each].resize(left);
  dates_.resize(left);
}

}  // namespace almanac
