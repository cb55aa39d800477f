// A model's tables: its inputs, whose rows are the facts, and how each of them finds its row in each joined table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calendar/calendar.h"
#include "engine/bind/bind_context.h"
#include "engine/formulas/parameters.h"
#include "engine/formulas/row_formulas.h"
#include "engine/query/many_to_one_join.h"

namespace almanac::model {

// input and join, with what an input may inherit.
OptionList table_options();

struct StarTable {
  Input* table;
  std::string alias;
  Options record;  // empty where the option is a bare name
  NumberFormat numbers;
  std::optional<std::size_t> time = {};

  // `values` are the model's options, with the zone of the question.
  TimeFormat times(const Options& values) const;
};

struct Join : StarTable {
  ManyToOneJoin::Versions versions = ManyToOneJoin::Versions::kNone;
  bool is_optional = false;
  RowFormulas formulas = {};
  std::optional<NodeId> where = {};
};

// A column of an input, or of a table that is joined to it.
struct StarColumn {
  std::optional<std::size_t> join;
  std::size_t column;

  bool operator==(const StarColumn&) const = default;
};

struct Link {
  std::vector<std::size_t> own_keys;  // of the joined table
  std::vector<StarColumn> keys;
};

struct Fact : StarTable {
  std::optional<Unit> unit = {};
  bool is_plan = false;
  bool holds_intervals = false;
  std::vector<std::optional<Link>> links = {};  // by join

  bool is_timed() const { return time || holds_intervals; }
  // Else its rows stand for whole days, and it has no units under a day.
  bool has_instants() const { return is_timed() && !is_plan && !unit; }
};

class Star {
 public:
  Star(BindContext& context, const Parameters& parameters);

  // Nothing unless that input, or a table that is joined to it, has the column. Throws if two of them have.
  std::optional<StarColumn> find(std::size_t fact, std::string_view qualifier, std::string_view name) const;
  // The advice for a name that is not found, which might also have been one of `others`.
  std::string advice(std::string_view qualifier, std::string_view name, std::vector<std::string> others = {}) const;
  const StarTable& table_of(std::size_t fact, std::optional<std::size_t> join) const {
    return join ? static_cast<const StarTable&>(joins[*join]) : facts[fact];
  }
  const Column& column_of(std::size_t fact, StarColumn source) const {
    return (*table_of(fact, source.join).table)[source.column];
  }
  bool is_timed() const;

  Options values;  // as values_in() gives them
  std::vector<Fact> facts;
  std::vector<Join> joins;

 private:
  StarTable define_table(BindContext& context, const Option& source, const std::string& unnamed) const;
  void define_fact(BindContext& context, const Option& source);
  void define_join(BindContext& context, const Option& source, const Parameters& parameters);
  std::optional<Link> link_by_names(std::size_t fact, const Join& join, const Option& on, std::string& lacking) const;
  std::optional<Link> link_by_foreign_key(sqlite::Database db, std::size_t fact, const Join& join) const;
  std::vector<const StarTable*> tables() const;
};

// The name or table.name that the tokens spell, if they do.
struct WrittenName {
  std::string qualifier;
  std::string name;

  static std::optional<WrittenName> of(Tokens tokens);
};

}  // namespace almanac::model
