#include "history/dimension.h"

#include <array>
#include <cassert>
#include <utility>

#include "values/error.h"
#include "values/fields.h"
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

void Dimension::add(Attribute attribute) {
  const std::array lists{&key, &type0, &type1, &type2, &own_time};
  lists[static_cast<std::size_t>(attribute.role)]->push_back(attributes.size());
  attributes.push_back(std::move(attribute));
  key_by_name = key;
  std::ranges::sort(key_by_name, {}, [&](std::size_t i) { return to_lower(attributes[i].name); });
}

std::string_view Dimension::identity(Row row, FieldEncoder& encoder) const {
  encoder.clear();
  for (const std::size_t i : key_by_name) encoder.add(row[i], attributes[i].collation);
  return encoder.bytes();
}

std::vector<std::string> Dimension::key_names() const {
  std::vector<std::string> names;
  for (const std::size_t i : key) names.push_back(attributes[i].name);
  return names;
}

std::string Dimension::describe_key(Row row) const {
  std::vector<std::string> fields;
  for (const std::size_t i : key) fields.push_back(attributes[i].name + " = " + describe(row[i]));
  return join(fields);
}

std::string Dimension::describe_time(Instant instant) const {
  TimeWriter writer;
  if (!local_times || encoding != TimeEncoding::kText)
    return describe(writer.write(instant, Precision::kDay, encoding));
  return "'" + std::string(writer.write(instant, Precision::kSecond, encoding).bytes()) + "Z'";
}

Row Conformer::conform(Row row) {
  assert(row.size() >= row_.size());
  bool identified = false;
  for (std::size_t i = 0; i < row_.size(); ++i) {
    const bool in_key = attributes_[i].role == AttributeRole::kBusinessKey;
    row_[i] = in_key && row[i].is_blank() ? Value{} : with_affinity(row[i], attributes_[i], texts_[i]);
    identified = identified || (in_key && !row_[i].is_null());
  }
  if (identified) return row_;
  std::vector<std::string> cells;
  for (std::size_t i = 0; i < row_.size(); ++i) cells.push_back(attributes_[i].name + " = " + describe(row[i]));
  throw Error("the business key of a row is blank (" + join(cells) + "); give it one, or leave such rows out");
}

std::optional<bool> truth_of(Value cell) {
  if (cell.is_blank()) return false;
  if (cell.is_text()) cell = with_numeric_affinity(Value::of_text(trim(cell.bytes())));
  if (cell.is_number()) return cell.number() != 0;
  if (!cell.is_text()) return std::nullopt;
  const auto is_word = [&](std::string_view word) { return same_name(cell.bytes(), word); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y"}, is_word)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n"}, is_word)) return false;
  return std::nullopt;
}

}  // namespace almanac::history
