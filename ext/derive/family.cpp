#include "engine/family.h"

namespace almanac {

Family derive_family() { return {}; }

}  // namespace almanac
