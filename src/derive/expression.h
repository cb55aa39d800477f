// The options value, start_date and end_date, rewritten as SQL that a view can hold. A view has no parameters, so ?
// becomes a column or a call of derive_series_argument(). Views keep this text, so it is part of the stored format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "derive/recipe.h"

namespace almanac::derive {

inline constexpr std::string_view kValueAlias = "datum_value";
inline constexpr std::string_view kTimeAlias = "datum_utc_dt";

struct ValueExpression {
  // A name that may be a column of the readings, d.
  struct Name {
    std::string name;
    bool qualified;  // written as d.name
  };

  std::string sql;                     // in parentheses; measure i is derive_series_argument(i)
  std::optional<std::size_t> measure;  // set where the expression is that measure and nothing else
  bool has_measures = false;
  bool weighted = false;
  std::vector<Name> names;
};

// Appends the aggregates that need no SQL to `measures`.
ValueExpression rewrite_value(std::string_view expression, std::vector<Measure>& measures);

struct DateExpression {
  std::string sql;                // in parentheses; ? is derive_series_argument(0)
  std::optional<Duration> shift;  // set where the expression adds a fixed length to ? and nothing else
};

DateExpression rewrite_date(std::string_view expression);

}  // namespace almanac::derive
