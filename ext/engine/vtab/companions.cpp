#include "engine/vtab/companions.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/input_view.h"
#include "values/text.h"

namespace almanac {
namespace {

std::string type_name(Companion::Kind kind) {
  if (kind <= Companion::Kind::kTable) return "table";
  return kind == Companion::Kind::kView ? "view" : "trigger";
}

bool owns(Operator& definition, const Companion& companion) {
  return definition.storage() != nullptr && definition.storage()->owns(companion.suffix);
}

// The objects that are called `name`, with or without digits after it.
std::vector<std::string> numbered(sqlite::Database db, std::string_view schema, const std::string& name) {
  std::vector<std::string> names;
  sqlite::Statement all = db.prepare("SELECT name FROM " + quote(schema) +
                                     ".sqlite_schema WHERE rtrim(name, '0123456789') = ?1 COLLATE NOCASE");
  for (all.with({Value::of_text(name)}); all.step();) names.push_back(all.text(0));
  return names;
}

std::vector<std::string> names_of(sqlite::Database db, const Identity& owner, const Companion& companion) {
  const std::string name = owner.companion(companion.suffix);
  return companion.numbered ? numbered(db, owner.schema, name) : std::vector{name};
}

}  // namespace

Companions::Companions(sqlite::Database db, const Module& module, const Identity& owner, Operator* definition)
    : db_(db), owner_(owner) {
  for (const std::string& view : numbered(db, owner.schema, input_view_name(owner.name, 0))) add("view", view);
  for (const Companion& companion : module.companions) {
    if (definition != nullptr && !owns(*definition, companion)) continue;
    for (const std::string& name : names_of(db, owner, companion)) add(type_name(companion.kind), name);
  }
  sqlite::Statement triggers = db.prepare("SELECT name FROM " + quote(owner.schema) +
                                          ".sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE");
  for (const Object& object : std::vector(objects_)) {
    for (triggers.with({Value::of_text(object.name)}); triggers.step();) add("trigger", triggers.text(0), false);
  }
  // They are made again in this order, on which a seal relies.
  std::ranges::sort(objects_, {}, &Object::position);
}

void Companions::add(const std::string& type, const std::string& name, bool is_listed) {
  if (std::ranges::any_of(objects_,
                          [&](const Object& known) { return known.type == type && same_name(known.name, name); }))
    return;
  sqlite::Statement found = db_.prepare("SELECT sql, rowid FROM " + quote(owner_.schema) +
                                        ".sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type = ?2");
  if (found.with({Value::of_text(name), Value::of_text(type)}).step())
    objects_.push_back({type, name, found.text(0), found.integer(1), is_listed});
}

bool Companions::has_table(const std::string& name) const {
  return std::ranges::any_of(objects_,
                             [&](const Object& own) { return own.type == "table" && same_name(own.name, name); });
}

void Companions::check_free(sqlite::Database db, const Module& module, const Identity& owner, Operator& definition,
                            const Companions* inherited) {
  for (const Companion& companion : module.companions) {
    if (!owns(definition, companion)) continue;
    for (const std::string& name : names_of(db, owner, companion)) {
      if (db.type_of(owner.schema, name).empty() || (inherited != nullptr && inherited->has_table(name))) continue;
      throw Error("it needs the name " + name + ", which is taken; rename that, or choose another name for this table");
    }
  }
}

void Companions::drop(const Object& object) const {
  db_.execute("DROP " + object.type + " IF EXISTS " + sqlite::qualified(owner_.schema, object.name));
}

void Companions::drop() const {
  std::for_each(objects_.rbegin(), objects_.rend(), [&](const Object& object) { drop(object); });
}

void Companions::drop_views_and_triggers() const {
  for (const Object& object : objects_) {
    if (object.type != "table" && object.is_listed) drop(object);
  }
}

void Companions::drop_tables_except(const Companions& kept) const {
  for (const Object& object : objects_) {
    if (object.type == "table" && !kept.has_table(object.name)) drop(object);
  }
}

// A trigger that the user has put on a companion keeps its name.
std::string Companions::new_name(const std::string& name, const std::string& owner_name) const {
  const std::size_t size = owner_.name.size();
  const bool prefixed =
      name.size() > size && same_name(name.substr(0, size), owner_.name) && (name[size] == '_' || name[size] == ':');
  return prefixed ? owner_name + name.substr(size) : name;
}

// SQLite stores CREATE VIEW name ... and CREATE TRIGGER name ..., with no schema.
std::string Companions::renamed_sql(const std::string& sql, const std::string& owner_name) const {
  constexpr std::size_t kName = 2;
  const std::vector<Token> tokens = tokenize(sql);
  Splicer renamed(sql);
  for (std::size_t i = kName; i < tokens.size(); ++i) {
    const std::string name = tokens[i].unquoted();
    const bool is_companion =
        tokens[i].kind != Token::Kind::kString && std::ranges::any_of(objects_, [&](const Object& object) {
          return object.type != "trigger" && same_name(object.name, name);
        });
    if (i != kName && !is_companion) continue;
    renamed.replace(tokens[i].text, (i == kName ? quote(owner_.schema) + "." : "") + quote(new_name(name, owner_name)));
  }
  return renamed.result();
}

void Companions::rename(const std::string& owner_name) const {
  std::for_each(objects_.rbegin(), objects_.rend(), [&](const Object& object) {
    if (object.type != "table") drop(object);
  });
  // Renaming a table makes SQLite check every view, and so connect to the operator under its new name, which needs
  // its input views by then.
  const auto is_input = [&](const Object& object) {
    return object.name.size() > owner_.name.size() && object.name[owner_.name.size()] == ':';
  };
  for (const Object& object : objects_) {
    if (is_input(object)) db_.execute(renamed_sql(object.sql, owner_name));
  }
  for (const Object& object : objects_) {
    if (object.type != "table") continue;
    db_.execute("ALTER TABLE " + sqlite::qualified(owner_.schema, object.name) + " RENAME TO " +
                quote(new_name(object.name, owner_name)));
  }
  for (const Object& object : objects_) {
    if (object.type != "table" && !is_input(object)) db_.execute(renamed_sql(object.sql, owner_name));
  }
}

}  // namespace almanac
