// The values of a formula that reads one column, worked out once for each entry of that column's dictionaries.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "vector/vector.h"

namespace almanac {

class EntryResults {
 public:
  // Nothing where the entry raises a warning or an error, or is not known yet. The bytes need last only until the next
  // call.
  using ResultOf = std::function<std::optional<Value>(Value entry)>;

  // Integers or decimals if all results so far are, else codes. False if some row's entry has no result.
  bool evaluate(const Vector& codes, const ResultOf& result_of, Vector& out);

 private:
  static constexpr Code kUnknown = UINT32_MAX;

  void start_over();
  Code add(Value result);
  bool add_exactly(Value result);
  bool find_results(const Vector& codes, const ResultOf& result_of);

  EntryMemo<Code> known_{kUnknown};  // codes into results_
  std::shared_ptr<Dictionary> results_;

  // The results again, while they all fit one scale.
  bool are_exact_ = true;
  std::vector<std::int64_t> numbers_;
  std::vector<Type> types_;
  int scale_ = 0;
  NumberBounds bounds_;
  bool has_nulls_ = false;
  bool has_integers_ = false;
  bool has_reals_ = false;

  std::vector<Code> found_;  // for each row
};

}  // namespace almanac
