#include "engine/stored/dimension_links.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "engine/filter/filter.h"
#include "engine/runtime/statement_cache.h"
#include "engine/stored/cell_filter.h"
#include "measures/sql_operations.h"
#include "sqlite/barrier.h"
#include "values/checksum.h"
#include "values/number.h"
#include "values/serialization.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::size_t kMostMissingKeys = 4000;
constexpr std::size_t kValuesPerSearch = 800;
constexpr std::size_t kMostSearches = 10;  // each may go through all of a table
constexpr std::int64_t kCostOfSearchedRow = 150;
constexpr std::int64_t kCostOfFoundRow = 500;

std::string serialized(Row values) {
  std::string bytes;
  for (const Value value : values) Serializer(bytes).value(value);
  return bytes;
}

std::vector<Value> values_in(std::string_view bytes) {
  std::vector<Value> values;
  for (Deserializer in(bytes); !in.at_end();) values.push_back(in.value());
  return values;
}

std::string serialized_row(const sqlite::Statement& row) {
  std::string bytes;
  for (int column = 0; column < row.columns(); ++column) Serializer(bytes).value(row.column(column));
  return bytes;
}

// A column, perhaps under the affinity of a comparison.
std::optional<QuerySlot> column_in(const FlatQuery& query, NodeId operand) {
  const FormulaNode* node = &query.formulas[operand];
  if (node->kind == FormulaNode::Kind::kSql && operation_in(node->text) == SqlOperation::kNumericAffinity)
    node = &query.formulas[node->operands[0]];
  if (node->kind != FormulaNode::Kind::kSlot || query.slots[node->detail].column == QuerySlot::kPresence)
    return std::nullopt;
  return query.slots[node->detail];
}

std::string collated(const std::string& column, Collation collation) {
  return column + " COLLATE " + std::string(keyword(collation));
}

}  // namespace

DimensionLinks::DimensionLinks(const Operator& report, const Input& input, const std::vector<std::size_t>& columns,
                               const Origin& main, const Dependencies& dependencies)
    : report_(report), db_(report.connection().db()) {
  if (dependencies.tables.size() < 2) return;
  std::vector<std::string> selected{"NULL"};
  for (const std::size_t column : columns) selected.push_back(input.relation().columns[column]);
  selected.insert(selected.end(), input.relation().columns.begin(), input.relation().columns.end());
  std::optional<FlatQuery> query;
  sqlite::problem_of([&] {
    query.emplace(report.connection(), "SELECT " + join(selected) + " FROM " + input.relation().from, Row());
  });
  if (!query) return;
  tables_ = query->tables;
  // The other columns count only where they could raise an error.
  std::vector<NodeId> read;
  for (std::size_t i = 0; i < query->outputs.size(); ++i) {
    const bool is_computed = query->formulas[query->outputs[i]].kind != FormulaNode::Kind::kSlot;
    if (i <= columns.size() || (i < query->fallible_outputs && is_computed)) read.push_back(query->outputs[i]);
  }
  for (const QueryCondition& condition : query->conditions) read.push_back(condition.node);
  while (main_ < tables_.size() && !same_table(tables_[main_].origin, main)) ++main_;
  if (main_ == tables_.size()) return;
  // A table is followed only if each place that names it has a link, and leaving one out may part others from theirs.
  std::vector<Origin> left_out{main};
  for (std::size_t known = 0; std::exchange(known, left_out.size()) < left_out.size();) {
    link_all(*query, left_out, read);
    for (const QueryTable& table : tables_) {
      if (!is_among(left_out, table.origin) && !is_linked_throughout(table.origin, dependencies))
        left_out.push_back(table.origin);
    }
  }
}

void DimensionLinks::link_all(const FlatQuery& query, std::span<const Origin> left_out, std::span<const NodeId> read) {
  links_.clear();
  for (std::size_t next = 0; next <= links_.size(); ++next) {
    const std::size_t naming = next == 0 ? main_ : links_[next - 1].table;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (!is_among(left_out, tables_[table].origin) && std::ranges::count(links_, table, &DimensionLink::table) == 0)
        link(query, table, naming, read);
    }
  }
}

