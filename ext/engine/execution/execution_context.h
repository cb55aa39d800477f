// One read of an operator: which columns are wanted, the one source of input rows, and where warnings go.
//
// A read lasts for a statement. As the inner side of a join, Operator::read() may be called many times with the same
// ExecutionContext, once per key, if an index of every input that it scans serves the filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/execution/diagnostics.h"
#include "engine/plan/filter.h"
#include "engine/table/operator.h"
#include "values/batch.h"
#include "values/interrupt_check.h"

namespace almanac {

// Takes one row, whose bytes last until it returns.
using Sink = std::function<void(Row)>;
// Takes the next rows, which last until it returns.
using BatchSink = std::function<void(const Batch&)>;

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

// Notices sqlite3_interrupt, and keeps the host's progress handler firing.
class HostInterruptCheck : public InterruptCheck {
 public:
  explicit HostInterruptCheck(sqlite::Database db) : db_(db) {}

 private:
  void check() override;
  sqlite::Database db_;
  sqlite::Statement statement_;
};

class ExecutionContext {
 public:
  // With every column wanted and no filter: for a function that runs an operator.
  // Unless `listed`, the operator's earlier warnings and trace stay.
  explicit ExecutionContext(const Operator& definition, bool listed = true);

  // Does the query use this column of the result? `named` is the same, but ignores what the engine needs for itself.
  bool uses(std::size_t column) const { return used_[column]; }
  bool named(std::size_t column) const { return named_[column]; }
  // Of a table-valued function; NULL where left out.
  Value argument(std::size_t position) const { return arguments_[position].get(); }

  // Pushes every row into `sink`. The fast way. This and pull() throw if the input is gone.
  void scan(const ScanRequest& scan, const Sink& sink);
  void scan_batches(const ScanRequest& scan, const BatchSink& sink);
  // In a statement that writes, the rows are first copied to SQLite's temporary storage.
  std::unique_ptr<RowSource> pull(const ScanRequest& scan);

  // Work that does not depend on the filters, such as indexing a table that no filter reaches: make() is called once
  // per read and `slot`, which is the address of something in the definition. Its scans must have filtered = false.
  template <class T, class Make>
  T& once(const void* slot, const Make& make) {
    std::shared_ptr<void>& kept = kept_[slot];
    if (!kept) {
      const bool wasteful = wasteful_;
      kept = std::make_shared<T>(make());
      wasteful_ = wasteful;
    }
    return *static_cast<T*>(kept.get());
  }

  Diagnostics& diagnostics() { return diagnostics_; }
  InterruptCheck& interrupts() { return interrupts_; }
  Connection& connection() const { return definition_.connection(); }

 private:
  friend class Results;
  friend class ScanQuery;

  const Operator& definition_;
  Diagnostics diagnostics_;
  HostInterruptCheck interrupts_;
  std::vector<bool> used_;
  std::vector<bool> named_;
  std::vector<OwnedValue> arguments_;
  std::span<const Filter> filters_;
  // How views are scanned where the operator does not ask for order. kWatched may throw OrderMatters.
  enum class Order : std::uint8_t { kFree, kWatched, kKept } order_ = Order::kFree;
  bool must_seek_ = false;      // filters are worth passing on only to an index
  bool passed_filter_ = false;  // did one reach an input?
  bool wasteful_ = false;       // did a scan go through many rows that the filters do not select?
  std::map<const void*, std::shared_ptr<void>> kept_;
  std::map<std::string, bool> seeks_;                    // by SQL: does it use an index?
  std::map<std::string, sqlite::Statement> statements_;  // by their SQL, for the next probe
};

}  // namespace almanac
