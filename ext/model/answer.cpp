#include "model/answer.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "aggregate/grouping_set.h"
#include "engine/runtime/json.h"
#include "model/asked_time.h"
#include "model/driver_options.h"
#include "model/value_options.h"
#include "options/formats.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::model {
namespace {

constexpr std::string_view kCountOfRows = "almanac:rows";

std::size_t column_named(const Schema& schema, std::string_view name) {
  const auto found =
      std::ranges::find_if(schema.columns, [&](const Column& each) { return same_name(each.name, name); });
  assert(found != schema.columns.end());
  return static_cast<std::size_t>(found - schema.columns.begin());
}

bool leaves_out_a_value(const FieldCondition& condition) {
  using enum FieldCondition::Kind;
  return (condition.kind == kNotEqual || condition.kind == kIsNot) && !condition.values[0].get().is_blank();
}

class Answering {
 public:
  Answering(const Operator& table, const ModelDefinition& model, const Question& question)
      : table_(table),
        model_(model),
        question_(question),
        options_(question.options),
        db_(table.connection().db()),
        columns_{model.fields.size()},
        json_(db_) {
    for (const std::size_t measure : question.measures) needs_.add(model.measures[measure].needs);
    if (options_.has("top")) add_ranking(options_.required("top").record().required("by"));
    keeps_blank_rows_ =
        !same_name(options_.text("keep_blank_rows", ""), "selected") && options_.boolean("keep_blank_rows", false);
    if (question.measures.empty() || keeps_blank_rows_) needs_.facts.insert(0);
    for (const std::size_t field : question.grouped) {
      if (names_.size() + question.unlisted < question.grouped.size()) names_.push_back(model.fields[field].name());
      if (!is_unit(field)) dimensions_.push_back(field);
    }
    // What is joined to an interval may change from one window to the next.
    if (model.star.facts[0].holds_intervals && !options_.has("top"))
      std::ranges::copy(question.shown, std::back_inserter(dimensions_));
    may_fill_ = std::ranges::any_of(question.measures, [&](std::size_t each) { return model.measures[each].may_fill; });
    if (may_fill_ && std::ranges::none_of(needs_.facts, [&](std::size_t fact) { return has_dimensions(fact); }))
      needs_.facts.insert(0);  // for the groups
    const Options values = values_in(model.options, options_.find("time_zone"), [&](std::size_t position) {
      const std::optional<OwnedValue>& bound = question.parameters[position];
      return bound ? std::optional(bound->get()) : std::nullopt;
    });
    format_ = with_time_zone(values, time_format(values));
    check();
    for (const auto& [field, conditions] : question.conditions) {
      const auto test = std::make_shared<FieldTest>(db_, model.fields[field].column, conditions);
      (question.groups(field) ? grouped_tests_ : answer_.tests)[field] = test;
    }
  }

  Answer finish() {
    std::map<GroupingMask, std::vector<GroupingMask>> runs;  // the levels, by the units and trees that they total over
    GroupingMask apart = 0;
    for (const std::size_t field : question_.grouped) {
      if (is_unit(field) || is_tree(field)) apart |= mask_for(field);
    }
    for (const GroupingMask level : subtotal_levels(options_, question_.grouped.size()))
      runs[level & apart].push_back(level);
    for (const auto& [totalled, levels] : runs) run(totalled, levels);
    return std::move(answer_);
  }

 private:
  bool is_unit(std::size_t field) const { return model_.fields[field].kind == Field::Kind::kUnit; }
  bool is_tree(std::size_t field) const { return model_.fields[field].kind == Field::Kind::kTree; }
  bool is_dimension(std::size_t field) const { return std::ranges::count(dimensions_, field) > 0; }
  bool has_dimensions(std::size_t fact) const {
    return std::ranges::all_of(dimensions_,
                               [&](std::size_t field) { return model_.column_of(fact, field).has_value(); });
  }

