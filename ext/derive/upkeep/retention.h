// The option delete_input_data_after. A reading goes when it is old enough, no definition needs it for a window to
// come, it is in no episode that is under way, and every definition has counted its present value. Where one no longer
// can, it stays behind the mark.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "derive/upkeep/episode_readers.h"
#include "derive/upkeep/series_run.h"

namespace almanac::derive {

class Retention {
 public:
  // Calls work() with a run of that definition, which has caught up.
  using WithRun = std::function<void(const SeriesPointer& table, const std::function<void(SeriesRun&)>& work)>;

  // Works out how far `run`, which has advanced, lets each series' readings go. Precondition: its input can_expire().
  Retention(SeriesRun& run, SeriesGraph& graph);

  // Has each other definition that reads the table count what may go, and holds back what it still needs, and
  // what an episode does.
  void ask_others(const WithRun& with_run);
  // Deletes, and moves the marks.
  void erase();

 private:
  InputPart part_at(std::size_t part) const;  // of doomed_
  // kBeginning where none of the series' readings goes.
  Instant new_mark(std::uint32_t series) const;
  bool reads_input_directly(const SeriesTable& other) const;
  bool shares_readings(const SeriesGraph::SeriesNode& node) const;
  void note_needs(SeriesRun& other, Instant latest_limit, PartTimes& needs);
  void spare_episodes();
  void delete_readings();

  SeriesRun& run_;
  Deriver& deriver_;
  const SeriesDefinition& definition_;
  SeriesGraph& graph_;
  std::vector<Origin> tables_;  // the input, and where its rows lie if it is a derive_series
  std::uint32_t series_count_;
  std::vector<Interval> doomed_;  // by series, then by source
  std::vector<SeriesPointer> others_;
  std::vector<EpisodeHold> episodes_;
  PartTimes uncountable_;  // readings that some definition can no longer count, and those that share their windows
};

}  // namespace almanac::derive