// An operator in the query may read it too.
bool DimensionLinks::is_linked_throughout(const Origin& table, const Dependencies& dependencies) const {
  const auto is_it = [&](const auto& each) { return same_table(each.origin, table); };
  const auto found = std::ranges::find_if(dependencies.tables, is_it);
  const auto linked = std::ranges::count_if(links_, [&](const auto& link) { return is_it(tables_[link.table]); });
  return found != dependencies.tables.end() && linked == std::ranges::count_if(tables_, is_it) &&
         found->uses <= (std::ranges::any_of(tables_, &QueryTable::is_operator) ? 1 : linked);
}

void DimensionLinks::link(const FlatQuery& query, std::size_t table, std::size_t naming, std::span<const NodeId> read) {
  DimensionLink found{naming, table};
  for (const QueryCondition& condition : query.conditions) {
    const FormulaNode& node = query.formulas[condition.node];
    const bool decides_match = condition.outer == (tables_[table].is_outer ? std::optional(table) : std::nullopt);
    if (!decides_match || node.kind != FormulaNode::Kind::kCompare || node.detail != FormulaNode::kEqual) continue;
    std::optional<QuerySlot> name = column_in(query, node.operands[0]);
    std::optional<QuerySlot> key = column_in(query, node.operands[1]);
    if (name && name->table == table) std::swap(name, key);
    if (!name || !key || name->table != naming || key->table != table) continue;
    found.pairs.push_back({name->column, key->column, node.collation.value_or(Collation::kBinary)});
    found.used.push_back(tables_[table].columns[key->column].name);
  }
  if (found.pairs.empty()) return;
  for (const NodeId node : read) {
    for (const std::size_t position : query.formulas.slots_of(node)) {
      const QuerySlot slot = query.slots[position];
      if (slot.table != table || slot.column == QuerySlot::kPresence) continue;
      const std::string& name = tables_[table].columns[slot.column].name;
      if (std::ranges::count(found.used, name) == 0) found.used.push_back(name);
    }
  }
  links_.push_back(std::move(found));
}

// The rows of one key come in the order of some index, which may be on any column.
std::vector<FollowedTable> DimensionLinks::followed_tables(bool in_order) const {
  std::vector<FollowedTable> followed;
  for (const DimensionLink& link : links_)
    followed.push_back({tables_[link.table].origin, link.used, !in_order || is_on_primary_key(link)});
  return followed;
}

std::string DimensionLinks::signature_of(const DimensionLink& link) const {
  std::string signature = tables_[link.naming].origin.name;
  for (const LinkedColumns& pair : link.pairs) signature += " " + tables_[link.naming].relation.columns[pair.naming];
  return signature + ": " + join(link.used);
}

std::vector<std::string> DimensionLinks::key_columns(const DimensionLink& link) const {
  std::vector<std::string> columns;
  for (const LinkedColumns& pair : link.pairs) columns.push_back(tables_[link.table].relation.columns[pair.key]);
  return columns;
}

// The same for any two that could be equal, whatever the affinity.
std::int64_t DimensionLinks::checksum_of_key(const DimensionLink& link, Row key) {
  std::string bytes;
  std::string folded;
  for (std::size_t i = 0; i < link.pairs.size(); ++i) {
    Value value = with_numeric_affinity(fold_for_zone(key[i], link.pairs[i].collation, folded));
    if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole)) value = Value::of_integer(whole);
    Serializer(bytes).value(value);
  }
  return static_cast<std::int64_t>(checksum(bytes));
}

// A numeric column finds '1' and '01' alike.
bool DimensionLinks::converts_key(const DimensionLink& link, const LinkedColumns& pair) const {
  return tables_[link.naming].columns[pair.naming].affinity() == Affinity::kNumeric &&
         tables_[link.table].columns[pair.key].affinity() != Affinity::kNumeric;
}

bool DimensionLinks::is_on_primary_key(const DimensionLink& link) const {
  const QueryTable& table = tables_[link.table];
  const auto is_matched = [&](std::size_t column) {
    return std::ranges::any_of(link.pairs, [&](const LinkedColumns& pair) {
      return pair.key == column && pair.collation == Collation::kBinary && !converts_key(link, pair);
    });
  };
  return std::ranges::any_of(link.pairs, [&](const LinkedColumns& pair) { return table.is_rowid(pair.key); }) ||
         (!table.primary_key.empty() && std::ranges::all_of(table.primary_key, is_matched));
}

