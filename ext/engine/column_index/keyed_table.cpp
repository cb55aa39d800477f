#include "engine/column_index/keyed_table.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "values/text.h"

namespace almanac {

KeyedTable::KeyedTable(sqlite::Database db, Origin origin)
    : db_(db), origin_(std::move(origin)), order_(catalog::order_of(db, origin_)) {
  std::vector<std::string> terms;
  for (const catalog::OrderTerm& term : order_.terms) terms.push_back(term.expression + term.direction);
  relation_ = {.kind = has_rowid() ? Relation::Kind::kRowidTable : Relation::Kind::kKeyedTable,
               .from = sqlite::qualified(origin_.schema, origin_.name),
               .input_order = join(terms),
               .schema = origin_.schema,
               .table = origin_.name};
}

std::vector<std::string> KeyedTable::key() const {
  std::vector<std::string> columns;
  for (const catalog::OrderTerm& term : order_.terms) columns.push_back(term.expression);
  return columns;
}

std::vector<KeyDirection> KeyedTable::key_order() const {
  constexpr std::array kKnown{Collation::kBinary, Collation::kNoCase, Collation::kRTrim};
  if (has_rowid()) return {KeyDirection{}};
  std::vector<KeyDirection> order;
  for (const catalog::OrderTerm& term : order_.terms) {
    const std::vector<Token> words = tokenize(term.direction);  // COLLATE name [DESC]
    const auto is_named = [&](Collation each) { return same_name(keyword(each), words.at(1).unquoted()); };
    const auto found = std::ranges::find_if(kKnown, is_named);
    if (found == kKnown.end() || !catalog::is_utf8(db_))
      throw Error("the table " + origin_.name + " has changed, and only SQLite knows the order of its keys");
    order.push_back({*found, words.back().is("desc")});
  }
  return order;
}

std::string KeyedTable::has_key() const {
  std::vector<std::string> terms;
  for (const catalog::OrderTerm& term : order_.terms) {
    const std::string collation = enclose(tokenize(term.direction).at(1).unquoted(), '"');
    terms.push_back(term.expression + " = ?" + std::to_string(terms.size() + 1) + " COLLATE " + collation);
  }
  return join(terms, " AND ");
}

// A result column is named after the table's column, unless the authorizer has put NULL in its place. Then it is named
// by its own text.
void KeyedTable::require_readable(std::span<const std::string> columns) const {
  std::vector<std::string> items;
  for (const std::string& column : columns) items.push_back("(" + column + ")");
  const sqlite::Statement select = db_.prepare("SELECT " + join(items) + " FROM " + relation_.from);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const char* name = sqlite3_column_name(select.handle(), static_cast<int>(i));
    if (name == nullptr) throw std::bad_alloc();
    if (items[i] == name) {
      throw sqlite::Failure(SQLITE_AUTH, "the column " + columns[i] + " of " + origin_.name +
                                             " is hidden by the authorizer, or PRAGMA short_column_names is off");
    }
  }
}

ScanPlan KeyedTable::plan(std::span<const std::string> columns, const std::string& condition) const {
  ScanPlan plan{.relation = relation_, .width = columns.size(), .batch_rows = Batch::kRows};
  plan.columns.assign(columns.begin(), columns.end());
  plan.from = relation_.from;
  plan.where = condition.empty() ? "" : " WHERE " + condition;
  plan.order_by = " ORDER BY " + relation_.input_order;
  return plan;
}

std::string KeyedTable::select(std::span<const std::string> columns, const std::string& condition) const {
  return plan(columns, condition).select();
}

void KeyedTable::scan(const std::vector<std::string>& columns, const std::string& condition, bool typed,
                      const ScanServices& services, const BatchSink& sink) const {
  ScanPlan rows = plan(columns, condition);
  rows.pushable = has_rowid();
  rows.typed = typed;
  if (condition.empty()) return open_table_scan(rows, services)->read_batches(sink);
  open_sql_scan(std::move(rows), services)->read_batches(sink);
}

std::unique_ptr<RowSource> KeyedTable::pull(std::span<const std::string> columns, const ScanServices& services) const {
  auto rows = std::make_unique<ScanQuery>(plan(columns, ""), services);
  rows->start(/*buffered=*/false);
  return rows;
}

}  // namespace almanac
