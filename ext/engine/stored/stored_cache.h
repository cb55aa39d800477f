// What only repeats its inputs, and is brought up to date by almanac_refresh: a stored report, or a column index.
//
// It has a table of named values, a table of chunks, and a place in the change log of each table that it reads. It only
// works out what to write; refresh.h decides when that is written.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/format.h"
#include "engine/core/storage.h"
#include "engine/stored/chunk_table.h"
#include "engine/stored/refresh_scope.h"
#include "engine/tracking/subscription.h"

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

// What a cache subscribes to.
struct CacheSources {
  Dependencies dependencies;
  std::vector<FollowedTable> followed = {};
};

class StoredCache : public Storage {
 public:
  StoredCache(const Operator& owner, const char* chunks_suffix) : owner_(owner), chunks_suffix_(chunks_suffix) {}

  const Operator& owner() const { return owner_; }
  const char* chunks_suffix() const { return chunks_suffix_; }
  Subscription subscription() const { return {owner_.connection(), owner_.identity()}; }
  // How many changes await a refresh.
  std::int64_t pending() const;
  // Finding out about `afresh` costs nearly as much as a read.
  virtual StoredStatus status(bool with_afresh) const = 0;

  // These three throw an Error or Damaged that says why they cannot be done. With nothing pending, fold() has time to
  // look for damage.
  virtual CacheSources sources() const = 0;
  virtual void fold(RefreshScope& scope, ChunkWrites& writes) const = 0;
  virtual void build(RefreshScope& scope, ChunkWrites& writes) const = 0;
  // Leaves its tables there, with no chunks. `problem` is empty, or why there will be none.
  virtual void clear(const std::string& problem) const = 0;
  // Under the write lock, once it is current.
  virtual void after_refresh() const {}

  void create() override;
  void write(const Change& change) final;
  std::string verify() final { return {}; }  // damage costs only time, and a refresh mends it
  bool is_cache() const final { return true; }

 private:
  const Operator& owner_;
  const char* chunks_suffix_;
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
std::string stored_bytes(const StoredFormat& format, std::string_view name);

}  // namespace almanac
