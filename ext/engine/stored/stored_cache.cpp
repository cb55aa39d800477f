#include "engine/stored/stored_cache.h"

#include "engine/stored/refresh.h"

namespace almanac {

std::int64_t StoredCache::pending() const {
  std::int64_t count = 0;
  obstacle_in([&] { count = subscription().changes().count; });
  return count;
}

void StoredCache::create() { build_under_lock(*this); }

void StoredCache::write(const Change& /*change*/) {
  throw Error("table " + owner_.identity().name + " may not be modified; change its input instead");
}

std::string stored_bytes(const StoredFormat& format, std::string_view name) {
  const OwnedValue stored = format.get(name);
  return stored.get().has_bytes() ? std::string(stored.get().bytes()) : "";
}

}  // namespace almanac
