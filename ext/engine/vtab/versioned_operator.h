#pragma once

#include "values/time.h"
#include "values/value.h"

namespace almanac {

class ExecutionContext;

// An operator whose rows are versions of business keys derives from this too. `valid_on = day` then gives one version
// of each key, the first that is valid in that day, so that a join by day never doubles a fact.
class VersionedOperator {
 public:
  virtual ~VersionedOperator() = default;

  // Has the business key of `row` a version before this one that is still valid after `since`? The query's filters
  // must not count. `row` holds at least Schema::key and the validity.
  virtual bool has_earlier_version(ExecutionContext& context, Row row, Instant since) const = 0;
};

}  // namespace almanac
