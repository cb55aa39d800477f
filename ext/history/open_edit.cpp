#include "history/open_edit.h"

#include <algorithm>
#include <cstring>

#include "values/number.h"

namespace almanac::history {

OpenEdit::OpenEdit(Connection& connection, const Identity& table, const HistoryDefinition& definition)
    : connection_(connection),
      writer_(connection.db(), table, definition, StoredTimelines::Visits::kRepeated),
      revision_(definition.dimension, writer_.timelines),
      times_(definition),
      conformer_(definition.dimension),
      runs_(runs()) {}

std::vector<OpenEdit::StatementRun> OpenEdit::runs() const {
  constexpr std::size_t kMostCompared = 4096;
  std::vector<StatementRun> found;
  for (sqlite3_stmt* statement : connection_.db().writers()) {
    const char* sql = sqlite3_sql(statement);
    found.push_back({statement, sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_RUN, 0),
                     sql == nullptr ? std::string() : std::string(sql, strnlen(sql, kMostCompared))});
  }
  return found;
}

std::int64_t OpenEdit::counted_changes() const {
  return sqlite3_total_changes64(connection_.db().handle()) - connection_.activity().key_changes;
}

// The count also moves when the statement writes elsewhere between its rows, through an application's function. In a
// transaction, one with parameters could as well have been prepared anew for other values, and then counts as another.
bool OpenEdit::goes_on() const {
  if (busy_) throw Error("a trigger on its own tables writes to it; drop that trigger");
  const sqlite::Database db = connection_.db();
  if (counted_changes() == total_changes_) return true;
  return runs() == runs_ && !(db.in_transaction() && std::ranges::any_of(db.writers(), sqlite3_bind_parameter_count));
}

bool OpenEdit::is_ended_by(TransactionEvent event) const {
  if (event == TransactionEvent::kRelease) return !busy_ && connection_.db().writers().size() <= runs_.size();
  return event != TransactionEvent::kSavepoint;
}

Version OpenEdit::version_of(Row values) {
  const Dimension& dimension = writer_.tables.dimension();
  Version version{.values = conformer_.conform(values.subspan(1))};
  const Row bounds = values.subspan(1 + version.values.size());
  version.from = times_.bound(bounds[0], "valid_from", kBeginning);
  version.to = times_.bound(bounds[1], "valid_to", kForever);
  if (version.validity().empty()) {
    throw Error("a version of the business key (" + dimension.describe_key(version.values) +
                ") does not end after it starts; valid_to is the first moment that it does not cover");
  }
  if (values[0].is_blank()) return version;
  const Value key = with_numeric_affinity(values[0]);
  std::int64_t whole = key.is_integer() ? key.integer() : 0;
  if (!key.is_integer() && !(key.is_real() && whole_number(key.real(), whole)))
    throw Error("version_key " + describe(key) + " is no integer; give one, or leave it out");
  version.key = whole;
  return version;
}

void OpenEdit::add(const Change& change) {
  const Version version = version_of(change.values);
  busy_ = true;
  if (change.on_conflict == Change::OnConflict::kReplace) {
    // An INSERT of one row has no journal of its own, and a foreign key may stop this half way.
    connection_.run_atomically(writer_.tables.identity(), [&] { record(version, revision_.overwrite(version)); });
  } else {
    revision_.bring_in(version);
    record(version, true);
  }
  busy_ = false;
  total_changes_ = counted_changes();
}

void OpenEdit::record(const Version& version, bool changed) {
  if (changed) changed_keys_.insert(writer_.tables.dimension().identity(version.values, encoder_));
  writer_.log.record(std::nullopt, changed_keys_.size());
}

}  // namespace almanac::history