// Can no row name two?
bool DimensionLinks::has_unique_keys(const DimensionLink& link) const {
  if (is_on_primary_key(link)) return true;
  const QueryTable& table = tables_[link.table];
  std::vector<std::string> terms;
  for (const LinkedColumns& pair : link.pairs) {
    const std::string& key = table.relation.columns[pair.key];
    terms.push_back(converts_key(link, pair) ? "CAST(" + key + " AS NUMERIC)" : collated(key, pair.collation));
  }
  return !db_.prepare("SELECT 1 FROM " + table.relation.from + " WHERE " + join(key_columns(link), " NOTNULL AND ") +
                      " NOTNULL GROUP BY " + join(terms) + " HAVING count(*) > 1")
              .step();
}

// Those that the rows of the naming table which meet `condition` name.
void DimensionLinks::add_missing_keys(const DimensionLink& link, const std::string& condition, Row parameters,
                                      LinkRecord& record) const {
  if (!record.missing_keys) return;
  const QueryTable& naming = tables_[link.naming];
  const std::vector<std::string> keys = key_columns(link);
  std::vector<std::string> items;
  std::vector<std::string> names;
  std::vector<std::string> matches;
  for (const LinkedColumns& pair : link.pairs) {
    const std::string alias = "k" + std::to_string(names.size());
    matches.push_back("dimension." + keys[names.size()] + " = " + collated("naming." + alias, pair.collation));
    items.push_back(naming.relation.columns[pair.naming] + " AS " + alias);
    names.push_back(collated("naming." + alias, Collation::kBinary));
  }
  sqlite::Statement missing =
      db_.prepare("SELECT DISTINCT " + join(names) + " FROM (SELECT " + join(items) + " FROM " + naming.relation.from +
                  " WHERE " + condition + ") AS naming LEFT JOIN " + tables_[link.table].relation.from +
                  " AS dimension ON " + join(matches, " AND ") + " WHERE dimension." + keys[0] + " ISNULL AND " +
                  join(names, " NOTNULL AND ") + " NOTNULL");
  for (missing.with(parameters); record.missing_keys && missing.step();) {
    record.missing_keys->insert(checksum_of_key(link, values_in(serialized_row(missing))));
    if (record.missing_keys->size() > kMostMissingKeys) record.missing_keys.reset();
  }
}

std::vector<LinkRecord> DimensionLinks::start_records() const {
  std::vector<LinkRecord> records;
  for (const DimensionLink& link : links_) {
    LinkRecord& record = records.emplace_back(LinkRecord{tables_[link.table].origin.name, signature_of(link)});
    if (has_unique_keys(link)) record.missing_keys.emplace();
    add_missing_keys(link, "1", {}, record);
  }
  return records;
}

// It takes those that are no longer missing out of the record.
DimensionLinks::Keys DimensionLinks::changed_keys(const DimensionLink& link, const RowChanges& changes,
                                                  LinkRecord& record) const {
  std::set<std::string> old;
  std::set<std::string> present;
  Subscription(report_.connection(), report_.identity()).each_change(changes, [&](RowEvent event, Row values) {
    std::vector<Value> used;
    for (const std::string& column : link.used) {
      const auto place = static_cast<std::size_t>(std::ranges::find(changes.columns, column) - changes.columns.begin());
      if (place >= values.size()) throw MalformedBytes();
      used.push_back(values[place]);
    }
    (event == RowEvent::kPresent ? present : old).insert(serialized(used));
  });
  if (record.missing_keys && !has_unique_keys(link)) record.missing_keys.reset();
  const auto key_of = [&](const std::string& row) { return serialized(Row(values_in(row)).first(link.pairs.size())); };
  Keys keys;
  for (const std::string& row : old) {
    if (!present.contains(row)) keys.push_back(key_of(row));
  }
  if (!record.missing_keys) {
    std::ranges::transform(present, std::back_inserter(keys), key_of);
    return keys;
  }
  std::vector<std::int64_t> arrived;
  for (const std::string& row : present) {
    std::vector<Value> values = values_in(row);
    const std::int64_t sum = checksum_of_key(link, values);
    if (!record.missing_keys->contains(sum)) continue;
    arrived.push_back(sum);
    // As numbers too, so that all keys with that checksum are looked at again.
    std::ranges::transform(values, values.begin(), with_numeric_affinity);
    keys.insert(keys.end(), {key_of(row), key_of(serialized(values))});
  }
  for (const std::int64_t sum : arrived) record.missing_keys->erase(sum);
  return keys;
}

