#include "keys/key_options.h"

#include <cstdint>

namespace almanac {

OptionList key_store_options() {
  return {
      {"key_type", "auto_increment (default), database_unique or guid"},
      {"first", "The first auto_increment key; default 1"},
      {"increment", "The step between auto_increment keys, which may be negative; default 1"},
      {"data_type", "The range of auto_increment keys: bigint (default), int, smallint or tinyint"},
      {"algorithm", "How business keys are hashed, as in hash_fields_with; default xxh128"},
      {"require_all_fields", "Give no key to a business key with any blank field"},
      {"trim", "Ignore white space around text fields"},
      {"ignore_case", "Ignore the case of ASCII letters"},
      {"unknown_key", "What the functions return in place of NULL"},
  };
}

KeyRules key_rules(const Options& options) {
  return {.algorithm = algorithm_named(options.text("algorithm", "xxh128")),
          .trim = options.boolean("trim", false),
          .ignore_case = options.boolean("ignore_case", false),
          .require_all_fields = options.boolean("require_all_fields", false)};
}

KeyType key_type(const Options& options) {
  using enum KeyType::Kind;
  KeyType type;
  type.kind = options.choice<KeyType::Kind>(
      "key_type", {{"auto_increment", kAutoIncrement}, {"database_unique", kDatabaseUnique}, {"guid", kGuid}},
      kAutoIncrement);
  for (const char* name : {"first", "increment", "data_type"}) {
    const Option* option = options.find(name);
    if (option != nullptr && type.kind != kAutoIncrement)
      option->fail("it is for key_type=auto_increment; leave it out");
  }
  type.integers = options.choice<IntegerType>(
      "data_type", {{"bigint", kBigInt}, {"int", kInt}, {"smallint", kSmallInt}, {"tinyint", kTinyInt}}, kBigInt);
  type.first = options.integer("first", INT64_MIN, INT64_MAX, 1);
  type.increment = options.integer("increment", INT64_MIN, INT64_MAX, 1);
  if (type.increment == 0) options.required("increment").fail("every key would be the same; give another step");
  if (!type.is_guid() && !type.admits(Value::of_integer(type.first))) {
    options.required("first").fail("it is outside data_type " + type.integers.describe() + "; change one of them");
  }
  return type;
}

OwnedValue unknown_key_of(const Options& options, const KeyType& type) {
  const Option* option = options.find("unknown_key");
  if (option == nullptr) return {};
  return type.is_guid() ? option->value() : OwnedValue(Value::of_integer(option->integer(INT64_MIN, INT64_MAX)));
}

}  // namespace almanac
