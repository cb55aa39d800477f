// What one request of a query asks of a model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/definition.h"

namespace almanac::model {

// The second argument of a model.
const OptionList& question_options();

// A model's columns. Before them come its arguments: the fields, the options, and the parameters. The hidden ones are
// first, since SQLite tells only the first 63 columns apart.
struct ModelColumns {
  static constexpr std::size_t kArguments = 2;
  static constexpr std::size_t kPeriodType = 0;
  static constexpr std::size_t kGrouping = 1;
  static constexpr std::size_t kFirstField = 2;

  std::size_t fields;

  std::size_t dimensions() const { return kFirstField + fields; }
  std::size_t first_measure() const { return dimensions() + 1; }
};

using FieldConditions = std::map<std::size_t, std::vector<FieldCondition>>;

struct Question {
  // Throws for a name that the model lacks.
  Question(const ModelDefinition& model, Value fields, Value its_options);

  bool groups(std::size_t field) const { return std::ranges::count(grouped, field) > 0; }

  std::vector<std::size_t> grouped;
  Options options;
  bool lists_facts = false;  // is row_id grouped?

  std::string period_type = "PERIOD";
  std::vector<std::optional<OwnedValue>> parameters;
  // A condition on a field that is grouped may be left out, or be applied to the facts only where that changes no row:
  // the answer's reader tests it.
  FieldConditions conditions;

  std::vector<std::size_t> measures;  // that the query names
  std::vector<std::size_t> shown;     // the fields that it reads of each fact, beside those that are grouped
  bool shows_dimensions = false;
  std::size_t unlisted = 0;  // so many of the last grouped fields are left out of that column
};

}  // namespace almanac::model
