// A model's options, parsed once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/columns/calendar_options.h"
#include "model/measure_binder.h"

namespace almanac::model {

const OptionList& model_options();
// The fields of a model that has times.
const std::vector<std::string>& unit_names();

struct ModelDefinition {
  explicit ModelDefinition(BindContext& context);

  // Throws, with a suggestion, if there is none of that name.
  std::size_t field_named(std::string_view name) const;
  std::size_t measure_named(std::string_view name) const;
  // Where the input has it.
  std::optional<std::size_t> column_of(std::size_t fact, std::size_t field) const {
    return tables[fact].find(fields[field].name());
  }

  const Options& options;
  std::string schema;
  Parameters parameters;
  Star star;
  // The inputs that are bound from here on serve the drivers: the calendar's table, and the measures' subqueries.
  std::vector<const Input*> helpers;
  CalendarSource calendar;
  bool merges_labels;
  std::vector<Field> fields;      // the dimensions, the units, and row_id
  std::vector<FactTable> tables;  // by input
  std::vector<ModelMeasure> measures;

 private:
  void define_zones(RowBinder& rows);
  void define_dimension(const Option& item);
  void define_tree(const std::string& name, const Option& written);
  void define_filters(RowBinder& rows);
  void describe_dimension(Field& field) const;
};

}  // namespace almanac::model
