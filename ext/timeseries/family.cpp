#include "engine/family.h"

namespace almanac {

Family timeseries_family() { return {}; }

}  // namespace almanac
