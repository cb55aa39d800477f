#include "chunks/directory.h"

#include "chunks/chunk.h"
#include "values/checksum.h"
#include "values/serialization.h"

namespace almanac {

void ChunkEntry::check(std::string_view bytes) const {
  if (almanac::checksum(bytes) != checksum) throw MalformedBytes();
}

std::size_t RowGroup::bytes() const {
  std::size_t sum = 0;
  for (const ChunkEntry& chunk : chunks) sum += chunk.size;
  return sum;
}

std::int64_t Directory::rows() const {
  std::int64_t sum = 0;
  for (const RowGroup& group : groups) sum += static_cast<std::int64_t>(group.rows);
  return sum;
}

std::string Directory::serialize() const {
  std::string body;
  Serializer out(body);
  out.integer(std::ssize(columns));
  for (const std::string& column : columns) out.bytes(column);
  out.integer(static_cast<std::int64_t>(key_width));
  for (const RowGroup& group : groups) {
    out.integer(static_cast<std::int64_t>(group.rows));
    for (const Value value : group.last_key) out.value(value);
    for (const ChunkEntry& chunk : group.chunks) {
      out.integer(chunk.id).integer(static_cast<std::int64_t>(chunk.size));
      out.integer(static_cast<std::int64_t>(chunk.checksum)).value(chunk.zone.least).value(chunk.zone.greatest);
    }
  }
  return body;
}

Directory Directory::deserialize(std::string_view serialized) {
  Directory directory;
  Deserializer in(directory.bytes.keep(serialized));
  for (std::int64_t left = in.count(); left > 0; --left) directory.columns.emplace_back(in.bytes());
  directory.key_width = static_cast<std::size_t>(in.integer(1, std::ssize(directory.columns)));
  while (!in.at_end()) {
    RowGroup& group = directory.groups.emplace_back();
    group.rows = static_cast<std::size_t>(in.integer(1, kMostChunkRows));
    group.last_key.resize(directory.key_width);
    for (Value& value : group.last_key) value = in.value();
    group.chunks.resize(directory.columns.size());
    for (ChunkEntry& chunk : group.chunks) {
      chunk = {in.count(), static_cast<std::size_t>(in.integer(1, INT32_MAX)), static_cast<std::uint64_t>(in.integer()),
               ZoneMap{in.value(), in.value()}};
    }
  }
  return directory;
}

}  // namespace almanac
