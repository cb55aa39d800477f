// What one scan fetches, in which order, and which of the query's filters go with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/scan_request.h"
#include "engine/filter/filter.h"
#include "engine/filter/row_filter.h"
#include "engine/runtime/statement_cache.h"

namespace almanac {

// How a view is scanned where the operator does not ask for its order. An index, a filter or a shorter column list
// changes the order in which SQLite gives a view's rows, so keeping it means reading all of the view.
enum class ViewOrder : std::uint8_t {
  kFree,
  kWatched,  // free, until the rows show that the order matters: see OrderMatters
  kKept,
};

// How the filters of a read are served.
enum class Probing : std::uint8_t {
  kByScan,   // at any price
  kByIndex,  // many keys may follow, so a scan holds the filters back unless an index serves them
  kBySpool,  // likewise, but each input is kept in memory and indexed there
};

// For a SortingOperator.
enum class SortDirection : std::uint8_t { kAny, kAscending, kDescending };

class Tripwire;

// What the query offers to the scans of one read.
struct Pushdown {
  std::span<const Filter> filters = {};
  Probing probing = Probing::kByScan;
  Tripwire* tripwire = nullptr;  // to be set where an equality is held back
  SortDirection order = SortDirection::kAny;
};

struct ScanSituation {
  const Schema& schema;
  Pushdown pushdown;
  ViewOrder view_order;
  std::size_t batch_rows;
  bool traced;  // does almanac_trace want the rows?
  bool pulled;
};

struct ScanPlan {
  const Relation& relation;
  std::size_t width;                 // of the rows that the operator asked for
  std::size_t batch_rows;            // of a full batch
  std::vector<std::string> columns;  // in SQL: those, the tested and the traced ones, and any that keep a view's order
  std::size_t tested = 0;            // how many only `row_filter` needs
  std::vector<std::string> traced = {};   // their names
  std::vector<std::size_t> watched = {};  // positions of untyped dimensions
  bool typed = false;
  std::optional<RowSieve> sieve = {};

  std::string from = {};
  std::string where = {};              // with its keyword, or empty
  std::vector<Value> parameters = {};  // they point into the request and the filters
  std::string order_by = {};           // likewise
  RowFilter row_filter = {};           // for the rows that the SQL gives
  bool holds_back = false;             // does the scan give rows that an equality of the query rules out?

  // May the rows come in whatever order SQLite feeds them to an aggregate, from `from` without its indexes if it is a
  // rowid table?
  bool pushable = false;
  ScanStatistics expected = {};
  bool sorted = false;   // by columns, before the input's order
  bool repeats = false;  // may the same scan follow for many keys?

  // The caller drops each row that fails one of these, so a reader may pass over it. Their columns are positions in
  // `columns`, and their values are compared with the cells as they are, by compare().
  std::vector<Filter> hints = {};

  std::string select() const;
  // Does it ask for the same `width` columns of every row of an ordinary table, in the table's own order?
  bool reads_whole_table() const;
};

// Throws if the input is gone.
ScanPlan plan_scan(const ScanRequest& request, const ScanSituation& situation, StatementCache& statements);

}  // namespace almanac
