#include "engine/family.h"

namespace almanac {

Family drawing_family() { return {}; }

}  // namespace almanac
