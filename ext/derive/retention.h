// The option delete_input_data_after.
#pragma once

#include "derive/deriver.h"

namespace almanac::derive {

// Deletes the readings that are old enough and that no definition needs any more, and moves the marks after them.
// Precondition: the input is an ordinary table.
void delete_expired_readings(const DerivedSeries& table, Deriver& deriver, ExecutionContext& context);

}  // namespace almanac::derive
