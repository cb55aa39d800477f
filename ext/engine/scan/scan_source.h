// The one way from a ScanPlan to its reader. A higher layer that can serve some plans, as a column index can, names its
// ScanSource in its Family. The sources are asked in the order of the families; then come the table's pages, then SQL.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/core/connection.h"
#include "engine/scan/scan_query.h"
#include "values/interrupt_check.h"

namespace almanac {

// All of these outlive the reader.
struct ScanServices : ScanQuery::Services {
  Connection& connection;
  InterruptCheck& interrupts;
  // Set under almanac_explain, where the reader is opened but not read.
  std::vector<std::string>* explanation = nullptr;

  // Adds a sentence for almanac_explain: how the rows are read, or what keeps them from a faster way.
  template <class Sentence>
  void explain(const Sentence& sentence) const {
    if (explanation != nullptr) explanation->emplace_back(sentence());
  }
};

struct ScanSource {
  // Null to leave the plan to the others. The reader must copy what it needs of the two arguments.
  std::unique_ptr<ScanReader> (*open)(const ScanPlan& plan, const ScanServices& services);
};

std::unique_ptr<ScanReader> open_scan(const ScanPlan& plan, const ScanServices& services);
// Without asking the sources, for one of them that takes some rows from the table itself.
std::unique_ptr<ScanReader> open_table_scan(const ScanPlan& plan, const ScanServices& services);
// Through SQL in any case.
std::unique_ptr<ScanReader> open_sql_scan(ScanPlan plan, const ScanServices& services);

}  // namespace almanac
