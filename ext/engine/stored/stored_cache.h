// What only repeats its inputs, and is brought up to date by almanac_refresh: a stored report, or a column index.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/storage/format.h"
#include "engine/storage/storage.h"

namespace almanac {

inline constexpr std::string_view kColumnIndexModule = "column_index";

// A row of almanac_stored.
struct StoredStatus {
  std::int64_t pending = 0;
  std::string afresh;  // why a read would do without what is stored, if it would
  std::vector<std::string> main_tables;
  std::vector<std::string> notes;  // for each input that has no main table, why not
  std::int64_t cells = 0;
};

class StoredCache : public Storage {
 public:
  // Returns how many changes were pending. Call it within Connection::run_atomically().
  virtual std::int64_t refresh(bool rebuild) const = 0;
  // Finding out about `afresh` costs nearly as much as a read.
  virtual StoredStatus status(bool with_afresh) const = 0;

  std::string verify() final { return {}; }  // damage costs only time, and a refresh mends it
  bool is_cache() const final { return true; }
};

// What is wrong with the data or with the stored tables, if `work` fails for that. Other failures pass.
template <class Work>
std::string obstacle_in(const Work& work) {
  try {
    return sqlite::problem_of(work);
  } catch (const Damaged& damage) {
    const std::string message = damage.what();
    return message.substr(0, message.rfind(';'));  // a refresh is all the remedy that it needs
  }
}

// Those of a named value; none where it is absent.
inline std::string stored_bytes(const StoredFormat& format, std::string_view name) {
  const OwnedValue stored = format.get(name);
  return stored.get().has_bytes() ? std::string(stored.get().bytes()) : "";
}

}  // namespace almanac
