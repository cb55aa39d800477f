#include "history/dimension.h"

#include "keys/fields.h"
#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac::history {
namespace {

Value with_affinity(Value value, const Attribute& attribute, std::string& text) {
  if (attribute.affinity == Affinity::kNumeric) {
    value = with_numeric_affinity(value);
    return attribute.real && value.is_integer() ? Value::of_real(value.number()) : value;
  }
  if (attribute.affinity != Affinity::kText || !value.is_number()) return value;
  Digits digits;
  const Value whole = spelled_out(value, digits);
  text = whole.is_text() ? std::string(whole.bytes()) : literal(value);
  return Value::of_text(text);
}

}  // namespace

std::vector<std::size_t> Dimension::with_role(Role role) const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < attributes.size(); ++i) {
    if (attributes[i].role == role) positions.push_back(i);
  }
  return positions;
}

std::vector<std::string> Dimension::names(Role role) const {
  std::vector<std::string> found;
  for (const std::size_t i : with_role(role)) found.push_back(attributes[i].name);
  return found;
}

std::string Dimension::describe_key(Row row) const {
  std::vector<std::string> fields;
  for (const std::size_t i : with_role(Role::kBusinessKey))
    fields.push_back(attributes[i].name + " = " + describe(row[i]));
  return join(fields);
}

Row Conformer::conform(Row row) {
  bool identified = false;
  for (std::size_t i = 0; i < row_.size(); ++i) {
    const bool in_key = attributes_[i].role == Role::kBusinessKey;
    row_[i] = in_key && row[i].is_blank() ? Value{} : with_affinity(row[i], attributes_[i], texts_[i]);
    identified = identified || (in_key && !row_[i].is_null());
  }
  if (identified) return row_;
  std::vector<std::string> cells;
  for (std::size_t i = 0; i < row_.size(); ++i) cells.push_back(attributes_[i].name + " = " + describe(row[i]));
  throw Error("the business key of a row is blank (" + join(cells) + "); give it one, or leave such rows out");
}

}  // namespace almanac::history
