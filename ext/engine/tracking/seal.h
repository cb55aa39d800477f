// The proof that a watch has been in place all along, on the same tables and views. See table_watch.h.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/tracking/dependencies.h"

namespace almanac {

inline constexpr std::array kWatchTriggers{"oninsert", "onupdate", "ondelete"};

// The triggers must be there already.
void create_seal(sqlite::Database db, const Identity& owner, const Dependencies& dependencies);

struct SealCheck {
  std::vector<Origin> tables;  // in the order of their triggers
  std::string problem;         // empty if all is as it was sealed
};

SealCheck check_seal(sqlite::Database db, const Identity& owner);

}  // namespace almanac
