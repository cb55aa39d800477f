#include "engine/query/join_tree.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace almanac {
namespace {

bool lies_in(TableSet part, TableSet whole) { return (part & ~whole) == 0; }

class JoinPlanner {
 public:
  JoinPlanner(const FlatQuery& query, std::span<const NodeId> outputs) : query_(query) {
    for (const QueryCondition& condition : query.conditions) waiting_.push_back(&condition);
    for (const NodeId output : outputs) needed_ |= query.tables_of(output);
    for (std::size_t table = query.tables.size(); table-- > 0;) {
      if (is_needless(table)) {
        std::erase_if(waiting_, [&](const QueryCondition* condition) { return condition->outer == table; });
      } else {
        needed_ |= only_table(table);
      }
    }
  }

  // How many of the last plan's dimensions are not looked up by their primary key.
  std::size_t doubts() const { return doubts_; }

  // Once for each copy of this object.
  JoinTree plan_from(std::size_t main) {
    JoinTree root{main};
    joined_ = only_table(main);
    root.filters = take([&](const QueryCondition& each) { return !each.outer && lies_in(tables_of(each), joined_); });
    while (joined_ != needed_) join(next_table(), root);
    for (const QueryCondition* condition : waiting_) place(*condition, root);
    return root;
  }

 private:
  struct Equality {
    const QueryCondition* condition;
    JoinTree::KeyPair sides;
  };

  TableSet tables_of(const QueryCondition& condition) const { return query_.tables_of(condition.node); }
  bool joins(const QueryCondition& condition, std::size_t table) const {
    return query_.tables[table].is_outer ? condition.outer == table : !condition.outer;
  }

  template <class Test>
  JoinTree::Conditions take(const Test& test) {
    const auto is_taken = [&](const QueryCondition* each) { return test(*each); };
    JoinTree::Conditions found;
    std::ranges::copy_if(waiting_, std::back_inserter(found), is_taken);
    std::erase_if(waiting_, is_taken);
    return found;
  }

  // Between the table and those `known`, or constants.
  std::vector<Equality> equalities(std::size_t table, TableSet known) const {
    std::vector<Equality> found;
    for (const QueryCondition* condition : waiting_) {
      const FormulaNode& node = query_.formulas[condition->node];
      if (!joins(*condition, table) || node.kind != FormulaNode::Kind::kCompare || node.detail != FormulaNode::kEqual)
        continue;
      for (const std::size_t side : {std::size_t{0}, std::size_t{1}}) {
        const JoinTree::KeyPair pair{node.operands[1 - side], node.operands[side],
                                     node.collation.value_or(Collation::kBinary)};
        if (query_.tables_of(pair.own) == only_table(table) && lies_in(query_.tables_of(pair.fact), known))
          found.push_back({condition, pair});
      }
    }
    return found;
  }

  // Those of the equalities that fix the table's rowid or primary key, so that no two rows can meet them.
  std::optional<std::vector<Equality>> fixing_key(std::size_t number, std::span<const Equality> all) const {
    const QueryTable& table = query_.tables[number];
    std::vector<Equality> fixing;
    std::vector<std::size_t> open = table.primary_key;
    for (const Equality& equality : all) {
      const FormulaNode& own = query_.formulas[equality.sides.own];
      const std::size_t column =
          own.kind == FormulaNode::Kind::kSlot ? query_.slots[own.detail].column : QuerySlot::kPresence;
      if (table.is_rowid(column)) return std::vector{equality};
      if (equality.sides.collation == Collation::kBinary && std::erase(open, column) > 0) fixing.push_back(equality);
    }
    return open.empty() && !fixing.empty() ? std::optional(fixing) : std::nullopt;
  }

  // A LEFT JOIN by a primary key changes nothing but its own columns.
  bool is_needless(std::size_t table) const {
    const auto reads_it = [&](const QueryCondition* each) {
      return each->outer != table && (tables_of(*each) & only_table(table)) != 0;
    };
    return query_.tables[table].is_outer && (needed_ & only_table(table)) == 0 &&
           std::ranges::none_of(waiting_, reads_it) && fixing_key(table, equalities(table, ~only_table(table)));
  }

