// The one sequence of a database's database_unique stores. It is an ordinary table that belongs to none of them:
//
//   almanac_key_sequence(id, last_key)      one row
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "sqlite/database.h"

namespace almanac {

class SharedSequence {
 public:
  SharedSequence(sqlite::Database db, std::string schema) : db_(db), schema_(std::move(schema)) {}

  // Unless it exists.
  void create();
  std::int64_t last();
  // Comes before the key is stored, so that a failure between the two leaves a gap rather than a repeat.
  void advance_to(std::int64_t key);

 private:
  void prepare();

  sqlite::Database db_;
  std::string schema_;
  sqlite::Statement last_, advance_;
};

}  // namespace almanac
