#include "values/row_store.h"

#include "values/error.h"
#include "values/packing.h"

namespace almanac {

std::uint32_t RowStore::add(Row row) {
  if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion rows in memory; filter the input");
  char* out = arena_.allocate(packing::room_for(row));
  rows_.push_back(out);
  for (const Value value : row) out = packing::pack(out, value);
  arena_.shorten_to(out);
  return size() - 1;
}

void RowStore::get(std::uint32_t number, std::span<Value> out) const {
  const char* in = rows_[number];
  for (Value& value : out) value = packing::unpack(in);
}

}  // namespace almanac