  // 0 for a field that is not grouped.
  GroupingMask mask_for(std::size_t field) const {
    const auto found = std::ranges::find(question_.grouped, field);
    const auto position = static_cast<std::size_t>(found - question_.grouped.begin());
    return found == question_.grouped.end() ? 0 : mask_of(position, question_.grouped.size());
  }

  // A question holds no SQL, which could not be run with a view's rights.
  void add_ranking(const Option& by) {
    with_syntax(by, [&](const Syntax& ranking) {
      const Syntax& name = ranking.kind == Syntax::Kind::kAt ? ranking.operands[0] : ranking;
      if (name.kind != Syntax::Kind::kName)
        throw Error("is no measure's name; define it in the model, and name it here");
      needs_.add(model_.measures[model_.measure_named(name.name)].needs);
      if (ranking.kind == Syntax::Kind::kAt) needs_.types.insert(to_upper(ranking.name));
    });
  }

  void check() const {
    for (const std::size_t field : needs_.grouped) {
      if (question_.groups(field)) continue;
      const auto names_it = [&](std::size_t each) { return model_.measures[each].needs.grouped.contains(field); };
      throw Error("the measure " + model_.measures[*std::ranges::find_if(needs_.measures, names_it)].name + " names " +
                  model_.fields[field].name() + " outside its aggregates; group by that field");
    }
    for (const auto& [field, conditions] : question_.conditions) {
      if (is_tree(field) && !question_.groups(field) && std::ranges::any_of(conditions, leaves_out_a_value)) {
        const std::string& name = model_.fields[field].name();
        throw Error(name + " is a tree, so a fact under the node that <> leaves out would pass by another; list the " +
                    "nodes to keep with IN, or define a measure with FILTER (WHERE NOT " + name + " = ...)");
      }
    }
    if (!model_.star.is_timed() && (!same_name(question_.period_type, "PERIOD") || options_.has("as_of")))
      throw Error("period types and as_of need times, and no input has any; give one time=...");
    const Option* top = options_.find("top");
    if (top == nullptr) return;
    const Options record = top->record();
    const std::size_t ranked = ranked_field(record);
    if (is_unit(ranked) || !question_.groups(ranked))
      top->fail("ranks the values of a dimension; group by one, and name it as dimension=...");
    const bool has_tree = std::ranges::any_of(question_.grouped, [&](std::size_t field) { return is_tree(field); });
    if ((is_tree(ranked) && record.has("others")) || (has_tree && options_.has("subtotals")))
      top->fail("would count a fact once for each node of a tree; leave out others and subtotals");
  }

  std::size_t ranked_field(const Options& top) const {
    if (const Option* named = top.find("dimension")) return model_.field_named(named->text());
    return dimensions_.empty() ? model_.fields.size() - 1 : dimensions_.back();
  }

  // Nothing if the conditions leave none of the run's rows.
  std::shared_ptr<AskedTime> time_for(GroupingMask totalled) {
    for (const auto& [field, test] : grouped_tests_) {
      if ((mask_for(field) & totalled) != 0 && !test->passes({})) return nullptr;
    }
    std::vector<AskedUnit> units;
    for (std::size_t field = 0; field < model_.fields.size(); ++field) {
      const FieldTests& tests = question_.groups(field) ? grouped_tests_ : answer_.tests;
      const auto test = tests.find(field);
      if (!is_unit(field) || (mask_for(field) & totalled) != 0 || (!question_.groups(field) && test == tests.end()))
        continue;
      units.push_back({&model_.fields[field], question_.groups(field), test != tests.end() ? test->second : nullptr,
                       needs_.lifted.contains(field)});
    }
    ExecutionContext context(table_, /*listed=*/false);
    const bool is_fiscal_asked =
        std::ranges::any_of(units, [](const AskedUnit& each) { return is_fiscal(each.field->grain.unit); });
    calendar_ = is_fiscal_asked ? model_.calendar.load(context) : model_.calendar.rules();
    return std::make_shared<AskedTime>(db_, calendar_, format_, std::move(units));
  }

