#include "engine/query/joined_table.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "engine/query/hints.h"
#include "values/text.h"

namespace almanac {
namespace {

std::string written(const JoinTree::Conditions& conditions) {
  std::vector<std::string> texts;
  for (const QueryCondition* condition : conditions) texts.push_back(condition->written);
  return join(texts, " AND ");
}

ScanPlan plan_whole_table(const Relation& table, std::span<const std::size_t> columns, std::size_t batch_rows) {
  ScanPlan plan{.relation = table, .width = columns.size(), .batch_rows = batch_rows, .from = table.from};
  for (const std::size_t column : columns) plan.columns.push_back(table.columns[column]);
  if (!table.input_order.empty()) plan.order_by = " ORDER BY " + table.input_order;
  plan.pushable = table.kind != Relation::Kind::kKeyedTable;
  return plan;
}

// Precondition: the chosen places ascend.
void keep_places(std::vector<std::uint32_t>& items, SelectionVector chosen) {
  for (std::size_t i = 0; i < chosen.size(); ++i) items[i] = items[chosen[i]];
  items.resize(chosen.size());
}

}  // namespace

JoinedTable::JoinedTable(const FlatQuery& query, const JoinTree& tree, std::vector<NodeId> wanted, bool typed,
                         std::optional<QuerySieve> sieve, const ScanServices& services)
    : query_(query),
      tree_(tree),
      wanted_(std::move(wanted)),
      sieve_(std::move(sieve)),
      sifts_here_(sieve_ && query.tables_of(sieve_->node) == only_table(tree.table) &&
                  !query.tables[tree.table].is_outer),
      services_(services),
      sources_(query.slots.size()),
      evaluator_(query.formulas, services.db,
                 [this](std::size_t position) -> const Vector& { return slot(position); }) {
  for (const JoinTree& dimension : tree.dimensions) dimensions_.push_back({dimension});
  open(assign_slots(), typed);
}

// Returns the columns to scan.
std::vector<std::size_t> JoinedTable::assign_slots() {
  std::set<std::size_t> read;
  const auto add = [&](NodeId node) {
    std::ranges::copy(query_.formulas.slots_of(node), std::inserter(read, read.end()));
  };
  std::ranges::for_each(wanted_, add);
  if (sifts_here_) add(sieve_->node);
  std::ranges::for_each(tree_.filters, add, &QueryCondition::node);
  for (const JoinTree& dimension : tree_.dimensions) {
    std::ranges::for_each(dimension.keys, add, &JoinTree::KeyPair::fact);
    std::ranges::for_each(dimension.matching, add, &QueryCondition::node);
    std::ranges::for_each(dimension.then, add, &QueryCondition::node);
  }
  std::vector<std::size_t> columns;
  for (const std::size_t position : read) {
    const QuerySlot& slot = query_.slots[position];
    SlotSource& source = sources_[position];
    for (LoadedDimension& dimension : dimensions_) {
      if ((dimension.tree.tables() & only_table(slot.table)) == 0) continue;
      source.dimension = &dimension;
      source.position = dimension.slots.size();
      dimension.slots.push_back(position);
    }
    if (source.dimension != nullptr || slot.column == QuerySlot::kPresence) continue;
    source.position = columns.size();
    columns.push_back(slot.column);
  }
  return columns;
}

void JoinedTable::open(const std::vector<std::size_t>& columns, bool typed) {
  const QueryTable& table = query_.tables[tree_.table];
  ScanPlan plan = plan_whole_table(table.relation, columns, services_.connection.config().batch_rows);
  plan.typed = typed;
  if (sifts_here_ && query_.formulas[sieve_->node].kind == FormulaNode::Kind::kSlot)
    plan.sieve = {sources_[query_.formulas[sieve_->node].detail].position, sieve_->sieve.sift};
  bool are_all_hints = true;
  for (const QueryCondition* filter : tree_.filters) are_all_hints &= add_hints(query_, filter->node, hints_);
  // An operator raises no warning for rows that a filter rules out, so it must hear of all.
  if (table.is_operator() && !are_all_hints)
    throw Error("the conditions on " + table.origin.name + " are not all comparisons with a value");
  plan.hints = hints_;
  for (Filter& hint : plan.hints)
    hint.column = static_cast<std::size_t>(std::ranges::find(columns, hint.column) - columns.begin());
  reader_ = open_scan(plan, services_);
  reads_through_sql_ = dynamic_cast<const ScanQuery*>(reader_.get()) != nullptr;
  if (!reads_through_sql_ || hints_.empty()) return;
  // SQLite drops a row sooner than it hands one over.
  for (const Filter& hint : hints_) {
    const std::string term =
        input_condition(hint, table.columns[hint.column], table.relation.columns[hint.column], plan.parameters);
    if (!term.empty()) plan.where += (plan.where.empty() ? " WHERE " : " AND ") + term;
  }
  reader_ = std::make_unique<ScanQuery>(std::move(plan), services_);
}

void JoinedTable::load_dimensions() {
  if (sifts_here_)
    services_.explain([&] {
      return "It keeps the rows of " + query_.tables[tree_.table].origin.name +
             " that lie in the report's range of time.";
    });
  if (!tree_.filters.empty())
    services_.explain([&] {
      return "It keeps the rows of " + query_.tables[tree_.table].origin.name + " where " + written(tree_.filters) +
             ".";
    });
  for (LoadedDimension& dimension : dimensions_) load(dimension);
}

void JoinedTable::load(LoadedDimension& dimension) {
  const JoinTree& tree = dimension.tree;
  const std::string& name = query_.tables[tree.table].origin.name;
  std::vector<NodeId> wanted;
  std::vector<MatchRule> rules;
  for (const JoinTree::KeyPair& key : tree.keys) {
    wanted.push_back(key.own);
    const Column compared{.collation = key.collation};  // affinity is in the nodes already
    rules.emplace_back(compared, compared);
  }
  for (const std::size_t position : dimension.slots) wanted.push_back(query_.slots[position].node);
  ManyToOneJoin& join = dimension.join.emplace(services_.db, std::move(rules), BlankKeys::kAsInSql,
                                               ManyToOneJoin::Versions::kNone, dimension.slots.size());
  JoinedTable rows(query_, tree, std::move(wanted), /*typed=*/true, sieve_, services_);
  rows.load_dimensions();
  rows.read([&](std::size_t count, Vectors vectors) {
    join.add(count, vectors.first(tree.keys.size()), vectors.subspan(tree.keys.size()));
    if (join.is_ambiguous())
      throw Error("a row of " + query_.tables[tree_.table].origin.name + " could match several of " + name);
  });
  join.finish(services_.interrupts);
  services_.explain([&] {
    return "Each row of " + query_.tables[tree_.table].origin.name + " looks up its row of " + name + ", among " +
           std::to_string(join.size()) + " in memory.";
  });
}

void JoinedTable::read(const std::function<void(std::size_t, Vectors)>& sink) {
  reader_->read_batches([&](const Batch& batch) {
    if (batch.size() == 0) return;
    const bool has_rows = work_on(batch);
    if (std::exchange(may_refuse_, false) && batch.size() == Batch::kRows &&
        evaluator_.statements_run() > batch.size() / 10 * 9)
      throw LeansOnSql();
    if (has_rows) sink(size_, vectors_);
  });
}

// This and those below are false once no row is left.
bool JoinedTable::work_on(const Batch& batch) {
  batch_ = &batch;
  size_ = batch.size();
  left_.clear();
  for (LoadedDimension& dimension : dimensions_) dimension.rows.clear();
  restart();
  choose(tree_.filters);
  if (sifts_here_ && !chosen_.empty()) sieve_->sieve.sift(evaluator_.vector(sieve_->node), chosen_);
  if (!keep_chosen()) return false;
  for (LoadedDimension& dimension : dimensions_) {
    if (!join(dimension) || !keep_meeting(dimension.tree.then)) return false;
  }
  vectors_.clear();
  for (const NodeId node : wanted_) vectors_.push_back(&evaluator_.vector(node));
  return true;
}

void JoinedTable::restart() {
  ++version_;
  evaluator_.start(size_);
}

const Vector& JoinedTable::slot(std::size_t position) {
  SlotSource& source = sources_[position];
  const bool is_scanned = source.dimension == nullptr && query_.slots[position].column != QuerySlot::kPresence;
  if (is_scanned && left_.empty()) return batch_->vector(source.position);
  if (std::exchange(source.version, version_) == version_) return source.gathered;
  if (is_scanned) {
    source.gathered.gather(batch_->vector(source.position), left_);
  } else if (source.dimension != nullptr) {
    source.dimension->join->gather(source.position, source.dimension->rows, source.gathered);
  } else {
    std::ranges::fill(source.gathered.make_integers(size_), 1);
  }
  return source.gathered;
}

void JoinedTable::choose(const JoinTree::Conditions& conditions) {
  select_all(size_, chosen_);
  for (const QueryCondition* condition : conditions) {
    if (!chosen_.empty()) evaluator_.select(condition->node, chosen_);
  }
}

bool JoinedTable::keep_meeting(const JoinTree::Conditions& conditions) {
  if (conditions.empty()) return true;
  choose(conditions);
  return keep_chosen();
}

bool JoinedTable::keep_chosen() {
  if (chosen_.size() == size_ || chosen_.empty()) return !chosen_.empty();
  for (LoadedDimension& dimension : dimensions_) {
    if (!dimension.rows.empty()) keep_places(dimension.rows, chosen_);
  }
  size_ = chosen_.size();
  left_.empty() ? left_.swap(chosen_) : keep_places(left_, chosen_);
  restart();
  return true;
}

bool JoinedTable::join(LoadedDimension& dimension) {
  vectors_.clear();
  for (const JoinTree::KeyPair& key : dimension.tree.keys) vectors_.push_back(&evaluator_.vector(key.fact));
  std::vector<std::uint32_t>& rows = dimension.rows;
  rows.resize(size_);
  dimension.join->find(vectors_, {}, rows);
  if (!query_.tables[dimension.tree.table].is_outer) {
    if (std::ranges::count(rows, kNoRow) == 0) return true;
    select_all(size_, chosen_);
    keep_rows_if(chosen_, [&](std::uint32_t place) { return rows[place] != kNoRow; });
    return keep_chosen();
  }
  if (dimension.tree.matching.empty()) return true;
  choose(dimension.tree.matching);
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
