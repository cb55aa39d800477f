// What one scan fetches, in which order, and which of the query's filters go with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/plan/filter.h"
#include "engine/scan/scan_request.h"
#include "engine/scan/statement_cache.h"

namespace almanac {

// How a view is scanned where the operator does not ask for its order. An index, a filter or a shorter column list
// changes the order in which SQLite gives a view's rows, so keeping it means reading all of the view.
enum class ViewOrder : std::uint8_t {
  kFree,
  kWatched,  // free, until the rows show that the order matters: see OrderMatters
  kKept,
};

// What the query offers to the scans of one read.
struct Pushdown {
  std::span<const Filter> filters = {};
  bool must_seek = false;  // they are worth passing on only to an index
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
  std::size_t width;                      // of the rows that the operator asked for
  std::size_t batch_rows;                 // of a full batch
  std::vector<std::string> columns;       // in SQL: those, then the traced ones, then any that only keep a view's order
  std::vector<std::string> traced = {};   // their names
  std::vector<std::size_t> watched = {};  // positions of untyped dimensions
  std::optional<std::vector<Collation>> grouped_by = {};

  std::string from = {};
  std::string where = {};              // with its keyword, or empty
  std::vector<Value> parameters = {};  // they point into the request and the filters
  std::string order_by = {};           // likewise

  // May the rows come in whatever order SQLite feeds them to an aggregate, from `from` without its indexes if it is a
  // rowid table?
  bool pushable = false;
  ScanStatistics expected = {};

  std::string select() const;
};

// Throws if the input is gone.
ScanPlan plan_scan(const ScanRequest& request, const ScanSituation& situation, StatementCache& statements);

}  // namespace almanac