  std::size_t position_of(const AskedUnit& unit) const {
    return static_cast<std::size_t>(unit.field - model_.fields.data());
  }

  // Does a condition on this field, which is grouped, change no other row where it picks the facts?
  bool may_pick(std::size_t field, const FieldTest& test) const {
    return !needs_.has_totals && !options_.has("subtotals") && !options_.has("top") && !keeps_blank_rows_ &&
           !is_tree(field) && !model_.merges_labels && model_.fields[field].column.collation == Collation::kBinary &&
           std::ranges::none_of(test.conditions(), &FieldCondition::is_pattern);
  }

  // The windows see to the conditions on time, but for the gaps that they leave, and for the facts that have no time.
  void set_up_time(SuppliedFacts& input, const AskedTime& time) const {
    const Fact& fact = model_.star.facts[input.fact];
    const bool has_type = !same_name(question_.period_type, "PERIOD");
    const bool has_as_of = options_.has("as_of");
    const bool lifts_all = std::ranges::all_of(time.units(), &AskedUnit::is_lifted) && !time.clock();
    const auto lacks = [&](const AskedUnit& unit) { return !model_.column_of(input.fact, position_of(unit)); };
    const bool has_units = std::ranges::none_of(time.units(), lacks);
    input.clock = time.clock();
    input.reads_time =
        has_units && (!time.units().empty() || has_type || needs_.reads_time || !needs_.types.empty() || has_as_of);
    input.counts_undated =
        fact.holds_intervals || !fact.is_timed() || time.asks_for_undated() || (lifts_all && !has_as_of);
    input.is_read = needs_.facts.contains(input.fact) && (has_units || (lifts_all && !fact.is_timed())) &&
                    (fact.is_timed() || !has_type) && !(fact.holds_intervals && time.asks_for_undated());
    if (fact.holds_intervals) return;
    if (input.clock && input.reads_time && model_.tables[input.fact].zone) {
      throw Error(
          "hour and minute need one clock for all facts, and time_zone_column gives several; use time_zone, which may "
          "be a parameter, or define a dimension with period_of()");
    }
    for (const AskedUnit& unit : time.units()) {
      const bool tests_facts = unit.test && input.periods->has_gaps;
      if (unit.is_lifted && (tests_facts || input.counts_undated) && !time.asks_for_undated())
        input.lifted[position_of(unit)] = tests_facts ? unit.test : nullptr;
      if (!unit.is_lifted && tests_facts && unit.field->grain.length) input.picks[position_of(unit)] = unit.test;
    }
  }

  void set_up(SuppliedFacts& input, GroupingMask totalled) const {
    const auto lacks = [&](std::size_t field) { return !model_.column_of(input.fact, field); };
    input.is_read &= options_.has("subtotals") || needs_.has_totals || has_dimensions(input.fact);
    for (const auto& [field, test] : answer_.tests) {
      if (is_unit(field)) continue;
      const bool is_lifted = needs_.lifted.contains(field) && !is_dimension(field);
      (is_lifted ? input.lifted : input.picks)[field] = test;
      input.is_read &= is_lifted || !lacks(field);
    }
    for (const auto& [field, test] : grouped_tests_) {
      if (!is_unit(field) && !lacks(field) && may_pick(field, *test)) input.picks[field] = test;
    }
    for (const std::size_t field : question_.grouped) {
      if (is_tree(field) && (mask_for(field) & totalled) == 0) input.grouped_trees.push_back(field);
    }
  }

