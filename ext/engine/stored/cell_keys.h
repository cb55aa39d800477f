// What an operator provides so that it can be stored, and what it gets back.
//
// Storing is aggregation in two phases. The first is done in advance: rows that agree in their key columns, as they are
// spelled, are combined into a cell. The second is the operator's own, at each read: it takes each cell's key values as
// it would take a row of its input, and combines the cell's states where it would update from that row. Cells come in
// the order of their first rows. So groups, spellings, subtotals and windows are the work of the same code, stored or
// not.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/aggregation/argument_reader.h"

namespace almanac {

// The columns of one input that the operator looks at itself. A key has the values of the dimensions and then of
// the others.
struct CellColumns {
  std::vector<std::size_t> dimensions;
  // Its values count only by their class, such as their month.
  std::optional<std::size_t> time;
  std::vector<std::size_t> others;  // of which a group keeps its first value
  bool keeps_time = false;          // does a stored key end with the time, as it is spelled?

  std::size_t width() const { return dimensions.size() + others.size(); }
  std::size_t stored_width() const { return width() + (keeps_time ? 1 : 0); }
  // A scanned row begins with the key, and has the time after it.
  LeadingColumns leading() const {
    LeadingColumns all{dimensions, dimensions.size()};
    all.columns.insert(all.columns.end(), others.begin(), others.end());
    if (time) all.columns.push_back(*time);
    return all;
  }
};

// Is each row of the input checked against all those before it, as for sum_once?
inline bool checks_across_rows(const MeasureSet& measures, std::size_t input) {
  return std::ranges::any_of(measures.calls(), [&](const AggregateCall& call) {
    return call.input == input && call.function->key == AggregateFunction::Key::kIdentity;
  });
}

struct CellTime {
  std::int64_t time_class;  // equal for values that the operator treats alike, and not negative
  Time time;
};

// Reads the time in a row of the reader's batch. Nothing for a row that does not count.
using TimeReader = std::function<std::optional<CellTime>(Value cell, ArgumentReader& reader, std::size_t row)>;

// Takes a cell: its key, its time class or 0, and what Aggregation::serialize() wrote.
using CellSink = std::function<void(Row key, std::int64_t time_class, std::string_view states)>;

// In place of a scan. `input` is a position among those of the measures.
class CellSource {
 public:
  virtual ~CellSource() = default;
  // These two go by all rows, also those that the query or a slicer rules out. The first gives each class once or
  // twice.
  virtual std::vector<std::int64_t> time_classes(std::size_t input) = 0;
  virtual void for_each_kept_time(std::size_t input, const std::function<void(Value)>& visit) = 0;
  // Is it worth heeding each filter of this read? Not once a join has probed for several keys.
  virtual bool is_selective() const = 0;
  // Says that the next feed() need give only the time classes from `least` to `greatest`.
  virtual void limit_times(std::size_t input, std::int64_t least, std::int64_t greatest) = 0;
  // The cells that the query's filters admit.
  virtual void feed(std::size_t input, const CellSink& sink) = 0;
};

}  // namespace almanac
