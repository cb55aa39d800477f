#include "history/partial_rows.h"

#include <algorithm>
#include <span>

namespace almanac::history {
namespace {

using Nulls = KeyEvent::Nulls;

// `before` has the key's last values. Its type 2 values count only if no end has come since.
Row with_unchanged(const Dimension& dimension, const KeyEvent& row, Row before, bool goes_on, RowPool& pool) {
  if (row.nulls == Nulls::kValues || before.empty()) return row.values;
  const std::span<Value> values = pool.copy(row.values);
  fill_nulls(before, values, dimension.type0);
  fill_nulls(before, values, dimension.type1);
  if (goes_on && row.nulls == Nulls::kUnchanged) fill_nulls(before, values, dimension.type2);
  return values;
}

}  // namespace

void mark_nulls(const Dimension& dimension, KeyEvent& event, Nulls nulls) {
  const auto has_null = [&](const AttributeList& columns) {
    return std::ranges::any_of(columns, [&](std::size_t i) { return event.values[i].is_null(); });
  };
  const bool any =
      event.is_row() && (has_null(dimension.type0) || has_null(dimension.type1) || has_null(dimension.type2));
  event.nulls = any ? nulls : Nulls::kValues;
}

KeyEvent laid_over(const Dimension& dimension, const KeyEvent& earlier, KeyEvent later, RowPool& pool) {
  if (later.nulls != Nulls::kUnchanged) return later;
  if (earlier.is_row()) {
    later.values = with_unchanged(dimension, later, earlier.values, true, pool);
    mark_nulls(dimension, later, earlier.nulls);
  } else if (earlier.kind == KeyEvent::Kind::kDeleted) {
    later.nulls = Nulls::kAfterDeletion;
  }
  return later;
}

KeyEvents filled_events(const Dimension& dimension, const KeyTimeline& timeline, RowPool& pool) {
  Row before;
  bool goes_on = !timeline.has_start && !timeline.versions.empty();
  if (goes_on) before = timeline.versions.front().values;

  KeyEvents events = timeline.events;
  std::span<Value> first;
  for (KeyEvent& event : events) {
    if (event.kind == KeyEvent::Kind::kAbsent) continue;
    if (event.is_row()) {
      event.values = with_unchanged(dimension, event, before, goes_on, pool);
      if (before.empty() && event.nulls != Nulls::kValues) event.values = first = pool.copy(event.values);
      if (!first.empty()) fill_nulls(event.values, first, dimension.type0);
      before = event.values;
    }
    goes_on = event.is_row();
  }
  return events;
}

}  // namespace almanac::history
