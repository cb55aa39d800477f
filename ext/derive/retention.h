// The option delete_input_data_after. A reading goes when it is old enough, no definition needs it for a window to
// come, and every definition has counted it.
//
// Where another definition has not, its readings stay, and 'recount_before' in its <name>_meta asks its next run to
// take in what it has gained before that time.
#pragma once

#include <optional>
#include <vector>

#include "derive/deriver.h"
#include "derive/series_graph.h"

namespace almanac::derive {

class Retention {
 public:
  // What another definition's retention has asked of `table`, which is then forgotten.
  static std::optional<Instant> take_request(const SeriesTable& table);

  // Works out how far each series' readings may go. Precondition: the input is an ordinary table.
  Retention(Deriver& deriver, SeriesGraph& graph, ExecutionContext& context);

  // Nothing where none of them goes.
  std::optional<Instant> new_mark(std::uint32_t series) const;
  // Deletes, and moves the marks. The series must have taken in their gains: those that are left stay.
  void erase();

 private:
  Instant least_mark(const SeriesPosition& series) const;
  PartTimes needs_of_others(Instant latest_limit);
  void note_needs(const SeriesTable& reader, Instant latest_limit, PartTimes& needs);

  Deriver& deriver_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  ExecutionContext& context_;
  std::vector<Interval> doomed_;  // by series, then by source
};

}  // namespace almanac::derive
