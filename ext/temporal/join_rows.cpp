#include "temporal/join_rows.h"

#include <algorithm>

namespace almanac {

JoinRows::JoinRows(const JoinShape& shape, const std::vector<std::vector<std::size_t>>& timing,
                   ExecutionContext& context)
    : shape_(shape), db_(context.connection().db()), inputs_(shape.inputs().size()) {
  std::vector<std::vector<std::size_t>> kept(inputs_.size());
  std::vector<std::vector<std::size_t>> naming(inputs_.size());
  for (std::size_t output = 0; output < shape.outputs().size(); ++output) {
    if (!context.uses(output)) continue;
    used_outputs_.push_back(output);
    for (const JoinColumn source : shape.outputs()[output]) kept[source.input].push_back(source.column);
  }
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    for (const JoinKey& key : shape.inputs()[input].keys) {
      shape.inputs()[key.collated.input].table.collations({&key.collated.column, 1});  // refuses an application's own
      naming[input].push_back(key.column);
      for (const JoinColumn source : key.earlier) {
        kept[source.input].push_back(source.column);
        naming[source.input].push_back(source.column);
      }
    }
  }
  sides_.reserve(inputs_.size());
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const JoinInput& own = shape.inputs()[input];
    naming[input].insert(naming[input].end(), timing[input].begin(), timing[input].end());
    const ScanLayout layout(own.table, kept[input], naming[input]);
    sides_.push_back({layout, {db_, own.rules(), own.blanks()}, ChosenColumns(key_positions(own, layout))});
  }
}

void JoinRows::add(std::size_t input, const Batch& batch, SelectionVector rows) {
  LoadedInput& side = sides_[input];
  for (const std::uint32_t row : rows) {
    batch.get(row, side.unpacked);
    inputs_[input].values.add(side.unpacked);
  }
  if (input == 0) return;
  std::vector<std::uint32_t>& keys = inputs_[input].keys;
  keys.resize(keys.size() + rows.size());
  side.matcher.insert_all(side.keys.of(batch, rows), std::span(keys).last(rows.size()));
}

Value JoinRows::value(const JoinValue& sources, Combination rows) {
  for (const JoinColumn source : sources) {
    const std::uint32_t row = rows[source.input];
    if (row == kNoRow) continue;
    LoadedInput& side = sides_[source.input];
    if (side.unpacked_row != row) inputs_[source.input].values.get(row, side.unpacked);
    side.unpacked_row = row;
    const Value cell = side.layout.cell(side.unpacked, source.column);
    return source == sources[0] ? cell : as_held_by(sources[0], cell);
  }
  return {};
}

// The column is declared as its first source, so a key from a later one takes that affinity, as it would in a table.
Value JoinRows::as_held_by(JoinColumn declared, Value cell) {
  const Affinity affinity = shape_.at(declared).affinity();
  if (affinity == Affinity::kNumeric) return with_numeric_affinity(cell);
  if (affinity == Affinity::kNone || !cell.is_number()) return cell;
  return as_text_.try_emplace({declared.input, declared.column}, db_, "TEXT").first->second(cell);
}

std::uint32_t JoinRows::sought(std::size_t input, Combination rows) {
  const std::vector<JoinKey>& keys = shape_.inputs()[input].keys;
  return sides_[input].matcher.find([&](std::size_t i) { return value(keys[i].earlier, rows); });
}

bool JoinRows::runs_sql() const {
  return std::ranges::any_of(sides_, [](const LoadedInput& side) { return side.matcher.runs_sql(); }) ||
         std::ranges::count(shape_.inputs(), JoinKind::kFull, &JoinInput::kind) > 0;
}

void JoinRows::write(Combination rows, std::span<Value> out) {
  for (const std::size_t output : used_outputs_) out[output] = value(shape_.outputs()[output], rows);
}

}  // namespace almanac
