// The temporal operators, and interval_overlaps.
#include "engine/core/family.h"

#include "engine/columns/interval_arguments.h"
#include "engine/columns/interval_columns.h"
#include "options/formats.h"
#include "temporal/modules.h"

namespace almanac {
namespace {

const OptionList& overlap_options() {
  static const OptionList options = OptionList{bounds_option()} + time_options();
  return options;
}

void interval_overlaps(const Call& call) {
  Validity style;
  if (call.size() > 4)
    style = *call.cached<Validity>(4, [&] { return argument_style({call.text(4), overlap_options()}); });
  const Interval first = interval_argument(call[0], call[1], style);
  call.result(Value::of_integer(first.overlaps(interval_argument(call[2], call[3], style)) ? 1 : 0));
}

}  // namespace

Family temporal_family() {
  return {.modules = {temporal_join_module(), asof_join_module(), temporal_merge_module(), temporal_check_module(),
                      temporal_squash_module(), temporal_split_module(), episodes_module()},
          .functions = {{.name = "interval_overlaps",
                         .arguments = "from1, to1, from2, to2[, options]",
                         .help = "Whether two intervals share some time; closed by default, and blank is unbounded",
                         .least = 4,
                         .most = 5,
                         .scalar = interval_overlaps,
                         .options = overlap_options()}}};
}

}  // namespace almanac
