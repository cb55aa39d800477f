#include "model/join_answers.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/vtab/results.h"
#include "values/number.h"

namespace almanac::model {
namespace {

// Each of these may have been served by an index.
constexpr int kSingleRequests = 8;

// Are the facts of one value all that its rows depend on?
bool keeps_to_own_facts(const ModelDefinition& model, const Question& question) {
  const auto looks_further = [&](std::size_t measure) {
    return model.measures[measure].needs.has_totals || model.measures[measure].may_fill;
  };
  const Options& options = question.options;
  return !question.lists_facts && !model.merges_labels && !options.has("subtotals") && !options.has("top") &&
         !options.has("keep_blank_rows") && std::ranges::none_of(question.measures, looks_further);
}

bool picks_one_group(const Field& field, const std::vector<FieldCondition>& conditions) {
  return field.kind == Field::Kind::kDimension && field.column.collation == Collation::kBinary &&
         conditions.size() == 1 && conditions[0].fixes_value() && conditions[0].collation == Collation::kBinary;
}

}  // namespace

void add_to_key(KeyBuilder& key, std::size_t field, std::span<const FieldCondition> conditions) {
  for (const FieldCondition& condition : conditions) {
    for (const std::size_t number : {field, static_cast<std::size_t>(condition.kind), condition.values.size()})
      key.add(Value::of_integer(static_cast<std::int64_t>(number)));
    for (const OwnedValue& value : condition.values) add_exactly(key, value.get());
  }
}

Answer JoinAnswers::answer(const Operator& table, const ModelDefinition& model, const Question& question,
                           KeyBuilder arguments) {
  std::vector<std::size_t> fields;
  for (const auto& [field, conditions] : question.conditions) {
    if (!question.groups(field) && picks_one_group(model.fields[field], conditions)) {
      fields.push_back(field);
    } else {
      add_to_key(arguments, field, conditions);
    }
  }
  if (key_ != arguments.bytes() || fields_ != fields) {
    *this = {};
    key_ = arguments.bytes();
    fields_ = std::move(fields);
  }
  requests_ = std::min(requests_ + 1, kSingleRequests + 2);
  // An error may lie in facts that no request asks for.
  if (requests_ == kSingleRequests + 1 && !fields_.empty() && keeps_to_own_facts(model, question))
    sqlite::problem_of([&] { group(table, model, question); });
  std::optional<Answer> found = grouped_ ? look_up(table, model, question) : std::nullopt;
  return found ? std::move(*found) : model::answer(table, model, question);
}

// Text that a comparison might take for a number is filed under that.
void JoinAnswers::group(const Operator& table, const ModelDefinition& model, Question question) {
  for (const std::size_t field : fields_) {
    question.grouped.push_back(field);
    question.conditions.erase(field);
  }
  question.unlisted = fields_.size();
  Answer all = model::answer(table, model, question);
  std::vector<Value> row(table.schema().columns.size());
  KeyBuilder key;
  for (std::uint32_t number = 0; number < all.rows.size(); ++number) {
    all.rows.get(number, row);
    key.clear();
    for (const std::size_t field : fields_) key.add(with_numeric_affinity(row[ModelColumns::kFirstField + field]));
    rows_[std::string(key.bytes())].push_back(number);
  }
  grouped_ = std::move(all);
}

// Nothing where a value is spelled in several ways, whose groups would have to be one.
std::optional<Answer> JoinAnswers::look_up(const Operator& table, const ModelDefinition& model,
                                           const Question& question) const {
  Answer found{{}, grouped_->tests};
  KeyBuilder key;
  for (const std::size_t field : fields_) {
    const auto& test = found.tests[field] =
        std::make_shared<FieldTest>(table.connection().db(), model.fields[field].column, question.conditions.at(field));
    key.add(with_numeric_affinity(test->conditions()[0].values[0].get()));
  }
  std::vector<Value> row(table.schema().columns.size());
  const auto passes = [&](std::size_t field) {
    return found.tests[field]->passes(row[ModelColumns::kFirstField + field]);
  };
  const auto numbers = rows_.find(std::string(key.bytes()));
  std::string spelling;
  for (std::size_t i = 0; numbers != rows_.end() && i < numbers->second.size(); ++i) {
    grouped_->rows.get(numbers->second[i], row);
    if (!std::ranges::all_of(fields_, passes)) continue;
    key.clear();
    for (const std::size_t field : fields_) key.add(row[ModelColumns::kFirstField + field]);
    if (found.rows.add(row) == 0) spelling = key.bytes();
    if (spelling != key.bytes()) return std::nullopt;
  }
  if (found.rows.size() > 0 || !question.grouped.empty()) return found;
  std::ranges::fill(row, Value{});
  row[ModelColumns::kPeriodType] = Value::of_text(question.period_type);
  row[ModelColumns::kGrouping] = Value::of_integer(0);
  row[ModelColumns{model.fields.size()}.dimensions()] = Value::of_text("{}");
  found.rows.add(row);
  return found;
}

}  // namespace almanac::model
