// almanac_redefine on a derive_series: the rows stay, so whatever says what they are must stay too.
#pragma once

#include "derive/binding/series_table.h"

namespace almanac::derive {

// Makes the tables of `before` serve `after`. Throws, naming the option or the column, where stored rows would lose a
// value or stand for other windows.
void carry_rows_over(const SeriesTable& before, const SeriesTable& after);

}  // namespace almanac::derive
