// Finds operators and modules by name, whether or not a definition can be built.
#pragma once

#include <optional>
#include <string_view>

#include "engine/core/family.h"

namespace almanac {

// The one that a user means by `name` or `schema.name`. Throws, with the nearest name, if there is none.
Identity operator_named(Connection& connection, std::string_view name);
// Is this virtual table an operator that CREATE has made?
bool is_operator(const Connection& connection, const Origin& table);
// Nothing unless this table is a FrontEndOperator.
std::optional<Identity> front_end_named(const Connection& connection, const Origin& table);
// Precondition: it is one of Connection::tables().
const Module& module_of(const Connection& connection, const Identity& table);

}  // namespace almanac
