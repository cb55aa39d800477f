// The option track_changes: which readings have changed since the last run.
//
// Where each reading comes from one row of one table, that table's change log gives the series and the time of each
// change. Any window may depend on any row of another table, such as one of calibration factors, and where triggers
// cannot see all that the readings depend on there is no subscription at all. Anything may then have changed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "derive/rows/deriver.h"
#include "engine/tracking/subscription.h"

namespace almanac::derive {

struct ReadingEvent {
  Instant time;
  std::size_t order;  // in which the series' readings were deleted and overwritten
  std::uint16_t source;
  RowEvent event;
};

// It lasts for one run.
class Tracking {
 public:
  explicit Tracking(Deriver& deriver);

  // Nothing where anything may have changed. Unless they are wanted `at_any_cost`, also where so many readings have
  // changed that comparing every window is cheaper than hearing of each.
  std::optional<ChangedTimes> changed_times(bool at_any_cost);
  // Roughly, of the table whose log changed_times() has read.
  std::int64_t table_rows() const { return table_rows_; }
  // Is it known what became of each reading that is gone?
  bool knows_events();
  // In order of time. Precondition: knows_events().
  std::span<const ReadingEvent> events(std::uint32_t series);
  // Of the readings that may be new or changed. Precondition: knows_events().
  std::vector<Instant> written_times(std::uint32_t series);

  // Forgets the changes up to now. With `anew`, also finds out again what the definition depends on.
  void acknowledge(bool anew = false);

 private:
  const PendingChanges& pending();
  bool exceeds_scan(std::int64_t rows_worth);
  void each_change(const std::function<void(RowEvent, const ReadingPlace&)>& visit);
  void subscribe();

  Deriver& deriver_;
  const SeriesTable& table_;
  Subscription subscription_;
  std::optional<PendingChanges> pending_;
  std::int64_t table_rows_ = 0;
  bool passed_over_ = false;  // were the changes too many to read?
  std::optional<std::vector<std::vector<ReadingEvent>>> events_;
};

}  // namespace almanac::derive
