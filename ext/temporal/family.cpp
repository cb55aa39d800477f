#include "engine/family.h"

namespace almanac {

Family temporal_family() { return {}; }

}  // namespace almanac
