#include "engine/tracking/subscription.h"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/catalog/catalog.h"
#include "engine/tracking/log_keeper.h"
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

bool takes_triggers(sqlite::Database db, const std::string& schema, const ReaderPosition& at) {
  const std::optional<Origin> table = catalog::locate(db, schema, at.source);
  return table && table->type == "table" && !is_shadow_table(db, *table);
}

std::vector<ReaderPosition> readers_of_values(sqlite::Database db, const Identity& owner, const Origin& table) {
  std::vector<ReaderPosition> found = LogReaders(db, owner.schema).of_reader(owner.name);
  std::erase_if(found, [&](const ReaderPosition& at) { return at.columns.empty() || at.source != table.name; });
  return found;
}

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

std::vector<Identity> Subscription::strays(Connection& connection, const std::string& schema, const std::string& table,
                                           const std::string& left_out) {
  const LogKeeper keeper(connection, schema);
  std::map<std::int64_t, bool> is_lost;  // by log
  std::vector<Identity> found;
  for (const ReaderPosition& at : keeper.readers().of_table(table)) {
    if (same_name(sqlite::qualified(schema, at.reader), left_out)) continue;
    if (!is_lost.contains(at.log))
      is_lost[at.log] = !keeper.is_sound(at) && takes_triggers(connection.db(), schema, at);
    if (!is_lost[at.log] || std::ranges::count(found, at.reader, &Identity::name) > 0) continue;
    if (std::optional<Identity> reader = operator_named(connection, Origin{schema, at.reader}))
      found.push_back(std::move(*reader));
  }
  return found;
}

void Subscription::rejoin() const {
  const LogKeeper keeper(connection_, owner_.schema);
  for (const ReaderPosition& lost : keeper.readers().of_reader(owner_.name)) {
    if (lost.log == 0 || keeper.is_sound(lost) || !takes_triggers(connection_.db(), owner_.schema, lost)) continue;
    ReaderPosition at = lost;
    at.log = keeper.log_for(TrackedTable(connection_.db(), Origin{owner_.schema, at.source, "table"})).number();
    at.position.reset();
    at.stop_following();  // since its columns may be gone
    keeper.readers().update(at);
    keeper.adapt(lost);
  }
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
    ReaderPosition at{.reader = owner_.name, .source = each.origin.name, .names_rowid = dependencies.names_rowid};
    std::optional<std::int64_t> rows;
    for (const FollowedTable& one : followed) {
      if (!same_table(one.table, each.origin)) continue;
      rows = one.rows;
      at.ignores_other_columns = one.ignores_other_columns && (!at.followed || at.ignores_other_columns);
      at.followed = true;
      at.columns.insert(at.columns.end(), one.columns.begin(), one.columns.end());
    }
    touched.push_back(keeper.join(std::move(at), rows));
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

PendingChanges Subscription::changes(bool may_lack_updates) const {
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
      if (changes.lacks_updates && !may_lack_updates) unknown = "more rows have been updated than the log holds";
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
