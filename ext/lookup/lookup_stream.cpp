#include "lookup/lookup_stream.h"

#include <algorithm>
#include <utility>

#include "engine/vtab/read_ahead.h"
#include "lookup/batch_lookup.h"
#include "lookup/loaded_source.h"
#include "lookup/lookup_needs.h"

namespace almanac {
namespace {

// A lookup's `when`. It is tested as the input is scanned, so that the rows can then be made on another thread. But a
// row that an earlier lookup takes must raise nothing, so from the first doubtful cell on it is tested only on demand.
class WhenTest {
 public:
  WhenTest(const RowCondition& when, std::span<const std::size_t> scanned, std::span<const std::size_t> field_positions,
           ExecutionContext& context)
      : test_(when, scanned, context, field_positions),
        diagnostics_(context.diagnostics()),
        strict_(context.connection(), "when", {.strictness = Strictness::kStrict}, /*listed=*/false),
        is_ahead_(when.fields().empty()) {}

  bool is_ahead() const { return is_ahead_; }

  void scan(Row row) {
    if (!is_ahead_) return;
    test_.report_to(strict_);
    is_ahead_ = sqlite::problem_of([&] { known_.push_back(test_.passes(row)); }).empty();
  }

  // A row that was tested before raises no warning again.
  bool passes(std::size_t number, Row row, bool is_new) {
    if (number < known_.size()) return known_[number];
    test_.report_to(diagnostics_);
    if (is_new) return test_.passes(row);
    const Diagnostics::Muted muted(diagnostics_);
    return test_.passes(row);
  }

 private:
  RowConditionTest test_;
  Diagnostics& diagnostics_;
  Diagnostics strict_;
  bool is_ahead_;
  std::vector<bool> known_;  // by row
};

// Goes through the input's rows in batches. A row of a batch holds the kept cells of the input, and then the fields
// that later ones read. Those are found for a whole batch at once; the others, as each row is asked for.
class LookupStream : public DetachableStream {
 public:
  LookupStream(const LookupDefinition& definition, const Schema& schema, ExecutionContext& context)
      : definition_(definition),
        context_(context),
        needs_(definition, context),
        layout_(input_layout(definition, needs_, context)),
        tables_(definition.sources.size()),
        positions_(needs_.operands.size()),
        width_(layout_.kept_width()),
        conditions_(definition.lookups.size()) {
    const ScanRequest request = layout_.scan();
    for (std::size_t i = 0; i < needs_.lookups.size(); ++i) {
      if (!needs_.lookups[i]) continue;
      const Lookup& lookup = definition.lookups[i];
      LookupTable& table = tables_[lookup.source];
      const LookupSource& source = definition.sources[lookup.source];
      table.is_wanted = true;
      if (source.valid_on && !definition.operands.is_field(*source.valid_on))
        table.times.emplace(layout_, *source.valid_on, source.valid_on_format, context.diagnostics());
      if (lookup.when)
        conditions_[i].emplace(*lookup.when, request.columns, std::span(positions_).subspan(definition.passed),
                               context);
    }
    context.scan_batches(request, [&](const Batch& batch) { add(batch); });
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      if (tables_[i].is_wanted) load(i);
    }
    for (std::size_t column = 0; column < definition.passed; ++column) {
      positions_[column] = layout_.position(column);
      if (context.uses(column)) passed_.push_back(column);
    }
    for (const LookupField& field : definition.fields) {
      if (!needs_.lookups[field.lookups[0]]) continue;
      const Column& column = schema.columns[field.column];
      const bool is_operand = needs_.operands[field.column];
      if (is_operand) positions_[field.column] = width_++;
      fields_.push_back({field,
                         column,
                         column.affinity() == Affinity::kNumeric,
                         is_operand,
                         {context.connection().db(), column.type}});
    }
    cells_.resize(kBatch * width_);
  }

  bool next(std::span<Value> row) override {
    if (next_ == rows_.size()) return false;
    const std::size_t place = next_ % kBatch;
    if (place == 0) prepare_batch();
    for (const std::size_t column : passed_) row[column] = batch_[place][positions_[column]];
    for (FieldReader& field : fields_) {
      const std::size_t column = field.definition.column;
      row[column] = field.is_operand ? batch_[place][positions_[column]] : value(field, next_);
    }
    ++next_;
    return true;
  }

  bool rewind() override {
    next_ = 0;
    return true;
  }

  bool is_self_contained() const override {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const std::optional<std::size_t>& valid_on = definition_.sources[i].valid_on;
      if (tables_[i].is_wanted &&
          (tables_[i].loaded->runs_sql() || (valid_on && definition_.operands.is_field(*valid_on))))
        return false;
    }
    return std::ranges::none_of(fields_, [](const FieldReader& field) { return field.definition.casts; }) &&
           std::ranges::none_of(conditions_, [](const auto& condition) { return condition && !condition->is_ahead(); });
  }

 private:
  static constexpr std::size_t kBatch = IntervalIndex::kBatch;

  struct LookupTable {
    bool is_wanted = false;
    std::shared_ptr<LoadedSource> loaded;
    std::optional<TimeColumn> times;  // where its valid_on is a column of the input
    std::vector<KeyDates> dates;      // by input row, where it has a valid_on
  };
  struct FieldReader {
    const LookupField& definition;
    const Column& column;
    bool is_numeric;
    bool is_operand;
    SqlCast cast;
    std::uint32_t checked = 0;  // the rows before this one have raised their warnings
  };

