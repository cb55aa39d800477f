// A window is frozen once a reading that it depends on has been deleted: it is never computed again. It may have other
// readings left, and a change to those can no longer be counted. A digest of them is noted for each such window, so
// that a change shows however it was made, and so that undoing it is enough.
//
//   readings    x   x   x | o   o   o   o   o       x deleted; | the mark
//   windows    (-------](-------](-------](--
//                frozen   frozen
//
// A window's digest is of its slice: the time from the end of the window before to its own.
#pragma once

#include <span>
#include <vector>

#include "derive/rows/deriver.h"

namespace almanac::derive {

class FrozenWindows {
 public:
  explicit FrozenWindows(Deriver& deriver) : deriver_(deriver), notes_(deriver.notes()) {}

  // After the series' mark has moved, takes the readings that are left as those that were counted: all but the ones in
  // slices that were late already, or that hold one of the `uncounted` times.
  void freeze(const SeriesPosition& series, std::span<const Instant> uncounted = {});
  // The slices whose readings have changed since, which are then noted as late. With `changed_from`, it is known that
  // nothing earlier has changed.
  std::vector<Interval> find_late(const SeriesPosition& series, Instant changed_from = kBeginning);
  // late_reading, for each slice that is noted as late and still is.
  void warn(const SeriesPosition& series, Diagnostics& diagnostics);

 private:
  // By the end of each slice that has readings.
  Digests digests_in(const SeriesPosition& series, Interval span);

  Deriver& deriver_;
  SeriesNotes& notes_;
};

}  // namespace almanac::derive
