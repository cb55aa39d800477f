// Tells when seeking readings through an index costs more than a scan would. Costs are in rows of a scan.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/scan/index_seeker.h"

namespace almanac::derive {

// Each call that returns false asks for a scan.
class SeekBudget {
 public:
  // For a run that has found so many series, each of which it will seek at least the ends of.
  bool allows_series(IndexSeeker& seeker, std::uint32_t count);

  // Until it is called again with nothing, seeks are for scattered changes in a table of so many rows. Otherwise they
  // are taken to go through all the series in order, each of which costs as the earlier ones did.
  void limit(std::optional<std::int64_t> table_rows);
  void start_series(std::uint32_t series, std::uint32_t count);
  bool allows_range(IndexSeeker& seeker) { return spend(seeker, kRangeCost); }
  bool allows_row(IndexSeeker& seeker) { return spend(seeker, kRowCost); }

 private:
  static constexpr std::int64_t kRowCost = 8;
  static constexpr std::int64_t kRangeCost = 32;
  static constexpr std::int64_t kSmallCost = 16'000;

  bool spend(IndexSeeker& seeker, std::int64_t cost);

  std::optional<std::int64_t> left_;  // of the limit
  std::uint32_t series_ = 0;
  std::uint32_t count_ = 1;
  std::int64_t spent_ = 0;  // since the first series
  std::int64_t next_look_ = kSmallCost;
};

}  // namespace almanac::derive
