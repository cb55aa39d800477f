// Which of a query's constraints a model takes, and how they travel from planning to reading.
//
// A condition on a field that is not grouped changes the measures, so SQLite must hand over each one, and test none
// again. Whether a field is grouped shows only when the query runs, if the argument is bound. So all are taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/vtab/operator_table.h"
#include "model/question.h"

namespace almanac::model {

// For Module::plan.
bool plan_question(const OperatorTable& table, sqlite3_index_info& info);

class QuestionPlan {
 public:
  // `text` is what plan_question() wrote, and must outlive this object.
  QuestionPlan(sqlite::Database db, const Schema& declared, std::string_view text);

  std::string_view text() const { return text_; }
  // The start of the text, which is the same whatever is bound to the statement.
  std::string_view identity() const { return text_.substr(0, text_.find('|') + 1); }
  // May the query use this column of the Schema? It certainly does if is_told() too.
  bool may_use(std::size_t column) const;
  bool is_told(std::size_t column) const { return column + declared_.leading_columns() < kToldColumns; }

  // By position in Schema::parameters, and then period_type. Nothing for one that is not given.
  std::vector<std::optional<OwnedValue>> arguments(sqlite::Arguments values) const;
  FieldConditions conditions(const ModelDefinition& model, sqlite::Arguments values) const;

 private:
  static constexpr std::size_t kToldColumns = 63;

  struct TakenConstraint {
    std::size_t declared_column;
    FieldCondition::Kind kind;
    Collation collation;
    bool is_literal;
  };

  bool mentions_collation() const;

  sqlite::Database db_;
  const Schema& declared_;
  std::string_view text_;
  std::uint64_t used_ = 0;
  std::vector<TakenConstraint> taken_;
};

}  // namespace almanac::model
