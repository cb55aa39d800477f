// The option delete_input_data_after. A reading goes when it is old enough, no definition needs it for a window to
// come, and every definition has counted it.
//
// Where another definition has not, its readings stay, and 'recount_before' in its <name>_meta asks its next run to
// take in what it has gained before that time. Where it no longer can, they stay behind the mark.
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
  // Another definition that reads the table, and its series that have counts.
  struct CountingReader {
    SeriesPointer table;
    std::vector<std::vector<OwnedValue>> keys = {};
  };

  InputPart part_at(std::size_t part) const;  // of doomed_
  Instant least_mark(const SeriesPosition& series) const;
  PartTimes needs_of_others(Instant latest_limit);
  void note_needs(CountingReader& reader, Instant latest_limit, PartTimes& needs);
  void discount_for_others() const;

  Deriver& deriver_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  ExecutionContext& context_;
  std::vector<Interval> doomed_;  // by series, then by source
  std::vector<CountingReader> readers_;
  PartTimes uncountable_;  // late readings that one of them can no longer count, and those that share their windows
};

}  // namespace almanac::derive
