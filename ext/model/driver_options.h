// The options with which a model has timeseries aggregate its wide tables.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/fact_scan.h"

namespace almanac::model {

inline constexpr std::string_view kPeriodColumn = "almanac:period";

// In parentheses.
std::string list_of(std::span<const std::string> items);
std::string named_sql(std::string_view name, std::string_view sql);

class DriverOptions {
 public:
  explicit DriverOptions(const ModelDefinition& model) : model_(model) {}

  // The first value that an option is given stands.
  void set(std::string_view name, const std::string& source);
  // For one that may be repeated.
  void add(std::string_view name, const std::string& source) { repeated_.push_back(std::string(name) + "=" + source); }
  // Does nothing for no fields.
  void set_fields(std::string_view name, std::span<const std::size_t> fields);
  // The model's own, with their names. Where one lifts a unit that is among `asked`, its period changes.
  void set_measures(const std::set<std::size_t>& measures, std::vector<std::string> others,
                    const std::set<std::size_t>& asked = {});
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
  std::string input_source(const SuppliedFacts& input) const;
  std::string with_lifts(const Syntax& formula, const std::set<std::size_t>& asked) const;

  const ModelDefinition& model_;
  std::map<std::string, std::string, std::less<>> options_;
  std::vector<std::string> repeated_;
  std::vector<std::shared_ptr<SuppliedFacts>> inputs_;
  std::vector<std::size_t> dimensions_;
};

}  // namespace almanac::model
