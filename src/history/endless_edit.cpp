#include "history/endless_edit.h"

#include <algorithm>
#include <span>

namespace almanac::history {
namespace {

// The last of `events` that says anything, or null.
const KeyEvent* last_telling(std::span<const KeyEvent> events) {
  const auto found = std::find_if(events.rbegin(), events.rend(),
                                  [](const KeyEvent& event) { return event.kind != KeyEvent::Kind::kAbsent; });
  return found == events.rend() ? nullptr : &*found;
}

// Null is a key that the input has not had yet.
bool say_the_same(const Dimension& dimension, const KeyEvent* a, const KeyEvent* b) {
  const auto is_row = [](const KeyEvent* event) { return event != nullptr && event->is_row(); };
  return is_row(a) && is_row(b) ? agree(a->values, b->values, dimension.type2) : is_row(a) == is_row(b);
}

Time end_of_endless_edit(const Dimension& dimension, const KeyTimeline& timeline, const KeyEvents& events) {
  const KeyEvent& baseline = timeline.baseline.front();
  const auto at = std::ranges::lower_bound(events, baseline.instant(), {}, &KeyEvent::instant);
  const auto after = std::ranges::upper_bound(events, baseline.instant(), {}, &KeyEvent::instant);
  const KeyEvent* known = baseline.kind == KeyEvent::Kind::kVoid ? last_telling({events.begin(), at}) : &baseline;
  // An input that comes round to what the edit says opens no version.
  const auto ends_it = [&](const KeyEvent* event) {
    if (say_the_same(dimension, event, known)) return false;
    known = event;
    return !say_the_same(dimension, event, &timeline.edits.back());
  };
  if (ends_it(last_telling({events.begin(), after}))) return baseline.time;
  for (const KeyEvent& event : std::span(after, events.end())) {
    if (event.kind != KeyEvent::Kind::kAbsent && ends_it(&event)) return event.time;
  }
  return {kForever};
}

}  // namespace

KeyEvent baseline_of(const KeyEvents& events, Time from, Instant known_until) {
  const KeyEvent* newest =
      last_telling({events.begin(), std::ranges::upper_bound(events, known_until, {}, &KeyEvent::instant)});
  if (newest == nullptr || newest->instant() < from.instant) return {from, KeyEvent::Kind::kVoid};
  return {newest->time, newest->is_row() ? KeyEvent::Kind::kRow : KeyEvent::Kind::kEnd, newest->values};
}

KeyEvents edits_in_effect(const Dimension& dimension, const KeyTimeline& timeline, const KeyEvents& events) {
  const KeyEvents& edits = timeline.edits;
  if (timeline.baseline.empty() || edits.empty()) return edits;
  const Time end = end_of_endless_edit(dimension, timeline, events);
  KeyEvents held;
  const auto close = [&](Time time) {
    if (!held.empty() && held.back().kind != KeyEvent::Kind::kEnd) held.push_back({time, KeyEvent::Kind::kEnd});
  };
  for (std::size_t i = 0; i < edits.size(); ++i) {
    const bool is_endless = edits[i].is_endless();
    if (edits[i].kind == KeyEvent::Kind::kEnd || (is_endless && edits[i].instant() >= end.instant)) {
      close(edits[i].time);
      continue;
    }
    held.push_back(
        {edits[i].time, edits[i].empties() ? KeyEvent::Kind::kEmptied : KeyEvent::Kind::kOpening, edits[i].values});
    if (is_endless && end.instant < (i + 1 < edits.size() ? edits[i + 1].instant() : kForever)) close(end);
  }
  return held;
}

}  // namespace almanac::history
