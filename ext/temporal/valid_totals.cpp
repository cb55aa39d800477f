#include "temporal/valid_totals.h"

#include <algorithm>

namespace almanac {

ValidTotals::ValidTotals(std::span<const Measure> measures, std::size_t first_column,
                         const std::vector<SortTerm>& order, const NumberFormat& numbers, ExecutionContext& context)
    : numbers_(numbers), context_(context) {
  for (std::size_t i = 0; i < measures.size(); ++i) {
    const Measure& measure = measures[i];
    if (!context.uses(first_column + i)) continue;
    if (measure.statistic == Statistic::kRows) {
      count_column_ = first_column + i;
      continue;
    }
    const bool as_numbers = NumberSummaries::serves(measure.statistic);
    auto cells = std::ranges::find_if(
        cells_, [&](const Cells& kept) { return kept.column == measure.column && kept.as_numbers == as_numbers; });
    if (cells == cells_.end()) cells = cells_.insert(cells, {measure.column, as_numbers});
    outputs_.push_back({first_column + i, measure.statistic, static_cast<std::size_t>(cells - cells_.begin())});
    ordered_ |= measure.statistic == Statistic::kFirst || measure.statistic == Statistic::kLast;
  }
  if (ordered_) {
    order_ = RowOrder(order);
    columns_ = columns_of(order);
  }
  for (const Cells& cells : cells_) columns_.push_back(cells.column);
}

void ValidTotals::add(Row row, const ScanLayout& layout) {
  order_.add([&](std::size_t column) { return layout.cell(row, column); });
  for (Cells& cells : cells_) {
    const Value cell = layout.cell(row, cells.column);
    if (cells.as_numbers) {
      cells.by_row.push_back(
          context_.diagnostics().number(cell, numbers_, layout.input()[cells.column].name, layout.key(row)));
    } else {
      cells.by_row.push_back(cell.is_blank() || is_missing(cell, numbers_) ? Value{} : arena_.keep(cell));
    }
  }
}

void ValidTotals::finish(const Input& input) {
  for (Output& output : outputs_) {
    const Cells& cells = cells_[output.cells];
    output.running =
        running_measure(output.statistic, cells.by_row, input[cells.column].collation, order_, context_.interrupts());
  }
}

void ValidTotals::enter(std::uint32_t row) {
  ++valid_;
  for (const Output& output : outputs_) {
    if (!cells_[output.cells].by_row[row].is_null()) output.running->enter(row);
  }
}

void ValidTotals::leave(std::uint32_t row) {
  --valid_;
  for (const Output& output : outputs_) {
    if (!cells_[output.cells].by_row[row].is_null()) output.running->leave(row);
  }
}

void ValidTotals::write(std::span<Value> row, const Input& input, RowKey key) const {
  if (count_column_) row[*count_column_] = Value::of_integer(valid_);
  for (const Output& output : outputs_) {
    try {
      row[output.column] = output.running->result();
    } catch (const Error& overflow) {
      throw Error(located(input[cells_[output.cells].column].name + ": " + overflow.what(), key));
    }
  }
}

}  // namespace almanac
