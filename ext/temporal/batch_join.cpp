#include "temporal/batch_join.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>

#include "engine/scan/batch_stage.h"

namespace almanac {

class BatchJoin::LookUpStage final : public BatchStage {
 public:
  // Without `facts` it is quiet.
  LookUpStage(const BatchJoin& join, InputScan* facts, const RowReading<KeyDates>& dates,
              std::optional<TimeColumn> plain_dates)
      : join_(join),
        columns_(join.context_.handover()->columns),
        facts_(facts),
        reading_(dates),
        plain_dates_(std::move(plain_dates)),
        found_(join.shape_.inputs().size()),
        memories_(join.joins_.size()),
        joined_(columns_.size()) {}

  const Batch* pass(const Batch& batch) override {
    if (!read_plain_dates(batch)) {
      if (facts_ == nullptr) return nullptr;
      read_dates(batch);
    }
    for (std::size_t input = 1; input < found_.size() && !dates_.empty(); ++input) look_up(input, batch);
    joined_.resize(dates_.size());
    for (std::size_t i = 0; i < joined_.width() && !dates_.empty(); ++i)
      fill(join_.shape_.outputs()[columns_[i]][0], batch, joined_.vector_to_fill(i));
    return &joined_;
  }

 private:
  // False if a row might raise something.
  bool read_plain_dates(const Batch& batch) {
    if (!plain_dates_ || join_.shape_.inputs()[0].where) return false;
    plain_dates_->start(batch);
    dates_.resize(batch.size());
    for (std::size_t row = 0; row < dates_.size(); ++row) {
      const std::optional<Time> time = plain_dates_->quietly(row);
      if (!time && !plain_dates_->cell(row).is_null()) return false;
      dates_[row] = KeyDates::of(time);
    }
    select_all(batch.size(), found_[0]);
    return true;
  }

  void read_dates(const Batch& batch) {
    reading_.start(batch);
    dates_.clear();
    const SelectionVector rows = facts_->select(batch, [&](std::uint32_t row) {
      dates_.push_back(reading_.of_row(row));
      return true;
    });
    found_[0].assign(rows.begin(), rows.end());
  }

  void fill(JoinColumn source, const Batch& batch, Vector& out) const {
    const std::size_t position = join_.rows_.layout(source.input).position(source.column);
    if (source.input > 0) return join_.joins_[source.input - 1].gather(position, found_[source.input], out);
    dates_.size() == batch.size() ? out.borrow(batch.vector(position)) : batch.gather(position, found_[0], out);
  }

  void look_up(std::size_t input, const Batch& batch) {
    const JoinInput& own = join_.shape_.inputs()[input];
    keys_.resize(std::max(keys_.size(), own.keys.size()));
    std::vector<const Vector*> keys;
    for (const JoinKey& key : own.keys) {
      Vector& values = keys_[keys.size()];
      fill(key.earlier[0], batch, values);
      keys.push_back(&values);
    }
    std::vector<std::uint32_t>& rows = found_[input];
    rows.resize(dates_.size());
    join_.joins_[input - 1].find(keys, dates_, rows, memories_[input - 1]);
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

  const BatchJoin& join_;
  std::span<const std::size_t> columns_;
  InputScan* facts_;
  const RowReading<KeyDates>& reading_;
  std::optional<TimeColumn> plain_dates_;

  // For each row of the batch at hand that is left: its dates, and by input its row, of which the first is the batch's.
  std::vector<KeyDates> dates_;
  std::vector<std::vector<std::uint32_t>> found_;

  std::vector<Vector> keys_;
  std::vector<KeyMemory> memories_;  // by join
  Batch joined_;
};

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
    : shape_(shape), rows_(rows), context_(context) {}

bool BatchJoin::load(ManyToOneJoin::Versions versions, bool ordered,
                     const RowReading<std::optional<Interval>>& intervals) {
  const JoinInput& input = shape_.inputs()[joins_.size() + 1];
  const ScanLayout& layout = rows_.layout(joins_.size() + 1);
  ManyToOneJoin& join =
      joins_.emplace_back(context_.connection().db(), input.rules(), input.blanks(), versions, layout.kept_width());
  std::vector<std::size_t> kept_positions(layout.kept_width());
  std::iota(kept_positions.begin(), kept_positions.end(), 0);
  ChosenColumns kept(std::move(kept_positions));
  ChosenColumns keys(key_positions(input, layout));
  std::vector<Interval> found;
  InputScan scan(input, layout, ordered, context_);
  scan.request.typed = true;
  context_.scan_batches(scan.request, [&](const Batch& batch) {
    intervals.start(batch);
    found.clear();
    const SelectionVector rows = scan.select(batch, [&](std::uint32_t row) {
      const std::optional<Interval> interval = intervals.of_row(row);
      if (interval && versions != ManyToOneJoin::Versions::kNone) found.push_back(*interval);
      return interval.has_value();
    });
    if (!rows.empty()) join.add(rows.size(), keys.of(batch, rows), kept.of(batch, rows), found);
  });
  join.finish(context_.interrupts());
  if (join.is_ambiguous()) context_.forget_warnings();
  return !join.is_ambiguous();
}

void BatchJoin::hand_over(const RowReading<KeyDates>& dates, const std::optional<TimeColumn>& plain_dates) const {
  InputScan facts(shape_.inputs()[0], rows_.layout(0), /*ordered=*/false, context_);
  facts.request.typed = true;
  LookUpStage stage(*this, &facts, dates, plain_dates);
  const auto make_quiet = [&] {
    const bool runs_sql = std::ranges::any_of(joins_, &ManyToOneJoin::runs_sql);
    return runs_sql ? nullptr : std::make_unique<LookUpStage>(*this, nullptr, dates, plain_dates);
  };
  context_.scan_to_hand_over(facts.request, through_stage(stage, make_quiet, context_.handover()->sink));
}

}  // namespace almanac
