// One read of an operator: which columns are wanted, the one source of input rows, and where warnings go.
//
// A context lasts for a statement, and has one set of arguments and parameters. As the inner side of a join,
// Operator::read() may be called many times with it, once per key: see vtab/results.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/core/diagnostics.h"
#include "engine/core/operator.h"
#include "engine/core/scan_request.h"
#include "engine/filter/filter.h"
#include "engine/runtime/statement_cache.h"
#include "engine/scan/scan_plan.h"
#include "values/interrupt_check.h"

namespace almanac {

class RowSpool;
class SpoolReader;
struct ScanServices;

// Notices sqlite3_interrupt, and keeps the host's progress handler firing.
class HostInterruptCheck : public InterruptCheck {
 public:
  explicit HostInterruptCheck(sqlite::Database db) : db_(db) {}

 private:
  void check() override;
  sqlite::Database db_;
  sqlite::Statement statement_;
};

// What a statement wants of an operator, whatever its filters.
struct ReadRequest {
  std::vector<bool> used;   // by column of the result
  std::vector<bool> named;  // the same, without what the engine needs for itself
  std::vector<OwnedValue> arguments;
  std::vector<std::optional<OwnedValue>> parameters;
  ViewOrder view_order = ViewOrder::kFree;
};

// Another operator's offer to take the result in batches, of these of its columns. An operator that can make batches
// gives all of them to the sink during read(), and returns a stream with no rows.
struct Handover {
  std::span<const std::size_t> columns;
  BatchSink sink;
};

// What almanac_explain says of one scan, or with no input of the operator itself.
struct Explanation {
  const Input* input;
  std::vector<std::string> sentences = {};
};

class ExecutionContext {
 public:
  // With every column wanted and nothing bound: for a function that runs an operator.
  // Unless `listed`, the operator's earlier warnings and trace stay.
  explicit ExecutionContext(const Operator& definition, bool listed = true);
  ExecutionContext(const Operator& definition, ReadRequest request, bool listed);

  // Does the query use this column of the result? `named` is the same, but ignores what the engine needs for itself.
  bool uses(std::size_t column) const { return request_.used[column]; }
  bool named(std::size_t column) const { return request_.named[column]; }
  // Of a table-valued function; NULL where left out.
  Value argument(std::size_t position) const { return request_.arguments[position].get(); }
  // By position in Schema::parameters. Nothing where the query has not bound it.
  std::optional<Value> parameter(std::size_t position) const;
  // During Operator::read(), what the query compares the result's columns with. It serves for checks only, since the
  // rows may be kept to answer other comparisons.
  std::span<const Filter> comparisons() const { return comparisons_; }
  // For a FilteringOperator, during Operator::read(). As always, SQLite tests each row again.
  std::vector<Filter> filters_on(std::size_t column) const;
  SortDirection order() const { return pushdown_.order; }
  void note_filtered() { statistics_.filtered = true; }
  // During Operator::read(), for a column of whose values the rows that are asked for need all: from now on no filter
  // on it reaches an input.
  void withhold_filters_on(std::size_t column);
  bool withholds_filters_on(std::size_t column) const { return withheld_columns_.contains(column); }
  // For an operator that goes through all the rows of an input itself: those that it must read and report on. They
  // begin with `columns`, which hold all of its dimensions.
  RowFilter row_filter(const Input& input, std::vector<std::size_t> columns);
  // Is this one of many reads, each for a key? Then such an operator should keep its rows in a RowSpool.
  bool is_spooling() const { return pushdown_.probing == Probing::kBySpool; }

  // These push every row into `sink`, which is the fast way. They and pull() throw if the input is gone.
  void scan(const ScanRequest& scan, const Sink& sink);
  void scan_batches(const ScanRequest& scan, const BatchSink& sink);
  // In a statement that writes, the rows are first copied to SQLite's temporary storage. Otherwise
  // `INSERT INTO t SELECT ... FROM operator_over_t` would meet its own rows, and never end.
  std::unique_ptr<RowSource> pull(const ScanRequest& scan);

