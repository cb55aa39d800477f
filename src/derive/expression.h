// The options value, where, start_date and end_date, made ready to evaluate. The aggregates of `value` that almanac
// knows become measures, whose arguments are formulas on one reading. What is left is SQL that a view can hold. A view
// has no parameters, so ? becomes a column or a function's call. Views keep this text, so it is a stored format.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "derive/value_rules.h"
#include "measures/formulas.h"

namespace almanac::derive {

inline constexpr std::string_view kValueAlias = "datum_value";
inline constexpr std::string_view kTimeAlias = "datum_utc_dt";
inline constexpr std::size_t kMostOtherColumns = 64;

// The slots of a formula on one reading.
inline constexpr std::size_t kValueSlot = 0;
inline constexpr std::size_t kTimeSlot = 1;
inline constexpr std::size_t kFirstColumnSlot = 2;
inline constexpr std::size_t kFirstQuerySlot = kFirstColumnSlot + kMostOtherColumns;

struct ValueExpression {
  std::string sql;                     // in parentheses; measure i is almanac_argument(i)
  std::optional<std::size_t> measure;  // set where the expression is that measure and nothing else
  bool has_measures = false;
  bool aggregates_columns = false;  // is one of them an aggregate of SQL's, of more than the reading as it is?
  bool weighted = false;
  bool is_count = false;
  std::vector<std::string> bare_names;  // outside the measures, that may be columns of d
};

// What one definition's expressions share.
struct ValueProgram {
  // Release 0.1 took only the plain aggregates of ? as measures, and its view of the values counts on that.
  bool first_release = false;
  bool leaves_aggregates = false;  // is sum, avg or one of their kin left to SQL?
  bool calls_namesakes = false;    // or a function that only shares its name with a measure?
  bool is_scalar = true;           // is what is left to SQL free of subqueries and window functions?

  std::vector<ValueExpression> expressions;
  std::optional<NodeId> where;
  Formulas formulas;
  std::vector<std::string> queries;   // SQL on d, for the slots from kFirstQuerySlot
  std::vector<std::size_t> compared;  // slots whose collation matters
};

class ValueCompiler {
 public:
  // The slot of the input's column of that name, which from then on is among those of d. Where there is none: nothing,
  // or an error if the name was written as d.name.
  using FindColumn = std::function<std::optional<FormulaNode>(const std::string& name, bool qualified)>;

  ValueCompiler(ValueProgram& program, std::vector<WindowMeasure>& measures, FindColumn find_column);

  void add_value(std::string_view expression);
  void set_where(std::string_view condition);

 private:
  ValueExpression split_value(std::string_view expression, bool keeps_extremes);
  std::optional<WindowMeasure> measure_of(std::string_view call, bool in_subquery);
  std::optional<WindowMeasure> aggregate_of(const Syntax& call, const std::string& written, bool in_subquery);

  ValueProgram& program_;
  std::vector<WindowMeasure>& measures_;
  FindColumn find_column_;
};

struct DateExpression {
  std::string sql;                // in parentheses; ? is derive_series_argument(0)
  std::optional<Duration> shift;  // set where the expression adds a fixed length to ? and nothing else
};

DateExpression rewrite_date(std::string_view expression);

// Does the SQL have a subquery, or IN with a table?
bool reads_tables(std::string_view sql);

}  // namespace almanac::derive
