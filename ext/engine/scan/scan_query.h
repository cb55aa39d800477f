// The SQL that reads an input for one Scan, with the query's filters in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "engine/execution/execution_context.h"
#include "sqlite/database.h"

namespace almanac {

// The aggregate function through which rows are pushed. It is a third faster than stepping, but promises no order, so
// it serves only where there is one way to read the input, or the order does not matter.
void install_sink(sqlite3* db);

// Thrown by a scan of a view, in no particular order, that met integers and whole reals in a dimension. 1 and 1.0 are
// one group, whose spelling depends on the order, so the read has to start again, in order.
class OrderMatters : public std::exception {};

class ScanQuery : public RowSource {
 public:
  enum class Flow : std::uint8_t { kPushed, kPulled };
  ScanQuery(ExecutionContext& context, const ScanRequest& scan, Flow flow);
  ScanQuery(const ScanQuery&) = delete;
  ScanQuery& operator=(const ScanQuery&) = delete;
  ~ScanQuery() override;

  void push(const Sink& sink);

  // For next(). With `buffered`, the first step copies all rows to SQLite's temporary storage.
  void start(bool buffered);
  const Value* next() override;
  bool rewind() override;

 private:
  void guard_spellings();
  void watch_spellings(Row row);
  void deliver(const Sink& sink);
  void choose_filters();
  bool seeks(const std::string& sql);
  bool can_push() const;
  std::string list(std::span<const std::size_t> columns) const;
  std::vector<std::size_t> selected() const;
  std::string select() const;
  void prepare(std::string sql);
  void finish();

  ExecutionContext& context_;
  const Input& input_;
  const Relation& relation_;
  std::size_t width_;                 // of the rows that the operator asked for
  std::vector<std::size_t> fetched_;  // those columns, then the traced ones
  std::vector<std::string> traced_;
  std::vector<std::size_t> sort_;
  bool in_view_order_;  // which any filter or shorter column list could change
  struct UntypedDimension {
    std::size_t position;
    bool has_integer = false;
    bool has_whole_real = false;
  };
  std::vector<UntypedDimension> untyped_;
  std::string where_;
  std::vector<Value> parameters_;

  std::string sql_;
  sqlite::Statement statement_;
  std::vector<Value> row_;
  std::size_t rows_ = 0;
  bool ended_ = false;
  bool repeats_ = false;  // does the statement go on with a row of NULLs, and then all rows again?
};

}  // namespace almanac
