// The fields that identify something in a source system, under a key store's rules.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "keys/hasher.h"
#include "keys/key_json.h"
#include "values/fields.h"

namespace almanac {

struct KeyRules {
  Algorithm algorithm = Algorithm::kXxh128;
  bool trim = false;
  bool ignore_case = false;
  bool require_all_fields = false;

  bool operator==(const KeyRules&) const = default;
};

// Made once and filled many times, without allocating. It refers to the bytes of the fields that it was given.
class BusinessKey {
 public:
  explicit BusinessKey(KeyRules rules) : rules_(rules), hasher_(rules.algorithm) {}

  void clear();
  void add(Value field);
  // Replaces the fields with those of a JSON array. False if `json` is none.
  bool read(Value json);

  std::size_t width() const { return fields_.size(); }
  // Too blank to be given a key.
  bool is_blank() const { return blanks_ == width() || (rules_.require_all_fields && blanks_ > 0); }
  // Equal exactly when two business keys are the same one.
  std::string_view identity() const { return encoder_.bytes(); }

  // These last until the next call.
  Value hash() { return hasher_.hash_encoded(identity()); }
  Value json();

 private:
  KeyRules rules_;
  std::vector<Value> fields_;
  std::size_t blanks_ = 0;
  FieldEncoder encoder_;
  Hasher hasher_;
  KeyJsonReader reader_;
  std::string json_;
};

}  // namespace almanac
