// Tracking by value: some cells of each row that comes, changes or goes, in <operator>_changes. The triggers are
// <operator>_inserted, _updated, _deleted and _replaced. All five are a stored format.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/execution/execution_context.h"
#include "engine/tracking/change_triggers.h"

namespace almanac {

class ValueLog {
 public:
  static constexpr const char* kSuffix = "changes";
  static constexpr std::array kTriggers{"inserted", "updated", "deleted", "replaced"};

  // `columns` are those of the log.
  ValueLog(sqlite::Database db, Identity owner, std::vector<std::string> columns)
      : db_(db), owner_(std::move(owner)), columns_(std::move(columns)) {}

  void create() const;
  // Makes the triggers, in place of any that there are. `table` must be an ordinary table.
  void attach(const Origin& table, const ChangeTriggers::Describe& describe) const;
  // The name of a trigger that is not on `table`; empty if all are.
  std::string missing_trigger(const std::optional<Origin>& table) const;

  void read(const Sink& sink) const;
  void clear() const;

 private:
  std::string log_sql() const;

  sqlite::Database db_;
  Identity owner_;
  std::vector<std::string> columns_;
};

}  // namespace almanac
