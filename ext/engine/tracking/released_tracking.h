// Releases 0.1 and 0.2 gave each operator logs and triggers of its own, which their files still hold:
//
//   <operator>_notes(source, row, steady), _seal, and _oninsert<n>, _onupdate<n> and _ondelete<n>
//   <operator>_changes(key1, ..., time), and _inserted, _updated, _deleted and _replaced
//
// They are the operator's companions until it removes them. Nothing is ever learnt from them: an operator with no
// Subscription takes it that anything may have changed.
#pragma once

#include <string_view>
#include <vector>

#include "engine/core/storage.h"

namespace almanac {

// For Module::companions.
std::vector<Companion> released_tracking_companions();
bool is_released_tracking(std::string_view suffix);
// For Storage::owns(). False where the name is free, or the user's.
bool has_released_tracking(sqlite::Database db, const Identity& owner, std::string_view suffix);

void remove_released_tracking(Connection& connection, const Identity& owner);

}  // namespace almanac
