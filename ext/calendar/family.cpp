#include "engine/family.h"

namespace almanac {

Family calendar_family() { return {}; }

}  // namespace almanac
