#include "engine/table/operator_table.h"

#include <algorithm>
#include <utility>

#include "engine/bind/bind_context.h"
#include "engine/bind/input_binder.h"
#include "engine/plan/plan.h"
#include "engine/result/cursor.h"
#include "engine/table/companions.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

const Input* missing_input(const Operator& definition) {
  const auto found = std::ranges::find_if(definition.inputs(), [](const auto& input) { return input->missing(); });
  return found == definition.inputs().end() ? nullptr : found->get();
}

// Runs `work`, and returns what is wrong with the definition or the data, if anything. Other failures pass.
template <class Work>
std::string problem_of(const Work& work) {
  try {
    work();
    return {};
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    return failure.what();
  } catch (const Error& error) {
    return error.what();
  }
}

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
    if (companion.kind == Companion::Kind::kShadowTable) traits.shadow_suffixes.push_back(companion.suffix);
  }
  sqlite::register_module(connection->db().handle(), module.name, traits,
                          std::make_unique<OperatorFactory>(connection, module));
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
  if (connection_->last_planned_ == this) connection_->last_planned_ = nullptr;
}

void OperatorTable::create() {
  const Nesting nesting(*connection_);
  const sqlite::Database db = connection_->db();
  if (const std::string view = input_view_name(identity_.name, 0); !db.type_of(identity_.schema, view).empty()) {
    throw Error("it needs the name " + view + ", which is taken; drop that, or choose another name for this table");
  }
  const Module no_companions{};
  const Module* owner = &no_companions;  // until their names are known not to be the user's
  try {
    BindContext::build(*connection_, module_, identity_, options_, BindContext::Mode::kTrial);
    build();
    if (const Input* input = missing_input(*definition_)) throw Error(input->problem());
    Companions::check_free(db, module_, identity_, *definition_);
    owner = &module_;
    if (Storage* stored = storage()) stored->create();
    declare(true);
  } catch (...) {
    // The statement's rollback undoes their rows in the schema table, but leaves them in the schema in memory.
    sqlite::Relay().inside([&] { Companions(db, *owner, identity_, definition_.get()).drop(); });
    throw;
  }
}

void OperatorTable::connect() {
  problem_of([&] {
    const Nesting nesting(*connection_);
    build();
  });
  declare(true);
}

void OperatorTable::build() {
  built_at_.clear();
  definition_ = BindContext::build(*connection_, module_, identity_, options_, BindContext::Mode::kStored);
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
  db.check(sqlite3_declare_vtab(db.handle(), declaration(declared_).c_str()));
  db.check(sqlite3_vtab_config(db.handle(), in_views ? SQLITE_VTAB_INNOCUOUS : SQLITE_VTAB_DIRECTONLY));
}

// SQLite does not connect again when an input is dropped and made anew. A table in temp may read any schema.
std::string OperatorTable::schema_versions() const {
  const sqlite::Database db = connection_->db();
  std::string versions;
  for (const std::string& schema : same_name(identity_.schema, "temp") ? db.schemas() : std::vector{identity_.schema}) {
    versions += schema + literal(db.scalar("PRAGMA " + quote(schema) + ".schema_version").get());
  }
  return versions;
}

std::shared_ptr<Operator> OperatorTable::definition() {
  if (!definition_ || (!definition_->inputs().empty() && built_at_ != schema_versions())) build();
  // What an operator has stored outlives its input.
  if (const Input* input = missing_input(*definition_); input != nullptr && !module_.stores)
    throw Error(input->problem());
  const Schema& now = definition_->schema();
  if (now.row_width() != declared_.row_width() ||
      !std::ranges::equal(now.columns, declared_.columns, {}, &Column::name, &Column::name)) {
    throw Error("its columns have changed since this connection first used it; open the database again");
  }
  return definition_;
}

bool OperatorTable::plan(sqlite3_index_info& info) {
  connection_->last_planned_ = this;
  return choose_plan(declared_, info);
}

std::unique_ptr<sqlite::Cursor> OperatorTable::open() { return std::make_unique<OperatorCursor>(*this); }

// An operator's rowids mean nothing outside a query, so last_insert_rowid() is left as it was.
std::int64_t OperatorTable::update(sqlite::Arguments arguments) {
  const std::int64_t rowid = sqlite3_last_insert_rowid(connection_->db().handle());
  write(arguments);
  return rowid;
}

void OperatorTable::write(sqlite::Arguments arguments) {
  if (const std::function<void()>* work = std::exchange(connection_->pending_work_, nullptr)) return (*work)();
  Change change{.kind = Change::Kind::kDelete, .rowid = sqlite3_value_int64(arguments[0])};
  std::vector<Value> values;
  if (arguments.size() > 1) {
    change.kind = sqlite3_value_type(arguments[0]) == SQLITE_NULL ? Change::Kind::kInsert : Change::Kind::kUpdate;
    for (sqlite3_value* value : arguments.subspan(declared_.validity ? 3 : 2, declared_.columns.size()))
      values.push_back(sqlite::view(value));
  }
  change.values = values;
  const std::shared_ptr<Operator> target = definition();
  if (target->storage() == nullptr) throw Error("the table cannot be written to; change its input instead");
  target->storage()->write(change);
}

void OperatorTable::on_transaction(TransactionEvent event, int savepoint) {
  if (Storage* stored = storage()) stored->on_transaction(event, savepoint);
}

// SQLite connects anew after a rename, so this object keeps its old identity to the end.
void OperatorTable::rename(std::string_view name) {
  Companions(connection_->db(), module_, identity_, definition_.get()).rename(std::string(name));
  if (Storage* stored = storage()) stored->retire();
}

void OperatorTable::drop() {
  if (Storage* stored = storage()) stored->retire();
  Companions(connection_->db(), module_, identity_, definition_.get()).drop();
  connection_->journal().latest.erase(identity_.name);
}

std::string OperatorTable::verify() {
  std::string found;
  const std::string problem = problem_of([&] {
    if (Storage* stored = definition()->storage()) found = stored->verify();
  });
  return problem.empty() ? found : problem;
}

}  // namespace almanac
