#include "engine/scan/row_spool.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/scan/scan_query.h"

namespace almanac {

// False if any row could be one.
bool RowSpool::look_up(const RowFilter& filter, InterruptCheck& interrupts, std::vector<std::uint32_t>& numbers) {
  std::vector<std::size_t> columns;
  ResultIndex::columns_of(filter.terms(), columns);
  if (columns.empty()) return false;
  auto index = std::ranges::find(indexes_, columns, &ResultIndex::columns);
  if (index == indexes_.end()) {
    Schema schema{.columns = std::vector<Column>(width_)};
    for (std::size_t term = 0; term < filter.terms().size(); ++term) {
      Column& column = schema.columns[filter.terms()[term].column];
      if (filter.has_text_affinity(term)) column.type = "TEXT";
      if (filter.terms()[term].collation == Collation::kLabel) column.collation = Collation::kLabel;
    }
    index = indexes_.emplace(index, schema, rows_, RowRange{0, rows_.size()}, std::move(columns), interrupts);
  }
  TimeSet always;
  always.assign({}, {});
  return index->find(filter.terms(), always, numbers);
}

std::vector<std::uint32_t> RowSpool::select(const RowFilter& filter, InterruptCheck& interrupts) {
  std::vector<std::uint32_t> numbers;
  if (filter.admits_none()) return numbers;
  if (!look_up(filter, interrupts, numbers)) {
    numbers.resize(rows_.size());
    std::iota(numbers.begin(), numbers.end(), std::uint32_t{0});
  }
  std::vector<Value> row(width_);
  std::erase_if(numbers, [&](std::uint32_t number) {
    interrupts.poll();
    rows_.get(number, row);
    return !filter.admits(row);
  });
  return numbers;
}

void RowSpool::for_each(const RowFilter& filter, InterruptCheck& interrupts, const Sink& sink) {
  SpoolReader(*this, select(filter, interrupts), width_, Batch::kRows).read_rows(sink);
}

SpoolReader::SpoolReader(const RowSpool& spool, std::vector<std::uint32_t> numbers, std::size_t width,
                         std::size_t batch_rows)
    : rows_(spool.rows()),
      numbers_(std::move(numbers)),
      width_(width),
      batch_rows_(batch_rows),
      row_(width + 1) {}  // never empty, so that next() has an address to give

void SpoolReader::read_rows(const Sink& sink) {
  while (const Value* row = next()) sink({row, width_});
}

void SpoolReader::read_batches(const BatchSink& sink) {
  cut_into_batches(*this, {width_, batch_rows_, /*typed=*/false}, sink);
}

const Value* SpoolReader::next() {
  if (next_ == numbers_.size()) return nullptr;
  rows_.get(numbers_[next_++], std::span(row_).first(width_));
  return row_.data();
}

bool SpoolReader::rewind() {
  next_ = 0;
  return true;
}

}  // namespace almanac
