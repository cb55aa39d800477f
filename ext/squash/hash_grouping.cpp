#include "squash/hash_grouping.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "engine/aggregation/partial_aggregation.h"
#include "engine/aggregation/similar_labels.h"

namespace almanac {

HashGrouping::HashGrouping(const SquashDefinition& definition, ExecutionContext& context)
    : definition_(definition),
      context_(context),
      details_(definition.collations()),
      grouper_(details_),
      results_(definition, context),
      key_(results_.key_columns().size()) {}

void HashGrouping::scan() {
  Aggregation& aggregation = results_.aggregation();
  std::deque<PartialAggregation> lanes;
  const auto open_lane = [&]() -> LaneSink {
    PartialAggregation& lane = lanes.emplace_back(aggregation, grouper_, details_.collations(), context_);
    return [&lane, rows = std::vector<std::uint32_t>(), groups = std::vector<StateId>()](const Batch& batch,
                                                                                         DeferredWork& later) mutable {
      if (!lane.start(batch, rows)) return false;
      groups.resize(rows.size());
      lane.find_groups(batch, rows, groups, later);
      lane.update(rows, groups, lane.group_count(), lane.whole_groups(), later);
      return true;
    };
  };
  const bool has_lanes = aggregation.can_be_shared() && !results_.has_others();
  aggregation.scan({[this](const Batch& batch) { add(batch); }, has_lanes ? open_lane : BatchSink::OpenLane()});
  for (; !lanes.empty(); lanes.pop_front()) lanes.front().merge(lanes.front().whole_groups(), details_.size());
  finish();
}

// A cell has all the other columns, and key_ those that the query uses.
void HashGrouping::combine(CellSource& cells) {
  cells.feed(0, [this](Row key, std::int64_t /*time_class*/, std::string_view states) {
    for (std::size_t column = 0, used = 0; column < key.size(); ++column) {
      if (column < details_.width() || context_.uses(column)) key_[used++] = key[column];
    }
    const KeyTable::Entry group = details_.insert(key_);
    if (group.is_new) results_.aggregation().grow(details_.size());
    if (results_.has_others()) results_.add_others(group.id, key_);
    results_.aggregation().deserialize(group.id, states);
  });
  finish();
}

// Each step goes through the whole batch, so that its look-ups overlap. But steps that may warn or throw take turns on
// each row, so that they do so in input order, wherever the batches are cut.
void HashGrouping::add(const Batch& batch) {
  Aggregation& aggregation = results_.aggregation();
  ArgumentReader& reader = aggregation.reader();
  select_all(batch.size(), rows_);
  const bool are_selected = reader.select(rows_);
  const bool groups_by_row = results_.has_others() && (!are_selected || reader.may_raise());
  groups_.resize(rows_.size());
  if (!are_selected || reader.needs_rows()) {
    std::size_t count = 0;
    for (const std::uint32_t row : rows_) {
      if (!are_selected && !reader.passes(row)) continue;
      if (groups_by_row) {
        batch.get(row, key_);
        groups_[count] = details_.insert(key_).id;
        results_.add_others(groups_[count], key_);
      }
      reader.read(row, {.number = rows_before_ + row});
      rows_[count++] = row;
    }
    rows_.resize(count);
    groups_.resize(count);
  }
  rows_before_ += static_cast<std::int64_t>(batch.size());
  if (!groups_by_row) grouper_.insert_all(batch, rows_, groups_);
  for (std::size_t i = 0; results_.has_others() && !groups_by_row && i < rows_.size(); ++i) {
    batch.get(rows_[i], key_);
    results_.add_others(groups_[i], key_);
  }
  aggregation.grow(details_.size());
  aggregation.update(rows_, groups_);
}

void HashGrouping::finish() {
  warn_of_similar_labels(details_, definition_.input.names(definition_.dimensions), context_);
  results_.aggregation().check_labels();
  const MeasureSet& measures = definition_.measures;
  for (std::size_t i = 0; i < measures.measures().size(); ++i)
    is_plain_ &= !results_.used()[i] || measures.measures()[i].is_plain();
  std::vector<std::size_t> positions(details_.width());
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  const AggregatedInput input{GroupedInput{&details_, std::move(positions)}, &results_.aggregation()};
  const auto rank = [this](const Lines::RankSink& sink) {
    sink(0, start_line().values(definition_.measures.ranking(), 0)[0]);
  };
  lines_.emplace(measures, std::span(&input, 1), details_.collations(), definition_.levels, timeline_, 1, rank,
                 context_);
}

TermEvaluator& HashGrouping::start_line() {
  static constexpr std::uint32_t kOnlyPeriod = 0;
  lines_->evaluator().start(lines_->dimensions(), {&kOnlyPeriod, 1});
  return lines_->evaluator();
}

bool HashGrouping::next(std::span<Value> row) {
  if (!lines_->next()) return false;
  std::ranges::copy(lines_->dimensions(), row.begin());
  const std::optional<StateId> detail = lines_->first_detail();
  if (detail && is_plain_) {
    results_.write(*detail, row);
  } else {
    results_.write_others(detail.value_or(kNoState), row);
    start_line().write(results_.used(), row.subspan(definition_.first_measure()));
  }
  if (definition_.has_grouping) row.back() = Value::of_integer(static_cast<std::int64_t>(lines_->level()));
  return true;
}

// Subtotals and `top` would take memory that nothing counts.
bool HashGrouping::is_self_contained() const {
  return definition_.levels.size() == 1 && !definition_.measures.top() &&
         MeasureEvaluator::are_self_contained(definition_.measures, results_.used());
}

bool HashGrouping::rewind() {
  lines_->rewind();
  return true;
}

}  // namespace almanac
