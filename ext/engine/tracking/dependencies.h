// All that some views read, through other views and through our operators.
#pragma once

#include <string>
#include <vector>

#include "engine/bind/input.h"
#include "engine/table/connection.h"

namespace almanac {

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

// `views` are names in `schema`, and count among the definitions.
Dependencies dependencies_of(Connection& connection, const std::string& schema, const std::vector<std::string>& views);
// Of an operator's inputs, and of the SQL in its options.
Dependencies dependencies_of(const Operator& definition);

}  // namespace almanac