// Gives SQL and its parameters for the rows of the naming table that name the keys, and perhaps others.
void DimensionLinks::for_each_condition(const DimensionLink& link, const Keys& keys,
                                        const std::function<void(const std::string&, Row)>& visit) const {
  const QueryTable& naming = tables_[link.naming];
  const std::size_t step = std::max<std::size_t>(kValuesPerSearch / link.pairs.size(), 1);
  if (keys.size() > kMostSearches * step) throw Error("the table " + tables_[link.table].origin.name + " has changed");
  for (std::size_t first = 0; first < keys.size(); first += step) {
    std::vector<Filter> filters;
    for (const LinkedColumns& pair : link.pairs)
      filters.push_back({pair.naming, Comparison::kIn, pair.collation, false, {}});
    for (const std::string& key : std::span(keys).subspan(first, std::min(step, keys.size() - first))) {
      Deserializer in(key);
      for (Filter& filter : filters) filter.values.emplace_back(in.value());
    }
    std::vector<std::string> terms;
    std::vector<Value> parameters;
    for (const Filter& filter : filters) {
      Column column = naming.columns[filter.column];
      column.collation = filter.collation;
      const std::string term = input_condition(filter, column, naming.relation.columns[filter.column], parameters);
      terms.push_back(term.empty() ? "1" : term);
    }
    visit(join(terms, " AND "), parameters);
  }
}

std::vector<std::int64_t> DimensionLinks::affected_rows(const PendingChanges& pending, std::vector<LinkRecord>& records,
                                                        const SearchLimit& limit) const {
  const auto is_recorded = [&](const DimensionLink& link, const LinkRecord& record) {
    return record.table == tables_[link.table].origin.name && record.signature == signature_of(link);
  };
  if (!std::ranges::equal(links_, records, is_recorded)) throw Error("its joins are no longer as they were stored");
  std::vector<std::int64_t> rows;
  std::vector<std::set<std::string>> keys(tables_.size());
  for (std::size_t i = links_.size(); i-- > 0;) {
    const DimensionLink& link = links_[i];
    if (const RowChanges* changes = pending.of(records[i].table); changes != nullptr && !changes->empty()) {
      for (std::string& key : changed_keys(link, *changes, records[i])) keys[link.table].insert(std::move(key));
    }
    const Relation& naming = tables_[link.naming].relation;
    const auto onward = std::ranges::find(links_, link.naming, &DimensionLink::table);
    const std::string wanted = link.naming == main_ ? naming.input_order : join(key_columns(*onward));
    for_each_condition(link, {keys[link.table].begin(), keys[link.table].end()},
                       [&](const std::string& condition, Row parameters) {
                         const std::string sql = "SELECT " + wanted + " FROM " + naming.from + " WHERE " + condition;
                         if (link.naming == main_ && !StatementCache(db_).access_path(sql).seeks)
                           limit.work.spend(limit.main_rows, kCostOfSearchedRow);
                         std::int64_t count = 0;
                         sqlite::Statement found = db_.prepare(sql);
                         for (found.with(parameters); found.step(); ++count) {
                           if (link.naming == main_) {
                             rows.push_back(found.integer(0));
                           } else {
                             keys[link.naming].insert(serialized_row(found));
                           }
                         }
                         limit.work.spend(count, kCostOfFoundRow);
                         if (limit.is_refresh && count > 0) add_missing_keys(link, condition, parameters, records[i]);
                       });
  }
  return rows;
}

void DimensionLinks::note_missing_keys(const PendingChanges& pending, std::optional<std::int64_t> floor,
                                       std::vector<LinkRecord>& records) const {
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const DimensionLink& link = links_[i];
    const QueryTable& naming = tables_[link.naming];
    const RowChanges* changes = pending.of(naming.origin.name);
    if (changes == nullptr || changes->empty()) continue;
    if (changes->notes > 0) add_missing_keys(link, changes->is_noted, {}, records[i]);
    if (naming.relation.kind != Relation::Kind::kRowidTable) continue;
    const bool may_reuse_rowids = changes->renumbered || std::ranges::binary_search(changes->rows, changes->mark);
    const std::optional<std::int64_t> above =
        link.naming == main_ ? floor : (may_reuse_rowids ? std::nullopt : std::optional(changes->mark));
    add_missing_keys(link, above ? naming.relation.input_order + " > " + std::to_string(*above) : "1", {}, records[i]);
  }
}

}  // namespace almanac
