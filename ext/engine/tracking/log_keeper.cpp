#include "engine/tracking/log_keeper.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "engine/tracking/log_view.h"

namespace almanac {
namespace {

std::vector<std::string> columns_wanted_by(std::span<const ReaderPosition> readers) {
  std::set<std::string> all;
  for (const ReaderPosition& reader : readers) all.insert(reader.columns.begin(), reader.columns.end());
  return {all.begin(), all.end()};
}

}  // namespace

ChangeLog LogKeeper::log_for(const TrackedTable& table) const {
  std::optional<ChangeLog> sound;
  for (const ChangeLog& log : ChangeLog::on(db_, table.origin())) {
    if (!sound && log.problem(table.origin().name).empty()) {
      sound = log;
    } else {
      log.close(connection_);
    }
  }
  return sound ? *sound : ChangeLog::open(db_, table, readers_.highest_log());
}

ReaderPosition LogKeeper::join(ReaderPosition at, std::optional<std::int64_t> rows) const {
  const TrackedTable table(db_, Origin{schema_, at.source, "table"});
  at.log = log_for(table).number();
  const bool has_rowids = !table.rowid().empty();
  at.followed = at.followed && table.obstacle().empty() && (has_rowids || !at.columns.empty());
  // No trigger can tell whether a generated column changes: in NEW, those that it is made of may read as NULL.
  at.ignores_other_columns &= std::ranges::none_of(at.columns, [&](const auto& it) { return table.is_generated(it); });
  for (const TrackedTable::KeyTerm& term : table.primary_key()) at.columns.push_back(term.field->name);
  std::vector<ReaderPosition> all = readers_.of_log(at.log);
  all.push_back(at);
  if (!at.followed || columns_wanted_by(all).size() > ChangeLog::kValues) at.stop_following();
  move(LogView(db_, schema_, at).at_end(rows));
  return at;
}

void LogKeeper::move(const ReaderPosition& at) const {
  cut_off_laggards(log_of(at));
  if (at.renumbered()) readers_.remove(at, connection_);
  at.rowid < 0 ? readers_.update(at) : readers_.add(at);
  trim(log_of(at));
}

std::vector<ReaderPosition> LogKeeper::remove(const std::string& reader) const {
  std::vector<ReaderPosition> positions = readers_.of_reader(reader);
  for (const ReaderPosition& at : positions) readers_.remove(at, connection_);
  std::erase_if(positions, [](const ReaderPosition& at) { return at.log == 0; });
  return positions;
}

void LogKeeper::adapt(const ReaderPosition& at) const {
  const ChangeLog log = log_of(at);
  const std::vector<ReaderPosition> all = readers_.of_log(at.log);
  if (all.empty() || !is_sound(at)) return log.close(connection_);
  log.set_columns(TrackedTable(db_, Origin{schema_, at.source, "table"}), columns_wanted_by(all));
  cut_off_laggards(log);
  trim(log);
}

void LogKeeper::cut_off(const ChangeLog& log,
                        const std::function<bool(const ReaderPosition&)>& has_missed_notes) const {
  for (ReaderPosition& reader : readers_.of_log(log.number())) {
    if (!reader.position || !has_missed_notes(reader)) continue;
    reader.position.reset();
    readers_.update(reader);
  }
}

// Before a position moves, since that makes room in the log again.
void LogKeeper::cut_off_laggards(const ChangeLog& log) const {
  const bool is_full = log.is_full();
  const std::int64_t end = log.end();
  cut_off(log, [&](const ReaderPosition& reader) { return is_full || end - *reader.position >= reader.capacity(); });
}

void LogKeeper::trim(const ChangeLog& log) const {
  std::vector<ReaderPosition> current = readers_.of_log(log.number());
  std::erase_if(current, [](const ReaderPosition& reader) { return !reader.position; });
  const std::int64_t end = log.end();
  std::int64_t read_by_all = end;
  for (const ReaderPosition& reader : current) read_by_all = std::min(read_by_all, *reader.position);
  if (end > 0) log.trim(read_by_all);
  std::int64_t mark = INT64_MIN;
  std::int64_t bound = 0;
  std::int64_t updates_elsewhere = 0;
  for (ReaderPosition& reader : current) {
    if (read_by_all == end && std::exchange(*reader.position, 0) != 0) readers_.update(reader);
    mark = std::max(mark, reader.mark);
    bound = std::max(bound, *reader.position + reader.capacity());
    if (!reader.ignores_other_columns) updates_elsewhere = std::max(updates_elsewhere, reader.capacity_for_rowids());
  }
  log.set_heading(mark, bound, updates_elsewhere);
}

}  // namespace almanac
