#include "history/revision.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <string>

#include "history/endless_edit.h"
#include "history/partial_rows.h"
#include "values/error.h"

namespace almanac::history {
namespace {

Row values_of(const KeyEvent* event) { return event != nullptr ? event->values : Row{}; }

bool has_rows(const KeyEvents& outer_rows) { return !outer_rows.empty() && outer_rows[0].kind == KeyEvent::Kind::kRow; }

// A backdated version implies a row at its own time only while it lasts that long, so cutting it short changes what is
// stored outside the stretch.
bool moves_backdated_row(const Dimension& dimension, const KeyTimeline& timeline, Interval stretch) {
  if (timeline.versions.empty() || timeline.versions.front().from.instant != kBeginning) return false;
  const Instant implied = opening_event(dimension, timeline.versions.front(), nullptr).instant();
  return implied != kBeginning && implied >= stretch.from;
}

// Is the edit with no end surely still in effect? Where another edit has cut it after its baseline, it may have given
// way before the cut, to an input that has since come round to the same values.
bool ends_with_edit(const Dimension& dimension, const KeyTimeline& timeline) {
  if (timeline.versions.empty() || timeline.edits.empty() || timeline.edits.back().empties()) return false;
  if (timeline.baseline.front().instant() < timeline.edits.back().instant()) return false;
  const Version& newest = timeline.versions.back();
  return newest.validity() == Interval{timeline.edits.back().instant(), kForever} &&
         agree(newest.values, timeline.edits.back().values, dimension.type2);
}

bool same_version(const Version& a, const Version& b) {
  return a.validity() == b.validity() && std::ranges::equal(a.values, b.values, same_field);
}

bool same_stored_event(const Dimension& dimension, const KeyEvent& a, const KeyEvent& b) {
  if (a.kind != b.kind || a.partial != b.partial || a.nulls != b.nulls) return false;
  const auto same = [&](const AttributeList& columns) { return agree(a.values, b.values, columns); };
  return !a.is_row() || (same(dimension.type2) && same(dimension.own_time) &&
                         (a.partial || (same(dimension.type0) && same(dimension.type1))));
}

}  // namespace

void KeyRevision::read(Row row, TimelineReach reach) {
  pool_.clear();
  if (dimension_.partial_rows) reach.stretch.reset();  // a row there may need any before it
  store_.read(row, reach, timeline_, stored_events_, pool_);
  stored_edits_ = timeline_.edits;
  stored_baseline_ = timeline_.baseline;
  stored_outer_rows_ = timeline_.outer_rows;
  stored_first_load_ = timeline_.first_load;
  decode_events(dimension_, stored_events_, timeline_, pool_);
  if (!timeline_.is_stretch) {
    recall_last_row();
    recall_first_load();
  }
  fill();
  const KeyEvent* oldest = first_row(filled());
  oldest_row_ = values_of(oldest);
  oldest_time_ = oldest != nullptr ? oldest->instant() : kForever;
  newest_row_ = values_of(last_row(filled()));
}

void KeyRevision::fill() {
  if (dimension_.partial_rows) filled_ = filled_events(dimension_, timeline_, pool_);
}

// Format 1 kept no events, but the time of a row that changed only type 1 values is the key's last change. An older
// row must not take those values back.
void KeyRevision::recall_last_row() {
  KeyEvents& events = timeline_.events;
  if (!dimension_.timed_rows || dimension_.snapshots || !timeline_.has_end || events.empty()) return;
  if (!events.back().is_row() || events.back().instant() >= timeline_.changed_at) return;
  const std::span<Value> values = pool_.copy(events.back().values);
  for (const std::size_t i : dimension_.own_time)
    values[i] = pool_.keep(TimeWriter().write(timeline_.changed_at, Precision::kDay, dimension_.encoding));
  events.push_back({{timeline_.changed_at}, KeyEvent::Kind::kRow, values, false, events.back().nulls});
}

// The key of a backdated version tells which load made it. An edit may take that key, so from then on the time is
// stored.
void KeyRevision::recall_first_load() {
  const bool backdated = !dimension_.timed_rows && event_in_force(timeline_.events, kBeginning) != nullptr;
  if (backdated && timeline_.first_load.empty() && !timeline_.versions.empty())
    timeline_.first_load = {{{store_.loaded_at(*timeline_.versions.front().key)}, KeyEvent::Kind::kVoid}};
}

// Format 2 kept no baseline, but the numbers of the loads tell which rows came after the edit.
bool KeyRevision::recall_baseline() {
  KeyEvents& edits = timeline_.edits;
  if (edits.empty() || edits.back().kind != KeyEvent::Kind::kOpening) return false;
  edits.back().kind = KeyEvent::Kind::kRow;
  timeline_.baseline = {baseline_of(filled(), edits.back().time, store_.known_at_edit(edits.back().instant()))};
  return true;
}

bool KeyRevision::revise(Row row, TimelineReach reach, std::optional<Instant> time, const EventChange& change) {
  read(row, reach);
  const bool recalled = recall_baseline();
  const Touched touched = change(timeline_, pool_);
  if (touched == Touched::kNothing && !recalled) return false;
  fill();
  KeyValues own = key_values(row);
  const bool all_rows = touched == Touched::kNeedsWholeKey;
  if (!(timeline_.has_start && timeline_.has_end) &&
      (all_rows || own.new_oldest != nullptr || own.new_newest != nullptr)) {
    // The new values go into every version, which then no longer implies a row with the old ones.
    read(row, {.first_event = all_rows || dimension_.rows_can_go() ? kBeginning : reach.first_event});
    recall_baseline();
    change(timeline_, pool_);
    fill();
    own = key_values(row);
  }
  pass_to_edits(own.new_oldest, dimension_.type0);
  pass_to_edits(own.new_newest, dimension_.type1);
  derive();
  note_outer_rows();
  if (!time) time = timeline_.events.empty() ? kBeginning : timeline_.events.back().instant();
  return write(own, time);
}

void KeyRevision::note_outer_rows() {
  if (!timeline_.is_edited()) return;
  KeyEvents& outer = timeline_.outer_rows;
  KeyEvents rows = outer_rows_of(filled(), derived_);
  if (!timeline_.has_start) put_event(rows, outer.front());
  outer = timeline_.has_start ? rows : outer_rows_of(rows, {});
}

KeyRevision::KeyValues KeyRevision::key_values(Row row) {
  const std::span<Value> values = pool_.copy(timeline_.versions.empty() ? row : timeline_.versions.back().values);
  const auto take = [&](const KeyEvent* giver, Row before, const AttributeList& columns) -> const KeyEvent* {
    if (giver == nullptr || columns.empty()) return nullptr;
    const bool is_new = before.empty() || !agree(giver->values, before, columns);
    if (is_new || !timeline_.edits.empty()) copy_columns(giver->values, values, columns);
    return is_new ? giver : nullptr;
  };
  KeyValues own{values};
  if (timeline_.has_start) own.new_oldest = take(first_row(filled()), oldest_row_, dimension_.type0);
  if (!timeline_.has_start && !timeline_.outer_rows.empty())
    copy_columns(timeline_.outer_rows.front().values, values, dimension_.type0);
  if (timeline_.has_end) own.new_newest = take(last_row(filled()), newest_row_, dimension_.type1);
  return own;
}

// An edit takes new type 0 or type 1 values as every version does, unless their row is timed inside it. One with
// no end takes them from its baseline on.
void KeyRevision::pass_to_edits(const KeyEvent* giver, const AttributeList& columns) {
  if (giver == nullptr) return;
  const KeyEvent* covering = event_in_force(timeline_.edits, giver->instant());
  const bool is_news = !timeline_.baseline.empty() && giver->instant() >= timeline_.baseline[0].instant();
  for (KeyEvent& edit : timeline_.edits) {
    if (!edit.is_row() || (&edit == covering && !(is_news && edit.kind == KeyEvent::Kind::kRow))) continue;
    const std::span<Value> values = pool_.copy(edit.values);
    copy_columns(giver->values, values, columns);
    edit.values = values;
  }
}

// Versions that were brought in say for themselves whether the first is backdated, unless edits hide all the time
// before its row.
bool KeyRevision::is_backdated() const {
  Instant unedited = kBeginning;
  if (event_in_force(stored_edits_, kBeginning) != nullptr) {
    const auto end = std::ranges::find(stored_edits_, KeyEvent::Kind::kEnd, &KeyEvent::kind);
    if (end == stored_edits_.end() || end->instant() >= oldest_time_) return dimension_.backdate_first;
    unedited = end->instant();
  }
  if (oldest_row_.empty()) return dimension_.backdate_first;
  return std::ranges::any_of(timeline_.versions, [&](const Version& it) { return it.validity().contains(unedited); });
}

void KeyRevision::derive() {
  derived_.clear();
  derive_versions(dimension_, filled(), derived_);
  if (!derived_.empty() && is_backdated()) derived_.front().from = {kBeginning};
  if (!derived_.empty() && !timeline_.has_end) derived_.back().to = timeline_.versions.back().to;
  overlay_edits(edits_in_effect(dimension_, timeline_, filled()), derived_);
}

const Version* KeyRevision::stored_version(const Version& version) const {
  const auto key_of = [&](std::uint32_t i) { return timeline_.versions[i].key; };
  const auto found = std::ranges::lower_bound(by_key_, version.key, {}, key_of);
  return found != by_key_.end() && key_of(*found) == version.key ? &timeline_.versions[*found] : nullptr;
}

// A stored version keeps its own type 0 and type 1 values until they change, as those of versions that were brought in
// need not be alike. Those of an edit that has given way were never the key's own.
void KeyRevision::complete(Version& version, const KeyValues& own) {
  const Version* stored = stored_version(version);
  const Row kept = stored != nullptr ? stored->values : own.values;
  const std::span<Value> values = pool_.copy(version.values);
  copy_columns(kept, values, dimension_.key);
  if (!version.edited) {
    const KeyEvent* edit = event_in_force(timeline_.edits, version.from.instant);
    const bool follows_edit = edit != nullptr && edit->kind == KeyEvent::Kind::kRow;
    copy_columns(own.new_oldest != nullptr || follows_edit ? own.values : kept, values, dimension_.type0);
    copy_columns(own.new_newest != nullptr || follows_edit ? own.values : kept, values, dimension_.type1);
  }
  version.values = values;
}

bool KeyRevision::write(const KeyValues& own, std::optional<Instant> time) {
  const std::vector<Version>& stored = timeline_.versions;
  by_key_.resize(stored.size());
  std::iota(by_key_.begin(), by_key_.end(), 0);
  std::ranges::sort(by_key_, {}, [&](std::uint32_t i) { return stored[i].key; });
  const std::vector<bool> inherited = stored.empty() ? std::vector<bool>() : inherit_keys(dimension_, stored, derived_);
  for (Version& version : derived_) complete(version, own);

  const bool changed = write_versions(inherited);
  if (changed) {
    store_.set_latest(stored.empty() ? std::nullopt : stored.back().key,
                      derived_.empty() ? std::nullopt : derived_.back().key, timeline_.has_end ? time : std::nullopt);
  }
  write_events();
  return changed;
}

// In an order in which no two versions ever share a start.
bool KeyRevision::write_versions(const std::vector<bool>& inherited) {
  bool changed = false;
  for (std::size_t i = 0; i < inherited.size(); ++i) {
    if (inherited[i]) continue;
    store_.remove_version(*timeline_.versions[i].key);
    changed = true;
  }
  for (const Version& version : derived_) {
    const Version* stored = stored_version(version);
    if (stored != nullptr && stored->from.instant != version.from.instant) store_.clear_start(*version.key);
  }
  for (Version& version : derived_) {
    const Version* stored = stored_version(version);
    if (stored != nullptr && same_version(*stored, version)) continue;
    if (stored != nullptr) {
      store_.update_version(version, *stored);
    } else {
      version.key = store_.add_version(version);
    }
    changed = true;
  }
  return changed;
}

void KeyRevision::write_events() {
  encode_events(dimension_, timeline_, derived_, encoded_);
  write_layer(EventLayer::kRows, stored_events_, encoded_);
  write_layer(EventLayer::kEdits, stored_edits_, timeline_.edits);
  write_layer(EventLayer::kBaseline, stored_baseline_, timeline_.baseline);
  write_layer(EventLayer::kOuterRows, stored_outer_rows_, timeline_.outer_rows);
  if (timeline_.is_edited()) write_layer(EventLayer::kFirstLoad, stored_first_load_, timeline_.first_load);
}

void KeyRevision::write_layer(EventLayer layer, const KeyEvents& before, const KeyEvents& after) {
  auto old = before.begin();
  for (const KeyEvent& event : after) {
    for (; old != before.end() && old->instant() < event.instant(); ++old) store_.remove_event(layer, old->instant());
    if (old != before.end() && old->instant() == event.instant()) {
      if (same_stored_event(dimension_, *old++, event)) continue;
      store_.remove_event(layer, event.instant());
    }
    store_.add_event(layer, event);
  }
  for (; old != before.end(); ++old) store_.remove_event(layer, old->instant());
}

// An edit with no end takes the place of any earlier one, which keeps the time that it has held. Unless that one is
// still the newest version, it takes the whole key to tell where it gave way.
void KeyRevision::read_for_edit(const Version& edit) {
  const Interval validity = edit.validity();
  read(edit.values, {.stretch = validity});
  const bool replaces = validity.to == kForever && !timeline_.baseline.empty();
  const bool may_have_given_way = replaces && !ends_with_edit(dimension_, timeline_);
  if (timeline_.is_stretch && (may_have_given_way || moves_backdated_row(dimension_, timeline_, validity)))
    read(edit.values, {});
  if (may_have_given_way) timeline_.edits = edits_in_effect(dimension_, timeline_, filled());
  if (timeline_.outer_rows.empty()) timeline_.outer_rows = outer_rows_of(filled(), timeline_.versions);
}

// The key's rows stay as they are, so the versions need not be derived again: the stored ones are cut.
void KeyRevision::lay_edit(const KeyEvent& opening, Time end) {
  assert(opening.instant() < end.instant);
  KeyEvents& edits = timeline_.edits;
  if (end.instant != kForever) {
    const KeyEvent* after = event_in_force(edits, end.instant);
    put_event(edits, {end, after != nullptr ? after->kind : KeyEvent::Kind::kEnd, values_of(after)});
  }
  erase_events(edits, {opening.instant(), end.instant});
  put_event(edits, opening);
  if (end.instant == kForever) {
    edits.back().kind = opening.empties() ? KeyEvent::Kind::kEmptiedOnward : KeyEvent::Kind::kRow;
    timeline_.baseline = {baseline_of(filled(), opening.time)};
  }

  derived_.clear();
  for (const Version& it : timeline_.versions)
    derived_.push_back({.from = it.from, .to = it.to, .values = it.values, .edited = true});
  overlay_edits({opening, {end, KeyEvent::Kind::kEnd}}, derived_);
  if (!has_rows(timeline_.outer_rows) && timeline_.has_end) timeline_.outer_rows = outer_rows_of({}, derived_);
}

bool KeyRevision::write_edit(Row key) {
  return write({timeline_.versions.empty() ? key : timeline_.versions.back().values}, timeline_.changed_at);
}

std::int64_t KeyRevision::empty(const Version& edit) {
  read_for_edit(edit);
  lay_edit({edit.from, KeyEvent::Kind::kEmptied}, edit.to);
  write_edit(edit.values);
  return std::ranges::count_if(timeline_.versions,
                               [&](const Version& it) { return it.validity().overlaps(edit.validity()); });
}

bool KeyRevision::overwrite(Version edit) {
  const Interval validity = edit.validity();
  read_for_edit(edit);
  const std::span<Value> values = pool_.copy(edit.values);
  if (const KeyEvents& outer = timeline_.outer_rows; !outer.empty()) {
    fill_nulls(outer.front().values, values, dimension_.type0);
    fill_nulls(outer.back().values, values, dimension_.type1);
  }
  lay_edit({edit.from, KeyEvent::Kind::kOpening, values}, edit.to);

  if (edit.key) {
    const auto holder = std::ranges::find(timeline_.versions, edit.key, &Version::key);
    if (holder != timeline_.versions.end() && holder->validity().shared_with(validity) != holder->validity()) {
      throw Error("version_key " + std::to_string(*edit.key) +
                  " stays with the part of its version that is not overwritten; leave version_key out");
    }
    std::ranges::find(derived_, validity, &Version::validity)->key = edit.key;
  }
  return write_edit(edit.values);
}

void KeyRevision::bring_in(Version version) {
  const Interval validity = version.validity();
  assert(!validity.empty());
  read(version.values, {validity.from, validity.to, validity.from, validity});
  derived_ = timeline_.versions;
  for (const Version& other : derived_) {
    if (!other.validity().overlaps(validity)) continue;
    throw Error("a version of the business key (" + dimension_.describe_key(version.values) +
                ") overlaps version_key " + std::to_string(*other.key) +
                "; temporal_check finds such rows, and INSERT OR REPLACE overwrites what it overlaps");
  }
  // As a row, it would lie under the edit that has emptied its time.
  const auto hides_it = [&](const Version& edit) { return edit.values.empty() && edit.validity().overlaps(validity); };
  if (std::ranges::any_of(edited_stretches(timeline_.edits), hides_it)) {
    overwrite(version);
    return;
  }
  if (!derived_.empty()) {
    const std::span<Value> values = pool_.copy(version.values);
    copy_columns(derived_.back().values, values, dimension_.key);
    version.values = values;
  }
  version.key = store_.add_version(version);
  const auto place =
      std::ranges::upper_bound(derived_, validity.from, {}, [](const Version& it) { return it.from.instant; });
  if (place == derived_.end()) {
    store_.set_latest(derived_.empty() ? std::nullopt : derived_.back().key, version.key,
                      validity.to != kForever ? validity.to : validity.from);
  }

  KeyEvents& events = timeline_.events;
  erase_events(events, validity);
  const KeyEvent opening = opening_event(dimension_, version, place == derived_.begin() ? nullptr : &place[-1]);
  put_event(events, opening);
  if (validity.to != kForever) {
    KeyEvent after = *event_in_force(events, validity.to);
    if (after.instant() != validity.to || after.kind == KeyEvent::Kind::kAbsent)
      after = {version.to, KeyEvent::Kind::kEnd};
    if (after.is_row() && agree(after.values, version.values, dimension_.type2)) after.kind = KeyEvent::Kind::kOpening;
    if (after.nulls == KeyEvent::Nulls::kUnchanged) after.nulls = KeyEvent::Nulls::kAfterDeletion;
    put_event(events, after);
  }
  if (KeyEvents& outer = timeline_.outer_rows; !outer.empty()) {
    if (!has_rows(outer)) outer.clear();
    put_event(outer, opening);
    outer = outer_rows_of(outer, {});
  }
  derived_.insert(place, version);
  write_events();
}

}  // namespace almanac::history
