#include "squash/hash_grouping.h"

#include "engine/aggregation/similar_labels.h"

namespace almanac {

HashGrouping::HashGrouping(const SquashDefinition& definition, ExecutionContext& context)
    : definition_(definition),
      context_(context),
      details_(definition.collations()),
      results_(definition, context),
      key_(results_.key_columns().size()) {}

void HashGrouping::scan() {
  results_.aggregation().reader().request().grouped_by = details_.collations();
  results_.aggregation().reader().scan([this](const Batch& batch) { add(batch); });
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

void HashGrouping::add(const Batch& batch) {
  Aggregation& aggregation = results_.aggregation();
  ArgumentReader& reader = aggregation.reader();
  passing_.clear();
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (reader.passes(row)) passing_.push_back(row);
  }
  // All look-ups go first, so that their cache misses overlap.
  found_.resize(passing_.size());
  details_.insert_all(batch, found_, passing_.data());
  aggregation.grow(details_.size());
  row_groups_.assign(batch.size(), kNoState);
  for (std::size_t i = 0; i < passing_.size(); ++i) {
    if (results_.has_others()) {
      batch.get(passing_[i], key_);
      results_.add_others(found_[i], key_);
    }
    row_groups_[passing_[i]] = found_[i];
    reader.read(passing_[i], {.number = rows_++});
  }
  aggregation.update(row_groups_);
}

void HashGrouping::finish() {
  warn_of_similar_labels(details_, definition_.input.names(definition_.dimensions), context_);
  results_.aggregation().check_labels();
}

void HashGrouping::open_subtotals() {
  Aggregation& aggregation = results_.aggregation();
  const GroupingSet& set = subtotals_.emplace(details_, definition_.levels[level_], context_.interrupts());
  aggregation.grow(details_.size() + set.groups().size());
  for (StateId total = 0; total < set.groups().size(); ++total) aggregation.reset(details_.size() + total);
  for (StateId detail = 0; detail < details_.size(); ++detail) {
    context_.interrupts().poll();
    aggregation.combine(details_.size() + set.group_of(detail), detail);
  }
}

bool HashGrouping::next(std::span<Value> row) {
  while (next_ == groups().size()) {
    if (level_ + 1 == definition_.levels.size()) return false;
    ++level_;
    next_ = 0;
    open_subtotals();
  }
  groups().get(next_, row);
  results_.write((subtotals_ ? details_.size() : 0) + next_++, row);
  if (definition_.has_grouping) row.back() = Value::of_integer(static_cast<std::int64_t>(definition_.levels[level_]));
  return true;
}

bool HashGrouping::rewind() {
  level_ = next_ = 0;
  subtotals_.reset();
  return true;
}

}  // namespace almanac
