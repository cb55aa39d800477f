// What a stored report knows of one input, beside its cells and its row map.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/stored/stripes.h"

namespace almanac {

// Of one join to a dimension table: dimension_links.h.
struct LinkRecord {
  std::string table;
  std::string signature;
  // A checksum of each key that was named and had no row. Nothing where those do not tell which new rows matter.
  std::optional<std::set<std::int64_t>> missing_keys;
};

struct InputRecord {
  std::string main_table;  // empty where there is none
  std::string note;        // then says why
  bool in_order = true;    // are the rows' numbers their order in the input?
  // Where the cells depend on an order that only SQLite's plans decide, the checksum of those.
  std::string plans;
  Stripes stripes;
  std::map<std::int64_t, std::int64_t> rows_by_time_class;
  std::vector<LinkRecord> links;

  // Throws MalformedBytes.
  static InputRecord deserialize(std::string_view bytes);
  std::string serialize() const;

  std::int64_t rows() const;
};

}  // namespace almanac
