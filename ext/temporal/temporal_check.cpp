// temporal_check: one row per fault in a history.
#include <array>

#include "engine/aggregation/similar_labels.h"
#include "engine/runtime/json.h"
#include "temporal/faults.h"
#include "temporal/histories.h"
#include "temporal/modules.h"

namespace almanac {
namespace {

struct TemporalCheck : HistoryOperator {
  explicit TemporalCheck(BindContext& context) : HistoryOperator(context), all_columns(input.all_columns()) {
    std::vector<InputColumn> sources;
    for (const std::size_t column : all_columns) sources.push_back({&input, column});
    problem = schema_.add({.name = "problem", .type = "TEXT", .sources = schema_.columns[valid_from()].sources});
    row = schema_.add({.name = "row", .type = "TEXT", .sources = sources});
    other_row = schema_.add({.name = "other_row", .type = "TEXT", .sources = sources});
  }
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  std::vector<std::size_t> all_columns;
  std::size_t problem;
  std::size_t row;
  std::size_t other_row;
};

class CheckStream : public RowStream {
 public:
  CheckStream(const TemporalCheck& definition, ExecutionContext& context)
      : definition_(definition),
        context_(context),
        shown_(context.uses(definition.row) || context.uses(definition.other_row) ? definition.all_columns
                                                                                  : std::vector<std::size_t>()),
        names_(definition.input.names(shown_)),
        cells_(shown_.size()),
        histories_(definition, context, shown_),
        row_json_(context.connection().db()),
        other_json_(context.connection().db()) {
    // Of two rows that start together, the first in input order gives an overlap its spelling.
    context.scan(histories_.scan(/*ordered=*/true), [&](Row row) { add(row); });
    histories_.sort();
  }

  bool next(std::span<Value> row) override {
    while (next_timeless_ < timeless_.size()) {
      const auto& [group, fault] = timeless_[next_timeless_++];
      if (write(group, fault, row)) return true;
    }
    while (true) {
      if (const std::optional<HistoryFault> fault = faults_.next()) {
        if (write(next_group_ - 1, *fault, row)) return true;
      } else {
        if (next_group_ == histories_.groups()) return false;
        context_.interrupts().poll();
        faults_ = {histories_.index().of_key(next_group_++), histories_.spans()};
      }
    }
  }

  bool rewind() override {
    next_timeless_ = next_group_ = 0;
    faults_ = {};
    return true;
  }

 private:
  void add(Row row) {
    const Span span = definition_.interval.read(row, histories_.layout(), context_.diagnostics());
    histories_.add(row, span);
    for (std::size_t i = 0; i < shown_.size(); ++i) cells_[i] = histories_.layout().cell(row, shown_[i]);
    const std::uint32_t number = rows_.add(cells_);
    if (!span.interval().empty()) return;
    const bool inverted = definition_.interval.is_inverted(span.interval());
    timeless_.push_back({histories_.last_group(),
                         {inverted ? HistoryFault::Kind::kInverted : HistoryFault::Kind::kEmpty, span, number}});
  }

  bool write(std::uint32_t group, const HistoryFault& fault, std::span<Value> row) {
    constexpr std::array<std::string_view, 5> kProblems{"overlap", "duplicate", "gap", "inverted", "empty"};
    row[definition_.problem] = Value::of_text(kProblems[static_cast<std::size_t>(fault.kind)]);
    if (context_.uses(definition_.row)) row[definition_.row] = json(fault.row, row_json_);
    if (context_.uses(definition_.other_row)) row[definition_.other_row] = json(fault.other_row, other_json_);
    return histories_.write(group, fault.span, row);
  }

  Value json(std::uint32_t row, JsonWriter& writer) {
    if (row == kNoRow) return {};
    rows_.get(row, cells_);
    return Value::of_text(writer.object(names_, cells_));
  }

  const TemporalCheck& definition_;
  ExecutionContext& context_;
  std::vector<std::size_t> shown_;
  std::vector<std::string> names_;
  std::vector<Value> cells_;
  Histories histories_;
  RowStore rows_;
  JsonWriter row_json_;
  JsonWriter other_json_;

  std::vector<std::pair<std::uint32_t, HistoryFault>> timeless_;  // with their groups
  std::size_t next_timeless_ = 0;
  std::uint32_t next_group_ = 0;
  HistoryFaults faults_;
};

std::unique_ptr<RowStream> TemporalCheck::read(ExecutionContext& context) const {
  return std::make_unique<CheckStream>(*this, context);
}

}  // namespace

Module temporal_check_module() {
  return {.name = "temporal_check",
          .help = "Lists the overlaps, duplicates, gaps and inverted or empty intervals of a history",
          .options = history_operator_options({merge_labels_option()}),
          .table = define<TemporalCheck>};
}

}  // namespace almanac
