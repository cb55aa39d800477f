// A rebuilt table has lost its triggers, and so its readers their place in its log. These tie them to it again.
#pragma once

#include <vector>

#include "engine/core/operator.h"

namespace almanac {

struct Strays {
  std::vector<Identity> caches;  // which have to be built again
  std::vector<Identity> others;  // which compare all their rows at their next run

  // Both pass over databases that cannot be written. The second gives the other readers of the operator's tables.
  static Strays all(Connection& connection);
  static Strays beside(const Operator& definition);

  // Call it within Connection::run_atomically().
  void rejoin_others(Connection& connection) const;
};

// For the end of an operator's run.
void tie_strays_beside(const Operator& definition);

}  // namespace almanac
