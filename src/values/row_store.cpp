#include "values/row_store.h"

#include "values/error.h"
#include "values/packing.h"

namespace almanac {

std::uint32_t RowStore::add(Row row) {
  if (size() == UINT32_MAX - 1) throw Error("more than the limit of 4 billion rows in memory; filter the input");
  std::size_t bytes = 0;
  for (const Value value : row) bytes += packing::size_of(value);
  char* out = arena_.allocate(bytes);
  rows_.push_back(out);
  for (const Value value : row) out = packing::pack(out, value);
  return size() - 1;
}

void RowStore::get(std::uint32_t number, std::span<Value> out) const {
  const char* in = rows_[number];
  for (Value& value : out) value = packing::unpack(in);
}

}  // namespace almanac
