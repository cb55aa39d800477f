#include "engine/tracking/subscription.h"

#include <algorithm>
#include <optional>
#include <set>

#include "engine/catalog/catalog.h"
#include "engine/tracking/log_view.h"
#include "values/text.h"

namespace almanac {
namespace {

// After the name of a reader, and before a random number.
constexpr const char* kSuccessorMark = ":successor ";

// A trigger on one would make the file unreadable under SQLITE_DBCONFIG_DEFENSIVE.
bool is_shadow_table(sqlite::Database db, const Origin& table) {
  const std::optional<Origin> owner = catalog::locate(db, table.schema, table.name.substr(0, table.name.rfind('_')));
  if (!owner || owner->type != "virtual") return false;
  sqlite::Statement listed = catalog::pragma(db, table.schema, "table_list", table.name);
  return listed.step() && listed.text(2) == "shadow";
}

std::vector<std::string> columns_wanted_by(std::span<const ReaderPosition> readers) {
  std::set<std::string> all;
  for (const ReaderPosition& reader : readers) all.insert(reader.columns.begin(), reader.columns.end());
  return {all.begin(), all.end()};
}

std::vector<ReaderPosition> readers_of_values(sqlite::Database db, const Identity& owner, const Origin& table) {
  std::vector<ReaderPosition> found = LogReaders(db, owner.schema).of_reader(owner.name);
  std::erase_if(found, [&](const ReaderPosition& at) { return at.columns.empty() || at.source != table.name; });
  return found;
}

// Keeps the logs of one schema in step with their readers.
class LogKeeper {
 public:
  LogKeeper(Connection& connection, std::string schema)
      : connection_(connection), db_(connection.db()), schema_(std::move(schema)), readers_(db_, schema_) {}

  const LogReaders& readers() const { return readers_; }
  ChangeLog log_of(const ReaderPosition& at) const { return {db_, schema_, at.log}; }
  bool is_sound(const ReaderPosition& at) const { return at.log != 0 && log_of(at).problem(at.source).empty(); }

