#include "engine/core/family.h"

#include "timeseries/long_form.h"
#include "timeseries/report.h"

namespace almanac {

namespace {

std::unique_ptr<Operator> define_report(BindContext& context) {
  context.look_through_input();
  return std::make_unique<timeseries::Report>(context);
}

}  // namespace

Family timeseries_family() {
  return {.modules = {storable(
              {.name = "timeseries",
               .help = "To-date, rolling and last-year columns per group and period; also timeseries(input, options)",
               .options = timeseries::report_options(),
               .table = define_report,
               .eponymous = define<timeseries::LongForm>,
               .eponymous_in_views = false})}};
}

}  // namespace almanac
