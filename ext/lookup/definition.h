// The options of conditional_lookup, parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/columns/interval_columns.h"
#include "engine/columns/key_matcher.h"
#include "engine/columns/row_condition.h"
#include "lookup/comparisons.h"
#include "lookup/scale.h"
#include "values/sort_order.h"

namespace almanac {

OptionList lookup_options();

// One or two comparisons other than =, in the terms of AxisRule.
struct LookupAxis {
  AxisRule rule;
  std::size_t low;  // columns of the table
  std::size_t high;
  std::size_t floor;  // operands
  std::size_t ceiling;
};

// Which rows of a table an input row matches. Lookups that ask the same share one.
struct LookupSource {
  Input& table;
  std::string signature;
  NumberFormat numbers;
  TimeFormat times;
  std::vector<LookupComparison> keys = {};
  std::vector<LookupComparison> literals = {};
  std::vector<LookupAxis> axes = {};  // the best to index first
  std::optional<std::size_t> valid_on = {};
  TimeFormat valid_on_format = {};
  std::optional<IntervalColumns> interval = {};
  std::optional<std::size_t> current = {};
  bool takes_filters = false;
  std::string problem = {};  // why it cannot be read, if its foreign key has gone

  // Those of the keys, the axes and valid_on.
  std::vector<std::size_t> operands() const;
};

struct Lookup {
  enum class Take : std::uint8_t { kTop, kSum, kCount, kMax, kMin, kAverage };
  std::size_t source;
  std::size_t column;
  Take take;
  std::vector<SortTerm> order;  // of kTop, kMax and kMin: the first row wins
  std::optional<RowCondition> when = {};

  bool picks_a_row() const { return take == Take::kTop || take == Take::kMax || take == Take::kMin; }
};

struct LookupField {
  std::size_t column;                // of the result
  std::vector<std::size_t> lookups;  // positions in LookupDefinition::lookups
  bool skips_blanks;
  bool casts;
  OwnedValue fallback = {};  // the option `default`
};

class LookupDefinition {
 public:
  LookupDefinition(BindContext& context, Schema& schema);

  // How a column's values are read where their order matters.
  SortTerm term(const LookupSource& source, const Column& compared, std::size_t column,
                std::string_view option = "on") const;

  Input& input;
  std::size_t passed;  // how many columns the input has; they come first in the result
  LookupOperands operands;
  NumberFormat numbers;
  std::vector<LookupSource> sources;
  std::vector<Lookup> lookups;
  std::vector<LookupField> fields;

 private:
  void define_field(const Options& record, BindContext& context, Schema& schema);
  Lookup define_lookup(const Options& record, BindContext& context);
  RowCondition define_when(const Option& when, const LookupSource& source, const BindContext& context);
  std::size_t shared_source(const Options& record, BindContext& context);
  void define_validity(LookupSource& source, const Options& record, const BindContext& context);
};

}  // namespace almanac
