#include "engine/formulas/sql_calls.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "aggregate/function.h"
#include "values/text.h"

namespace almanac {
namespace {

// A statement is stepped on the thread that set them, and those of nested operators come and go in between.
thread_local const ViewArguments::Lookup* current_arguments = nullptr;

void almanac_argument(const Call& call) {
  if (current_arguments == nullptr || !call[0].is_integer() || call[0].integer() > INT32_MAX) return;
  const std::int64_t position = call[0].integer();
  call.result(position < 0 ? Value::of_integer(1) : (*current_arguments)(static_cast<std::size_t>(position)));
}

}  // namespace

SqlFunction::SqlFunction(sqlite::Database db, std::string_view schema, std::string name)
    : db_(db), name_(std::move(name)) {
  const bool trusted =
      same_name(schema, "temp") || compare(db.scalar("PRAGMA trusted_schema").get(), Value::of_integer(1)) == 0;
  for (sqlite::Statement function = db.prepare("PRAGMA function_list"); function.step();) {
    if (!same_name(function.text(0), name_)) continue;
    const bool is_scalar = function.text(2) == "s";
    const std::int64_t flags = function.integer(5);
    (is_scalar ? is_scalar_ : is_aggregate_) = true;
    is_built_in_ &= function.integer(1) != 0;
    varies_ |= is_scalar && (flags & SQLITE_DETERMINISTIC) == 0;
    is_unsafe_ |= (flags & SQLITE_DIRECTONLY) != 0 || (!trusted && (flags & SQLITE_INNOCUOUS) == 0);
  }
}

void SqlFunction::require_rights() const {
  if (!is_unsafe_) return;
  throw Error("unsafe use of " + name_ + "(), which a view may not call; call it in a query around the operator");
}

void SqlFunction::require_scalar() const {
  require_rights();
  if (is_scalar_) return;
  std::vector<std::string> known;
  for (sqlite::Statement function = db_.prepare("PRAGMA function_list"); !is_aggregate_ && function.step();) {
    if (function.text(2) == "s") known.push_back(function.text(0));
  }
  for (const AggregateFunction* function : aggregate_functions()) {
    if (function->callable) known.emplace_back(function->name);
  }
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  throw Error((is_aggregate_ ? "almanac does not know the aggregate " : "there is no function ") + name_ + "; " +
              suggest(name_, known));
}

ViewArguments::ViewArguments(Row values)
    : ViewArguments(
          Lookup([values](std::size_t position) { return position < values.size() ? values[position] : Value{}; })) {}
ViewArguments::ViewArguments(Lookup lookup)
    : lookup_(std::move(lookup)), outer_(std::exchange(current_arguments, &lookup_)) {}
ViewArguments::~ViewArguments() { current_arguments = outer_; }

Function view_argument_function() {
  return {.name = "almanac_argument", .least = 1, .most = 1, .effect = Effect::kWarns, .scalar = almanac_argument};
}

}  // namespace almanac
