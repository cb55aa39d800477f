// Statements of a definition's, which run with a trigger's rights, in a trigger INSTEAD OF INSERT on a view. SQLite
// renames no table while a trigger names a missing one, so the trigger exists only while they run. The view keeps them:
//
//   WITH `almanac:body` AS (SELECT 'the statements'),
//     `almanac:table1` AS (SELECT `day` AS 'day', ..., NULL FROM `sent` AS 'sent'), ...
//   SELECT NULL AS column, ... WHERE 0
//
// The common tables pair each name in the statements with its present spelling, as in input_view.h.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "derive/binding/series_table.h"

namespace almanac::derive {

struct Outlet {
  const SeriesTable& table;
  std::string suffix;
  std::string option;                // for messages
  std::vector<std::string> columns;  // of NEW

  void create(const std::string& body) const;
  // Format 1 kept the trigger instead.
  void upgrade() const;
  // `send` is given the INSERT, with a parameter for each column.
  void open(const std::function<void(const std::string&)>& send) const;
};

}  // namespace almanac::derive
