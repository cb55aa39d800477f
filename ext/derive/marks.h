// How far delete_input_data_after has deleted. The marks lie beside the readings, and outlive every definition:
//
//   almanac_retention(input, series, deleted_before, PRIMARY KEY (input, series))
//
// `series` is a JSON object of the columns and values that pick the rows, {} for all. A blob or a fraction in it is
// written as its SQL literal.
#pragma once

#include <string>
#include <vector>

#include "derive/derived_series.h"
#include "derive/ledger.h"

namespace almanac::derive {

// The rows of one source of one series, as a Ledger tells them apart.
class Part {
 public:
  static std::vector<std::string> names(const Definition& definition);
  static Ledger ledger(const Definition& definition);

  Part(const Definition& definition, Row key, std::size_t source);
  std::vector<Value> values() const;

 private:
  std::vector<OwnedValue> values_;
};

class Marks {
 public:
  explicit Marks(const DerivedSeries& table);

  // Readings of the series before this time may have been deleted; kBeginning if none were.
  Instant erased(Row key) const;
  // The same, but behind a view only where the deleted rows are known to be the series' own.
  Instant surely_erased(Row key) const;
  // All of this source's readings before it were deleted.
  Instant of_source(Row key, std::size_t source) const;

  // Precondition, for both: the input is an ordinary table.
  void advance(Row key, std::size_t source, Instant mark) const;
  // Moves the marks after the input, if it has been renamed since the last run.
  void follow_input() const;

 private:
  void load(const Origin& table, const std::string& name);
  std::string former_name() const;

  const DerivedSeries& table_;
  const Definition& definition_;
  Ledger ledger_;
  bool direct_;
  bool any_ = false;
};

}  // namespace almanac::derive