  void add(const Batch& batch) {
    for (LookupTable& table : tables_) {
      if (table.times) table.times->start(batch);
    }
    std::vector<Value> row(layout_.kept_width());
    for (std::size_t at = 0; at < batch.size(); ++at) {
      batch.get(at, row);
      rows_.add(row);
      for (std::optional<WhenTest>& condition : conditions_) {
        if (condition) condition->scan(row);
      }
      for (LookupTable& table : tables_) {
        if (table.times) append_per_row(table.dates, KeyDates::of(table.times->read(at)));
      }
    }
  }

  // A table that no filter can reach is read once, however often a join probes the input.
  void load(std::size_t i) {
    const auto make = [&] { return std::make_shared<LoadedSource>(definition_, i, needs_.lookups, context_); };
    const LookupSource& source = definition_.sources[i];
    tables_[i].loaded = source.takes_filters ? make() : context_.once<std::shared_ptr<LoadedSource>>(&source, make);
  }

  void prepare_batch() {
    batch_.clear();
    field_bytes_.clear();
    for (std::uint32_t row = next_; row < rows_.size() && batch_.size() < kBatch; ++row) {
      const std::span<Value> cells = std::span(cells_).subspan(batch_.size() * width_, width_);
      if (row + kBatch < rows_.size()) rows_.prefetch(row + std::uint32_t{kBatch});
      rows_.get(row, cells.first(layout_.kept_width()));
      batch_.emplace_back(cells);
    }
    // Tables are numbered as the fields first name them, so one reads only fields that come before all its users.
    std::size_t prepared = 0;
    for (FieldReader& field : fields_) {
      for (const std::size_t lookup : field.definition.lookups) {
        while (prepared <= definition_.lookups[lookup].source) prepare_table(prepared++);
      }
      for (std::uint32_t place = 0; field.is_operand && place < batch_.size(); ++place) {
        cells_[place * width_ + positions_[field.definition.column]] = field_bytes_.keep(value(field, next_ + place));
      }
    }
  }

  void prepare_table(std::size_t i) {
    LookupTable& table = tables_[i];
    if (!table.is_wanted) return;
    const std::optional<std::size_t>& valid_on = definition_.sources[i].valid_on;
    if (valid_on && table.dates.size() == next_) {
      for (const Row row : batch_) {
        const std::optional<Time> time =
            context_.diagnostics().time(row[positions_[*valid_on]], definition_.sources[i].valid_on_format,
                                        definition_.operands[*valid_on].name, {});
        append_per_row(table.dates, KeyDates::of(time));
      }
    }
    table.loaded->prepare(batch_, std::span(table.dates).subspan(valid_on ? next_ : 0), positions_);
  }

  // It lasts until the next call for this field.
  Value value(FieldReader& field, std::uint32_t row) {
    const bool is_new = row >= field.checked;
    field.checked = std::max(field.checked, row + 1);
    const auto [cell, numbers] = found(field.definition, row, is_new);
    Value result = cell;
    // SQL would cast 'n/a' to 0 and '1,234' to 1.
    if (field.definition.casts && field.is_numeric) {
      result = !is_new ? parse_number(result, *numbers).number
                       : context_.diagnostics().number(result, *numbers, field.column.name, {});
    }
    if (result.is_null()) result = field.definition.fallback.get();
    return field.definition.casts && !result.is_null() ? field.cast(result) : result;
  }

  // The value, and how its lookup reads numbers.
  std::pair<Value, const NumberFormat*> found(const LookupField& field, std::uint32_t row, bool is_new) {
    const std::size_t place = row % kBatch;
    for (const std::size_t i : field.lookups) {
      const Lookup& lookup = definition_.lookups[i];
      if (conditions_[i] && !conditions_[i]->passes(row, batch_[place], is_new)) continue;
      const NumberFormat& numbers = definition_.sources[lookup.source].numbers;
      const Value value = tables_[lookup.source].loaded->value(i, place);
      if (!field.skips_blanks) return {value, &numbers};
      if (!value.is_blank() && !(lookup.picks_a_row() && is_missing(value, numbers))) return {value, &numbers};
    }
    return {Value{}, &definition_.numbers};
  }

  const LookupDefinition& definition_;
  ExecutionContext& context_;
  LookupNeeds needs_;
  ScanLayout layout_;
  std::vector<LookupTable> tables_;     // by source
  std::vector<std::size_t> positions_;  // by column of the result: its place in a row of the batch
  std::size_t width_;
  std::vector<std::optional<WhenTest>> conditions_;  // by lookup
  std::vector<std::size_t> passed_;                  // the input's columns that the query uses
  std::vector<FieldReader> fields_;
  RowStore rows_;

  std::uint32_t next_ = 0;
  std::vector<Value> cells_;
  Arena field_bytes_;
  std::vector<Row> batch_;
};

}  // namespace

std::unique_ptr<RowStream> read_lookups(const LookupDefinition& definition, const Schema& schema,
                                        ExecutionContext& context) {
  if (hand_over_lookups(definition, context)) return std::make_unique<RowList>();
  return std::make_unique<LookupStream>(definition, schema, context);
}

}  // namespace almanac
