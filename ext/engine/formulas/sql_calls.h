// The parts of a formula that SQLite evaluates, with a view's rights and no more.
//
// A subquery runs inside a companion view, where SQLite itself sees to that. A function's call runs as a statement of
// its own, which is several times faster, once the function is known to be one that a view may call.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "engine/core/family.h"

namespace almanac {

// What the connection has under a function's name.
class SqlFunction {
 public:
  // As a view in `schema` would call it.
  SqlFunction(sqlite::Database db, std::string_view schema, std::string name);

  bool is_scalar() const { return is_scalar_; }
  bool is_aggregate() const { return is_aggregate_; }
  bool is_deterministic() const { return is_scalar_ && !varies_; }
  // False also where the application has put its own in the place of SQLite's.
  bool is_built_in() const { return is_built_in_; }
  // Throws if a view may not call it.
  void require_rights() const;
  // Throws unless a view could call it on one row.
  void require_scalar() const;

 private:
  sqlite::Database db_;
  std::string name_;
  bool is_scalar_ = false;
  bool is_aggregate_ = false;
  bool varies_ = false;
  bool is_built_in_ = true;
  bool is_unsafe_ = false;
};

// A view has no parameters, so it calls almanac_argument(n), which gives the n-th of these while this object lives.
class ViewArguments {
 public:
  using Lookup = std::function<Value(std::size_t position)>;

  explicit ViewArguments(Row values);
  explicit ViewArguments(Lookup lookup);
  ViewArguments(const ViewArguments&) = delete;
  ViewArguments& operator=(const ViewArguments&) = delete;
  ~ViewArguments();

  static std::string sql(const std::string& position) { return "almanac_argument(" + position + ")"; }
  static std::string sql(std::size_t position) { return sql(std::to_string(position)); }
  // True while such an object lives.
  static std::string are_set_sql() { return sql("-1"); }

 private:
  Lookup lookup_;
  const Lookup* outer_;
};
Function view_argument_function();

}  // namespace almanac
