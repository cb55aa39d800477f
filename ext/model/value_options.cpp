#include "model/value_options.h"

#include <string>

#include "engine/columns/interval_columns.h"
#include "engine/formulas/parameters.h"
#include "options/formats.h"
#include "values/row_zones.h"
#include "values/text.h"

namespace almanac::model {

const OptionList& value_options() {
  static const OptionList options = number_options() + time_options();
  return options;
}

Options values_in(const Options& options, const Option* zone, const BoundParameters& bound) {
  static const OptionList declared = value_options() + OptionList{bounds_option(), time_zone_option()};
  Options values("", declared);
  for (const OptionSpec& each : declared) {
    if (const Option* option = each.name == "time_zone" ? nullptr : options.find(each.name))
      values.add(each.name, option->source());
  }
  if (zone == nullptr) zone = options.find("time_zone");
  if (zone == nullptr) return values;
  const Parameters parameters(options);
  if (const std::optional<std::size_t> position = parameters.named_by(*zone)) {
    const Value name = (bound ? bound(*position) : std::nullopt).value_or(parameters.default_value(*position));
    if (zone_of_parameter(name)) values.add("time_zone", literal(name));
  } else {
    values.add("time_zone", zone->source());
  }
  return values;
}

}  // namespace almanac::model
