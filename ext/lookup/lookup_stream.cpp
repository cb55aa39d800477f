#include "lookup/lookup_stream.h"

#include <algorithm>

#include "lookup/loaded_source.h"

namespace almanac {
namespace {

// The lookups of the fields that the query uses.
std::vector<bool> wanted_lookups(const LookupDefinition& definition, const ExecutionContext& context) {
  std::vector<bool> wanted(definition.lookups.size());
  for (const LookupField& field : definition.fields) {
    for (const std::size_t lookup : field.lookups) wanted[lookup] = context.uses(field.column);
  }
  return wanted;
}

ScanLayout input_layout(const LookupDefinition& definition, const std::vector<bool>& wanted,
                        const ExecutionContext& context) {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> naming;
  for (std::size_t i = 0; i < definition.passed.size(); ++i) {
    if (context.uses(i)) kept.push_back(definition.passed[i]);
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i]) continue;
    const LookupSource& source = definition.sources[definition.lookups[i].source];
    if (const std::optional<std::size_t> when = definition.lookups[i].when) kept.push_back(*when);
    for (const LookupComparison& key : source.keys) {
      kept.push_back(*key.input_column);
      naming.push_back(*key.input_column);
    }
    for (const LookupAxis& axis : source.axes) kept.insert(kept.end(), {axis.floor, axis.ceiling});
    if (source.valid_on) naming.push_back(*source.valid_on);
  }
  return {definition.input, kept, naming};
}

class LookupStream : public RowStream {
 public:
  LookupStream(const LookupDefinition& definition, const Schema& schema, ExecutionContext& context)
      : definition_(definition),
        schema_(schema),
        context_(context),
        wanted_(wanted_lookups(definition, context)),
        layout_(input_layout(definition, wanted_, context)),
        sources_(definition.sources.size()),
        cells_(kBatch * layout_.kept_width()) {
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i]) sources_[definition.lookups[i].source].is_wanted = true;
    }
    context.scan(layout_.scan(), [&](Row row) { add(row); });
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (sources_[i].is_wanted) load(i);
    }
    for (std::size_t i = 0; i < definition.passed.size(); ++i) {
      if (context.uses(i)) passed_.emplace_back(i, layout_.position(definition.passed[i]));
    }
    for (const LookupField& field : definition.fields) {
      if (!context.uses(field.column)) continue;
      const Column& column = schema.columns[field.column];
      fields_.push_back({field, column.affinity() == Affinity::kNumeric, {context.connection().db(), column.type}});
    }
  }

  bool next(std::span<Value> row) override {
    if (next_ == rows_.size()) return false;
    const std::size_t place = next_ % kBatch;
    if (place == 0) prepare_batch();
    for (const auto& [column, position] : passed_) row[column] = batch_[place][position];
    for (Field& field : fields_) {
      const Value value = found(field.definition, place);
      row[field.definition.column] = field.definition.casts ? cast(value, field) : value;
    }
    checked_ = std::max(checked_, ++next_);
    return true;
  }

  bool rewind() override {
    next_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t kBatch = IntervalIndex::kBatch;

  struct Source {
    bool is_wanted = false;
    std::shared_ptr<LoadedSource> loaded;
    std::vector<KeyDates> dates;  // by input row, where it has a valid_on
  };
  struct Field {
    const LookupField& definition;
    bool is_numeric;
    SqlCast cast;
  };

  void add(Row row) {
    rows_.add(layout_.kept(row));
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      const LookupSource& source = definition_.sources[i];
      if (!sources_[i].is_wanted || !source.valid_on) continue;
      const std::optional<Time> time =
          context_.diagnostics().time(layout_.cell(row, *source.valid_on), source.valid_on_format,
                                      definition_.input[*source.valid_on].name, layout_.key(row));
      append_per_row(sources_[i].dates, time ? KeyDates::at(time->instant) : KeyDates::blank());
    }
  }

  // A table that no filter can reach is read once, however often a join probes the input.
  void load(std::size_t i) {
    const auto make = [&] { return std::make_shared<LoadedSource>(definition_, i, wanted_, context_); };
    const LookupSource& source = definition_.sources[i];
    sources_[i].loaded = source.takes_filters ? make() : context_.once<std::shared_ptr<LoadedSource>>(&source, make);
  }

  void prepare_batch() {
    batch_.clear();
    for (std::uint32_t row = next_; row < rows_.size() && batch_.size() < kBatch; ++row) {
      const std::span<Value> cells =
          std::span(cells_).subspan(batch_.size() * layout_.kept_width(), layout_.kept_width());
      if (row + kBatch < rows_.size()) rows_.prefetch(row + std::uint32_t{kBatch});
      rows_.get(row, cells);
      batch_.emplace_back(cells);
    }
    for (Source& source : sources_) {
      if (!source.is_wanted) continue;
      source.loaded->prepare(batch_, std::span(source.dates).subspan(source.dates.empty() ? 0 : next_), layout_);
    }
  }

  Value found(const LookupField& field, std::size_t place) {
    for (const std::size_t i : field.lookups) {
      const Lookup& lookup = definition_.lookups[i];
      if (lookup.when && layout_.cell(batch_[place], *lookup.when).is_null()) continue;
      const Value value = sources_[lookup.source].loaded->value(i, place);
      if (!field.skips_blanks) return value;
      if (!value.is_blank() && !(lookup.picks_a_row() && is_missing(value, definition_.numbers))) return value;
    }
    return {};
  }

  // SQL would cast 'n/a' to 0 and '1,234' to 1.
  Value cast(Value value, Field& field) {
    if (field.is_numeric) {
      const std::string& name = schema_.columns[field.definition.column].name;
      value = next_ < checked_ ? parse_number(value, definition_.numbers).number
                               : context_.diagnostics().number(value, definition_.numbers, name, {});
    }
    return value.is_null() ? value : field.cast(value);
  }

  const LookupDefinition& definition_;
  const Schema& schema_;
  ExecutionContext& context_;
  std::vector<bool> wanted_;
  ScanLayout layout_;
  std::vector<Source> sources_;
  std::vector<std::pair<std::size_t, std::size_t>> passed_;  // a column of the result, and its place in a kept row
  std::vector<Field> fields_;
  RowStore rows_;

  std::uint32_t next_ = 0;
  std::uint32_t checked_ = 0;  // the rows before this one have raised their warnings
  std::vector<Value> cells_;
  std::vector<Row> batch_;
};

}  // namespace

std::unique_ptr<RowStream> read_lookups(const LookupDefinition& definition, const Schema& schema,
                                        ExecutionContext& context) {
  return std::make_unique<LookupStream>(definition, schema, context);
}

}  // namespace almanac
