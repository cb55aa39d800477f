#include "history/placement.h"

#include <algorithm>
#include <cassert>
#include <string>

#include "history/partial_rows.h"
#include "values/error.h"

namespace almanac::history {
namespace {

using EventKind = KeyEvent::Kind;

Instant instant_of(const LoadedRow& row) { return row.event.instant(); }

Instant next_after(const KeyEvents& events, Instant instant) {
  const auto next = std::ranges::upper_bound(events, instant, {}, &KeyEvent::instant);
  return next == events.end() ? kForever : next->instant();
}

const KeyEvent* event_at(const KeyEvents& events, Instant instant) {
  const KeyEvent* event = event_in_force(events, instant);
  return event != nullptr && event->instant() == instant ? event : nullptr;
}

}  // namespace

RowPlacement::RowPlacement(const Dimension& dimension, const LoadFacts& facts, Row key, std::span<const LoadedRow> rows)
    : dimension_(dimension), facts_(facts), key_(key), rows_(rows) {
  assert(std::ranges::is_sorted(rows, {}, instant_of));
}

TimelineReach RowPlacement::reach() const {
  Instant first = facts_.time.instant;
  Instant last = kForever;
  if (dimension_.snapshots) {
    first = facts_.loaded_exports.front().instant();
    last = next_after(facts_.exports, facts_.loaded_exports.back().instant());
  } else if (!rows_.empty()) {
    first = instant_of(rows_.front());
    if (dimension_.timed_rows && !dimension_.close_absent) last = instant_of(rows_.back());
  }
  // A column is filled in for a whole version.
  const bool fills = std::ranges::any_of(facts_.added_columns, [&](AddedColumn it) { return first <= it.newest_row; });
  return {first, last, fills ? kBeginning : first};
}

KeyRevision::Touched RowPlacement::apply(KeyTimeline& timeline, RowPool& pool) {
  timeline_ = &timeline;
  pool_ = &pool;
  touched_ = needs_whole_key_ = false;
  if (dimension_.partial_rows && reaches_past_timeline()) return KeyRevision::Touched::kNeedsWholeKey;
  for (const AddedColumn column : facts_.added_columns) {
    const AttributeRole role = dimension_.attributes[column.attribute].role;
    if (role == AttributeRole::kType0) fill_first_value(column);
    if (role == AttributeRole::kType2 && dimension_.timed_rows) fill_added_column(column);
  }
  if (dimension_.snapshots) {
    place_exports();
  } else if (!dimension_.timed_rows) {
    place_at_load_time();
  } else if (rows_.empty()) {
    close_absent();
  } else {
    place_own_times();
  }
  if (needs_whole_key_) return KeyRevision::Touched::kNeedsWholeKey;
  return touched_ ? KeyRevision::Touched::kEvents : KeyRevision::Touched::kNothing;
}

// Partial rows can be filled from a part of the key's past only if they come after all of it, and give no first value.
bool RowPlacement::reaches_past_timeline() const {
  if (timeline_->has_start && timeline_->has_end) return false;
  if (!timeline_->has_end || !timeline_->outer_rows.empty() || timeline_->versions.empty()) return true;
  const auto gets_first_value = [&](std::size_t i) {
    const auto gives_it = [&](const LoadedRow& row) { return !row.event.values[i].is_null(); };
    return timeline_->versions.back().values[i].is_null() && std::ranges::any_of(rows_, gives_it);
  };
  return next_after(timeline_->events, reach().first - Duration{1}) != kForever ||
         std::ranges::any_of(dimension_.type0, gets_first_value);
}

void RowPlacement::set_value(KeyEvent& event, std::size_t attribute, Value value) {
  const std::span<Value> values = pool_->copy(event.values);
  values[attribute] = value;
  event.values = values;
}

// The first row of a version that is loaded again gives the new column's value to all old rows of that version.
void RowPlacement::fill_added_column(AddedColumn column) {
  KeyEvents& events = timeline_->events;
  auto filled_to = events.begin();
  for (const LoadedRow& row : rows_) {
    const Instant instant = instant_of(row);
    const KeyEvent* old = dimension_.snapshots ? event_in_force(events, instant) : event_at(events, instant);
    if (old == nullptr || !old->is_row() || !row.event.is_row() || instant > column.newest_row) continue;
    const Row known = old->values;
    const auto at = events.begin() + (old - events.data());
    const auto is_as_known = [&](std::size_t i) {
      const bool added = std::ranges::count(facts_.added_columns, i, &AddedColumn::attribute) > 0;
      return (added && known[i].is_null()) || same_field(known[i], row.event.values[i]);
    };
    if (at < filled_to || !known[column.attribute].is_null() || !std::ranges::all_of(dimension_.type2, is_as_known))
      continue;

    const auto in_version = [&](const KeyEvent& event) {
      return event.kind == EventKind::kAbsent || (event.is_row() && agree(event.values, known, dimension_.type2));
    };
    auto first = at;
    while (first > filled_to && first->kind != EventKind::kOpening && in_version(first[-1])) --first;
    filled_to = std::find_if(at + 1, events.end(), [&](const KeyEvent& event) {
      return event.kind == EventKind::kOpening || !in_version(event) || event.instant() > column.newest_row;
    });
    const Value value = row.event.values[column.attribute];
    if (value.is_null()) continue;
    for (KeyEvent& event : std::span(first, filled_to)) {
      if (event.is_row()) set_value(event, column.attribute, value);
    }
    for (KeyEvent& baseline : timeline_->baseline) {
      const Interval filled{first->instant(), filled_to[-1].instant() + Duration{1}};
      if (baseline.is_row() && filled.contains(baseline.instant())) set_value(baseline, column.attribute, value);
    }
    touched_ = true;
  }
}

// A key that is older than a type 0 column takes the first value that it is given.
void RowPlacement::fill_first_value(AddedColumn column) {
  if (timeline_->versions.empty() || !timeline_->versions.back().values[column.attribute].is_null()) return;
  const auto giver = std::ranges::find_if(
      rows_, [&](const LoadedRow& row) { return row.event.is_row() && !row.event.values[column.attribute].is_null(); });
  if (giver == rows_.end()) return;
  if (timeline_->has_start && timeline_->versions.front().from.instant > column.newest_row) return;
  for (KeyEvent& event : timeline_->events) {
    if (event.is_row()) set_value(event, column.attribute, giver->event.values[column.attribute]);
  }
  needs_whole_key_ = true;
}

// Would `event` tell nothing new after `before`, which may be null?
bool RowPlacement::same_state(const KeyEvent* before, const KeyEvent& event, bool type0_too) const {
  if (before == nullptr || !before->is_row() || !event.is_row())
    return !event.is_row() && (before == nullptr || !before->is_row());
  // Rows with times of their own keep their NULLs, and the others have been filled.
  if (dimension_.timed_rows && before->nulls != event.nulls) return false;
  return agree(before->values, event.values, dimension_.type2) &&
         agree(before->values, event.values, dimension_.type1) &&
         (!type0_too || agree(before->values, event.values, dimension_.type0));
}

// Of two rows for one time, the later load's wins.
void RowPlacement::merge(std::span<const LoadedRow> rows) {
  KeyEvents& events = timeline_->events;
  const auto rest = std::ranges::lower_bound(events, instant_of(rows.front()), {}, &KeyEvent::instant);
  const KeyEvents later(rest, events.end());
  events.erase(rest, events.end());
  auto old = later.begin();
  for (LoadedRow row : rows) {
    while (old != later.end() && old->instant() < instant_of(row)) events.push_back(*old++);
    const KeyEvent* replaced = old != later.end() && old->instant() == instant_of(row) ? &*old++ : nullptr;
    if (replaced != nullptr && dimension_.timed_rows) row.event = laid_over(dimension_, *replaced, row.event, *pool_);
    // No row can come before one that is timed by its load, so only a first one's type 0 values can ever count.
    const bool type0_counts =
        row.own_time || dimension_.partial_rows || std::ranges::none_of(events, &KeyEvent::is_row);
    // A row from before the history had updated_at is NULL there.
    const auto is_filled = [&](std::size_t i) { return replaced->is_row() && replaced->values[i].is_null(); };
    if (replaced != nullptr && same_state(replaced, row.event, type0_counts) &&
        !(row.own_time && std::ranges::any_of(dimension_.own_time, is_filled)) &&
        (replaced->is_row() || !row.own_time || replaced->kind == row.event.kind)) {
      events.push_back(*replaced);
    } else if (row.own_time ||
               !same_state(events.empty() ? nullptr : &events.back(), row.event, dimension_.partial_rows)) {
      events.push_back(row.event);
      touched_ = true;
    } else if (replaced != nullptr) {
      touched_ = true;
    }
  }
  events.insert(events.end(), old, later.end());
}

void RowPlacement::too_early(Instant last_change) const {
  const bool own = dimension_.timed_rows;
  throw Error("the business key (" + dimension_.describe_key(key_) + ") changes at " +
              dimension_.describe_time(facts_.time.instant) + ", which is not after " +
              (own ? "its" : "the history's") + " last change, at " + dimension_.describe_time(last_change) +
              "; give a later time, or that same time to correct the load, or take loads back with history_undo, or "
              "change the past with INSERT OR REPLACE" +
              (own ? "" : ", or give rows their own times with updated_at"));
}

// No row can come before one that is timed by its load, so it is filled for good. An end that it corrects never was,
// and neither was a row that it deletes first.
KeyEvent RowPlacement::filled(KeyEvent row) {
  if (row.nulls == KeyEvent::Nulls::kValues) return row;
  KeyTimeline with_row = *timeline_;
  std::erase_if(with_row.events, [&](const KeyEvent& it) {
    return it.instant() == row.instant() && (!it.is_row() || row.nulls == KeyEvent::Nulls::kAfterDeletion);
  });
  with_row.events.push_back(row);
  row.values = filled_events(dimension_, with_row, *pool_).back().values;
  mark_nulls(dimension_, row, KeyEvent::Nulls::kAfterDeletion);
  return row;
}

void RowPlacement::place_at_load_time() {
  KeyEvents& events = timeline_->events;
  const bool present = !rows_.empty() && rows_[0].event.is_row();
  const LoadedRow row{present ? filled(rows_[0].event) : KeyEvent{facts_.time, EventKind::kEnd}, false};
  // A load before an earlier one's time would change what that one recorded, whichever key it touched.
  if (facts_.time.instant < facts_.last_change) {
    if (same_state(events.empty() ? nullptr : &events.back(), row.event, false)) return;
    too_early(facts_.last_change);
  }
  KeyEvents& first_load = timeline_->first_load;
  const bool corrects_backdated = events.size() == 1 && event_at(first_load, facts_.time.instant) != nullptr;
  const bool backdates = corrects_backdated || (dimension_.backdate_first && events.empty());
  if (corrects_backdated) events[0].time = facts_.time;
  merge({&row, 1});
  if (!backdates) return;
  first_load.clear();
  if (events.empty()) return;
  events[0].time = {kBeginning};
  first_load.push_back({facts_.time, EventKind::kVoid});
}

void RowPlacement::close_absent() {
  KeyEvents& events = timeline_->events;
  if (events.empty() || !events.back().is_row()) return;
  if (facts_.time.instant < timeline_->changed_at) too_early(timeline_->changed_at);
  // Rows from after this time changed nothing, and the input no longer has them.
  erase_events(events, {facts_.time.instant, kForever});
  const LoadedRow end{{facts_.time, EventKind::kEnd}, false};
  merge({&end, 1});
  touched_ = true;
}

// A key that had left the input, and is back with no row from after it left, opens again at the time of the load. Its
// row then stands for that return, and is not a late row when it is loaded again.
void RowPlacement::place_own_times() {
  KeyEvents& events = timeline_->events;
  if (events.empty() || (dimension_.marks_deleted && !dimension_.close_absent)) return merge(rows_);

  KeyEvents returns;
  for (std::size_t i = 1; i < events.size(); ++i) {
    if (events[i].is_row() && events[i - 1].kind == EventKind::kEnd) returns.push_back(events[i]);
  }
  const Instant left_at = events.back().instant();
  bool is_back = timeline_->has_end && events.back().kind == EventKind::kEnd && rows_.back().event.is_row() &&
                 instant_of(rows_.back()) <= left_at;
  if (returns.empty() && !is_back) return merge(rows_);

  if (is_back && facts_.time.instant < left_at) too_early(left_at);
  if (is_back && facts_.time.instant == left_at) {  // the load that missed it is being corrected
    events.pop_back();
    touched_ = true;
    is_back = false;
  }
  std::vector<LoadedRow> rows;
  for (const LoadedRow& row : rows_.first(rows_.size() - (is_back ? 1 : 0))) {
    const auto stands_for_it = [&](const KeyEvent& event) {
      return event.instant() > instant_of(row) && agree(event.values, row.event.values, dimension_.type2) &&
             agree(event.values, row.event.values, dimension_.own_time);
    };
    if (!row.own_time || !row.event.is_row() || std::ranges::none_of(returns, stands_for_it)) rows.push_back(row);
  }
  if (is_back) {
    rows.push_back({rows_.back().event, false});
    rows.back().event.time = facts_.time;
  }
  if (!rows.empty()) merge(rows);
}

// The events of a key hold only the exports in which it differs from the export before. So an export that comes between
// two others may need a new event at the next, to say what the key was there all along:
//
//   exports   1     2     3          1     2     3
//   events    a           .    ->    a     b     a
void RowPlacement::place_exports() {
  const KeyEvents old = std::move(timeline_->events);
  KeyEvents& events = timeline_->events;
  const EventKind absent = dimension_.close_absent ? EventKind::kEnd : EventKind::kAbsent;
  const auto is_absent = [&](const KeyEvent* event) { return event == nullptr || event->kind == absent; };

  Instant instant = facts_.loaded_exports.front().instant();
  events.assign(old.begin(), std::ranges::lower_bound(old, instant, {}, &KeyEvent::instant));
  for (auto row = rows_.begin(); instant != kForever;) {
    const KeyEvent* known = event_in_force(old, instant);
    const KeyEvent* loaded = event_at(facts_.loaded_exports, instant);
    KeyEvent event{{instant}, absent};
    if (row != rows_.end() && instant_of(*row) == instant) {
      event = row++->event;
      if (!event.is_row() && dimension_.close_absent) event.kind = absent;
      const bool as_before =
          known != nullptr && known->instant() == instant && event.is_row() && same_state(known, event, true);
      if (as_before) event = *known;
    } else if (loaded != nullptr) {
      event.time = loaded->time;
    } else if (known != nullptr) {
      event = *known;
      if (const KeyEvent* next = event_at(facts_.exports, instant); known->instant() != instant && next != nullptr) {
        event.time = next->time;
        if (event.kind == EventKind::kOpening) event.kind = EventKind::kRow;
        for (const std::size_t i : event.is_row() ? dimension_.own_time : AttributeList())
          set_value(event, i, next->values[i]);
      }
    } else {
      event.time = event_at(facts_.exports, instant)->time;
    }
    const KeyEvent* before = events.empty() ? nullptr : &events.back();
    const bool repeats = before == nullptr ? event.kind == absent
                         : event.is_row()  ? event.kind == EventKind::kRow && same_state(before, event, true)
                                           : before->kind == event.kind;
    if (!repeats) events.push_back(event);

    // Passes over the exports at which nothing can change.
    Instant next = row != rows_.end() ? instant_of(*row) : kForever;
    if (!is_absent(&event) || !is_absent(known))
      next = next_after(loaded != nullptr ? facts_.exports : facts_.loaded_exports, instant);
    instant = std::min(next, next_after(old, instant));
  }
  touched_ = true;
}

}  // namespace almanac::history
