// Faults of a whole stack of operators. They reach the user under the outermost name alone, not behind every name.
#pragma once

#include <string_view>

namespace almanac::sqlite {

inline constexpr std::string_view kStackTooDeep =
    "operators are stacked past the limit of 32 deep; store one result on the way in a table";
inline constexpr std::string_view kStackTooWide =
    "stacked operators expand past the limit of 10,000 inputs; store one result on the way in a table";

}  // namespace almanac::sqlite
