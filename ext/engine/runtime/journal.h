// The rows of almanac_warnings and almanac_trace.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "values/value.h"

namespace almanac {

enum class WarningKind : std::uint8_t {
  kNonNumeric,
  kUnreadable,
  kConflictingValue,
  kBlankTime,
  kInvertedInterval,
  kOverlap,
  kFutureTime,
  kMissingSource,
  kLateReading,
  kPartialPeriod,
  kPeriodAsDate,
  kAmbiguousPeriod,
  kSuppressed,
  // The rest are advice, and no errors under checks=strict.
  kSimilarLabels,
  kStaleRow,
  kDeletedReading,
  kRepeatedHour,
  kEarlyReading,
  kLongGap,
};

std::string_view keyword(WarningKind kind);

struct Warning {
  std::int64_t id;
  WarningKind kind;
  std::string column;
  std::string row_key;
  OwnedValue value;
  std::string message;
  std::size_t tally;  // position in Findings::tallies
  bool deleted = false;
};

struct TraceRow {
  std::int64_t id;
  bool entering;
  std::int64_t number;
  std::string row;
  bool deleted = false;
};

// What one read of one operator found.
struct Findings {
  struct Tally {
    WarningKind kind;
    std::string column;
    std::int64_t occurrences = 0;
  };
  std::vector<Tally> tallies;
  std::vector<Warning> warnings;
  std::vector<TraceRow> trace;
};

struct Journal {
  static constexpr std::size_t kMostRows = 10'000;

  // By operator or function. A read holds on to its own, which a later read replaces here.
  std::map<std::string, std::shared_ptr<Findings>> latest;
  std::int64_t last_id = 0;
  bool has_tripwire = false;
};

}  // namespace almanac