  // Work that does not depend on the filters, such as indexing a table that no filter reaches: make() is called once
  // per context and `slot`, which is the address of something in the definition. Its scans must have filtered = false.
  template <class T, class Make>
  T& once(const void* slot, const Make& make) {
    std::shared_ptr<void>& kept = kept_[slot];
    if (!kept) {
      const bool wasteful = statistics_.wasteful;
      const std::int64_t found = count_findings();
      kept = std::make_shared<T>(make());
      keeps_findings_ |= count_findings() != found;
      statistics_.wasteful = wasteful;
    }
    return *static_cast<T*>(kept.get());
  }

  // Another with the same arguments, for a look ahead at rows that will be read again: nobody sees its warnings.
  ExecutionContext unlisted() const { return {definition_, request_, false}; }

  // Null unless there is one.
  const Handover* handover() const { return handover_; }
  void offer(const Handover* handover) { handover_ = handover; }
  // As scan_batches(), for rows that go on to the Handover, after which the read cannot start again.
  void scan_to_hand_over(const ScanRequest& scan, const BatchSink& sink);

  // For almanac_explain: from now on scans give no rows, and say here how they would be read.
  void explain_into(std::vector<Explanation>& explanation) { explanation_ = &explanation; }
  bool is_explaining() const { return explanation_ != nullptr; }
  // An operator's own sentence, on one of its inputs or on none.
  void explain(const Input* input, std::string sentence);

  // During Operator::read(): reads again, unseen, with the same filters. The scans that `skips` takes give no rows.
  using ScanTest = std::function<bool(const ScanPlan&)>;
  void rehearse(const ScanTest& skips) const;
  bool is_rehearsal() const { return skips_ != nullptr; }

  Diagnostics& diagnostics() { return diagnostics_; }
  InterruptCheck& interrupts() { return interrupts_; }
  StatementCache& statements() { return statements_; }
  Connection& connection() const { return definition_.connection(); }

  // For the engine: calls Operator::read(), with these filters on offer to its scans.
  std::unique_ptr<RowStream> run(Pushdown pushdown, std::span<const Filter> comparisons);
  // Did a filter reach an input in the last run?
  bool was_filtered() const { return statistics_.filtered; }
  // How many runs have gone through many rows that the filters do not select.
  int wasteful_runs() const { return earlier_wasteful_runs_ + (statistics_.wasteful ? 1 : 0); }
  // Before the same rows are read again. If once() has raised any, they would not come again, so then all stay.
  void forget_warnings();

 private:
  std::int64_t count_findings();
  ScanSituation situation(bool pulled) const;
  ScanPlan plan(const ScanRequest& scan, bool pulled);
  void hold_back() const;
  std::unique_ptr<SpoolReader> from_spool(const ScanRequest& request);
  ScanServices scan_services();
  std::unique_ptr<ScanReader> reader(const ScanRequest& scan);
  bool skips_scan(const ScanRequest& scan);

  const Operator& definition_;
  ReadRequest request_;
  Diagnostics diagnostics_;
  HostInterruptCheck interrupts_;
  StatementCache statements_;
  Pushdown pushdown_;
  std::vector<Filter> remaining_filters_;  // what it points to, once some are withheld
  std::set<std::size_t> withheld_columns_;
  std::span<const Filter> comparisons_;
  ScanStatistics statistics_;  // of the last run
  int earlier_wasteful_runs_ = 0;
  std::map<std::string, std::shared_ptr<RowSpool>> spools_;  // by their SQL; null where that fails
  std::map<const void*, std::shared_ptr<void>> kept_;
  bool keeps_findings_ = false;
  const Handover* handover_ = nullptr;
  std::vector<Explanation>* explanation_ = nullptr;
  const ScanTest* skips_ = nullptr;
};

}  // namespace almanac
