// A scan goes one way: the operator makes a ScanRequest, plan_scan() turns it into a ScanPlan, and a ScanReader
// delivers the rows and leaves ScanStatistics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/core/batch_sink.h"
#include "values/time.h"
#include "vector/batch.h"

namespace almanac {

// Tells by one column which rows the operator will ignore, such as those outside a report's range of time. A reader may
// leave them out, before a join or before it reads their other columns, but need not.
struct RowSieve {
  std::size_t position;  // in a scanned row
  // Takes those rows out of `rows`. It raises nothing and never calls SQLite. Each thread needs its own copy, which
  // must be made while the original is not in use.
  std::function<void(const Vector& cells, std::vector<std::uint32_t>& rows)> sift;
};

struct ScanRequest {
  const Input& input;
  std::vector<std::size_t> columns;  // the values of each row; one may be listed twice

  // Does the result depend on input order? A table's rows come in that order anyway. Saying so makes a view's do too,
  // at the price that no filter reaches it.
  bool ordered = false;
  // Apply the query's filters that Column::filters lead to this input.
  bool filtered = true;
  // Sort by these input columns first, with SQLite's sorter. Ties stay in input order.
  std::vector<std::size_t> sort = {};
  // Does the operator gain by batches whose vectors are not tagged?
  bool typed = false;
  std::optional<RowSieve> sieve = {};

  // The operator's own SQL on Input::relation(), which every row must meet, and the values of its ?1, ?2, ...
  std::string condition = {};
  std::vector<OwnedValue> condition_values = {};
  // For SuppliedRows. Does the operator only seek the first and last day? And with which days, each as its midnight in
  // UTC, or with which periods under a day do its windows end?
  bool for_extent = false;
  std::optional<std::vector<Instant>> last_periods = {};
};

// Takes one row, whose bytes last until it returns.
using Sink = std::function<void(Row)>;

// Delivers the rows of one scan, once, by either call. It may cut them into batches as it likes.
class ScanReader {
 public:
  virtual ~ScanReader() = default;
  virtual void read_rows(const Sink& sink) = 0;
  virtual void read_batches(const BatchSink& sink) = 0;
};

// Input rows one at a time, for an operator that streams.
class RowSource {
 public:
  virtual ~RowSource() = default;
  // The row lasts until the next call. Null at the end, and ever after.
  virtual const Value* next() = 0;
  // Starts again, if the rows were copied to temporary storage and this is the first time.
  virtual bool rewind() = 0;
};

struct ScanStatistics {
  bool filtered = false;  // did a filter of the query reach an input?
  bool wasteful = false;  // did a scan go through many rows that the filters do not select?
};

}  // namespace almanac
