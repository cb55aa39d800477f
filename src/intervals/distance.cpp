#include "intervals/distance.h"

namespace almanac {

Instant Distance::measured_off(Instant origin, int direction) const {
  if (!clock) return shift(origin, length, direction);
  return clock->to_utc(shift(clock->to_local(origin), length, direction));
}

Instant Distance::after(Instant origin) const {
  if (!is_fixed()) return measured_off(origin, 1);
  return origin > kForever - length.fixed ? kForever : origin + length.fixed;
}

}  // namespace almanac
