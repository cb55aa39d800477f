#include "aggregate/state_array.h"

namespace almanac {

RowsInStates RowPicker::without_nulls(RowsInStates all, const Vector& values) {
  if (values.kind() == Vector::Kind::kTagged || values.kind() == Vector::Kind::kCodes)
    return pick(all, [cells = values.values()](std::uint32_t row) { return !cells[row].is_null(); });
  const Type* types = values.types();
  return types == nullptr ? all : pick(all, [=](std::uint32_t row) { return types[row] != Type::kNull; });
}

}  // namespace almanac