  FrontEnd driver_for(const AskedTime& time, GroupingMask totalled, bool has_subtotals, bool is_one_row) const {
    DriverOptions driver(model_);
    const auto periods = std::make_shared<AskedPeriods>(time.periods());
    periods->fills_periods = may_fill_ && periods->split && !question_.lists_facts && !options_.has("top");
    for (std::size_t fact = 0; fact < model_.tables.size(); ++fact) {
      SuppliedFacts& input = driver.add_input(fact);
      input.periods = periods;
      set_up_time(input, time);
      set_up(input, totalled);
    }
    driver.set_dimensions(dimensions_);
    std::vector<std::size_t> others = question_.shown;
    std::erase_if(others, [&](std::size_t field) { return is_dimension(field); });
    driver.set_fields("other_columns", others);
    std::set<std::size_t> units;
    for (const AskedUnit& unit : time.units()) units.insert(position_of(unit));
    std::vector<std::string> count;
    if (question_.measures.empty()) count.push_back(named_sql(kCountOfRows, "count(*)"));
    driver.set_measures(needs_.measures, std::move(count), units);
    const char* clock = time.clock() == std::chrono::hours{1} ? "hour" : "minute";
    driver.set("unit", std::string(time.clock() ? clock : keyword(periods->grain.unit)));
    driver.set("output_period_column", quote(kPeriodColumn));
    std::set<std::string> types = needs_.types;
    types.insert(to_upper(question_.period_type));
    driver.set_custom_types(types);
    if (!driver.is_custom_type(question_.period_type)) driver.set("period_types", quote(question_.period_type));
    if (keeps_blank_rows_ || is_one_row) driver.set("keep_blank_rows", "true");
    if (has_subtotals) driver.set("subtotals", options_.required("subtotals").source());
    for (const std::string_view name : {"top", "as_of", "time_zone"}) {
      if (const Option* option = options_.find(name)) driver.set(name, option->source());
    }
    if (const Option* trace = model_.options.find("trace_before")) driver.set("trace_before", trace->source());
    return driver.finish();
  }

  // The driver's level for one of the question's. A field that is only shown goes with row_id.
  GroupingMask driver_level(GroupingMask level) const {
    GroupingMask own = 0;
    for (const std::size_t field : dimensions_)
      own = own << 1 | ((level & mask_for(question_.groups(field) ? field : model_.fields.size() - 1)) != 0 ? 1 : 0);
    return own;
  }

  void run(GroupingMask totalled, const std::vector<GroupingMask>& levels) {
    const std::shared_ptr<AskedTime> time = time_for(totalled);
    if (!time) return;
    std::map<GroupingMask, GroupingMask> wanted;  // the question's levels, by the driver's
    for (const GroupingMask level : levels) wanted[driver_level(level)] = level;
    const bool has_subtotals = wanted.rbegin()->first != 0;
    const bool is_one_row = question_.grouped.empty();
    const std::shared_ptr<Operator> driver =
        BindContext::build(table_.connection(), driver_module(table_.connection()), table_.identity(),
                           driver_for(*time, totalled, has_subtotals, is_one_row), BindContext::Mode::kStored);

    const Schema& schema = driver->schema();
    ReadRequest request{std::vector<bool>(schema.columns.size()), {}, {}, question_.parameters, ViewOrder::kWatched};
    std::vector<std::pair<std::size_t, std::size_t>> copied;  // the driver's column, and the model's
    const auto copy = [&](const std::string& name, std::size_t to) {
      request.used[copied.emplace_back(column_named(schema, name), to).first] = true;
    };
    const std::string type = question_.period_type + " ";
    for (const std::size_t measure : question_.measures)
      copy(type + model_.measures[measure].name, columns_.first_measure() + measure);
    // It stands in the place of the JSON until the row is known to stay.
    if (question_.measures.empty()) copy(type + std::string(kCountOfRows), columns_.dimensions());
    const std::size_t deciding = copied.size();
    for (const std::size_t field : dimensions_) copy(model_.fields[field].name(), ModelColumns::kFirstField + field);
    for (const std::size_t field : question_.shown)
      copy(model_.fields[field].name(), ModelColumns::kFirstField + field);
    const std::size_t period = column_named(schema, kPeriodColumn);
    request.used[period] = true;
    request.used.back() = request.used.back() || has_subtotals;
    request.named = request.used;

    ExecutionContext context(*driver, std::move(request), std::exchange(is_first_run_, false));
    const std::unique_ptr<RowStream> rows = context.run({}, {});
    std::vector<Value> given(schema.row_width());
    std::vector<Value> row(table_.schema().columns.size());
    name_units(*time);
    while (rows->next(given)) {
      context.interrupts().poll();
      const auto level = wanted.find(has_subtotals ? static_cast<GroupingMask>(given.back().integer()) : 0);
      const bool has_value = std::ranges::any_of(std::span(copied).first(deciding),
                                                 [&](const auto& each) { return !given[each.first].is_null(); });
      if (level == wanted.end() || !(has_value || keeps_blank_rows_ || is_one_row)) continue;
      for (const auto& [from, to] : copied) row[to] = given[from];
      add(row, level->second, given[period], context.diagnostics());
    }
    if (is_one_row && answer_.rows.size() == 0) add(row, 0, {}, context.diagnostics());
  }

