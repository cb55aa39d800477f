// A table, view or query that an operator reads.
//
// At CREATE each input becomes a companion view, <operator>:input, <operator>:input2, ... So the user's SQL is under
// SQLite's rules for views, binds to the operator's schema and follows renames. The view names the columns that the
// definition used, under fixed aliases, so the definition can be built again even while the input is gone.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bind/schema.h"
#include "options/options.h"
#include "sqlite/database.h"

namespace almanac {

// What an input's rows are selected from, in SQL.
struct Relation {
  enum class Kind : std::uint8_t { kRowidTable, kKeyedTable, kOther };
  Kind kind = Kind::kOther;
  std::string from;
  std::vector<std::string> columns;  // by position in the Input
  std::string input_order;           // for ORDER BY; empty where the order is that of SELECT *
  bool from_schema = false;          // a companion view
};

// The table or view behind an input, under its present name.
struct Origin {
  std::string schema;
  std::string name;
  std::string type;  // "table", "view" or "virtual"
};

class Input {
 public:
  // While a definition is built, these find columns and mark them as used. They throw on an unknown name.
  std::size_t column(const Option& name);
  std::size_t column(std::string_view name, std::string_view option);
  std::optional<std::size_t> find(std::string_view name);
  // A list of names, with the rule for 'a, b'. None for a null option. A name listed twice is an error.
  std::vector<std::size_t> columns(const Option* names);
  std::vector<std::size_t> all_columns();
  // Adds a column that is an SQL expression on the input's row. It is not among all_columns().
  std::size_t computed(const Option& expression);
  // Keeps only the rows that meet an SQL condition.
  void restrict_to(const Option& condition);

  const Column& operator[](std::size_t column) const { return columns_[column].column; }
  std::vector<std::string> names(std::span<const std::size_t> columns) const;
  // For columns that are about to be compared. Throws for a foreign collation.
  std::vector<Collation> collations(std::span<const std::size_t> columns) const;

  // As written in the option, without schema or quotes; empty for a query.
  const std::string& name() const { return name_; }
  // Nothing for a query, and for an input that is gone.
  const std::optional<Origin>& origin() const { return origin_; }
  // The column's present name in origin(), which differs from its alias after a rename.
  const std::string& source_name(std::size_t column) const { return columns_[column].source_name; }
  // Set where the input is itself a temporal operator or a history: its valid_from and valid_to are written so.
  const std::optional<Validity>& validity() const { return validity_; }

  // True when the input is gone. A definition is still built, so that the table can say so and be dropped, but it is
  // never read: where it would ask the database about the input, it should make do with anything.
  bool missing() const { return !problem_.empty(); }
  const std::string& problem() const { return problem_; }

  // The columns that are known: all at CREATE, and later at least the used ones.
  std::size_t size() const { return columns_.size(); }
  bool is_computed(std::size_t column) const { return columns_[column].computed; }

  // For an operator that writes its own SQL. Valid once the definition is complete.
  const Relation& relation() const { return relation_; }

 private:
  friend class InputBinder;
  friend class BindContext;
  struct Entry {
    Column column;
    std::string source_name;
    std::string expression;  // of a computed column
    bool computed = false;
    bool used = false;
  };

  std::vector<Entry> columns_;
  std::string name_;
  std::string source_;  // what follows FROM in the companion
  std::string condition_;
  std::size_t computed_ = 0;
  std::optional<Origin> origin_;
  std::optional<Validity> validity_;
  std::string problem_;
  Relation relation_;
};

}  // namespace almanac
