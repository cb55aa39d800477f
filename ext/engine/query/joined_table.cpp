#include "engine/query/joined_table.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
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

// Whichever thread first has a batch in hand decides whether the engine goes on.
enum class Decision : std::uint8_t { kOpen, kGoesOn, kRefused };

class JudgedStage final : public TableStage {
 public:
  JudgedStage(const TableSteps& steps, sqlite::Database db, TableStage* leader, std::atomic<Decision>& decision)
      : TableStage(steps, db, leader), decision_(decision) {}

  const Batch* pass(const Batch& batch) override {
    const Batch* passed = TableStage::pass(batch);
    if (passed == nullptr) return nullptr;
    const bool leans = batch.size() == Batch::kRows && statements_run() > batch.size() / 10 * 9;
    if (Decision open = Decision::kOpen; decision_ == open)
      decision_.compare_exchange_strong(open, leans ? Decision::kRefused : Decision::kGoesOn);
    if (decision_ == Decision::kGoesOn) return passed;
    return is_quiet() ? nullptr : throw JoinedTable::LeansOnSql();
  }

 private:
  std::atomic<Decision>& decision_;
};

}  // namespace

JoinedTable::JoinedTable(const FlatQuery& query, const JoinTree& tree, std::vector<NodeId> wanted, bool typed,
                         std::optional<QuerySieve> sieve, const ScanServices& services)
    : query_(query),
      tree_(tree),
      sieve_(std::move(sieve)),
      services_(services),
      steps_{query, tree, std::move(wanted)},
      supplied_(tree.dimensions.size()) {
  if (sieve_ && query.tables_of(sieve_->node) == only_table(tree.table) && !query.tables[tree.table].is_outer)
    steps_.sieve = sieve_;
  open(assign_slots(), typed);
}

// Returns the columns to scan.
std::vector<std::size_t> JoinedTable::assign_slots() {
  std::set<std::size_t> read;
  const auto add = [&](NodeId node) {
    std::ranges::copy(query_.formulas.slots_of(node), std::inserter(read, read.end()));
  };
  std::ranges::for_each(steps_.wanted, add);
  if (steps_.sieve) add(sieve_->node);
  std::ranges::for_each(tree_.filters, add, &QueryCondition::node);
  for (const JoinTree& dimension : tree_.dimensions) {
    std::ranges::for_each(dimension.keys, add, &JoinTree::KeyPair::fact);
    std::ranges::for_each(dimension.matching, add, &QueryCondition::node);
    std::ranges::for_each(dimension.then, add, &QueryCondition::node);
  }
  std::vector<std::size_t> columns;
  steps_.sources.resize(query_.slots.size());
  for (const std::size_t position : read) {
    const QuerySlot& slot = query_.slots[position];
    TableSteps::SlotSource& source = steps_.sources[position];
    for (std::size_t dimension = 0; dimension < supplied_.size(); ++dimension) {
      if ((tree_.dimensions[dimension].tables() & only_table(slot.table)) == 0) continue;
      source = {dimension, supplied_[dimension].size()};
      supplied_[dimension].push_back(slot.node);
    }
    if (source.dimension || slot.column == QuerySlot::kPresence) continue;
    source.position = columns.size();
    columns.push_back(slot.column);
  }
  return columns;
}

void JoinedTable::open(const std::vector<std::size_t>& columns, bool typed) {
  const QueryTable& table = query_.tables[tree_.table];
  ScanPlan plan = plan_whole_table(table.relation, columns, services_.connection.config().batch_rows);
  plan.typed = typed;
  if (steps_.sieve && query_.formulas[sieve_->node].kind == FormulaNode::Kind::kSlot)
    plan.sieve = {steps_.sources[query_.formulas[sieve_->node].detail].position, sieve_->sieve.sift};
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
  reader_ = open_sql_scan(std::move(plan), services_);
}

void JoinedTable::load_dimensions() {
  if (steps_.sieve)
    services_.explain([&] {
      return "It keeps the rows of " + query_.tables[tree_.table].origin.name +
             " that lie in the report's range of time.";
    });
  if (!tree_.filters.empty())
    services_.explain([&] {
      return "It keeps the rows of " + query_.tables[tree_.table].origin.name + " where " + written(tree_.filters) +
             ".";
    });
  for (std::size_t dimension = 0; dimension < tree_.dimensions.size(); ++dimension) load(dimension);
}

void JoinedTable::load(std::size_t dimension) {
  const JoinTree& tree = tree_.dimensions[dimension];
  const std::string& name = query_.tables[tree.table].origin.name;
  std::vector<NodeId> wanted;
  std::vector<MatchRule> rules;
  for (const JoinTree::KeyPair& key : tree.keys) {
    wanted.push_back(key.own);
    const Column compared{.collation = key.collation};  // affinity is in the nodes already
    rules.emplace_back(compared, compared);
  }
  std::ranges::copy(supplied_[dimension], std::back_inserter(wanted));
  ManyToOneJoin& join = steps_.joins.emplace_back(services_.db, std::move(rules), BlankKeys::kAsInSql,
                                                  ManyToOneJoin::Versions::kNone, supplied_[dimension].size());
  JoinedTable rows(query_, tree, std::move(wanted), /*typed=*/true, sieve_, services_);
  rows.load_dimensions();
  rows.read([&](const Batch& batch) {
    std::vector<const Vector*> vectors;
    while (vectors.size() < batch.width()) vectors.push_back(&batch.vector(vectors.size()));
    join.add(batch.size(), Vectors(vectors).first(tree.keys.size()), Vectors(vectors).subspan(tree.keys.size()));
    if (join.is_ambiguous())
      throw Error("a row of " + query_.tables[tree_.table].origin.name + " could match several of " + name);
  });
  join.finish(services_.interrupts);
  services_.explain([&] {
    return "Each row of " + query_.tables[tree_.table].origin.name + " looks up its row of " + name + ", among " +
           std::to_string(join.size()) + " in memory.";
  });
}

void JoinedTable::read(const BatchSink& sink) {
  std::atomic decision(may_refuse_ ? Decision::kOpen : Decision::kGoesOn);
  JudgedStage stage(steps_, services_.db, nullptr, decision);
  const auto make_quiet = [&] { return std::make_unique<JudgedStage>(steps_, services_.db, &stage, decision); };
  reader_->read_batches(through_stage(stage, make_quiet, sink));
}

}  // namespace almanac
