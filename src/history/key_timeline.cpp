#include "history/key_timeline.h"

#include <algorithm>
#include <cassert>
#include <functional>
#include <memory>

#include "values/time_parser.h"

namespace almanac::history {
namespace {

// Calls visit(event) for each event that the versions imply, in order.
template <class Visit>
void visit_implied(const Dimension& dimension, std::span<const Version> versions, bool has_end, const Visit& visit) {
  for (std::size_t i = 0; i < versions.size(); ++i) {
    const Version& version = versions[i];
    visit(opening_event(dimension, version, i > 0 ? &versions[i - 1] : nullptr));
    const bool ends = i + 1 < versions.size() ? version.to.instant < versions[i + 1].from.instant
                                              : has_end && version.to.instant != kForever;
    if (ends) visit(KeyEvent{version.to, KeyEvent::Kind::kEnd});
  }
}

}  // namespace

std::span<Value> RowPool::copy(Row row) {
  auto* values = reinterpret_cast<Value*>(values_.allocate(row.size_bytes()));
  std::uninitialized_copy(row.begin(), row.end(), values);
  return {values, row.size()};
}

std::span<Value> RowPool::keep(Row row) {
  const std::span<Value> values = copy(row);
  for (Value& value : values) value = bytes_.keep(value);
  return values;
}

void RowPool::clear() {
  values_.clear();
  bytes_.clear();
}

const KeyEvent* event_in_force(const KeyEvents& events, Instant instant) {
  const auto after = std::ranges::upper_bound(events, instant, {}, &KeyEvent::instant);
  return after == events.begin() ? nullptr : &after[-1];
}

const KeyEvent* first_row(const KeyEvents& events) {
  const auto found = std::ranges::find_if(events, &KeyEvent::is_row);
  return found == events.end() ? nullptr : &*found;
}

const KeyEvent* last_row(const KeyEvents& events) {
  const auto found = std::find_if(events.rbegin(), events.rend(), std::mem_fn(&KeyEvent::is_row));
  return found == events.rend() ? nullptr : &*found;
}

KeyEvents outer_rows_of(const KeyEvents& events, std::span<const Version> versions) {
  KeyEvents outer;
  for (const KeyEvent* row : {first_row(events), last_row(events)}) {
    if (row != nullptr) put_event(outer, {row->time, KeyEvent::Kind::kRow, row->values});
  }
  if (outer.empty() && !versions.empty())
    outer.push_back({{kBeginning}, KeyEvent::Kind::kOpening, versions.back().values});
  return outer;
}

void erase_events(KeyEvents& events, Interval stretch) {
  std::erase_if(events, [&](const KeyEvent& event) { return stretch.contains(event.instant()); });
}

void put_event(KeyEvents& events, const KeyEvent& event) {
  const auto place = std::ranges::lower_bound(events, event.instant(), {}, &KeyEvent::instant);
  if (place != events.end() && place->instant() == event.instant()) {
    *place = event;
  } else {
    events.insert(place, event);
  }
}

KeyEvent opening_event(const Dimension& dimension, const Version& version, const Version* before) {
  KeyEvent event{version.from, KeyEvent::Kind::kRow, version.values};
  if (before != nullptr && before->to.instant == version.from.instant &&
      agree(before->values, version.values, dimension.type2)) {
    event.kind = KeyEvent::Kind::kOpening;
  }
  // A backdated version tells its row's time in updated_at. Where this reads it wrongly, the true event is stored.
  if (version.from.instant == kBeginning && !dimension.own_time.empty()) {
    const ParsedTime own = parse_time(version.values[dimension.own_time[0]],
                                      {.date_order = dimension.date_order, .encoding = dimension.encoding});
    if (own.outcome == Outcome::kOk && own.time.instant < version.to.instant) event.time = own.time;
  }
  return event;
}

void decode_events(const Dimension& dimension, const KeyEvents& stored, KeyTimeline& timeline, RowPool& pool) {
  timeline.events.clear();
  auto next = stored.begin();
  const auto take_stored = [&] {
    KeyEvent event = *next++;
    if (event.kind == KeyEvent::Kind::kVoid) return;
    if (event.partial && event.is_row() && !timeline.versions.empty()) {
      const std::span<Value> values = pool.copy(event.values);
      copy_columns(timeline.versions.back().values, values, dimension.type0);
      copy_columns(timeline.versions.back().values, values, dimension.type1);
      event.values = values;
    }
    event.partial = false;
    timeline.events.push_back(event);
  };
  visit_implied(dimension, timeline.versions, timeline.has_end, [&](const KeyEvent& implied) {
    while (next != stored.end() && next->instant() < implied.instant()) take_stored();
    if (next == stored.end() || next->instant() > implied.instant()) timeline.events.push_back(implied);
  });
  while (next != stored.end()) take_stored();
}

void encode_events(const Dimension& dimension, const KeyTimeline& timeline, std::span<const Version> versions,
                   KeyEvents& stored) {
  // Under an edit no version may be left that holds the key's own type 0 and type 1 values.
  const bool whole = dimension.rows_can_go() || timeline.is_edited();
  const auto is_implied = [&](const KeyEvent& event, const KeyEvent& implied) {
    const auto same = [&](const AttributeList& columns) { return agree(event.values, implied.values, columns); };
    if (event.kind != implied.kind || !event.is_row()) return event.kind == implied.kind;
    return event.nulls == implied.nulls && same(dimension.type2) && same(dimension.own_time) &&
           (!whole || (same(dimension.type0) && same(dimension.type1)));
  };
  stored.clear();
  auto next = timeline.events.begin();
  const auto store_next = [&] {
    stored.push_back(*next++);
    stored.back().partial = !whole && stored.back().is_row();
  };
  visit_implied(dimension, versions, timeline.has_end, [&](const KeyEvent& implied) {
    while (next != timeline.events.end() && next->instant() < implied.instant()) store_next();
    if (next == timeline.events.end() || next->instant() > implied.instant()) {
      stored.push_back({implied.time, KeyEvent::Kind::kVoid});
    } else if (is_implied(*next, implied)) {
      ++next;
    } else {
      store_next();
    }
  });
  while (next != timeline.events.end()) store_next();
}

void derive_versions(const Dimension& dimension, const KeyEvents& events, std::vector<Version>& versions) {
  assert(std::ranges::is_sorted(events, {}, &KeyEvent::instant));
  bool open = false;
  for (const KeyEvent& event : events) {
    if (event.kind == KeyEvent::Kind::kAbsent) continue;
    if (open && event.kind == KeyEvent::Kind::kRow && agree(event.values, versions.back().values, dimension.type2))
      continue;
    if (open) versions.back().to = event.time;
    open = event.is_row();
    if (open) versions.push_back({.from = event.time, .to = {kForever}, .values = event.values});
  }
}

std::vector<Version> edited_stretches(const KeyEvents& edits) {
  std::vector<Version> stretches;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (edits[i].kind == KeyEvent::Kind::kEnd) continue;
    const Time end = i + 1 < edits.size() ? edits[i + 1].time : Time{kForever};
    stretches.push_back({.from = edits[i].time, .to = end, .values = edits[i].values, .edited = true});
  }
  return stretches;
}

