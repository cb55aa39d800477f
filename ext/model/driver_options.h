// The options with which a model has squash or timeseries aggregate its wide tables.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/family.h"
#include "model/fact_scan.h"

namespace almanac::model {

const Module& timeseries_module(const Connection& connection);

// In parentheses.
std::string list_of(std::span<const std::string> items);
std::string named_sql(std::string_view name, std::string_view sql);

class DriverOptions {
 public:
  // `declared` are the driver's options. `zone` takes the place of the model's time_zone.
  DriverOptions(const ModelDefinition& model, const OptionList& declared, const Option* zone);

  // The first value that an option is given stands. One that the driver lacks is passed over.
  void set(std::string_view name, const std::string& source);
  // Does nothing for no fields.
  void set_fields(std::string_view name, std::span<const std::size_t> fields);
  // The model's own, with their names.
  void set_measures(const std::set<std::size_t>& measures, std::vector<std::string> others = {});
  // Of the model's custom period types, the records that define one of these.
  void set_custom_types(const std::set<std::string>& names);
  bool is_custom_type(std::string_view name) const;

  // Adds an input, which the caller may then set up. The first that is added is the driver's first.
  SuppliedFacts& add_input(std::size_t fact);
  // AT (ALL ...) may name every field that is not among these dimensions.
  void set_dimensions(std::span<const std::size_t> fields);

  // With the model's options for calendars and values, where they have not been set.
  FrontEnd finish();

 private:
  std::vector<std::pair<Option, std::vector<std::string>>> custom_types() const;
  std::string input_source(const SuppliedFacts& input);

  const ModelDefinition& model_;
  const OptionList& declared_;
  Options values_;
  std::map<std::string, std::string, std::less<>> options_;
  std::vector<std::shared_ptr<SuppliedFacts>> inputs_;
  std::vector<std::size_t> dimensions_;
};

}  // namespace almanac::model
