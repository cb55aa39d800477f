// Goes through one table of a JoinTree: reads its dimensions, each in the same way, and then scans it through its
// steps.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "engine/query/table_steps.h"
#include "engine/scan/scan_source.h"

namespace almanac {

class JoinedTable {
 public:
  // Opens the table's scan. The first two must outlive this object. `typed` is as in ScanRequest. The sieve is applied
  // to the one table that it reads, if there is one.
  JoinedTable(const FlatQuery& query, const JoinTree& tree, std::vector<NodeId> wanted, bool typed,
              std::optional<QuerySieve> sieve, const ScanServices& services);

  // Is there no faster way to the table's rows than SQL?
  bool reads_through_sql() const { return reads_through_sql_; }
  // Throws if one has two rows for a key.
  void load_dimensions();
  // Gives batches of the wanted nodes.
  void read(const BatchSink& sink);

  // From now on, read() throws this before it gives any row, if the first batch takes a statement for nearly each row.
  struct LeansOnSql {};
  void refuse_to_lean_on_sql() { may_refuse_ = true; }

 private:
  std::vector<std::size_t> assign_slots();
  void open(const std::vector<std::size_t>& columns, bool typed);
  void load(std::size_t dimension);

  const FlatQuery& query_;
  const JoinTree& tree_;
  std::optional<QuerySieve> sieve_;
  bool may_refuse_ = false;
  ScanServices services_;
  TableSteps steps_;
  std::vector<std::vector<NodeId>> supplied_;  // by dimension
  std::vector<Filter> hints_;
  std::unique_ptr<ScanReader> reader_;
  bool reads_through_sql_ = false;
};

}  // namespace almanac
