#include "history/load.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "values/error.h"

namespace almanac::history {

DimensionLoad::DimensionLoad(const Dimension& dimension, LoadFacts facts)
    : dimension_(dimension), facts_(std::move(facts)), conformer_(dimension), row_(dimension.attributes.size()) {}

KeyTable::Entry DimensionLoad::member_of(Row row) {
  const KeyTable::Entry entry = keys_.insert(dimension_.identity(row, encoder_));
  if (entry.is_new) members_.emplace_back();
  return entry;
}

bool DimensionLoad::add_latest(const Version& version, Instant changed_at) {
  assert(!any_row_);
  if (!member_of(version.values).is_new) return false;
  members_.back() = {.ended_at = version.to.instant, .corrected = changed_at == facts_.time.instant};
  latest_.add(version.values);
  facts_.last_change = std::max(facts_.last_change, changed_at);
  return true;
}

void DimensionLoad::note_edited(std::string_view identity) {
  if (const std::optional<std::uint32_t> id = keys_.find(identity)) members_[*id].edited = true;
}

void DimensionLoad::add_row(Row row, std::optional<Time> time, bool deleted) {
  assert(time ? dimension_.timed_rows : !dimension_.snapshots);
  row = conformer_.conform(row);
  any_row_ = true;
  const std::uint32_t id = member_of(row).id;
  if (std::exchange(members_[id].seen, true) && !dimension_.timed_rows) repeated(row, facts_.time);
  if (!dimension_.timed_rows && is_unchanged(id, row, deleted)) return;
  if (dimension_.snapshots) note_export(row, *time);
  arrivals_.push_back({id, rows_.add(row), time.value_or(facts_.time), time.has_value(), deleted});
}

void DimensionLoad::add_absent(std::string_view identity) {
  if (keys_.find(identity)) return;
  const std::vector<Value> fields = decode_fields(identity);
  if (fields.size() != dimension_.key.size()) return;
  std::ranges::fill(row_, Value{});
  for (std::size_t i = 0; i < fields.size(); ++i) row_[dimension_.key_by_name[i]] = fields[i];
  unversioned_.add(row_);
}

// Most rows of a nightly load say what the latest version says, and need no look at the key's past.
bool DimensionLoad::is_unchanged(std::uint32_t id, Row row, bool deleted) {
  const Member& member = members_[id];
  if (member.edited) return false;
  if (deleted || member.ended_at != kForever) return deleted && member.ended_at != kForever;
  latest_.get(id, row_);
  const auto is_filled = [&](AddedColumn it) { return row_[it.attribute].is_null() && !row[it.attribute].is_null(); };
  return agree(row, row_, dimension_.type2) && agree(row, row_, dimension_.type1) &&
         (!member.corrected || agree(row, row_, dimension_.type0)) &&
         std::ranges::none_of(facts_.added_columns, is_filled);
}

bool DimensionLoad::may_change_by_absence(const Member& member) const {
  if (!dimension_.snapshots) return dimension_.close_absent && (member.edited || member.ended_at == kForever);
  return member.edited || !dimension_.close_absent || member.ended_at > facts_.loaded_exports.front().instant();
}

// An export keeps the spelling of its time, for versions that start there though no row of theirs was kept.
void DimensionLoad::note_export(Row row, Time time) {
  if (exports_.contains(time.instant)) return;
  std::ranges::fill(row_, Value{});
  copy_columns(row, row_, dimension_.own_time);
  exports_.emplace(time.instant, KeyEvent{time, KeyEvent::Kind::kRow, export_values_.keep(row_)});
}

void DimensionLoad::store_exports(TimelineStore& store) {
  KeyEvents& all = facts_.exports;
  const auto stored = static_cast<std::ptrdiff_t>(all.size());
  for (const auto& [instant, event] : exports_) {
    facts_.loaded_exports.push_back(event);
    if (std::ranges::binary_search(all.begin(), all.begin() + stored, instant, {}, &KeyEvent::instant)) continue;
    store.add_event(EventLayer::kExports, event);
    all.push_back(event);
  }
  std::ranges::sort(all, {}, &KeyEvent::instant);
}

void DimensionLoad::repeated(Row row, Time time) const {
  throw Error("the business key (" + dimension_.describe_key(row) + ") appears twice for the time " +
              dimension_.describe_time(time.instant) + "; keep one row for each" +
              (dimension_.timed_rows ? " key and time" : " key, or name the rows' own times with updated_at"));
}

std::int64_t DimensionLoad::apply(TimelineStore& store, InterruptCheck& interrupts) {
  if (!any_row_ && dimension_.close_absent && !dimension_.snapshots)
    throw Error("the input is empty, and deletes=close would close every version; fill the input first");
  if (!any_row_) return 0;
  const std::vector<Arrivals> runs = in_key_order(by_member(interrupts), interrupts);
  store_exports(store);

  KeyRevision revision(dimension_, store);
  std::int64_t changed = 0;
  for (const Arrivals arrivals : runs) {
    unpack(arrivals);
    interrupts.poll(arrivals.size());
    // The stored spelling of the key finds its versions at once.
    const bool stored = arrivals.front().member < latest_.size();
    if (stored) latest_.get(arrivals.front().member, row_);
    if (revise(revision, stored ? row_ : loaded_.front().event.values)) ++changed;
  }
  loaded_.clear();
  for (std::uint32_t id = 0; id < latest_.size(); ++id) {
    if (members_[id].seen || !may_change_by_absence(members_[id])) continue;
    interrupts.poll();
    latest_.get(id, row_);
    if (revise(revision, row_)) ++changed;
  }
  for (std::uint32_t i = 0; i < unversioned_.size(); ++i) {
    interrupts.poll();
    unversioned_.get(i, row_);
    revise(revision, row_);
  }
  return changed;
}

void DimensionLoad::unpack(Arrivals arrivals) {
  const std::size_t width = row_.size();
  unpacked_.resize(arrivals.size() * width);
  loaded_.clear();
  for (const Arrival& arrival : arrivals) {
    const std::span<Value> values = std::span(unpacked_).subspan(loaded_.size() * width, width);
    rows_.get(arrival.row, values);
    const KeyEvent::Kind kind = arrival.deleted ? KeyEvent::Kind::kDeleted : KeyEvent::Kind::kRow;
    loaded_.push_back({{arrival.time, kind, values}, arrival.own_time});
  }
}

bool DimensionLoad::revise(KeyRevision& revision, Row key) {
  RowPlacement placement(dimension_, facts_, key, loaded_);
  const auto change = [&](KeyTimeline& timeline, RowPool& pool) { return placement.apply(timeline, pool); };
  const std::optional<Instant> time = dimension_.timed_rows ? std::nullopt : std::optional(facts_.time.instant);
  return revision.revise(key, placement.reach(), time, change);
}

std::vector<DimensionLoad::Arrivals> DimensionLoad::by_member(InterruptCheck& interrupts) {
  std::ranges::sort(arrivals_, [&](const Arrival& a, const Arrival& b) {
    interrupts.poll();
    return std::tie(a.member, a.time.instant) < std::tie(b.member, b.time.instant);
  });
  std::vector<Arrivals> runs;
  for (const Arrival& arrival : arrivals_) {
    if (runs.empty() || runs.back().back().member != arrival.member) {
      runs.emplace_back(&arrival, 1);
      continue;
    }
    if (runs.back().back().time.instant == arrival.time.instant) {
      rows_.get(arrival.row, row_);
      repeated(row_, arrival.time);
    }
    runs.back() = {runs.back().data(), runs.back().size() + 1};
  }
  return runs;
}

// The stored versions are indexed by business key, and a large index is slow to fill in any other order.
std::vector<DimensionLoad::Arrivals> DimensionLoad::in_key_order(const std::vector<Arrivals>& runs,
                                                                 InterruptCheck& interrupts) {
  const AttributeList& key = dimension_.key;
  std::vector<Value> fields;
  fields.reserve(runs.size() * key.size());
  for (const Arrivals run : runs) {
    rows_.get(run.front().row, row_);
    for (const std::size_t i : key) fields.push_back(row_[i]);
  }
  std::vector<std::uint32_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    interrupts.poll();
    for (std::size_t i = 0; i < key.size(); ++i) {
      const Collation collation = dimension_.attributes[key[i]].collation;
      const int sign = compare(fields[a * key.size() + i], fields[b * key.size() + i], collation);
      if (sign != 0) return sign < 0;
    }
    return false;
  });
  std::vector<Arrivals> sorted(runs.size());
  std::ranges::transform(order, sorted.begin(), [&](std::size_t run) { return runs[run]; });
  return sorted;
}

}  // namespace almanac::history
