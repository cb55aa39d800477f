// How much of its tables a cache is to read for a refresh, and how it shares the file meanwhile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "engine/stored/work_limit.h"
#include "engine/tracking/subscription.h"

namespace almanac {

// While it lives, the connection sees no commit of another in the schema: a statement that has given a row keeps its
// transaction open.
sqlite::Statement hold_snapshot(sqlite::Database db, const std::string& schema);

// For a step of a refresh that has left the write lock. The caller has not asked to compete for it a second time, so
// whatever its busy timeout, the step is tried again for some seconds.
void retry_while_busy(const std::function<void()>& step);

struct RowidRange {
  std::optional<std::int64_t> above;
  std::optional<std::int64_t> up_to = {};

  // SQL; empty for all rows.
  std::string condition(const std::string& rowid) const;
};

class RefreshScope {
 public:
  // For a read, or under the write lock.
  explicit RefreshScope(WorkLimit work = {}) : limit(std::move(work)) {}
  // Outside it. Rows above the marks of `successor` are left to the next refresh.
  RefreshScope(sqlite::Database db, std::string schema, const Subscription& successor);

  // Has `scan` read the table's rows above `floor`. Outside the write lock that happens in slices, between which others
  // can commit even with a rollback journal; so all other reading of the tables must come first.
  void scan_above(const Origin& table, std::optional<std::int64_t> floor,
                  const std::function<void(const RowidRange&)>& scan);

  WorkLimit limit;

 private:
  void renew_snapshot();

  std::optional<sqlite::Database> db_;
  std::string schema_;
  sqlite::Statement snapshot_;
  PendingChanges successor_;
};

}  // namespace almanac
