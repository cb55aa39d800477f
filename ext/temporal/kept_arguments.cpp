#include "temporal/kept_arguments.h"

#include <algorithm>
#include <utility>

#include "engine/aggregation/similar_labels.h"

namespace almanac {

KeptArguments::KeptArguments(const MeasureSet& set, std::size_t first_column, const LeadingColumns& leading,
                             ExecutionContext& context)
    : set_(set),
      context_(context),
      leading_cells_(leading.columns.size()),
      used_measures_(set.used_measures(context, first_column)),
      aggregation_(set, 0, set.calls_for(used_measures_), leading, context),
      kept_(set.calls().size()) {
  aggregation_.grow(kState + 1);
  reader().give_all_keys();
  for (std::size_t call = 0; call < kept_.size(); ++call) {
    if (aggregation_.states(call) == nullptr) continue;
    calls_.push_back(call);
    const NodeId argument = set.calls()[call].value;
    if (set.inputs()[0].formulas[argument].kind != FormulaNode::Kind::kConstant) {
      const auto known = std::ranges::find_if(columns_, [&](const KeptColumn& other) {
        return !other.is_key && set.calls()[other.call].value == argument;
      });
      kept_[call].values = known != columns_.end() ? &*known : &columns_.emplace_back(KeptColumn{call, false});
    }
    if (set.calls()[call].function->key != AggregateFunction::Key::kNone) {
      kept_[call].keys = &columns_.emplace_back(KeptColumn{call, true});
    }
  }
}

void KeptArguments::scan_batches(const BatchSink& sink) {
  reader().scan([&](const Batch& batch) {
    select_all(batch.size(), rows_);
    sink(batch);
  });
  check_distinct_values();
}

void KeptArguments::keep(std::span<const std::uint32_t> rows) {
  for (KeptColumn& column : columns_) {
    const AggregateInput input = reader().arguments(column.call);
    const Row cells = column.is_key ? input.keys : input.values;
    if (cells.empty()) continue;
    for (const std::uint32_t row : rows) column.cells.push_back(bytes_.keep(cells[row]));
  }
}

void KeptArguments::check_distinct_values() {
  for (const std::size_t call : calls_) {
    const AggregateCall& counted = set_.calls()[call];
    const KeptColumn* column = kept_[call].values;
    if (counted.function->argument == AggregateFunction::Argument::kComparedValue && column != nullptr)
      warn_of_similar_labels(column->cells, counted.settings, context_);
  }
}

void KeptArguments::update(std::size_t call, std::span<const RowPlace> places) {
  const auto gather = [&](const KeptColumn* column, std::vector<Value>& into) {
    into.clear();
    if (column == nullptr || column->cells.empty()) return;
    for (const RowPlace& place : places) into.push_back(column->cells[static_cast<std::size_t>(place.number)]);
  };
  gather(kept_[call].values, values_);
  gather(kept_[call].keys, keys_);
  if (kept_[call].values == nullptr) {
    values_.assign(places.size(), set_.inputs()[0].formulas[set_.calls()[call].value].constant.get());
  }
  states(call).update(kState, {values_, keys_, places}, 0, places.size());
}

}  // namespace almanac