void overlay_edits(const KeyEvents& edits, std::vector<Version>& versions) {
  if (edits.empty()) return;
  std::vector<Version> edited = edited_stretches(edits);
  std::vector<Version> pieces;
  for (Version rest : versions) {
    auto edit =
        std::ranges::upper_bound(edited, rest.from.instant, {}, [](const Version& it) { return it.to.instant; });
    for (; edit != edited.end() && edit->from.instant < rest.to.instant; ++edit) {
      if (rest.from.instant < edit->from.instant)
        pieces.push_back({{}, rest.from, edit->from, rest.values, rest.edited});
      rest.from = edit->to;
    }
    if (!rest.validity().empty()) pieces.push_back(rest);
  }
  std::erase_if(edited, [](const Version& edit) { return edit.values.empty(); });
  versions.resize(pieces.size() + edited.size());
  std::ranges::merge(pieces, edited, versions.begin(),
                     [](const Version& a, const Version& b) { return a.from.instant < b.from.instant; });
}

std::vector<bool> inherit_keys(const Dimension& dimension, std::span<const Version> stored,
                               std::span<Version> derived) {
  std::vector<bool> inherited(stored.size());
  for (const Version& version : derived) {
    if (!version.key) continue;
    const auto heir = std::ranges::find(stored, version.key, &Version::key);
    if (heir != stored.end()) inherited[heir - stored.begin()] = true;
  }
  // The best claim is that of the same start and values; then the same values; then the same start.
  enum Need : std::uint8_t { kStart = 1, kValues = 2 };
  for (int needs = kStart | kValues; needs > 0; --needs) {
    std::size_t first = 0;
    for (Version& version : derived) {
      while (first < stored.size() && stored[first].to.instant <= version.from.instant) ++first;
      for (std::size_t i = first; !version.key && i < stored.size() && stored[i].from.instant < version.to.instant;
           ++i) {
        if (inherited[i] || ((needs & kStart) != 0 && stored[i].from.instant != version.from.instant)) continue;
        if ((needs & kValues) != 0 && !agree(stored[i].values, version.values, dimension.type2)) continue;
        version.key = stored[i].key;
        inherited[i] = true;
      }
    }
  }
  return inherited;
}

}  // namespace almanac::history
