#include "model/question.h"

#include <algorithm>

#include "aggregate/grouping_set.h"
#include "engine/aggregation/top.h"
#include "options/formats.h"

namespace almanac::model {
namespace {

std::string_view text_of_argument(Value argument) {
  if (argument.is_null()) return {};
  if (argument.is_text()) return argument.bytes();
  throw Error("takes the fields to group by and then options, both as text, and was given " + describe(argument) +
              "; write it as in ('country, month', 'subtotals=rollup')");
}

}  // namespace

const OptionList& question_options() {
  static const OptionList options{
      subtotals_option(),
      top_option(),
      {"as_of", "A day, a month, last or today: ignores later facts, and cuts earlier windows to match"},
      time_zone_option(),
      {"keep_blank_rows", "true: each group has a row in each period, also where its measures are NULL"}};
  return options;
}

Question::Question(const ModelDefinition& model, Value fields, Value its_options)
    : options(text_of_argument(its_options), question_options()), parameters(model.parameters.size()) {
  const std::vector<Token> tokens = tokenize(text_of_argument(fields));
  for (const Tokens item : split(tokens)) {
    if (item.empty()) throw Error("the list of fields has an empty item; remove the stray comma");
    if (item.size() > 1 && item[1].is("="))
      throw Error(std::string(source_of(item)) + " stands among the fields; give options as the second argument");
    const std::size_t field = model.field_named(item.size() == 1 ? item[0].unquoted() : std::string(source_of(item)));
    if (groups(field)) throw Error(model.fields[field].name() + " is listed twice; list it once");
    grouped.push_back(field);
    lists_facts |= model.fields[field].kind == Field::Kind::kRowId;
  }
  if (grouped.size() > kMostMaskedDimensions) throw Error("the limit is 62 fields to group by; ask for fewer");
}

}  // namespace almanac::model
