#include "model/question_cursor.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "engine/vtab/compared_dates.h"
#include "engine/vtab/results.h"
#include "engine/vtab/running_statements.h"
#include "model/asked_days.h"
#include "model/join_answers.h"
#include "model/model.h"
#include "model/question_plan.h"
#include "values/checksum.h"

namespace almanac::model {
namespace {

class QuestionCursor final : public sqlite::Cursor {
 public:
  explicit QuestionCursor(OperatorTable& table) : table_(table), memory_(table.connection().config().memory) {
    memory_.hold();
  }
  QuestionCursor(const QuestionCursor&) = delete;
  QuestionCursor& operator=(const QuestionCursor&) = delete;
  ~QuestionCursor() override {
    const MemoryBudget::Counting counting(&memory_);
    kept_.reset();
    answers_ = {};
    memory_.release();
  }

  void filter(std::string_view plan, sqlite::Arguments values) override {
    const Nesting nesting(table_.connection());
    at_end_ = true;
    memory_.run([&] {
      if (!definition_) definition_ = std::dynamic_pointer_cast<const Model>(table_.definition());
      if (!plan_ || plan_->text().data() != plan.data()) {
        plan_.emplace(table_.connection().db(), table_.declared(), plan);
        reads_.reset();
        kept_.reset();
        answers_ = {};
        check_compared_dates();
      }
      ask(values);
      advance();
    });
  }

  void next() override {
    memory_.run([&] { advance(); });
  }

  void column(sqlite3_context* context, int index) override {
    const std::size_t leading = table_.declared().leading_columns();
    const auto position = static_cast<std::size_t>(index);
    sqlite::set_result(context, position < leading ? argument(position) : cell(position - leading));
  }

  // SQLite asks for it to merge the branches of an OR, whose rows would each have only some of the facts. And for
  // a RIGHT JOIN, which may ask two cursors, so it follows from the row alone.
  std::int64_t rowid() override {
    if (const FieldTests& picks = kept_->answer.tests; !picks.empty()) {
      const std::size_t field = picks.begin()->first;
      throw Error("its rows have no rowid under a condition on " + model().fields[field].name() +
                  ", which is not grouped, so that cannot stand in an OR or a RIGHT JOIN; use IN, group by it, or "
                  "define a dimension for the whole condition");
    }
    KeyBuilder key;
    for (const std::optional<OwnedValue>& each : arguments_) add_exactly(key, each ? each->get() : Value{});
    for (const Value value : Row(row_).first(columns().dimensions())) key.add(value);
    return static_cast<std::int64_t>(checksum(key.bytes()) >> 1);
  }

 private:
  // The latest answer, which serves again while only the conditions on grouped fields change.
  struct KeptAnswer {
    std::string key;
    bool is_whole;  // has no such condition had a say in it?
    Answer answer;
    std::optional<ResultIndex> index = {};
  };

  const ModelDefinition& model() const { return definition_->definition(); }
  ModelColumns columns() const { return {model().fields.size()}; }

  Value argument(std::size_t position) const {
    if (const std::optional<OwnedValue>& given = arguments_[position]) return given->get();
    return position < ModelColumns::kArguments ? Value{}
                                               : model().parameters.default_value(position - ModelColumns::kArguments);
  }

  bool has_value(std::size_t field) const { return question_->groups(field) || question_->lists_facts; }

  Value cell(std::size_t column) const {
    if (column < ModelColumns::kFirstField || column >= columns().dimensions()) return row_[column];
    const std::size_t field = column - ModelColumns::kFirstField;
    if (has_value(field)) return row_[column];
    const auto test = kept_->answer.tests.find(field);
    if (test == kept_->answer.tests.end()) refuse(field);
    if (const std::optional<Value> value = test->second->only_value()) return *value;
    // SQLite may test a LIKE again, which any value that meets it can stand.
    const std::span<const FieldCondition> conditions = test->second->conditions();
    const auto pattern = std::ranges::find(conditions, FieldCondition::Kind::kLike, &FieldCondition::kind);
    if (pattern == conditions.end() || !reads_ || !*reads_ || is_read(field)) refuse(field);
    return test->second->example().value_or(pattern->values[0].get());
  }

