// Binds SQL on one fact: each name in it becomes a column of the fact's wide table.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "measures/syntax.h"
#include "model/fact_table.h"

namespace almanac::model {

// The node's SQL, in which replace(node, parent) has had the say on each part, from the top down.
using Respelling = std::function<std::optional<std::string>(const Syntax& node, const Syntax* parent)>;
std::string respelled(const Syntax& root, const Respelling& replace);

// Calls use(syntax) with the option's SQL. Its errors name the option.
void with_syntax(const Option& option, const std::function<void(const Syntax&)>& use);

// Where some SQL stands.
struct RowUse {
  std::vector<std::size_t> facts;  // it must mean something for each of these inputs
  std::string option;
  RowNeed need = RowNeed::kNever;
  bool names_input = false;  // are the columns to be qualified, so that a driver can tell the input?
  bool is_number = false;    // is the whole of it read as one?
};

class RowBinder {
 public:
  // It adds to `tables`, which has one for each input. All must outlive this object.
  RowBinder(const Star& star, const std::vector<Field>& fields, const Parameters& parameters,
            std::vector<FactTable>& tables);

  // The same SQL on the wide tables.
  std::string bound(const Syntax& sql, const RowUse& use);
  // Gives the inputs that have what it names the field's column. From then on, SQL may name the field.
  void add_field(std::size_t position);
  // The name of a column that tells the rows of a joined table apart.
  std::string joined_row(std::size_t join, const RowUse& use);
  // Its position in that input's wide table. Throws unless the name is that of a column that needs no time.
  std::size_t zone_column(const Syntax& name, std::size_t fact, const std::string& option);
  // The name of a column that is true for one copy of each fact.
  std::string at_own_node(std::size_t tree);

  // What the SQL reads of that input, through dimensions too; nothing if it names what the input lacks.
  struct Reading {
    std::set<std::optional<std::size_t>> tables = {};  // joins, and nothing for the input itself
    std::map<std::string, StarColumn> columns = {};    // by their names as written
    bool reads_time = false;
  };
  std::optional<Reading> reading(const std::vector<const Syntax*>& parts, std::size_t fact) const;
  // Throws, naming the first thing in the SQL that the input lacks.
  [[noreturn]] void refuse(const std::vector<const Syntax*>& parts, std::size_t fact) const;
  std::optional<std::size_t> field_named(const Syntax& name) const;

 private:
  bool read(const Syntax& sql, std::size_t fact, Reading& into, const Syntax*& lacking) const;
  bool read_name(const Syntax& name, std::size_t fact, Reading& into) const;
  std::optional<std::size_t> joined_table(std::size_t fact, std::string_view alias) const;
  std::optional<std::size_t> field_meant(const Syntax& name, const RowUse& use) const;
  std::string bind_name(const Syntax& name, const Syntax* parent, const RowUse& use);
  std::string bind_cell(const Syntax& name, bool as_number, const RowUse& use);
  std::string bind_subquery(const Syntax& query, const RowUse& use);
  std::optional<std::string> bind_tree_test(const Syntax& test, const RowUse& use);
  void add_dimension(std::size_t position);
  FactColumn cell(std::size_t fact, StarColumn source, RowNeed need) const;
  std::string name_for(const std::string& meaning, const std::vector<std::string>& choices);
  void add(std::size_t fact, const std::string& name, FactColumn column);
  std::string spell(const std::string& name, const RowUse& use) const;

  const Star& star_;
  const std::vector<Field>& fields_;
  const Parameters& parameters_;
  std::vector<FactTable>& tables_;
  std::vector<bool> is_added_;                // by field
  std::map<std::string, std::string> names_;  // by what they mean, which is the same in each input
  std::set<std::string> taken_;               // in lower case
};

}  // namespace almanac::model