  // Best is a table whose primary key is known by now; worst one with no key, which must have a single row.
  std::size_t next_table() const {
    std::pair<int, std::size_t> best{INT32_MAX, 0};
    for (std::size_t table = 0; table < query_.tables.size(); ++table) {
      const auto waits = [&](const QueryCondition* each) {
        return each->outer == table && !lies_in(tables_of(*each), joined_ | only_table(table));
      };
      if (!lies_in(only_table(table), needed_ & ~joined_) || std::ranges::any_of(waiting_, waits)) continue;
      const std::vector<Equality> all = equalities(table, joined_);
      const auto has_fact = [&](const Equality& each) { return query_.tables_of(each.sides.fact) != 0; };
      const int rank = fixing_key(table, all) ? 0 : (std::ranges::any_of(all, has_fact) ? 2 : 4);
      best = std::min(best, {rank + (query_.tables[table].is_outer ? 1 : 0), table});
    }
    if (best.first == INT32_MAX) throw Error("its LEFT JOINs depend on each other");
    return best.second;
  }

  void join(std::size_t table, JoinTree& root) {
    JoinTree dimension{table};
    const std::vector<Equality> all = equalities(table, joined_);
    const std::optional<std::vector<Equality>> fixing = fixing_key(table, all);
    doubts_ += fixing ? 0 : 1;
    TableSet facts = 0;
    for (const Equality& equality : fixing.value_or(all)) {
      if (query_.tables_of(equality.sides.fact) == 0) continue;
      facts |= query_.tables_of(equality.sides.fact);
      dimension.keys.push_back(equality.sides);
      std::erase(waiting_, equality.condition);
    }
    dimension.filters =
        take([&](const QueryCondition& each) { return joins(each, table) && tables_of(each) == only_table(table); });
    dimension.matching = take([&](const QueryCondition& each) { return each.outer == table; });
    for (const QueryCondition* condition : dimension.matching) facts |= tables_of(*condition) & ~only_table(table);
    joined_ |= only_table(table);
    JoinTree& holder = lowest_with(facts, root);
    holder.dimensions.push_back(std::move(dimension));
  }

  // What drops a row of a LEFT JOIN's table would not drop the fact, so nothing goes below one.
  JoinTree& lowest_with(TableSet tables, JoinTree& tree) const {
    for (JoinTree& dimension : tree.dimensions) {
      if (tables != 0 && lies_in(tables, dimension.tables()) && !query_.tables[dimension.table].is_outer)
        return lowest_with(tables, dimension);
    }
    return tree;
  }

  void place(const QueryCondition& condition, JoinTree& root) const {
    JoinTree& tree = lowest_with(tables_of(condition), root);
    TableSet known = only_table(tree.table);
    for (JoinTree& dimension : tree.dimensions) {
      known |= dimension.tables();
      if (lies_in(tables_of(condition), known)) return dimension.then.push_back(&condition);
    }
    throw Error("the place of the condition " + condition.written + " is in doubt");
  }

  const FlatQuery& query_;
  JoinTree::Conditions waiting_;
  TableSet needed_ = 0;
  TableSet joined_ = 0;
  std::size_t doubts_ = 0;
};

}  // namespace

TableSet JoinTree::tables() const {
  TableSet set = only_table(table);
  for (const JoinTree& dimension : dimensions) set |= dimension.tables();
  return set;
}

// The main table is the one from which most others are reached by their primary keys, and of those the largest.
JoinTree plan_joins(const FlatQuery& query, std::span<const NodeId> outputs, sqlite::Database db) {
  const auto operators = std::ranges::count_if(query.tables, &QueryTable::is_operator);
  const JoinPlanner unplanned(query, outputs);
  std::optional<JoinTree> best;
  std::size_t fewest_doubts = SIZE_MAX;
  const auto size_of = [&](std::size_t table) { return query.tables[table].most_rows(db).value_or(UINT64_MAX); };
  for (std::size_t main = 0; main < query.tables.size() && operators < 2; ++main) {
    if (query.tables[main].is_outer || (operators > 0 && !query.tables[main].is_operator())) continue;
    JoinPlanner planner = unplanned;
    JoinTree tree = planner.plan_from(main);
    if (!best || planner.doubts() < fewest_doubts ||
        (planner.doubts() == fewest_doubts && size_of(main) > size_of(best->table))) {
      best = std::move(tree);
      fewest_doubts = planner.doubts();
    }
  }
  if (!best) throw Error("it looks rows up in an operator");
  return std::move(*best);
}

}  // namespace almanac
