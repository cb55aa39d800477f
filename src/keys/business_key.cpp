#include "keys/business_key.h"

#include "values/text.h"

namespace almanac {

void BusinessKey::clear() {
  fields_.clear();
  blanks_ = 0;
  encoder_.clear();
}

void BusinessKey::add(Value field) {
  if (field.is_blank()) {
    field = {};
    ++blanks_;
  } else if (rules_.trim && field.is_text()) {
    field = Value::of_text(trim(field.bytes()));
  }
  fields_.push_back(field);
  encoder_.add(field, rules_.ignore_case ? Collation::kNoCase : Collation::kBinary);
}

bool BusinessKey::read(Value json) {
  clear();
  if (!json.is_text()) return false;
  for (const Value field : reader_.read(json.bytes())) add(field);
  return width() > 0;
}

Value BusinessKey::json() {
  write_key_json(fields_, json_);
  return Value::of_text(json_);
}

}  // namespace almanac
