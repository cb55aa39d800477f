#include "aggregate/state_array.h"

namespace almanac {

RowsInStates RowPicker::without_nulls(RowsInStates all, const Vector& values) {
  if (values.kind() == Vector::Kind::kTagged || values.kind() == Vector::Kind::kCodes)
    return pick(all, [cells = values.values()](std::uint32_t row) { return !cells[row].is_null(); });
  const Type* types = values.types();
  return types == nullptr ? all : pick(all, [=](std::uint32_t row) { return types[row] != Type::kNull; });
}

void AggregateStates::update(std::span<const StateId> states, const AggregateInput& input) {
  std::vector<std::uint32_t> rows;
  std::vector<StateId> chosen;
  for (std::uint32_t row = 0; row < states.size(); ++row) {
    if (states[row] == kNoState) continue;
    rows.push_back(row);
    chosen.push_back(states[row]);
  }
  Vector values;
  values.borrow(input.values);
  update(rows, chosen, {values, input.keys, input.places});
}

}  // namespace almanac
