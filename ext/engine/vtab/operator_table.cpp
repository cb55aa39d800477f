#include "engine/vtab/operator_table.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "engine/bind/bind_context.h"
#include "engine/bind/input_binder.h"
#include "engine/bind/needless_views.h"
#include "engine/stored/stored_report.h"
#include "engine/tracking/subscription.h"
#include "engine/vtab/companions.h"
#include "engine/vtab/cursor.h"
#include "engine/vtab/plan.h"
#include "engine/vtab/sorting_operator.h"
#include "sqlite/barrier.h"
#include "sqlite/pragma.h"
#include "values/text.h"

namespace almanac {
namespace {

const Input* missing_input(const Operator& definition) {
  const auto found = std::ranges::find_if(definition.inputs(), [](const auto& input) { return input->missing(); });
  return found == definition.inputs().end() ? nullptr : found->get();
}

bool outlives_inputs(Operator& definition) {
  return definition.storage() != nullptr && !definition.storage()->is_cache();
}

bool has_same_columns(const Schema& a, const Schema& b) {
  return a.row_width() == b.row_width() && a.parameters == b.parameters &&
         std::ranges::equal(a.columns, b.columns, {}, &Column::name, &Column::name);
}

// Would SQLite, or an operator that reads it, treat the two alike?
bool is_declared_alike(const Schema& a, const Schema& b) {
  const auto alike = [](const Column& x, const Column& y) {
    return x.affinity() == y.affinity() && x.collation == y.collation && x.foreign_collation == y.foreign_collation;
  };
  return has_same_columns(a, b) && std::ranges::equal(a.columns, b.columns, alike);
}

// A table must connect, if only to be dropped, in a program that lacks the application's collation.
Schema with_known_collations(sqlite::Database db, Schema schema) {
  for (Column& column : schema.columns) {
    if (column.foreign_collation.empty()) continue;
    const std::string test = "SELECT 'a' = 'b' COLLATE " + quote(column.foreign_collation);
    if (!sqlite::problem_of([&] { db.prepare(test); }).empty()) column.foreign_collation.clear();
  }
  return schema;
}

Change::OnConflict on_conflict(sqlite::Database db) {
  const int mode = sqlite3_vtab_on_conflict(db.handle());
  if (mode == SQLITE_REPLACE) return Change::OnConflict::kReplace;
  return mode == SQLITE_IGNORE ? Change::OnConflict::kIgnore : Change::OnConflict::kFail;
}

// Even where no definition can be built.
bool asks_to_store(const Module& module, const std::string& options) {
  bool stores = module.storing_option.empty();
  if (!stores)
    sqlite::problem_of([&] { stores = Options(options, module.options).boolean(module.storing_option, false); });
  return stores;
}

bool keeps_own_rows(const Module& module, const std::string& options) {
  return module.storing_option != StoredReport::kOption && asks_to_store(module, options);
}

const Module kNoCompanions{};

constexpr std::string_view kRebuiltInput = "an input has been made anew with other types; ";

class OperatorFactory : public sqlite::TableFactory {
 public:
  OperatorFactory(std::shared_ptr<Connection> connection, const Module& module)
      : connection_(std::move(connection)), module_(module) {}

  std::string title(const Request& request) const override {
    return std::string(module_.name) + (is_eponymous(request) ? "" : " " + request.name);
  }

  std::unique_ptr<sqlite::VirtualTable> make(const Request& request) override {
    using Opening = OperatorTable::Opening;
    const Opening opening =
        is_eponymous(request) ? Opening::kEponymous : (is_creating(request) ? Opening::kCreate : Opening::kConnect);
    return std::make_unique<OperatorTable>(title(request), connection_, module_,
                                           Identity{std::string(module_.name), request.schema, request.name},
                                           request.arguments, opening);
  }

 private:
  bool is_eponymous(const Request& request) const {
    return module_.eponymous != nullptr && request.arguments.empty() && request.name == module_.name;
  }

