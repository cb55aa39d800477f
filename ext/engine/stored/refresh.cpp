#include "engine/stored/refresh.h"

#include <algorithm>

#include "sqlite/pragma.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kWorkUnderLock = 100 * WorkLimit::kMillisecond;
// Folding has to read changed rows in one go, where a build lets writers in between its slices.
constexpr std::int64_t kWorkWhileReading = 2000 * WorkLimit::kMillisecond;
constexpr std::int64_t kRowsBuiltUnderLock = 100'000;

ChunkWrites writes_for(const StoredCache& cache, std::int64_t highest_id, std::size_t most_held) {
  const Operator& owner = cache.owner();
  return {owner.connection().db(), owner.identity().companion_sql(cache.chunks_suffix()), highest_id, most_held};
}

std::size_t most_bytes_held(Connection& connection) {
  return static_cast<std::size_t>(std::clamp<std::int64_t>(connection.config().memory.limit() / 4, 1, 512 << 20));
}

bool blocks_writers(const Operator& owner) {
  const OwnedValue mode =
      sqlite::setting(owner.connection().db(), "PRAGMA " + quote(owner.identity().schema) + ".journal_mode");
  return compare(mode.get(), Value::of_text("wal")) != 0;
}

bool has_many_rows(sqlite::Database db, const Dependency& table) {
  return db
      .prepare("SELECT 1 FROM " + sqlite::qualified(table.origin.schema, table.origin.name) + " LIMIT 1 OFFSET " +
               std::to_string(kRowsBuiltUnderLock))
      .step();
}

}  // namespace

void build_under_lock(const StoredCache& cache) {
  CacheSources sources;
  const std::string problem = obstacle_in([&] {
    sources = cache.sources();
    cache.clear("");
    RefreshScope scope;
    ChunkWrites writes = writes_for(cache, 0, ChunkWrites::kAtOnce);
    cache.build(scope, writes);
  });
  if (!problem.empty()) cache.clear(problem);
  cache.subscription().start(sources.dependencies, sources.followed);
  cache.after_refresh();
}

bool Refresh::fold(RefreshScope& scope, std::size_t most_held) {
  const Operator& owner = cache_.owner();
  return obstacle_in([&] {
           const ChunkTable chunks(owner.connection().db(), owner.identity(), cache_.chunks_suffix());
           cache_.fold(scope, writes_.emplace(writes_for(cache_, chunks.highest_id(), most_held)));
         })
      .empty();
}

std::int64_t Refresh::begin(bool may_leave_lock) {
  Connection& connection = cache_.owner().connection();
  const Nesting nesting(connection);
  const std::int64_t pending = cache_.pending();
  try {
    RefreshScope scope(may_leave_lock ? WorkLimit(kWorkUnderLock) : WorkLimit());
    rebuilds_ = rebuilds_ || !fold(scope, may_leave_lock ? most_bytes_held(connection) : ChunkWrites::kAtOnce);
    if (!rebuilds_) {
      writes_->write_held();
      cache_.subscription().advance();
      cache_.after_refresh();
      return pending;
    }
  } catch (const TooMuchWork&) {
    writes_.reset();
  }
  CacheSources sources;
  const auto is_large = [&](const Dependency& table) { return has_many_rows(connection.db(), table); };
  if (may_leave_lock && obstacle_in([&] { sources = cache_.sources(); }).empty() &&
      (!rebuilds_ || std::ranges::any_of(sources.dependencies.tables, is_large))) {
    successor_.emplace(cache_.subscription().start_successor(sources.dependencies, sources.followed));
  } else {
    build_under_lock(cache_);
  }
  return pending;
}

void Refresh::compute() {
  Connection& connection = cache_.owner().connection();
  const Nesting nesting(connection);
  try {
    connection.config().memory.run([&] {
      RefreshScope scope(connection.db(), cache_.owner().identity().schema, *successor_);
      try {
        if (blocks_writers(cache_.owner())) scope.limit = WorkLimit(kWorkWhileReading);
        if (!rebuilds_ && fold(scope, most_bytes_held(connection))) return;
      } catch (const TooMuchWork&) {
        writes_.reset();
      }
      rebuilds_ = true;
      scope.limit = {};
      writes_.emplace(writes_for(cache_, 0, most_bytes_held(connection)));
      problem_ = obstacle_in([&] { cache_.build(scope, *writes_); });
    });
  } catch (const TooMuchWork&) {
    writes_.reset();
  }
}

bool Refresh::finish() {
  if (!writes_ || !cache_.subscription().hand_over_to(*successor_)) return false;
  if (rebuilds_) cache_.clear(problem_);
  if (problem_.empty()) writes_->write_held();
  cache_.after_refresh();
  return true;
}

}  // namespace almanac
