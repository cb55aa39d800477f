#include "engine/query/table_steps.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

// Precondition: the chosen places ascend.
void keep_places(std::vector<std::uint32_t>& items, SelectionVector chosen) {
  for (std::size_t i = 0; i < chosen.size(); ++i) items[i] = items[chosen[i]];
  items.resize(chosen.size());
}

}  // namespace

TableStage::TableStage(const TableSteps& steps, sqlite::Database db, TableStage* leader)
    : steps_(steps),
      is_quiet_(leader != nullptr),
      sieve_(steps.sieve),
      evaluator_(steps.query.formulas, db, [this](std::size_t position) -> const Vector& { return slot(position); }),
      found_(steps.joins.size()),
      gathered_(steps.sources.size()),
      result_(steps.wanted.size()) {
  if (leader != nullptr) evaluator_.follow(leader->evaluator_);
}

const Batch* TableStage::pass(const Batch& batch) {
  try {
    result_.resize(work_on(batch) ? size_ : 0);
    for (std::size_t i = 0; i < result_.width() && result_.size() > 0; ++i)
      result_.vector_to_fill(i).borrow(evaluator_.vector(steps_.wanted[i]));
    return &result_;
  } catch (const QueryEvaluator::NeedsSqlite&) {
    return nullptr;
  } catch (const Error&) {
    if (is_quiet_) return nullptr;
    throw;
  }
}

// This and those below are false once no row is left.
bool TableStage::work_on(const Batch& batch) {
  batch_ = &batch;
  size_ = batch.size();
  left_.clear();
  for (FoundRows& found : found_) found.rows.clear();
  restart();
  if (!keep_meeting(steps_.tree.filters) || !keep_sifted()) return false;
  for (std::size_t dimension = 0; dimension < found_.size(); ++dimension) {
    if (!join(dimension) || !keep_meeting(steps_.tree.dimensions[dimension].then)) return false;
  }
  return true;
}

void TableStage::restart() {
  ++version_;
  evaluator_.start(size_);
}

const Vector& TableStage::slot(std::size_t position) {
  const TableSteps::SlotSource& source = steps_.sources[position];
  const bool is_scanned = !source.dimension && steps_.query.slots[position].column != QuerySlot::kPresence;
  if (is_scanned && left_.empty()) return batch_->vector(source.position);
  GatheredSlot& own = gathered_[position];
  if (own.version == version_) return own.values;
  if (is_scanned) {
    batch_->gather(source.position, left_, own.values);
  } else if (source.dimension) {
    steps_.joins[*source.dimension].gather(source.position, found_[*source.dimension].rows, own.values);
  } else {
    std::ranges::fill(own.values.make_integers(size_), 1);
  }
  own.version = version_;
  return own.values;
}

// Once few rows are left, gathering them costs less than going on with all.
bool TableStage::keep_meeting(const JoinTree::Conditions& conditions) {
  if (conditions.empty()) return true;
  select_all(size_, chosen_);
  for (const QueryCondition* condition : conditions) {
    if (chosen_.size() < size_ / 3 || chosen_.empty()) {
      if (!keep_chosen()) return false;
      select_all(size_, chosen_);
    }
    evaluator_.select(condition->node, chosen_);
  }
  return keep_chosen();
}

bool TableStage::keep_sifted() {
  if (!sieve_) return true;
  select_all(size_, chosen_);
  sieve_->sieve.sift(evaluator_.vector(sieve_->node), chosen_);
  return keep_chosen();
}

bool TableStage::keep_chosen() {
  if (chosen_.size() == size_ || chosen_.empty()) return !chosen_.empty();
  for (FoundRows& found : found_) {
    if (!found.rows.empty()) keep_places(found.rows, chosen_);
  }
  size_ = chosen_.size();
  left_.empty() ? left_.swap(chosen_) : keep_places(left_, chosen_);
  restart();
  return true;
}

bool TableStage::join(std::size_t dimension) {
  const JoinTree& tree = steps_.tree.dimensions[dimension];
  keys_.clear();
  for (const JoinTree::KeyPair& key : tree.keys) keys_.push_back(&evaluator_.vector(key.fact));
  std::vector<std::uint32_t>& rows = found_[dimension].rows;
  rows.resize(size_);
  steps_.joins[dimension].find(keys_, {}, rows, found_[dimension].memory);
  if (!steps_.query.tables[tree.table].is_outer) {
    if (std::ranges::count(rows, kNoRow) == 0) return true;
    select_all(size_, chosen_);
    keep_rows_if(chosen_, [found = rows.data()](std::uint32_t place) { return found[place] != kNoRow; });
    return keep_chosen();
  }
  if (tree.matching.empty()) return true;
  select_all(size_, chosen_);
  for (const QueryCondition* condition : tree.matching) {
    if (!chosen_.empty()) evaluator_.select(condition->node, chosen_);
  }
  auto next = chosen_.begin();
  for (std::uint32_t place = 0; place < size_; ++place) {
    if (next != chosen_.end() && *next == place) {
      ++next;
    } else {
      rows[place] = kNoRow;
    }
  }
  restart();
  return true;
}

}  // namespace almanac
