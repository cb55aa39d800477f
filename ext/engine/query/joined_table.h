// Goes through one table of a JoinTree: scans it, drops the rows that fail its filters, and looks up its dimensions,
// which are read in the same way first. A column is gathered only once something reads it, for the rows that are left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/query/join_tree.h"
#include "engine/query/many_to_one_join.h"
#include "engine/query/query_evaluator.h"
#include "engine/scan/scan_source.h"

namespace almanac {

// A RowSieve, on what a node gives.
struct QuerySieve {
  NodeId node;
  RowSieve sieve;
};

class JoinedTable {
 public:
  // Opens the table's scan. The first two must outlive this object. `typed` is as in ScanRequest. The sieve is applied
  // to the one table that it reads, if there is one.
  JoinedTable(const FlatQuery& query, const JoinTree& tree, std::vector<NodeId> wanted, bool typed,
              std::optional<QuerySieve> sieve, const ScanServices& services);
  JoinedTable(const JoinedTable&) = delete;
  JoinedTable& operator=(const JoinedTable&) = delete;
  ~JoinedTable() = default;

  // Is there no faster way to the table's rows than SQL?
  bool reads_through_sql() const { return reads_through_sql_; }
  // Throws if one has two rows for a key.
  void load_dimensions();
  // Gives the wanted nodes' vectors, for each batch that has rows left.
  void read(const std::function<void(std::size_t rows, Vectors)>& sink);

  // From now on, read() throws this before it gives any row, if the first batch takes a statement for nearly each row.
  struct LeansOnSql {};
  void refuse_to_lean_on_sql() { may_refuse_ = true; }

 private:
  struct LoadedDimension {
    const JoinTree& tree;
    std::vector<std::size_t> slots = {};  // that it supplies
    std::optional<ManyToOneJoin> join = {};
    std::vector<std::uint32_t> rows = {};  // for each row that is left; empty until it is joined
  };
  struct SlotSource {
    LoadedDimension* dimension = nullptr;  // null for this table
    std::size_t position = 0;              // among the columns of that, or of the scan
    Vector gathered;
    std::uint64_t version = 0;
  };

  std::vector<std::size_t> assign_slots();
  void open(const std::vector<std::size_t>& columns, bool typed);
  void load(LoadedDimension& dimension);
  const Vector& slot(std::size_t position);
  void restart();
  bool work_on(const Batch& batch);
  bool keep_meeting(const JoinTree::Conditions& conditions);
  bool keep_chosen();
  bool join(LoadedDimension& dimension);
  void choose(const JoinTree::Conditions& conditions);

  const FlatQuery& query_;
  const JoinTree& tree_;
  std::vector<NodeId> wanted_;
  std::optional<QuerySieve> sieve_;
  bool sifts_here_;
  bool may_refuse_ = false;
  ScanServices services_;
  std::deque<LoadedDimension> dimensions_;
  std::vector<SlotSource> sources_;  // by slot
  std::vector<Filter> hints_;
  std::unique_ptr<ScanReader> reader_;
  bool reads_through_sql_ = false;
  QueryEvaluator evaluator_;

  const Batch* batch_ = nullptr;
  std::size_t size_ = 0;               // of the rows that are left
  std::vector<std::uint32_t> left_;    // their places in the batch, unless that is all of them
  std::vector<std::uint32_t> chosen_;  // places among those that are left
  std::uint64_t version_ = 0;          // of the rows that are left
  std::vector<const Vector*> vectors_;
};

}  // namespace almanac
