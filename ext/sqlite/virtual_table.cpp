#include "sqlite/virtual_table.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "sqlite/barrier.h"
#include "sqlite/database.h"
#include "values/text.h"

namespace almanac::sqlite {
namespace {

template <class Work>
int on_table(sqlite3_vtab* base, const Work& work) noexcept {
  auto& table = *static_cast<VirtualTable*>(base);
  return guarded(table.title(), &table.zErrMsg, [&] { work(table); });
}

template <class Work>
int on_cursor(sqlite3_vtab_cursor* base, const Work& work) noexcept {
  return on_table(base->pVtab, [&](VirtualTable&) { work(*static_cast<Cursor*>(base)); });
}

template <bool kCreating>
int construct(sqlite3* /*db*/, void* data, int count, const char* const* words, sqlite3_vtab** out, char** message) {
  auto& factory = *static_cast<TableFactory*>(data);
  TableFactory::Request request;
  std::string title;
  const int code = guarded(words[0], message, [&] {
    request = {words[1], words[2], join(std::vector<std::string>(words + 3, words + count)), kCreating};
    title = factory.title(request);
  });
  return code != SQLITE_OK ? code : guarded(title, message, [&] { *out = factory.make(request).release(); });
}

int disconnect(sqlite3_vtab* table) {
  sqlite3_free(table->zErrMsg);
  delete static_cast<VirtualTable*>(table);
  return SQLITE_OK;
}

int destroy(sqlite3_vtab* table) {
  const int code = on_table(table, [](VirtualTable& t) { t.drop(); });
  return code == SQLITE_OK ? disconnect(table) : code;
}

int best_index(sqlite3_vtab* table, sqlite3_index_info* info) {
  bool usable = true;
  const int code = on_table(table, [&](VirtualTable& t) { usable = t.plan(*info); });
  return usable ? code : SQLITE_CONSTRAINT;
}

int check_integrity(sqlite3_vtab* table, const char* /*schema*/, const char* /*name*/, int /*quick*/, char** message) {
  return on_table(table, [&](VirtualTable& t) {
    const std::string problem = t.verify();
    if (problem.empty()) return;
    *message = sqlite3_mprintf("%s: %s", t.title().c_str(), problem.c_str());
    if (*message == nullptr) throw std::bad_alloc();
  });
}

template <TransactionEvent kEvent>
int tell_savepoint(sqlite3_vtab* table, int savepoint) {
  return on_table(table, [&](VirtualTable& t) { t.on_transaction(kEvent, savepoint); });
}

template <TransactionEvent kEvent>
int tell(sqlite3_vtab* table) {
  return tell_savepoint<kEvent>(table, 0);
}

// xShadowName gets no context, so each module with shadow tables has a function of its own.
std::array<std::vector<std::string_view>, 6> shadow_suffixes;

template <std::size_t kSlot>
int is_shadow(const char* suffix) {
  return std::ranges::any_of(shadow_suffixes[kSlot], [&](std::string_view known) { return same_name(known, suffix); });
}

constexpr std::array kShadowTests{is_shadow<0>, is_shadow<1>, is_shadow<2>, is_shadow<3>, is_shadow<4>, is_shadow<5>};

// Version 4 of sqlite3_module, also where the headers are older than the host.
struct Callbacks : sqlite3_module {
#if SQLITE_VERSION_NUMBER < 3044000
  decltype(&check_integrity) xIntegrity;
#endif
};

void add_reading(Callbacks& m) {
  m.xBestIndex = best_index;
  m.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** out) {
    return on_table(table, [&](VirtualTable& t) { *out = t.open().release(); });
  };
  m.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete static_cast<Cursor*>(cursor);
    return SQLITE_OK;
  };
  m.xFilter = [](sqlite3_vtab_cursor* cursor, int, const char* plan, int count, sqlite3_value** values) {
    return on_cursor(cursor, [&](Cursor& c) { c.filter(plan, {values, static_cast<std::size_t>(count)}); });
  };
  m.xNext = [](sqlite3_vtab_cursor* cursor) { return on_cursor(cursor, [](Cursor& c) { c.next(); }); };
  m.xEof = [](sqlite3_vtab_cursor* cursor) { return static_cast<int>(static_cast<Cursor*>(cursor)->at_end()); };
  m.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int index) {
    return on_cursor(cursor, [&](Cursor& c) { c.column(context, index); });
  };
  m.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* out) {
    return on_cursor(cursor, [&](Cursor& c) { *out = c.rowid(); });
  };
}

void add_writing(Callbacks& m) {
  m.xUpdate = [](sqlite3_vtab* table, int count, sqlite3_value** values, sqlite3_int64* rowid) {
    return on_table(table, [&](VirtualTable& t) { *rowid = t.update({values, static_cast<std::size_t>(count)}); });
  };
  m.xBegin = tell<TransactionEvent::kBegin>;
  m.xSync = tell<TransactionEvent::kSync>;
  m.xCommit = tell<TransactionEvent::kCommit>;
  m.xRollback = tell<TransactionEvent::kRollback>;
  m.xSavepoint = tell_savepoint<TransactionEvent::kSavepoint>;
  m.xRelease = tell_savepoint<TransactionEvent::kRelease>;
  m.xRollbackTo = tell_savepoint<TransactionEvent::kRollbackTo>;
  m.xIntegrity = check_integrity;
}

Callbacks callbacks_for(const ModuleTraits& traits) {
  Callbacks m{};
  m.iVersion = 4;
  m.xConnect = construct<false>;
  if (traits.with_create) m.xCreate = traits.without_create ? construct<false> : construct<true>;
  m.xDisconnect = disconnect;
  m.xDestroy = destroy;
  m.xRename = [](sqlite3_vtab* table, const char* name) {
    return on_table(table, [&](VirtualTable& t) { t.rename(name); });
  };
  add_reading(m);
  if (traits.writable) add_writing(m);
  if (traits.shadow_suffixes.empty()) return m;
  std::size_t slot = 0;
  while (!shadow_suffixes.at(slot).empty()) ++slot;
  shadow_suffixes[slot] = traits.shadow_suffixes;
  m.xShadowName = kShadowTests[slot];
  return m;
}

// SQLite may use a module's callbacks after it has released the module's data, so they last as long as the process.
const Callbacks& lasting_callbacks(const std::string& name, const ModuleTraits& traits) {
  static std::mutex mutex;
  static std::map<std::string, Callbacks> by_name;
  const std::lock_guard lock(mutex);
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : by_name.emplace(name, callbacks_for(traits)).first->second;
}

}  // namespace

void register_module(sqlite3* db, std::string_view name, const ModuleTraits& traits,
                     std::unique_ptr<TableFactory> factory) {
  const std::string key(name);
  const Callbacks& callbacks = lasting_callbacks(key, traits);
  Database(db).check(sqlite3_create_module_v2(db, key.c_str(), &callbacks, factory.release(),
                                              [](void* data) { delete static_cast<TableFactory*>(data); }));
}

}  // namespace almanac::sqlite
