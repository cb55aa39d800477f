#include "chunks/zone_map.h"

#include <cstddef>
#include <string>

namespace almanac {
namespace {

constexpr std::size_t kLongestBound = 48;

bool is_below(Value a, Value b) {
  if (a.is_integer() && b.is_integer()) return a.integer() < b.integer();
  if (a.is_text() && b.is_text()) return a.bytes() < b.bytes();
  return a.is_real() && b.is_real() ? a.real() < b.real() : compare(a, b) < 0;
}

Value short_bound_above(Value value, Arena& arena) {
  std::string start(value.bytes().substr(0, kLongestBound));
  start.resize(start.find_last_not_of('\xff') + 1);
  if (start.empty()) return {};
  start.back() = static_cast<char>(static_cast<unsigned char>(start.back()) + 1);
  return Value::of_bytes(value.type(), arena.keep(start));
}

}  // namespace

ZoneMap ZoneMap::of(Row values, Arena& arena) {
  Value least;
  Value greatest;
  for (const Value value : values) {
    if (value.is_null()) continue;
    if (least.is_null()) {
      least = greatest = value;
    } else if (is_below(greatest, value)) {
      greatest = value;
    } else if (is_below(value, least)) {
      least = value;
    }
  }
  if (least.has_bytes()) least = Value::of_bytes(least.type(), least.bytes().substr(0, kLongestBound));
  return {arena.keep(least),
          greatest.size() > kLongestBound ? short_bound_above(greatest, arena) : arena.keep(greatest)};
}

}  // namespace almanac
