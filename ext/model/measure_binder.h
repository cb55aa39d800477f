// Binds a model's measures: chooses each aggregate's input, and writes the measure anew for a driver on the wide
// tables.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/row_binder.h"

namespace almanac::model {

// What a question must provide for some measures, and for those that they are made from.
struct MeasureNeeds {
  std::set<std::size_t> measures;
  std::set<std::size_t> facts;
  std::set<std::size_t> grouped;  // fields that stand outside the aggregates
  std::set<std::size_t> lifted;   // fields that an AT (ALL ...) names
  std::set<std::string> types;    // that an AT names, in upper case
  bool has_totals = false;        // is there any AT (ALL)?
  bool reads_time = false;

  void add(const MeasureNeeds& other);
};

struct ModelMeasure {
  std::string name;
  std::string written;
  std::string bound = {};
  MeasureNeeds needs = {};
  bool may_fill = false;  // could it have a value where its group has no facts, as coalesce(revenue, 0) has?
};

// It sees the fields that `rows` has by then.
std::vector<ModelMeasure> bind_measures(const Option* measures, const Star& star, const std::vector<Field>& fields,
                                        RowBinder& rows);

}  // namespace almanac::model
