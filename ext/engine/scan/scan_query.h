// The reader that serves every plan: it runs the plan's SQL.
//
// Grouping 2 million rows by two texts took 1.0 s with sqlite3_step and sqlite3_column_text, 0.6 s with
// sqlite3_column_value, and 0.44 s with the rows pushed into an aggregate function, of which 0.39 s is SQLite's own.
// So rows are pushed. But an aggregate promises no order, so they are stepped through where the plan needs one.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "engine/core/diagnostics.h"
#include "engine/scan/batch_cutter.h"
#include "engine/scan/scan_plan.h"
#include "sqlite/database.h"

namespace almanac {

// Registers the aggregate function through which rows are pushed.
void install_sink(sqlite3* db);

// Thrown by a scan of a view, in no particular order, that met integers and whole reals in a dimension. 1 and 1.0 are
// one group, whose spelling depends on the order, so the read has to start again, in order.
class OrderMatters : public std::exception {};

// Looks at the positions that ScanPlan::watched lists, and throws OrderMatters. Threads may share one.
class SpellingWatch {
 public:
  explicit SpellingWatch(std::span<const std::size_t> positions);

  void look_at(Row row) {
    for (Spellings& seen : seen_) seen.add(row[seen.position]);
  }
  void look_at(const Batch& batch);

 private:
  struct Spellings {
    void add(Value value);

    std::size_t position = 0;
    std::atomic<bool> integer = false;
    std::atomic<bool> whole_real = false;
  };
  std::vector<Spellings> seen_;
};

class ScanQuery final : public ScanReader, public RowSource {
 public:
  // All of these outlive the query.
  struct Services {
    sqlite::Database db;
    StatementCache& statements;
    Diagnostics& diagnostics;
    ScanStatistics& statistics;
  };
  // With more threads than one, read_batches() may leave all but the SQL to the others.
  ScanQuery(ScanPlan plan, Services services, int threads = 1);
  ScanQuery(const ScanQuery&) = delete;
  ScanQuery& operator=(const ScanQuery&) = delete;
  ~ScanQuery() override;

  void read_rows(const Sink& sink) override;
  void read_batches(const BatchSink& sink) override;

  // For next(). With `buffered`, the first step copies all rows to SQLite's temporary storage.
  void start(bool buffered);
  const Value* next() override;
  bool rewind() override;

 private:
  bool fetch();
  bool can_push() const;
  void push(const Sink& sink);
  void deliver(const Sink& sink);
  void prepare(std::string sql);
  void finish();

  ScanPlan plan_;
  Services services_;
  int threads_;
  std::size_t fetched_;  // how many values of each row
  std::string sql_;
  sqlite::Statement statement_;
  std::vector<Value> row_;
  std::size_t rows_ = 0;
  bool ended_ = false;
  bool repeats_ = false;  // does the statement go on with a row of NULLs, and then all rows again?
};

}  // namespace almanac
