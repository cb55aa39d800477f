#include "engine/family.h"

namespace almanac {

Family lookup_family() { return {}; }

}  // namespace almanac
