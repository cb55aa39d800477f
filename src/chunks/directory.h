// The list of a store's row groups, in the order of their keys. docs/formats.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "chunks/zone_map.h"

namespace almanac {

struct ChunkEntry {
  std::int64_t id = 0;
  std::size_t size = 0;  // in bytes
  std::uint64_t checksum = 0;
  ZoneMap zone;

  // Throws MalformedBytes unless these are the chunk's.
  void check(std::string_view bytes) const;
};

struct RowGroup {
  std::size_t rows = 0;
  std::vector<Value> last_key;
  std::vector<ChunkEntry> chunks;  // by column

  std::size_t bytes() const;
};

struct Directory {
  std::vector<std::string> columns;  // what its owner calls them
  std::size_t key_width = 0;         // the first columns are the key
  std::vector<RowGroup> groups = {};
  Arena bytes = {};  // of the keys and the zone maps

  // Throws MalformedBytes.
  static Directory deserialize(std::string_view serialized);
  std::string serialize() const;

  std::int64_t rows() const;
};

}  // namespace almanac
