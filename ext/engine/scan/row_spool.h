// Rows that are kept in memory with an index, so that each key of a join gets its own without a scan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/core/scan_request.h"
#include "engine/filter/result_index.h"
#include "engine/filter/row_filter.h"
#include "values/interrupt_check.h"
#include "values/row_store.h"

namespace almanac {

class RowSpool {
 public:
  explicit RowSpool(std::size_t width) : width_(width) {}

  // Precondition: nothing has been selected yet.
  void add(Row row) { rows_.add(row); }
  // The numbers of the rows that the filter admits, in order.
  std::vector<std::uint32_t> select(const RowFilter& filter, InterruptCheck& interrupts);
  void for_each(const RowFilter& filter, InterruptCheck& interrupts, const Sink& sink);
  const RowStore& rows() const { return rows_; }

 private:
  bool look_up(const RowFilter& filter, InterruptCheck& interrupts, std::vector<std::uint32_t>& numbers);

  std::size_t width_;
  RowStore rows_;
  std::vector<ResultIndex> indexes_;
};

// Delivers the first `width` values of some rows of a spool, which must outlive it.
class SpoolReader final : public ScanReader, public RowSource {
 public:
  SpoolReader(const RowSpool& spool, std::vector<std::uint32_t> numbers, std::size_t width, std::size_t batch_rows);

  void read_rows(const Sink& sink) override;
  void read_batches(const BatchSink& sink) override;
  const Value* next() override;
  bool rewind() override;

 private:
  const RowStore& rows_;
  std::vector<std::uint32_t> numbers_;
  std::size_t width_;
  std::size_t batch_rows_;
  std::vector<Value> row_;
  std::size_t next_ = 0;
};

}  // namespace almanac
