#include "engine/aggregation/sql_calls.h"

#include <algorithm>
#include <utility>

#include "aggregate/function.h"
#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {
namespace {

// A statement is stepped on the thread that set them, and those of nested operators come and go in between.
thread_local Row current_arguments;

void almanac_argument(const Call& call) {
  const auto position = static_cast<std::uint64_t>(call[0].is_integer() ? call[0].integer() : -1);
  call.result(position < current_arguments.size() ? current_arguments[static_cast<std::size_t>(position)] : Value{});
}

}  // namespace

void require_scalar_function(sqlite::Database db, std::string_view schema, const std::string& name) {
  const bool trusted =
      same_name(schema, "temp") || compare(db.scalar("PRAGMA trusted_schema").get(), Value::of_integer(1)) == 0;
  std::vector<std::string> known;
  bool is_listed = false;
  bool is_scalar = false;
  for (sqlite::Statement function = db.prepare("PRAGMA function_list"); function.step();) {
    if (function.text(2) == "s") known.push_back(function.text(0));
    if (!same_name(function.text(0), name)) continue;
    is_listed = true;
    is_scalar |= function.text(2) == "s";
    const std::int64_t flags = function.integer(5);
    if ((flags & SQLITE_DIRECTONLY) != 0 || (!trusted && (flags & SQLITE_INNOCUOUS) == 0)) {
      throw Error("unsafe use of " + name + "(), which a view may not call; call it in a query around the operator");
    }
  }
  if (is_scalar) return;
  if (is_listed) known.clear();
  for (const AggregateFunction* function : aggregate_functions()) {
    if (function->callable) known.emplace_back(function->name);
  }
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  throw Error((is_listed ? "almanac does not know the aggregate " : "there is no function ") + name + "; " +
              suggest(name, known));
}

ViewArguments::ViewArguments(Row values) : outer_(std::exchange(current_arguments, values)) {}
ViewArguments::~ViewArguments() { current_arguments = outer_; }

std::string ViewArguments::sql(std::size_t position) { return "almanac_argument(" + std::to_string(position) + ")"; }

Function view_argument_function() {
  return {.name = "almanac_argument", .least = 1, .most = 1, .effect = Effect::kWarns, .scalar = almanac_argument};
}

sqlite::Statement SqlCalls::prepare(const FormulaNode& node) const {
  if (node.detail > 0) {
    const Input& query = *queries_[node.detail - 1];
    if (query.missing()) throw Error(query.problem());
    return {db_.handle(), "SELECT " + query.relation().columns.at(0) + " FROM " + query.relation().from,
            query.relation().from_schema};
  }
  for (const Token& token : tokenize(node.text)) {
    if (token.kind == Token::Kind::kIdentifier) require_scalar_function(db_, schema_, token.unquoted());
  }
  return db_.prepare("SELECT " + node.text);
}

Value SqlCalls::call(const FormulaNode& node, Row arguments) {
  auto& [statement, result] = prepared_[&node];
  if (!statement) statement = prepare(node);
  const ViewArguments bound(arguments);
  if (node.detail == 0) statement.with(arguments);
  result.assign(statement.step() ? statement.column(0) : Value{});
  statement.reset();
  return result.get();
}

}  // namespace almanac
