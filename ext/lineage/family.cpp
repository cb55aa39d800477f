#include "engine/family.h"

namespace almanac {

Family lineage_family() { return {}; }

}  // namespace almanac