  // The table's one sound log.
  ChangeLog log_for(const TrackedTable& table) const {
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

  // Before a position moves: those whose notes are incomplete or too many no longer hold the log back.
  void cut_off_laggards(const ChangeLog& log) const {
    const bool is_full = log.is_full();
    const std::int64_t end = log.end();
    cut_off(log, [&](const ReaderPosition& reader) { return is_full || end - *reader.position >= reader.capacity(); });
  }

  template <class Test>
  void cut_off(const ChangeLog& log, const Test& has_missed_notes) const {
    for (ReaderPosition& reader : readers_.of_log(log.number())) {
      if (!reader.position || !has_missed_notes(reader)) continue;
      reader.position.reset();
      readers_.update(reader);
    }
  }

  // After positions have moved or gone: keeps just the notes that some reader needs.
  void trim(const ChangeLog& log) const {
    std::vector<ReaderPosition> current = readers_.of_log(log.number());
    std::erase_if(current, [](const ReaderPosition& reader) { return !reader.position; });
    const std::int64_t end = log.end();
    std::int64_t read_by_all = end;
    for (const ReaderPosition& reader : current) read_by_all = std::min(read_by_all, *reader.position);
    log.trim(read_by_all);
    std::int64_t mark = INT64_MIN;
    std::int64_t bound = 0;
    for (ReaderPosition& reader : current) {
      if (read_by_all == end && std::exchange(*reader.position, 0) != 0) readers_.update(reader);
      mark = std::max(mark, reader.mark);
      bound = std::max(bound, *reader.position + reader.capacity());
    }
    log.set_heading(mark, bound);
  }

  // After the reader that is `at` there has come or gone.
  void adapt(const ReaderPosition& at) const {
    const ChangeLog log = log_of(at);
    const std::vector<ReaderPosition> all = readers_.of_log(at.log);
    if (all.empty() || !is_sound(at)) return log.close(connection_);
    const std::vector<std::string> columns = columns_wanted_by(all);
    log.set_columns(TrackedTable(db_, Origin{schema_, at.source, "table"}), columns);
    cut_off_laggards(log);
    trim(log);
  }

  // `at` says who reads what. It is given a place at the end of the table's log.
  ReaderPosition join(ReaderPosition at) const {
    const TrackedTable table(db_, Origin{schema_, at.source, "table"});
    const ChangeLog log = log_for(table);
    at.log = log.number();
    const bool has_rowids = !table.rowid().empty();
    at.followed = at.followed && table.obstacle().empty() && (has_rowids || !at.columns.empty());
    for (const TrackedTable::KeyTerm& term : table.primary_key()) at.columns.push_back(term.field->name);
    std::vector<ReaderPosition> all = readers_.of_log(at.log);
    all.push_back(at);
    at.followed = at.followed && columns_wanted_by(all).size() <= ChangeLog::kValues;
    if (!at.followed) at.columns.clear();
    move(LogView(db_, schema_, at).at_end());
    return at;
  }

  // Stores a position that is at the end of its log.
  void move(const ReaderPosition& at) const {
    cut_off_laggards(log_of(at));
    if (at.rowid != 0) readers_.remove(at, connection_);
    readers_.add(at);
    trim(log_of(at));
  }

  // Returns where the reader was.
  std::vector<ReaderPosition> remove(const std::string& reader) const {
    std::vector<ReaderPosition> positions = readers_.of_reader(reader);
    for (const ReaderPosition& at : positions) readers_.remove(at, connection_);
    std::erase_if(positions, [](const ReaderPosition& at) { return at.log == 0; });
    return positions;
  }

 private:
  Connection& connection_;
  sqlite::Database db_;
  std::string schema_;
  LogReaders readers_;
};

}  // namespace

// Triggers in temp would hear only of this connection's writes.
std::string Subscription::obstacle_to_tracking(sqlite::Database db, const std::string& schema,
                                               const Dependencies& dependencies) {
  const std::string uses = "the input uses ";
  if (!dependencies.untracked.empty()) return uses + dependencies.untracked.front();
  for (const auto* list : {&dependencies.tables, &dependencies.definitions}) {
    for (const Dependency& each : *list) {
      if (!same_name(each.origin.schema, schema)) return uses + each.origin.name + ", which lies outside " + schema;
    }
  }
  for (const Dependency& each : dependencies.tables) {
    if (is_shadow_table(db, each.origin)) return uses + each.origin.name + ", a shadow table, which takes no triggers";
  }
  return {};
}

std::string Subscription::obstacle_to_following(sqlite::Database db, const Origin& table) {
  const TrackedTable tracked(db, table);
  return tracked.primary_key().empty() ? tracked.obstacle() : table.name + " has no rowid";
}

void Subscription::start(const Dependencies& dependencies, std::span<const FollowedTable> followed) const {
  const sqlite::Database db = connection_.db();
  const LogKeeper keeper(connection_, owner_.schema);
  std::vector<ReaderPosition> touched = keeper.remove(owner_.name);
  for (const Dependency& each : dependencies.definitions) {
    keeper.readers().add({.reader = owner_.name,
                          .source = each.origin.name,
                          .checksum = checksum_of_definition(db, owner_.schema, each.origin.name)});
  }
  for (const Dependency& each : dependencies.tables) {
    const auto is_it = [&](const FollowedTable& one) { return same_table(one.table, each.origin); };
    const auto found = std::ranges::find_if(followed, is_it);
    touched.push_back(keeper.join({.reader = owner_.name,
                                   .source = each.origin.name,
                                   .followed = found != followed.end(),
                                   .columns = found != followed.end() ? found->columns : std::vector<std::string>{},
                                   .names_rowid = dependencies.names_rowid}));
  }
  for (const ReaderPosition& at : touched) keeper.adapt(at);
  stop_successors();
  // Making logs has changed the schema, though no table.
  const std::int64_t version = schema_version_of(db, owner_.schema);
  for (ReaderPosition& at : keeper.readers().of_reader(owner_.name)) {
    at.schema_version = version;
    keeper.readers().update(at);
  }
}

void Subscription::stop() const {
  const LogKeeper keeper(connection_, owner_.schema);
  for (const ReaderPosition& at : keeper.remove(owner_.name)) keeper.adapt(at);
  stop_successors();
}

Subscription Subscription::start_successor(const Dependencies& dependencies,
                                           std::span<const FollowedTable> followed) const {
  std::uint64_t number = 0;
  sqlite3_randomness(sizeof number, &number);
  Subscription successor(connection_,
                         {owner_.module, owner_.schema, owner_.name + kSuccessorMark + std::to_string(number)});
  successor.start(dependencies, followed);
  return successor;
}

bool Subscription::hand_over_to(const Subscription& successor) const {
  const LogKeeper keeper(connection_, owner_.schema);
  if (keeper.readers().of_reader(successor.owner_.name).empty()) return false;
  const std::vector<ReaderPosition> left = keeper.remove(owner_.name);
  successor.rename(owner_.name);
  for (const ReaderPosition& at : left) keeper.adapt(at);
  stop_successors();
  return true;
}

void Subscription::stop_successors() const {
  const LogKeeper keeper(connection_, owner_.schema);
  for (const ReaderPosition& found : keeper.readers().of_readers_starting(owner_.name + kSuccessorMark)) {
    for (const ReaderPosition& at : keeper.remove(found.reader)) keeper.adapt(at);
  }
}

void Subscription::rename(const std::string& name) const {
  stop_successors();
  const LogReaders readers(connection_.db(), owner_.schema);
  const std::size_t size = owner_.name.size();
  for (ReaderPosition& at : readers.of_reader(owner_.name)) {
    if (at.log == 0 && same_name(at.source.substr(0, size + 1), owner_.name + ":")) at.source.replace(0, size, name);
    at.reader = name;
    readers.update(at);
  }
}

PendingChanges Subscription::changes() const {
  const sqlite::Database db = connection_.db();
  const LogKeeper keeper(connection_, owner_.schema);
  const std::vector<ReaderPosition> positions = keeper.readers().of_reader(owner_.name);
  PendingChanges pending{.unknown = positions.empty() ? "changes have not been tracked" : ""};
  for (const ReaderPosition& at : positions) {
    std::string unknown = at.log != 0 ? keeper.log_of(at).problem(at.source) : "";
    if (at.log == 0 && at.checksum != checksum_of_definition(db, owner_.schema, at.source))
      unknown = "the definition of " + at.source + " has changed";
    if (at.log != 0 && unknown.empty()) {
      RowChanges changes{};
      unknown = LogView(db, owner_.schema, at).read(changes);
      pending.count += changes.notes + changes.appended;
      if (at.followed) pending.followed.push_back(std::move(changes));
    }
    if (pending.unknown.empty()) pending.unknown = unknown;
  }
  return pending;
}

void Subscription::each_change(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const {
  for (const ReaderPosition& at : readers_of_values(connection_.db(), owner_, changes.table))
    LogView(connection_.db(), owner_.schema, at).each_change(changes, visit);
}

void Subscription::advance() const {
  stop_successors();
  const LogKeeper keeper(connection_, owner_.schema);
  for (const ReaderPosition& at : keeper.readers().of_reader(owner_.name)) {
    if (!keeper.is_sound(at)) continue;
    const LogView view(connection_.db(), owner_.schema, at);
    RowChanges changes{};
    if (!view.read(changes).empty()) {
      keeper.move(view.at_end());
    } else if (!changes.empty() || at.renumbered() || keeper.log_of(at).end() != at.position) {
      keeper.move(view.after(changes));
    }
  }
}

void Subscription::erase(const std::function<bool(Row)>& is_erased) const {
  const LogKeeper keeper(connection_, owner_.schema);
  for (const ReaderPosition& at : keeper.readers().of_reader(owner_.name)) {
    if (at.columns.empty()) continue;
    const ChangeLog log = keeper.log_of(at);
    if (!keeper.is_sound(at)) {
      log.close(connection_);
      continue;
    }
    const std::vector<std::int64_t> notes = LogView(connection_.db(), owner_.schema, at).notes_of(is_erased);
    if (notes.empty()) continue;
    keeper.cut_off(log, [&](const ReaderPosition& other) {
      return other.rowid != at.rowid && !other.columns.empty() && *other.position < std::ranges::max(notes);
    });
    for (const std::int64_t id : notes) log.wipe(id);
    keeper.trim(log);
  }
}

}  // namespace almanac
