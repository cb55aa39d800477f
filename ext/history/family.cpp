#include "engine/family.h"

namespace almanac {

Family history_family() { return {}; }

}  // namespace almanac
