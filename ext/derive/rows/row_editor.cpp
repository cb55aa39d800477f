#include "derive/rows/row_editor.h"

namespace almanac::derive {

void RowEditor::apply(const Change& change) {
  if (change.kind == Change::Kind::kInsert) return insert(change.values);
  if (change.kind == Change::Kind::kDelete) return remove(change.rowid);
  throw Error("derived rows cannot be updated; correct the readings, and call derive_series_update()");
}

// Carries a row in from another definition. One of a live table that is not complete would be wrong for good.
void RowEditor::insert(Row row) {
  const SeriesDefinition& definition = table_.definition();
  if (definition.live && compare(row.back(), Value::of_integer(0)) == 0) return;
  const Row key = row.first(definition.width());
  const Value cell = row[key.size()];
  const ParsedTime parsed = parse_time(cell, definition.plain_times());
  if (parsed.outcome != Outcome::kOk) {
    throw Error(describe(cell) + " cannot be read as the time of a row; write it as YYYY-MM-DD HH:MM:SS");
  }
  const Instant time = parsed.time.instant;
  SeriesStore& store = deriver_.store();
  if (store.newest(key) >= time && !store.load(key, {time, time + kTick}).times.empty()) {
    throw Error("there is already a row for " + describe(cell) + " in that series; delete it first");
  }
  store.insert(key, time, row.subspan(key.size() + 1, definition.value_names.size()));
}

void RowEditor::remove(std::int64_t rowid) {
  const OutputTable& target = table_.definition().target;
  if (!target.rowid) throw Error("its output has no rowid; delete the rows from " + target.input->name() + " itself");
  std::vector<OwnedValue> owned;
  const std::optional<Instant> time = deriver_.store().find(rowid, owned);
  if (!time) return;
  const std::vector<Value> key = values_of(owned);
  if (deriver_.marks().erased(key) > deriver_.notes().mark(key)) check_derivable(key, *time);
  deriver_.store().remove(rowid);
}

void RowEditor::check_derivable(Row key, Instant time) {
  const std::uint32_t series = deriver_.source().find(key);
  if (series >= first_intact_.size()) first_intact_.resize(series + 1);
  const SeriesPosition position = deriver_.position(series);
  if (!first_intact_[series]) first_intact_[series] = deriver_.first_intact(position);
  if (position.windows.last_labelled(time) >= first_intact_[series]) return;
  throw Error(
      "the readings behind the row for " + timestamp_of(time) +
      " have been deleted by delete_input_data_after, so it could not be derived again; delete only later rows");
}

}  // namespace almanac::derive
