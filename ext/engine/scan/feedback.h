#pragma once

#include "engine/table/operator.h"

namespace almanac {

// Could a statement under way write to what the operator's filters would be passed to? Then its input has to be read
// at once, not key by key. True wherever it cannot tell.
bool may_feed_on_own_output(const Operator& definition);

}  // namespace almanac
