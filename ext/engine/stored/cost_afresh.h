// What a read of a stored report would cost without its cells, in the units of WorkLimit. A rehearsal tells which scans
// it would make. Where an index serves one, its rows are counted, though only as far as each question needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/scan/execution_context.h"
#include "engine/stored/input_record.h"

namespace almanac {

class CostAfresh {
 public:
  // It serves during the Operator::read() of `context`. `records` are those of `inputs`.
  CostAfresh(ExecutionContext& context, std::vector<const Input*> inputs, const std::vector<InputRecord>& records);

  // Is that not much more than the read would cost? True wherever it cannot tell.
  bool allows(double cost);

 private:
  struct InputSize {
    const Input* input;
    std::string main_table;
    double rows;
  };
  struct ScanCost {
    double of_all_rows;
    double known = 0;
    sqlite::Statement uncounted = {};  // a row for each that the index leads to
  };

  void rehearse();
  ScanCost cost_of(const ScanPlan& plan, const InputSize& size) const;

  ExecutionContext& context_;
  std::vector<InputSize> inputs_;
  std::optional<std::vector<ScanCost>> scans_;
};

}  // namespace almanac
