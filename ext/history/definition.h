// The options of history, and the columns that follow from them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/bind/bind_context.h"
#include "history/dimension.h"

namespace almanac::history {

struct Definition {
  const Input* input = nullptr;
  std::vector<std::size_t> input_columns;  // by attribute
  std::optional<std::size_t> updated_at;   // an attribute
  TimeFormat format;
  Dimension dimension;
  // version_key, the attributes, valid_from, valid_to, is_current.
  std::vector<Column> columns;
};

OptionList history_options();
Definition define_history(BindContext& context);
// Throws if the input has gained a column, whose past would be lost unnoticed.
void require_no_new_column(sqlite::Database db, const Definition& definition);

}  // namespace almanac::history