  struct NamedUnit {
    std::size_t column;
    Periods periods;
    std::optional<ClockPeriods> clock = {};
    std::string name = {};
  };

  void name_units(const AskedTime& time) {
    units_.clear();
    named_start_.clear();
    for (const AskedUnit& unit : time.units()) {
      if (!unit.is_grouped) continue;
      const Grain grain = unit.field->grain;
      units_.push_back({ModelColumns::kFirstField + position_of(unit), {calendar_, grain.unit}});
      if (grain.length) units_.back().clock.emplace(*grain.length, format_);
    }
  }

  // The driver writes an offset only under time_zone.
  void name_period(std::string_view start) {
    if (start == named_start_ || units_.empty()) return;
    named_start_ = start;
    const Time time = parse_time(Value::of_text(start), {}).time;
    const Day day = time.precision == Precision::kDay ? time.written_day() : day_holding(time.instant, format_);
    for (NamedUnit& unit : units_)
      unit.name =
          unit.clock ? unit.clock->spell(unit.clock->start_of(time.instant)) : unit.periods.spell(unit.periods.of(day));
  }

  // `start` is that of the row's period.
  void add(std::vector<Value>& row, GroupingMask level, Value start, Diagnostics& diagnostics) {
    row[ModelColumns::kPeriodType] = Value::of_text(question_.period_type);
    row[ModelColumns::kGrouping] = Value::of_integer(static_cast<std::int64_t>(level));
    if (start.is_text()) name_period(start.bytes());
    for (const NamedUnit& unit : units_) row[unit.column] = Value::of_text(unit.name);
    for (const std::size_t field : question_.shown) {
      if ((level & mask_for(model_.fields.size() - 1)) != 0) row[ModelColumns::kFirstField + field] = {};
    }
    group_.clear();
    for (const std::size_t field : std::span(question_.grouped).first(names_.size()))
      group_.push_back(row[ModelColumns::kFirstField + field]);
    row[columns_.dimensions()] = question_.shows_dimensions ? Value::of_text(json_.object(names_, group_)) : Value{};
    answer_.rows.add(row);
    if (std::cmp_greater(answer_.rows.size(), table_.settings().trace_after)) return;
    std::vector<std::string> names;
    for (const Column& column : table_.schema().columns) names.push_back(column.name);
    diagnostics.trace(false, {names, row});
  }

  const Operator& table_;
  const ModelDefinition& model_;
  const Question& question_;
  const Options& options_;
  sqlite::Database db_;
  ModelColumns columns_;
  MeasureNeeds needs_;
  bool keeps_blank_rows_ = false;
  bool may_fill_ = false;                // may a measure that the query names?
  std::vector<std::size_t> dimensions_;  // the driver's
  FieldTests grouped_tests_;
  TimeFormat format_;  // with the question's zone

  bool is_first_run_ = true;
  Calendar calendar_;
  std::vector<NamedUnit> units_;
  std::string named_start_;
  JsonWriter json_;
  std::vector<std::string> names_;  // of the grouped fields
  std::vector<Value> group_;
  Answer answer_;
};

}  // namespace

Answer answer(const Operator& table, const ModelDefinition& model, const Question& question) {
  return Answering(table, model, question).finish();
}

}  // namespace almanac::model
