// The companion view <operator>:input, which is a stored format. Its record lists what the definition used:
//
//   SELECT `a` AS `a`, ..., (expression) AS `almanac:computed1`, ..., rowid AS `almanac:order1` FROM source
//
// These are the used columns of a table, and all those of a view or query, since leaving some out could change its
// order. The record stands in a common table, and the rest of the view is one of:
//
//   WITH `almanac:source` AS (record) SELECT NULL                       the source is read directly
//   WITH `almanac:source` AS (record) SELECT * FROM `almanac:source`    it holds SQL of the user's, so it is read
//   WITH `almanac:source` AS (record, with no FROM) SELECT *, ...       the same, where a column has no lasting name
//
// ALTER TABLE renames the tables and columns in a common table that nothing uses, but passes over its errors. So the
// first form follows renames, and yet stops no statement while its table is gone or its module is not loaded.
//
// Up to release 0.2 the view was the bare record, which could also hold a WHERE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "sqlite/database.h"

namespace almanac {

// The name of the companion view of the input at `position`, counted from 0.
std::string input_view_name(const std::string& operator_name, std::size_t position);

struct InputView {
  enum class Form : std::uint8_t { kUnread, kRead, kOwnQuery, kBare };
  Form form = Form::kUnread;
  std::string record;
  std::string own_query = {};

  // The record is empty if the view is missing.
  static InputView load(sqlite::Database db, const std::string& schema, const std::string& name);
  // What follows CREATE VIEW name AS.
  std::string sql() const;
};

}  // namespace almanac