  [[noreturn]] void refuse(std::size_t field) const {
    const std::string& name = model().fields[field].name();
    throw Error(name +
                " is not grouped, so it has no one value, and serves only in plain conditions joined by AND: =, <>, "
                "<, <=, >, >=, BETWEEN, IN, IS NULL and LIKE; add it to the first argument, or for IS NOT NULL write " +
                name + " <> ''");
  }

  // Does the statement read the field, other than for a LIKE that all the facts have passed?
  bool is_read(std::size_t field) const {
    const std::size_t column = table_.declared().leading_columns() + ModelColumns::kFirstField + field;
    const auto conditions = question_->conditions.find(field);
    const auto is_passed = [&](const std::string& pattern) {
      return conditions != question_->conditions.end() &&
             std::ranges::any_of(conditions->second, [&](const FieldCondition& each) {
               return each.kind == FieldCondition::Kind::kLike &&
                      compare(each.values[0].get(), Value::of_text(pattern)) == 0;
             });
    };
    return reads_ && *reads_ && std::ranges::any_of(**reads_, [&](const ColumnRead& read) {
             return read.column == column && !(read.like_pattern && is_passed(*read.like_pattern));
           });
  }

  // For the comparisons that the plan was not offered.
  void check_compared_dates() {
    for (std::size_t position = 0; position < model().fields.size(); ++position) {
      const Field& field = model().fields[position];
      const std::size_t column = ModelColumns::kFirstField + position;
      if (field.kind != Field::Kind::kUnit || field.grain.unit == Unit::kDay || !plan_->may_use(column)) continue;
      std::vector<OwnedValue> dates =
          compared_dates(table_.connection().db(), table_, column + table_.declared().leading_columns(), false);
      check_unit_condition(field.grain.unit, {FieldCondition::Kind::kIn, Collation::kBinary, std::move(dates)});
    }
  }

  // Waiting for SQLite to read a field is not enough: it may drop a row for its measures first, which are wrong if a
  // condition on that field has not picked the facts.
  void check_fields() {
    for (std::size_t field = 0; field < model().fields.size(); ++field) {
      const std::size_t column = ModelColumns::kFirstField + field;
      if (has_value(field) || !plan_->may_use(column)) continue;
      const auto conditions = question_->conditions.find(field);
      const bool has_conditions = conditions != question_->conditions.end();
      if (has_conditions && std::ranges::any_of(conditions->second, &FieldCondition::fixes_value)) continue;
      if (!has_conditions && plan_->is_told(column)) refuse(field);
      refuse_if_read(field);
    }
  }

  // The same for a field under = whose facts turn out to spell its value in several ways.
  void check_spellings() {
    for (const auto& [field, test] : kept_->answer.tests) {
      const bool is_fixed = std::ranges::any_of(test->conditions(), &FieldCondition::fixes_value);
      if (is_fixed && !has_value(field) && !test->only_value()) refuse_if_read(field);
    }
  }

  void refuse_if_read(std::size_t field) {
    if (!reads_) reads_ = columns_read(table_.connection().db(), plan_->identity());
    if (is_read(field)) refuse(field);
  }

  void read_question(sqlite::Arguments values) {
    arguments_ = plan_->arguments(values);
    Question& question = question_.emplace(model(), argument(0), argument(1));
    std::ranges::copy(std::span(arguments_).subspan(ModelColumns::kArguments, question.parameters.size()),
                      question.parameters.begin());
    if (const std::optional<OwnedValue>& type = arguments_.back()) {
      if (!type->get().is_text() || type->get().is_blank())
        throw Error("period_type is " + describe(type->get()) + "; name one, such as 'YTD'");
      question.period_type = type->get().bytes();
    }
    question.conditions = plan_->conditions(model(), values);
    for (std::size_t measure = 0; measure < model().measures.size(); ++measure) {
      if (plan_->may_use(columns().first_measure() + measure)) question.measures.push_back(measure);
    }
    for (std::size_t field = 0; question.lists_facts && field < model().fields.size(); ++field) {
      if (!question.groups(field) && plan_->may_use(ModelColumns::kFirstField + field) && model().column_of(0, field))
        question.shown.push_back(field);
    }
    question.shows_dimensions = plan_->may_use(columns().dimensions());
    check_fields();
  }