  // SQLite does not tell a module that is also a function whether a table is new.
  bool is_creating(const Request& request) const {
    if (module_.eponymous == nullptr) return request.creating;
    const auto creates = [](sqlite3_stmt* statement) {
      const char* sql = sqlite3_sql(statement);
      const std::vector<Token> tokens = tokenize(sql == nullptr ? "" : sql);
      const auto word = std::ranges::find_if(tokens, [](const Token& token) { return !token.is(";"); });
      return tokens.end() - word > 2 && word[0].is("create") && word[1].is("virtual");
    };
    const sqlite::Database db = connection_->db();
    return !Nesting::is_inside(*connection_) && std::ranges::any_of(db.writers(), creates) &&
           db.type_of(request.schema, input_view_name(request.name, 0)).empty();
  }

  std::shared_ptr<Connection> connection_;
  const Module& module_;
};

}  // namespace

void install_module(const std::shared_ptr<Connection>& connection, const Module& module) {
  sqlite::ModuleTraits traits{module.table != nullptr, module.eponymous != nullptr, module.stores};
  for (const Companion& companion : module.companions) {
    if (companion.kind != Companion::Kind::kShadowTable) continue;
    assert(!companion.numbered && (module.storing_option.empty() || companion.suffix.find(':') != std::string::npos));
    traits.shadow_suffixes.push_back(companion.suffix);
  }
  sqlite::register_module(connection->db().handle(), module.name, traits,
                          std::make_unique<OperatorFactory>(connection, module));
}

// Planning a query on a table connects it, and the statement keeps it connected.
void for_each_table(Connection& connection, const std::function<void(OperatorTable&)>& visit) {
  for (const Identity& table : connection.tables()) {
    connection.activity().last_planned = nullptr;
    sqlite::problem_of([&] {
      const sqlite::Statement holding = connection.db().prepare("SELECT 1 FROM " + table.sql());
      if (auto* planned = static_cast<OperatorTable*>(connection.activity().last_planned)) visit(*planned);
    });
  }
}

OperatorTable::OperatorTable(std::string title, std::shared_ptr<Connection> connection, const Module& module,
                             Identity identity, std::string options, Opening opening)
    : VirtualTable(std::move(title)),
      connection_(std::move(connection)),
      module_(module),
      identity_(std::move(identity)),
      options_(std::move(options)) {
  if (opening == Opening::kCreate) create();
  if (opening == Opening::kConnect) connect();
  if (opening == Opening::kEponymous) {
    definition_ = BindContext::build(*connection_, identity_, {}, BindContext::Mode::kTransient, module.eponymous);
    declare(module.eponymous_in_views);
  }
}

OperatorTable::~OperatorTable() {
  if (connection_->activity().last_planned == this) connection_->activity().last_planned = nullptr;
}

void OperatorTable::create() {
  const Nesting nesting(*connection_);
  const sqlite::Database db = connection_->db();
  if (const std::string view = input_view_name(identity_.name, 0); !db.type_of(identity_.schema, view).empty()) {
    throw Error("it needs the name " + view + ", which is taken; drop that, or choose another name for this table");
  }
  const Module* owner = &kNoCompanions;  // until their names are known not to be the user's
  try {
    BindContext::build(*connection_, module_, identity_, options_, BindContext::Mode::kTrial);
    build();
    if (const Input* input = missing_input(*definition_)) throw Error(input->problem());
    if (connection_->activity().outdated && db.writers().size() == 1)
      throw sqlite::Failure(SQLITE_SCHEMA, std::string(kRebuiltInput) + "run the statement again");
    if (!connection_->activity().adopting) {
      Companions::check_free(db, module_, identity_, *definition_);
      owner = &module_;
      if (Storage* stored = storage()) connection_->config().memory.run([&] { stored->create(); });
    }
    declare(true);
  } catch (...) {
    // The statement's rollback undoes their rows in the schema table, but leaves them in the schema in memory.
    sqlite::Relay().inside([&] {
      if (owner->stores) unsubscribe();
      Companions(db, *owner, identity_, definition_.get()).drop();
    });
    // As in start_again(). A CREATE that fails is always undone.
    if (connection_->activity().outdated && db.writers().size() == 1) connection_->forget_declarations();
    throw;
  }
}

void OperatorTable::connect() {
  sqlite::problem_of([&] {
    const Nesting nesting(*connection_);
    build();
  });
  declare(true);
}

void OperatorTable::build() {
  built_at_.clear();
  sqlite::Relay outcome;
  building_ = true;
  outcome.inside([&] {
    definition_ = BindContext::build(*connection_, module_, identity_, options_, BindContext::Mode::kStored);
  });
  building_ = false;
  outcome.rethrow();
  if (!definition_->inputs().empty() && missing_input(*definition_) == nullptr) built_at_ = schema_versions();
}

void OperatorTable::declare(bool in_views) {
  const sqlite::Database db = connection_->db();
  declared_ = definition_ ? definition_->schema() : Schema{{{.name = "unavailable"}}};
  const auto most = static_cast<std::size_t>(sqlite3_limit(db.handle(), SQLITE_LIMIT_COLUMN, -1));
  if (declared_.columns.size() > most) {
    throw Error("the result has " + std::to_string(declared_.columns.size()) + " columns, past SQLite's limit of " +
                std::to_string(most) + "; ask for fewer");
  }
  db.check(sqlite3_declare_vtab(db.handle(), declaration(with_known_collations(db, declared_)).c_str()));
  db.check(sqlite3_vtab_config(db.handle(), in_views ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY));
}

// SQLite does not connect again when an input is dropped and made anew. A table in temp may read any schema.
std::string OperatorTable::schema_versions() const {
  const sqlite::Database db = connection_->db();
  std::string versions;
  for (const std::string& schema : same_name(identity_.schema, "temp") ? db.schemas() : std::vector{identity_.schema}) {
    OwnedValue version = sqlite::setting(db, "PRAGMA " + quote(schema) + ".schema_version");
    // Where the authorizer refuses that, the schema stands for itself.
    if (version.get().is_null())
      version = db.scalar("SELECT group_concat(sql) FROM " + quote(schema) + ".sqlite_schema");
    versions += schema + literal(version.get());
  }
  return versions;
}

void OperatorTable::build_if_stale() {
  if (!definition_ || (!definition_->inputs().empty() && built_at_ != schema_versions())) build();
}

std::shared_ptr<Operator> OperatorTable::keeper_of_rows() {
  if (!module_.stores || !keeps_own_rows(module_, options_)) return nullptr;
  const Nesting nesting(*connection_);
  build_if_stale();
  return outlives_inputs(*definition_) ? definition_ : nullptr;
}

std::shared_ptr<Operator> OperatorTable::definition() {
  build_if_stale();
  if (const Input* input = missing_input(*definition_); input != nullptr && !outlives_inputs(*definition_))
    throw Error(input->problem());
  if (!has_same_columns(definition_->schema(), declared_)) {
    throw Error("its columns have changed since this connection first used it; open the database again");
  }
  return definition_;
}

// Notes whether the declaration still fits the inputs. What is wrong with them is reported when they are read.
void OperatorTable::refresh() {
  if (building_ || !definition_ || definition_->inputs().empty()) return;
  sqlite::problem_of([&] {
    const Nesting nesting(*connection_);
    build_if_stale();
    if (missing_input(*definition_) == nullptr && !is_declared_alike(definition_->schema(), declared_))
      connection_->activity().outdated = true;
  });
}

// The statement was compiled for the old types, which decide how it compares values, and a table is declared only when
// it connects. So SQLite is made to forget the schema; sqlite3_step() answers SQLITE_SCHEMA by compiling anew.
void OperatorTable::start_again() {
  const sqlite::Database db = connection_->db();
  const std::string problem(kRebuiltInput);
  if (db.is_writing() && std::ranges::count_if(db.statements(), sqlite3_stmt_busy) > 1)
    throw Error(problem + "query any operator by itself, and run the statement again");
  const bool unnoticed = planned_at_.can_restart(db);
  connection_->forget_declarations();
  throw sqlite::Failure(unnoticed ? SQLITE_SCHEMA : SQLITE_ERROR, problem + "run the statement again");
}

// An operator that reads this one takes its types from the declaration, so it has to learn that this is outdated.
bool OperatorTable::plan(sqlite3_index_info& info) {
  if (Nesting::is_inside(*connection_)) {
    refresh();
  } else if (definition_ && !definition_->inputs().empty()) {
    newly_planned_ = true;
    planned_at_.mark(connection_->db());
  }
  connection_->activity().last_planned = this;
  if (module_.is_front_end()) return module_.plan(*this, info);
  const auto* sorting = dynamic_cast<const SortingOperator*>(definition_.get());
  return choose_plan(declared_, sorting != nullptr ? std::optional(sorting->sorted_column()) : std::nullopt, info);
}

// Any change of schema makes SQLite plan again, so there is nothing to check until it has.
std::unique_ptr<sqlite::Cursor> OperatorTable::open() {
  if (newly_planned_ && !Nesting::is_inside(*connection_)) {
    refresh();
    if (connection_->activity().outdated) start_again();
    newly_planned_ = false;
  }
  return module_.is_front_end() ? module_.open(*this) : std::make_unique<OperatorCursor>(*this);
}

// An operator's rowids mean nothing outside a query, so last_insert_rowid() is left as it was.
std::int64_t OperatorTable::update(sqlite::Arguments arguments) {
  const std::int64_t rowid = sqlite3_last_insert_rowid(connection_->db().handle());
  connection_->config().memory.run([&] { write(arguments); });
  return rowid;
}

void OperatorTable::write(sqlite::Arguments arguments) {
  if (const std::function<void()>* work = std::exchange(connection_->activity().pending_work, nullptr)) {
    // Within a statement of the user's, the change of schema would end what that has under way here.
    if (definition_ && has_needless_view(*definition_) && connection_->db().writers().size() == 1)
      release_needless_views(*connection_);
    return (*work)();
  }
  Change change{.kind = Change::Kind::kDelete, .rowid = sqlite3_value_int64(arguments[0])};
  std::vector<Value> values;
  if (arguments.size() > 1) {
    change.kind = sqlite3_value_type(arguments[0]) == SQLITE_NULL ? Change::Kind::kInsert : Change::Kind::kUpdate;
    change.on_conflict = on_conflict(connection_->db());
    for (sqlite3_value* value : arguments.subspan(2 + declared_.leading_columns()))
      values.push_back(sqlite::view(value));
    change.values = Row(values).first(declared_.columns.size());
    change.arguments = Row(values).subspan(declared_.columns.size());
  }
  const std::shared_ptr<Operator> target = definition();
  if (target->storage() == nullptr) refuse_writes();
  target->storage()->write(change);
}

void OperatorTable::refuse_writes() const {
  throw Error("table " + identity_.name + " may not be modified; change its input instead");
}

void OperatorTable::on_transaction(TransactionEvent event, int savepoint) {
  if (Storage* stored = storage()) return stored->on_transaction(event, savepoint);
  if (event == TransactionEvent::kBegin && definition_ && connection_->activity().pending_work == nullptr)
    refuse_writes();
}

// With no definition to ask, the options tell whether the names of the module's companions are this table's.
Companions OperatorTable::companions() const {
  const bool stores = definition_ || asks_to_store(module_, options_);
  return {connection_->db(), stores ? module_ : kNoCompanions, identity_, definition_.get()};
}

void OperatorTable::prune_inputs() {
  for (std::size_t i = 0; definition_ && i < definition_->inputs().size(); ++i) {
    InputState state = definition_->inputs()[i]->state();
    if (!state.problem.empty()) InputBinder(*connection_, identity_, i, state).prune_companion();
  }
}

void OperatorTable::retire() {
  if (Storage* stored = storage()) stored->retire();
  connection_->journal().latest.erase(identity_.name);
}

void OperatorTable::unsubscribe() {
  Subscription(*connection_, identity_).stop();
  connection_->drop_doomed_tables();
}

// SQLite connects anew after a rename, so this object keeps its old identity to the end.
void OperatorTable::rename(std::string_view name) {
  companions().rename(std::string(name));
  Subscription(*connection_, identity_).rename(std::string(name));
  if (Storage* stored = storage()) stored->retire();
}

void OperatorTable::drop() {
  if (const auto* work = std::exchange(connection_->activity().instead_of_drop, nullptr)) return (*work)(*this);
  retire();
  unsubscribe();
  companions().drop();
}

// A cache whose input is gone has nothing to be checked against, and holds nothing that could be lost.
std::string OperatorTable::verify() {
  std::string found;
  const std::string problem = sqlite::problem_of([&] {
    if (Storage* stored = definition()->storage()) found = stored->verify();
  });
  const bool is_cache = !keeps_own_rows(module_, options_) || (storage() != nullptr && storage()->is_cache());
  return problem.empty() || is_cache ? found : problem;
}

}  // namespace almanac
