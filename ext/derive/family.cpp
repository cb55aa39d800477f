// derive_series, the functions that run it, and its arithmetic as ordinary functions.
#include "engine/core/family.h"

#include "derive/derived_series.h"
#include "derive/functions/aggregates.h"
#include "derive/functions/time_functions.h"
#include "derive/pipeline.h"
#include "derive/progress.h"
#include "derive/readings/reading_source.h"
#include "derive/readings/sql_aggregates.h"

namespace almanac {

Family derive_family() {
  using namespace derive;
  Family family{.modules = {derive_module(), progress_module()},
                .functions = {expiry_function()},
                .install_internals = install_window_readings};
  for (const std::vector<Function>& group : {run_functions(), time_functions(), time_aggregates()}) {
    family.functions.insert(family.functions.end(), group.begin(), group.end());
  }
  return family;
}

}  // namespace almanac
