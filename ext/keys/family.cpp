#include "engine/family.h"

namespace almanac {

Family keys_family() { return {}; }

}  // namespace almanac
