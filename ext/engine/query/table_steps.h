// What happens to each batch of one table of a JoinTree: the rows that fail its filters are dropped, and its dimensions
// are looked up. A column is gathered only once something reads it, for the rows that are left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/core/scan_request.h"
#include "engine/query/join_tree.h"
#include "engine/query/many_to_one_join.h"
#include "engine/query/query_evaluator.h"
#include "engine/scan/batch_stage.h"

namespace almanac {

// A RowSieve, on what a node gives.
struct QuerySieve {
  NodeId node;
  RowSieve sieve;
};

// All threads share it.
struct TableSteps {
  struct SlotSource {
    std::optional<std::size_t> dimension;  // nothing for this table
    std::size_t position = 0;              // among the columns of that, or of the scan
  };

  const FlatQuery& query;
  const JoinTree& tree;
  std::vector<NodeId> wanted;
  std::optional<QuerySieve> sieve = {};
  std::vector<SlotSource> sources = {};  // by slot
  std::deque<ManyToOneJoin> joins = {};  // by dimension
};

// Gives the wanted nodes' vectors.
class TableStage : public BatchStage {
 public:
  // With a leader it is quiet.
  TableStage(const TableSteps& steps, sqlite::Database db, TableStage* leader);
  TableStage(const TableStage&) = delete;
  TableStage& operator=(const TableStage&) = delete;
  ~TableStage() override = default;

  const Batch* pass(const Batch& batch) override;
  std::size_t statements_run() const { return evaluator_.statements_run(); }
  bool is_quiet() const { return is_quiet_; }

 private:
  struct FoundRows {
    std::vector<std::uint32_t> rows;  // for each row that is left; empty until it is joined
    KeyMemory memory;
  };
  struct GatheredSlot {
    Vector values;
    std::uint64_t version = 0;
  };

  const Vector& slot(std::size_t position);
  void restart();
  bool work_on(const Batch& batch);
  bool keep_meeting(const JoinTree::Conditions& conditions);
  bool keep_sifted();
  bool keep_chosen();
  bool join(std::size_t dimension);

  const TableSteps& steps_;
  bool is_quiet_;
  std::optional<QuerySieve> sieve_;
  QueryEvaluator evaluator_;
  std::vector<FoundRows> found_;        // by dimension
  std::vector<GatheredSlot> gathered_;  // by slot

  const Batch* batch_ = nullptr;
  std::size_t size_ = 0;               // of the rows that are left
  std::vector<std::uint32_t> left_;    // their places in the batch, unless that is all of them
  std::vector<std::uint32_t> chosen_;  // places among those that are left
  std::uint64_t version_ = 0;          // of the rows that are left
  std::vector<const Vector*> keys_;
  Batch result_;
};

}  // namespace almanac
