// Finds several properties of a JSON document in one pass.
//
// It is no JSON parser. It answers only where every version of SQLite gives the same: for a document that is strictly
// of RFC 8259, and a value that needs no decoding. All else, errors too, is left to SQLite.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "values/value.h"

namespace almanac {

// Of members, from the outermost object in.
using JsonPath = std::vector<std::string>;

inline constexpr std::size_t kMostJsonPaths = 32;

// Writes the value at each path, whose bytes are the document's. As JSON has no blobs, one stands for what SQLite must
// be asked: the text of a number that is long or has an exponent, or else no bytes.
void search_json(Value document, std::span<const JsonPath> paths, std::span<Value> found);

}  // namespace almanac
