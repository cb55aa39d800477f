// All that some views read, through other views and through our operators.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/catalog/sql_references.h"
#include "engine/core/connection.h"

namespace almanac {

bool same_table(const Origin& one, const Origin& other);
bool is_among(std::span<const Origin> tables, const Origin& table);
// Of the tables that use one of our modules, or just `module`, the one that is `table`.
std::optional<Identity> operator_named(const Connection& connection, const Origin& table, std::string_view module = {});
// The table or view that `reference` stands for in the SQL of `view`.
std::optional<Origin> table_named(sqlite::Database db, const Origin& view, const TableReference& reference);

struct Dependency {
  Origin origin;
  int uses = 1;  // how many places name it
};

struct Dependencies {
  std::vector<Dependency> tables;       // ordinary ones
  std::vector<Dependency> definitions;  // views and operators
  // What else the result depends on, which no trigger can see: "the function random, which is not deterministic".
  std::vector<std::string> untracked;
  bool names_rowid = false;  // which VACUUM may change, unseen by any trigger
};

// `views` are names in `schema`, and count among the definitions. Of `expressions` only the calls count.
Dependencies dependencies_of(Connection& connection, const std::string& schema, const std::vector<std::string>& views,
                             std::span<const std::string> expressions = {});
// Of an operator's inputs, and of the SQL in its options.
Dependencies dependencies_of(const Operator& definition);

}  // namespace almanac
