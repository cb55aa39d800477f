#include "engine/family.h"

namespace almanac {

Family squash_family() { return {}; }

}  // namespace almanac
