#include "history/load.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "history/partial_rows.h"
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
  members_.back() = {.started_at = version.from.instant,
                     .ended_at = version.to.instant,
                     .corrected = changed_at == facts_.time.instant};
  latest_.add(version.values);
  facts_.last_change = std::max(facts_.last_change, changed_at);
  return true;
}

void DimensionLoad::note_edited(std::string_view identity, Instant last_edit) {
  add_unversioned(identity);
  if (const std::optional<std::uint32_t> id = keys_.find(identity))
    members_[*id].edited = members_[*id].started_at <= last_edit;
}

void DimensionLoad::add_unversioned(std::string_view identity) {
  assert(!any_row_);
  if (keys_.find(identity)) return;
  const std::vector<Value> fields = decode_fields(identity);
  if (fields.size() != dimension_.key.size()) return;
  std::ranges::fill(row_, Value{});
  for (std::size_t i = 0; i < fields.size(); ++i) row_[dimension_.key_by_name[i]] = fields[i];
  if (member_of(row_).is_new) unversioned_.add(row_);
}

void DimensionLoad::add_row(Row row, Row order, std::optional<Time> time, bool deleted) {
  assert(time ? dimension_.timed_rows : !dimension_.snapshots);
  row = conformer_.conform(row);
  any_row_ = true;
  const std::uint32_t id = member_of(row).id;
  const bool is_alone = !dimension_.timed_rows && order.empty();
  if (std::exchange(members_[id].seen, true) && is_alone) repeated(row, facts_.time);
  if (is_alone && is_unchanged(id, row, deleted)) return;
  if (dimension_.snapshots) note_export(row, *time);
  if (!order.empty()) {
    ordered_.assign(row.begin(), row.end());
    ordered_.insert(ordered_.end(), order.begin(), order.end());
    row = ordered_;
  }
  arrivals_.push_back({id, rows_.add(row), time.value_or(facts_.time), time.has_value(), deleted});
}

// Most rows of a nightly load say what the latest version says, and need no look at the key's past.
bool DimensionLoad::is_unchanged(std::uint32_t id, Row row, bool deleted) {
  const Member& member = members_[id];
  if (member.edited) return false;
  if (deleted || member.ended_at != kForever) return deleted && member.ended_at != kForever;
  latest_.get(id, row_);
  const auto is_filled = [&](std::size_t i) { return row_[i].is_null() && !row[i].is_null(); };
  const auto agrees = [&](const AttributeList& columns) {
    return std::ranges::all_of(columns, [&](std::size_t i) {
      return same_field(row[i], row_[i]) || (dimension_.partial_rows && row[i].is_null());
    });
  };
  return agrees(dimension_.type2) && agrees(dimension_.type1) && (!member.corrected || agrees(dimension_.type0)) &&
         std::ranges::none_of(facts_.added_columns, is_filled, &AddedColumn::attribute) &&
         (!dimension_.partial_rows || std::ranges::none_of(dimension_.type0, is_filled));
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
  const std::string remedy =
      !dimension_.order.empty() ? ", and order_by does not tell the rows apart; add a column to it that does"
      : dimension_.timed_rows   ? "; keep one row for each key and time, or let order_by decide among them"
                                : "; keep one row for each key, or name the rows' own times with updated_at, or let "
                                  "order_by decide among them";
  throw Error("the business key (" + dimension_.describe_key(row) + ") appears twice for the time " +
              dimension_.describe_time(time.instant) + remedy);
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
    unpack(arrivals, interrupts);
    interrupts.poll(arrivals.size());
    const KeyEvent& first = loaded_.front().event;
    if (!dimension_.timed_rows && !dimension_.order.empty() && first.nulls != KeyEvent::Nulls::kAfterDeletion &&
        is_unchanged(arrivals.front().member, first.values, !first.is_row()))
      continue;
    // The stored spelling of the key finds its versions at once.
    const bool stored = arrivals.front().member < latest_.size();
    if (stored) latest_.get(arrivals.front().member, row_);
    if (revise(revision, stored ? row_ : first.values)) ++changed;
  }
  loaded_.clear();
  for (std::uint32_t id = 0; id < latest_.size() + unversioned_.size(); ++id) {
    if (members_[id].seen || !may_change_by_absence(members_[id])) continue;
    interrupts.poll();
    if (id < latest_.size()) {
      latest_.get(id, row_);
    } else {
      unversioned_.get(id - latest_.size(), row_);
    }
    if (revise(revision, row_)) ++changed;
  }
  return changed;
}

// Leaves one row for each time.
void DimensionLoad::unpack(Arrivals arrivals, InterruptCheck& interrupts) {
  const std::size_t width = row_.size() + dimension_.order.size();
  unpacked_.resize(arrivals.size() * width);
  loaded_.clear();
  settled_.clear();
  std::size_t first = 0;  // of the time in hand
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    const Arrival& arrival = arrivals[i];
    const std::span<Value> values = std::span(unpacked_).subspan(i * width, width);
    rows_.get(arrival.row, values);
    loaded_.push_back(
        {{arrival.time, arrival.deleted ? KeyEvent::Kind::kDeleted : KeyEvent::Kind::kRow, values}, arrival.own_time});
    if (dimension_.partial_rows) mark_nulls(dimension_, loaded_.back().event, KeyEvent::Nulls::kUnchanged);
    if (i + 1 < arrivals.size() && arrivals[i + 1].time.instant == arrival.time.instant) continue;
    if (!dimension_.order.empty()) loaded_[first] = settle(std::span(loaded_).subspan(first), interrupts);
    loaded_.resize(++first);
  }
}

// The one row that those of one time come to. Their values are followed by their sort values, and its are not.
LoadedRow DimensionLoad::settle(std::span<LoadedRow> rows, InterruptCheck& interrupts) {
  const std::size_t width = row_.size();
  const auto is_before = [&](const LoadedRow& a, const LoadedRow& b) {
    interrupts.poll();
    return compare(a.event.values.subspan(width), b.event.values.subspan(width), dimension_.order) < 0;
  };
  std::ranges::stable_sort(rows, is_before);
  if (!dimension_.partial_rows) rows = {std::ranges::lower_bound(rows, rows.back(), is_before), rows.end()};
  LoadedRow settled = rows.front();
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const KeyEvent& before = rows[i - 1].event;
    const KeyEvent& event = rows[i].event;
    const auto same = [&](const AttributeList& columns) { return agree(before.values, event.values, columns); };
    const bool repeats =
        before.kind == event.kind &&
        (!event.is_row() || (same(dimension_.type0) && same(dimension_.type1) && same(dimension_.type2)));
    if (!repeats && !is_before(rows[i - 1], rows[i])) repeated(event.values, event.time);
    settled = {laid_over(dimension_, settled.event, event, settled_), rows[i].own_time};
  }
  settled.event.values = settled.event.values.first(width);
  return settled;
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
    return std::tie(a.member, a.time.instant, a.row) < std::tie(b.member, b.time.instant, b.row);
  });
  std::vector<Arrivals> runs;
  for (const Arrival& arrival : arrivals_) {
    if (runs.empty() || runs.back().back().member != arrival.member) {
      runs.emplace_back(&arrival, 1);
      continue;
    }
    if (runs.back().back().time.instant == arrival.time.instant && dimension_.order.empty()) {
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
