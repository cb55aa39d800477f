#include "keys/survivors.h"

#include <utility>

#include "keys/merges.h"

namespace almanac {

void Survivors::catch_up() {
  cache_.fit_to(keys_.memory_limit());
  if (generation_ == keys_.generation() && !cache_.is_full()) return;
  cache_ = KeyCache();
  cache_.fit_to(keys_.memory_limit());
  probes_ = loaded_rows_ = 0;
  generation_ = keys_.generation();
}

// If it throws, the cache is replaced at its next use.
void Survivors::put(Value key, Value further) {
  const std::optional<std::uint64_t> generation = std::exchange(generation_, std::nullopt);
  cache_.put(identity(key), further);
  generation_ = generation;
}

// Of a key that is not cached.
bool Survivors::has(Value key) {
  const std::int64_t rows = keys_.last_id();
  if (loaded_rows_ == rows) return false;
  if (++probes_ > rows / CachedKeys::kRowsPerProbe && cache_.has_room_for(rows)) load_all();
  return tables_.holders(key).has_value();
}

void Survivors::load_all() {
  const std::optional<std::uint64_t> generation = std::exchange(generation_, std::nullopt);
  tables_.visit_keys([&](Value key, Value into) { cache_.put(identity(key), into.is_null() ? key : into); });
  loaded_rows_ = keys_.last_id();
  probes_ = 0;
  generation_ = generation;
}

// A merge that was brought in by INSERT may name a key that is yet to come.
OwnedValue Survivors::next_after(Value key) {
  if (const Value known = cache_.find(identity(key)); !known.is_null())
    return compare(known, key) == 0 ? OwnedValue() : OwnedValue(known);
  OwnedValue into = tables_.merged_into(key);
  const bool is_free = into.get().is_null();
  if (!cache_.is_full() && (!is_free || tables_.holders(key))) put(key, is_free ? key : into.get());
  return into;
}

OwnedValue Survivors::end_of_chain(Value key) {
  OwnedValue end = follow_links(key, [&](Value link) { return next_after(link); });
  for (OwnedValue link(key); compare(link.get(), end.get()) != 0;) {
    OwnedValue next(cache_.find(identity(link.get())));
    if (next.get().is_null() || compare(next.get(), end.get()) == 0) break;
    put(link.get(), end.get());
    link = std::move(next);
  }
  return end;
}

OwnedValue Survivors::of(Value key) {
  catch_up();
  const Value known = cache_.find(identity(key));
  if (!known.is_null() && compare(known, key) == 0) return OwnedValue(key);
  return !known.is_null() || has(key) ? end_of_chain(key) : OwnedValue();
}

// The cache may lead past a key that is not free.
void Survivors::refuse_cycle(Value key, Value into) {
  if (compare(key, into) == 0 || !tables_.is_survivor(key)) return;
  catch_up();
  const auto up_to_key = [&](Value link) { return compare(link, key) == 0 ? OwnedValue() : tables_.merged_into(link); };
  const OwnedValue end = tables_.merged_into(key).get().is_null() ? end_of_chain(into) : follow_links(into, up_to_key);
  if (compare(end.get(), key) != 0) return;
  throw Error("the key " + describe(into) + " is already merged into " + describe(key) +
              ", so this would be a cycle; free it first, by merging it into itself");
}

void Survivors::merge(Value key, Value into) {
  if (compare(key, into) == 0) into = {};
  const OwnedValue before = tables_.merged_into(key);
  if (compare(before.get(), into) == 0) return;
  const std::optional<std::uint64_t> generation = std::exchange(generation_, std::nullopt);
  tables_.migrate();
  tables_.merge(key, into);
  if (!before.get().is_null() || !generation) return;
  if (!cache_.find(identity(key)).is_null()) cache_.put(identity(key), into);
  generation_ = generation;
}

}  // namespace almanac
