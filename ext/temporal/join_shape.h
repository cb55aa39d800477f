// What temporal_join and asof_join share: their inputs and keys, the names of their columns, and where filters may go.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/columns/key_matcher.h"
#include "engine/columns/row_condition.h"
#include "engine/scan/scan_layout.h"
#include "temporal/join_step.h"

namespace almanac {

// table, as, on, nulls_match and where.
OptionList join_input_options();
OptionSpec nulls_match_option();

struct JoinColumn {
  std::size_t input;
  std::size_t column;
  bool operator==(const JoinColumn&) const = default;
};

// The value of the first of these whose input has a row. Only a full join makes more than one.
using JoinValue = std::vector<JoinColumn>;

struct JoinKey {
  std::size_t column;
  JoinValue earlier;
  MatchRule rule;
  JoinColumn collated;  // the left side of the comparison, whose collation counts
};

struct JoinInput {
  Options options;
  Input& table;
  std::string alias;
  bool nulls_match;
  JoinKind kind = JoinKind::kInner;
  std::vector<std::size_t> hidden = {};
  std::vector<JoinKey> keys = {};
  std::optional<RowCondition> where = {};

  // `time_columns` are those that place a row in time, written in `times`.
  void define_where(const BindContext& context, const TimeFormat& times, std::vector<std::size_t> time_columns);
  std::vector<MatchRule> rules() const;
  BlankKeys blanks() const { return nulls_match ? BlankKeys::kMatchEachOther : BlankKeys::kMatchNothing; }
};

class JoinShape {
 public:
  // Opens the inputs. The operator sets their `kind`, `hidden` and `where`, and then calls define().
  explicit JoinShape(BindContext& context);

  // Reads each `on`, and puts the inputs' columns into the empty `schema`. `reserved` names the columns to follow.
  void define(Schema& schema, const std::vector<std::string>& reserved);

  std::vector<JoinInput>& inputs() { return inputs_; }
  const std::vector<JoinInput>& inputs() const { return inputs_; }
  // By column of the result.
  const std::vector<JoinValue>& outputs() const { return outputs_; }
  const Column& at(JoinColumn place) const { return inputs_[place.input].table[place.column]; }

 private:
  bool is_hidden(JoinColumn place) const;
  std::vector<std::size_t> define_keys(std::size_t input);
  void define_partitioning(Partitioning& partitioning) const;
  std::size_t output_named(const std::string& name, std::size_t input, const Option& on);
  JoinColumn qualified(const std::string& alias, const std::string& name, std::size_t input, const Option& on);
  std::string name_of(const JoinValue& output, const std::vector<std::string>& reserved) const;
  std::vector<InputColumn> filters_of(const JoinValue& output) const;

  std::vector<JoinInput> inputs_;
  std::vector<JoinValue> outputs_;
};

}  // namespace almanac
