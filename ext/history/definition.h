// The options of history, and the columns that follow from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/core/format.h"
#include "history/dimension.h"

namespace almanac::history {

// The stored table whose columns settle the attributes' types.
inline constexpr const char* kVersionsSuffix = "versions";

struct HistoryDefinition {
  const Input* input = nullptr;
  std::vector<std::size_t> input_columns;  // by attribute; then by term of order_by; then that of `deleted`
  AttributeList listed_key;                // in the order of the option business_key
  std::optional<std::size_t> updated_at;   // an attribute
  TimeFormat format;
  std::optional<std::int64_t> keep_loads;
  std::optional<CalendarDuration> max_future;
  TypeGuard retyped;  // on the input's columns whose types are no longer the stored ones
  Dimension dimension;
  // version_key, the attributes, valid_from, valid_to, is_current.
  std::vector<Column> columns;
};

OptionList history_options();
HistoryDefinition define_history(BindContext& context);
// Throws if the input has gained a column, whose past would be lost unnoticed, or has a business key whose collation is
// an application's own.
void require_loadable_input(sqlite::Database db, const HistoryDefinition& definition);

}  // namespace almanac::history
