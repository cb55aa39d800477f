// The episodes that read a series' readings or its rows, for retention and for erasing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "derive/binding/series_table.h"
#include "engine/vtab/retaining_operator.h"
#include "values/key.h"

namespace almanac::derive {

struct EpisodeReader {
  std::shared_ptr<Operator> owner;
  const RetainingOperator& episodes;
};

// Those that read one of `tables`, through any views and operators.
std::vector<EpisodeReader> episodes_on(Connection& connection, std::span<const Origin> tables);

// Keeps one operator's episodes whole while a definition deletes readings. The parts of the table and the series of the
// episodes fall into groups, by the columns that both have.
class EpisodeHold {
 public:
  // Reads the episodes. `table` is what the definition deletes from.
  EpisodeHold(EpisodeReader reader, const SeriesDefinition& definition, const Origin& table);

  // The next part that has readings, by its InputPart::values().
  void add_part(Row values);
  // Lowers the time before which each of those may lose its readings. False if none had to be.
  bool hold_back(std::span<Instant> limits) const;
  // If so, a limit may then be lowered freely. Otherwise it has to be held back again.
  bool keeps() const { return keeps_; }
  void after_deletion();

 private:
  std::uint32_t group_of(Row values, std::span<const std::size_t> positions);

  EpisodeReader reader_;
  std::unique_ptr<HeldEpisodes> held_;
  bool keeps_ = false;
  bool shares_clock_ = true;
  std::vector<std::size_t> in_part_;
  std::vector<Collation> collations_;
  KeyTable groups_;
  std::vector<std::vector<Interval>> spans_;  // by group: no cut may fall inside one. Both edges are in order
  std::vector<std::uint32_t> parts_;          // their groups
};

// Removes the kept episodes of the series `key`, whose rows have just been removed.
void erase_episodes(const SeriesTable& table, Row key);

}  // namespace almanac::derive
