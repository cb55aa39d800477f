// A lookup's `on`: comparisons of the table's columns with the input's, with earlier fields, or with literals.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/filter/filter.h"

namespace almanac {

struct LookupComparison {
  std::size_t column;  // of the table
  Comparison comparison;
  std::optional<std::size_t> operand = {};
  OwnedValue literal = {};  // where there is no operand
  bool is_flag = false;     // the literal is the word true or false
};

// What a lookup may know of the row that it is for: the columns of the result so far. Those are the input's, in the
// input's own places, and then the earlier fields.
class LookupOperands {
 public:
  // Precondition: the schema has the input's columns, and no field yet.
  LookupOperands(Input& input, const Schema& schema)
      : input_(input), schema_(schema), first_field_(schema.columns.size()) {}

  // Throws on an unknown name.
  std::size_t find(std::string_view name, std::string_view option) const;
  std::optional<std::size_t> field(std::string_view name) const;
  std::span<const Column> fields() const { return std::span(schema_.columns).subspan(first_field_); }
  bool is_field(std::size_t operand) const { return operand >= first_field_; }
  const Column& operator[](std::size_t operand) const {
    return is_field(operand) ? schema_.columns[operand] : input_[operand];
  }
  const Input& input() const { return input_; }

 private:
  Input& input_;
  const Schema& schema_;
  std::size_t first_field_;
};

std::vector<LookupComparison> written_comparisons(const Option& on, Input& table, const LookupOperands& operands);

// The equalities of the one foreign key between the two, in either direction. Throws if there is none, or several.
std::vector<LookupComparison> foreign_key_comparisons(sqlite::Database db, Input& table, Input& input);

}  // namespace almanac