  // Does a condition on the field only choose among the rows? One on time also says how far open intervals reach.
  bool only_chooses_rows(std::size_t field) const {
    return question_->groups(field) && (model().fields[field].kind != Field::Kind::kUnit ||
                                        std::ranges::none_of(model().star.facts, &Fact::holds_intervals));
  }

  // The first request reads no more facts than it must. If a join asks again, it gets all the rows, once.
  void ask(sqlite::Arguments values) {
    read_question(values);
    Question question = *question_;
    KeyBuilder key;
    for (const std::optional<OwnedValue>& each : arguments_)
      add_exactly(key, each ? each->get() : Value::of_blob("unset"));
    const KeyBuilder of_arguments = key;
    tests_.clear();
    for (const auto& [field, conditions] : question.conditions) {
      if (!only_chooses_rows(field)) add_to_key(key, field, conditions);
      if (question.groups(field))
        tests_.try_emplace(field, table_.connection().db(), model().fields[field].column, conditions);
    }
    const bool is_repeated = kept_ && kept_->key == key.bytes();
    if (!is_repeated || !kept_->is_whole) {
      const auto chooses = [&](const auto& each) { return only_chooses_rows(each.first); };
      if (is_repeated) std::erase_if(question.conditions, chooses);
      kept_.reset();
      kept_ = {std::string(key.bytes()), std::ranges::none_of(question.conditions, chooses),
               answers_.answer(*definition_, model(), question, of_arguments)};
      check_spellings();
    }
    row_.resize(table_.declared().columns.size());
    next_ = 0;
    if (!is_repeated || !look_up()) select_all(kept_->answer.rows.size(), candidates_);
  }

  // False if any row could be one.
  bool look_up() {
    std::vector<Filter> filters;
    for (const auto& [field, test] : tests_)
      std::ranges::move(test.filters(ModelColumns::kFirstField + field), std::back_inserter(filters));
    std::vector<std::size_t> indexed;
    ResultIndex::columns_of(filters, indexed);
    if (indexed.empty()) return false;
    if (!kept_->index || kept_->index->columns() != indexed) {
      HostInterruptCheck interrupts(table_.connection().db());
      kept_->index.emplace(table_.declared(), kept_->answer.rows, RowRange{0, kept_->answer.rows.size()}, indexed,
                           interrupts);
    }
    TimeSet all_times;
    all_times.assign({}, {});
    return kept_->index->find(filters, all_times, candidates_);
  }

  void advance() {
    const auto passes = [&](auto& each) { return each.second.passes(row_[ModelColumns::kFirstField + each.first]); };
    for (at_end_ = true; at_end_ && next_ < candidates_.size();) {
      kept_->answer.rows.get(candidates_[next_++], row_);
      at_end_ = !std::ranges::all_of(tests_, passes);
    }
  }

  OperatorTable& table_;
  MemoryBudget& memory_;
  std::shared_ptr<const Model> definition_;
  std::optional<QuestionPlan> plan_;
  std::optional<std::optional<std::vector<ColumnRead>>> reads_;  // once they have been looked for

  std::vector<std::optional<OwnedValue>> arguments_;
  std::optional<Question> question_;
  std::map<std::size_t, FieldTest> tests_;  // of the grouped fields
  JoinAnswers answers_;
  std::optional<KeptAnswer> kept_;
  std::vector<std::uint32_t> candidates_;
  std::size_t next_ = 0;
  std::vector<Value> row_;
};

}  // namespace

std::unique_ptr<sqlite::Cursor> open_questions(OperatorTable& table) { return std::make_unique<QuestionCursor>(table); }

}  // namespace almanac::model
