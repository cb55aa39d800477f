#include "lookup/batch_lookup.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "lookup/loaded_source.h"
#include "lookup/lookup_needs.h"
#include "vector/encoder.h"

namespace almanac {
namespace {

bool is_plain(const LookupDefinition& definition, const LookupField& field) {
  const Lookup& lookup = definition.lookups[field.lookups[0]];
  const LookupSource& source = definition.sources[lookup.source];
  const auto is_field = [&](std::size_t operand) { return definition.operands.is_field(operand); };
  return field.lookups.size() == 1 && !field.casts && !field.skips_blanks && !lookup.when && source.axes.empty() &&
         std::ranges::none_of(source.operands(), is_field);
}

class BatchLookup {
 public:
  BatchLookup(const LookupDefinition& definition, const LookupNeeds& needs, ExecutionContext& context)
      : definition_(definition),
        context_(context),
        layout_(input_layout(definition, needs, context)),
        columns_(context.handover()->columns),
        fields_(columns_.size()) {
    for (std::size_t i = 0; i < needs.lookups.size(); ++i) {
      const std::size_t source = definition.lookups[i].source;
      if (needs.lookups[i]) tables_.try_emplace(source, definition, source, needs, context);
    }
    for (auto& [number, table] : tables_) {
      const LookupSource& source = definition.sources[number];
      if (!source.valid_on) continue;
      table.times.emplace(layout_, *source.valid_on, source.valid_on_format, context.diagnostics());
      dated_.push_back(&table);
    }
  }

  void hand_over() {
    ScanRequest request = layout_.scan();
    request.typed = true;
    Batch found(columns_.size());
    Batch typed(columns_.size());
    BatchEncoder encoder;
    context_.scan_to_hand_over(request, [&](const Batch& batch) {
      probe(batch);
      found.resize(batch.size());
      for (std::size_t i = 0; i < columns_.size(); ++i) fill(i, batch, found.vector_to_fill(i));
      encoder.encode(found, typed);
      context_.handover()->sink(typed);
    });
  }

 private:
  static constexpr Code kNotYet = UINT32_MAX;

  struct ProbedTable {
    ProbedTable(const LookupDefinition& definition, std::size_t source, const LookupNeeds& needs,
                ExecutionContext& context)
        : loaded(definition, source, needs.lookups, context) {}

    LoadedSource loaded;
    std::optional<TimeColumn> times;  // of its valid_on
    std::vector<std::uint32_t> keys;  // by row of the batch
    std::vector<Interval> probes;     // likewise, where it has a valid_on
  };
  struct FieldEntries {
    std::shared_ptr<Dictionary> dictionary = std::make_shared<Dictionary>();
    std::vector<Code> of_key;  // and last, for a key that matches nothing
  };

  void probe(const Batch& batch) {
    for (auto& [number, table] : tables_) {
      const LookupSource& source = definition_.sources[number];
      std::vector<const Vector*> keys;
      for (const LookupComparison& key : source.keys) keys.push_back(&batch.vector(layout_.position(*key.operand)));
      table.keys.resize(batch.size());
      table.loaded.find_keys(keys, table.keys);
      table.probes.clear();
      if (table.times) table.times->start(batch);
    }
    // The tables take turns, so that they warn in input order.
    for (std::size_t row = 0; !dated_.empty() && row < batch.size(); ++row) {
      for (ProbedTable* table : dated_) table->probes.push_back(KeyDates::of(table->times->read(row)).as_probe());
    }
  }

  void fill(std::size_t position, const Batch& batch, Vector& out) {
    if (columns_[position] < definition_.passed) return out.borrow(batch.vector(layout_.position(columns_[position])));
    const LookupField& field = definition_.fields[columns_[position] - definition_.passed];
    ProbedTable& table = tables_.at(definition_.lookups[field.lookups[0]].source);
    const auto value_in = [&](std::size_t row) {
      const std::span<const Interval> probes = table.probes;
      const Value value =
          table.loaded.value(field.lookups[0], table.keys[row], probes.empty() ? probes : probes.subspan(row, 1));
      return value.is_null() ? field.fallback.get() : value;
    };
    if (!table.probes.empty()) {
      const std::span<Value> values = out.make_tagged(batch.size());
      for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_in(row);
      return;
    }
    FieldEntries& entries = fields_[position];
    entries.of_key.resize(table.loaded.key_count() + std::size_t{1}, kNotYet);
    const std::span<Code> codes = out.make_codes(batch.size(), {});
    for (std::size_t row = 0; row < codes.size(); ++row) {
      Code& code = entries.of_key[std::min(table.keys[row], table.loaded.key_count())];
      if (code == kNotYet) code = entries.dictionary->add(value_in(row));
      codes[row] = code;
    }
    out.set_dictionary({entries.dictionary});
  }

  const LookupDefinition& definition_;
  ExecutionContext& context_;
  ScanLayout layout_;
  std::span<const std::size_t> columns_;
  std::map<std::size_t, ProbedTable> tables_;  // by source
  std::vector<FieldEntries> fields_;           // by position in `columns_`
  std::vector<ProbedTable*> dated_;            // those that have a valid_on
};

}  // namespace

bool hand_over_lookups(const LookupDefinition& definition, ExecutionContext& context) {
  if (context.handover() == nullptr) return false;
  const LookupNeeds needs(definition, context);
  const auto serves = [&](const LookupField& field) {
    return !needs.lookups[field.lookups[0]] || is_plain(definition, field);
  };
  if (!std::ranges::all_of(definition.fields, serves)) return false;
  BatchLookup(definition, needs, context).hand_over();
  return true;
}

}  // namespace almanac
