#include "model/report_options.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "aggregate/function.h"
#include "measures/aggregate_call.h"
#include "model/driver_options.h"
#include "values/text.h"

namespace almanac::model {
namespace {

class ModelReport {
 public:
  ModelReport(const ModelDefinition& model, const Options& options, const OptionList& declared)
      : model_(model),
        options_(options),
        declared_(declared),
        has_windows_(std::ranges::count(declared, "period_types", &OptionSpec::name) > 0),
        driver_(model) {}

  FrontEnd finish(const std::shared_ptr<const Operator>& owner) {
    refuse_columns();
    if (const Option* names = options_.find("dimensions")) {
      for (const std::string& name : names->names()) dimensions_.push_back(model_.field_named(name));
    }
    driver_.set_dimensions(dimensions_);
    add_measures();
    add_parameters();
    if (const Option* top = options_.find("top")) add_top(*top);
    check_trees();
    for (const OptionSpec& each : declared_) {
      const Option* given = each.name == "input" || each.repeated ? nullptr : options_.find(each.name);
      if (given != nullptr && (each.name != "dimensions" || !given->names().empty()))
        driver_.set(each.name, given->source());
    }
    for (const Option& covers : has_windows_ ? options_.all("input_covers") : std::vector<Option>())
      driver_.add("input_covers", covers.source());
    driver_.set_custom_types(needs_.types);
    if (!options_.has("custom_period_types") && !options_.has("period_types") &&
        std::ranges::any_of(needs_.types, [&](const std::string& type) { return driver_.is_custom_type(type); }))
      driver_.set("period_types", "PERIOD");
    has_windows_ ? add_inputs(owner) : add_inputs_of_squash(owner);
    return driver_.finish();
  }

 private:
  // Only the model knows which input a column is of, and how often a joined row counts.
  void refuse_columns() const {
    std::vector<std::string_view> names{"time", "input_unit", "time_zone_column", "adjacent", "fiscal_end_column"};
    for (const AggregateFunction* function : aggregate_functions()) names.push_back(function->option.name);
    for (const std::string_view name : names) {
      if (const Option* option = options_.find(name))
        option->fail("is not for a report on a model; name the model's own dimensions and measures");
    }
  }

  bool is_listed(std::string_view name) const {
    return std::ranges::any_of(listed_, [&](const std::string& each) { return same_name(each, name); });
  }

  // With the model's measures that are no earlier columns of the report written out.
  std::string written_out(const Syntax& formula, bool is_of_model) {
    constexpr std::size_t kLongestSql = 1 << 20;
    std::string sql = respelled(formula, [&](const Syntax& node, const Syntax* parent) -> std::optional<std::string> {
      const std::string same(node.source);
      const bool is_of_rows =
          parent != nullptr &&
          (&node == parent->filter.data() || (parent->kind == Syntax::Kind::kPer && &node != parent->operands.data()));
      if (is_of_rows) {
        if (!is_of_model) refuse_trees_in(node.source);
        return same;
      }
      has_own_totals_ |= !is_of_model && node.kind == Syntax::Kind::kAtAll;
      if (parent != nullptr && parent->kind == Syntax::Kind::kAtAll && &node != parent->operands.data()) return same;
      const bool is_per = !node.operands.empty() && node.operands[0].kind == Syntax::Kind::kPer;
      if (node.kind == Syntax::Kind::kCall && !is_per && aggregate_called(node) != nullptr) {
        if (!is_of_model) throw Error(same + " aggregates the model's rows; define it as a measure of the model");
        return same;
      }
      const auto measure = std::ranges::find_if(
          model_.measures, [&](const ModelMeasure& each) { return same_name(each.name, node.name); });
      if (node.kind != Syntax::Kind::kName || measure == model_.measures.end()) return std::nullopt;
      if (is_listed(node.name) && (!is_of_model || !own_names_.contains(to_lower(node.name)))) return same;
      return "(" + measure_sql(*measure) + ")";
    });
    if (sql.size() > kLongestSql)
      throw Error("is too long once it is written out; list the measures that it uses before it");
    return sql;
  }

  std::string measure_sql(const ModelMeasure& measure) {
    needs_.add(measure.needs);
    return written_out(parse_expression(measure.bound), true);
  }

  void add_measures() {
    std::vector<std::string> items;
    for (const Option& item : options_.required("measures").items()) {
      if (const std::vector<Token> tokens = item.tokens(); tokens.size() > 2 && tokens[1].is("=")) {
        const auto [name, formula] = item.pairs()[0];
        with_syntax(formula,
                    [&, &own = name](const Syntax& sql) { items.push_back(named_sql(own, written_out(sql, false))); });
        own_names_.insert(to_lower(listed_.emplace_back(name)));
        continue;
      }
      for (const std::string& name : item.names()) {
        const ModelMeasure& measure = model_.measures[model_.measure_named(name)];
        items.push_back(named_sql(measure.name, measure_sql(measure)));
        listed_.push_back(measure.name);
      }
    }
    driver_.set("measures", list_of(items));
  }

  void add_top(const Option& top) {
    std::vector<std::string> fields;
    for (const auto& [name, value] : top.pairs()) {
      std::string source = value.source();
      if (same_name(name, "by"))
        with_syntax(value, [&](const Syntax& by) { source = enclose(written_out(by, false), '\''); });
      fields.push_back(name + "=" + source);
    }
    driver_.set("top", list_of(fields));
  }

  // The model's come first, where its SQL looks for them.
  void add_parameters() {
    std::vector<std::string> items;
    for (const Option* list : {model_.options.find("parameters"), options_.find("parameters")}) {
      for (const Option& item : list != nullptr ? list->items() : std::vector<Option>()) items.push_back(item.source());
    }
    if (!items.empty()) driver_.set("parameters", list_of(items));
  }

  void refuse_trees_in(std::string_view sql) const {
    for (const Token& token : tokenize(sql)) {
      for (const Field& field : model_.fields) {
        if (field.kind == Field::Kind::kTree && token.kind != Token::Kind::kString &&
            same_name(token.unquoted(), field.name()))
          throw Error(field.name() + " is a tree, which only the model's own SQL may test; define a measure there");
      }
    }
  }

  void check_trees() {
    if (const Option* where = options_.find("where")) refuse_trees_in(where->text());
    std::ranges::copy_if(dimensions_, std::back_inserter(trees_),
                         [&](std::size_t field) { return model_.fields[field].kind == Field::Kind::kTree; });
    if (trees_.empty() || (!options_.has("subtotals") && !options_.has("top") && !has_own_totals_)) return;
    throw Error(model_.fields[trees_[0]].name() +
                " is a tree, so a total of its rows would count a fact several times; ask the model for subtotals, top "
                "and AT (ALL)");
  }

  bool can_meet_where(std::size_t fact) const {
    const Option* where = options_.find("where");
    if (where == nullptr) return true;
    bool has_names = true;
    with_syntax(*where, [&](const Syntax& condition) {
      condition.walk([&](const Syntax& node) {
        return has_names &= node.kind != Syntax::Kind::kName || model_.tables[fact].find(node.name);
      });
    });
    return has_names;
  }

  // In timeseries the first input has its say in the periods, whatever the measures.
  void add_inputs(const std::shared_ptr<const Operator>& owner) {
    if (!model_.star.is_timed()) throw Error("input: no input of the model has a time; use squash");
    for (const std::size_t field : needs_.lifted) {
      if (model_.fields[field].kind != Field::Kind::kUnit || std::ranges::count(dimensions_, field) > 0) continue;
      throw Error("measures: AT (ALL " + model_.fields[field].name() +
                  ") lifts a field of a question, which a report has not; ask the model itself");
    }
    const std::optional<Duration> clock =
        options_.has("unit") ? grain_of(options_.required("unit")).length : std::nullopt;
    for (std::size_t fact = 0; fact < model_.tables.size(); ++fact) {
      const Fact& own = model_.star.facts[fact];
      if (fact > 0 && !needs_.facts.contains(fact) && !can_meet_where(fact)) continue;
      SuppliedFacts& input = add_input(fact, owner);
      input.clock = clock;
      input.reads_time = !clock || own.has_instants() || needs_.facts.contains(fact);
      input.is_read = (fact == 0 || needs_.facts.contains(fact)) && own.is_timed() && input.reads_time;
    }
  }

  // Among the dimensions, or in where.
  bool names_unit() const {
    const auto is_unit = [&](std::size_t field) { return model_.fields[field].kind == Field::Kind::kUnit; };
    bool found = std::ranges::any_of(dimensions_, is_unit);
    if (const Option* where = options_.find("where")) {
      with_syntax(*where, [&](const Syntax& condition) {
        condition.walk([&](const Syntax& node) {
          found |= node.kind == Syntax::Kind::kName && std::ranges::count(unit_names(), to_lower(node.name)) > 0;
          return !found;
        });
      });
    }
    return found;
  }

  // It is the question that has no condition, and a row for each group of the inputs that its measures read.
  void add_inputs_of_squash(const std::shared_ptr<const Operator>& owner) {
    if (!needs_.types.empty())
      throw Error("measures: AT (" + *needs_.types.begin() +
                  ") needs windows of time; use timeseries, or ask the model");
    const auto all_time = std::make_shared<const AskedPeriods>(AskedPeriods{.is_for_squash = true});
    const auto has_dimensions = [&](std::size_t fact) {
      return std::ranges::all_of(dimensions_,
                                 [&](std::size_t field) { return model_.column_of(fact, field).has_value(); });
    };
    if (std::ranges::none_of(needs_.facts, has_dimensions)) needs_.facts.insert(0);
    for (const std::size_t fact : needs_.facts) {
      if (!model_.star.facts[fact].holds_intervals || !names_unit()) continue;
      throw Error("the rows of " + model_.star.facts[fact].alias +
                  " are intervals, which have no one time to group or filter by; use timeseries, or ask the model");
    }
    std::vector facts(needs_.facts.begin(), needs_.facts.end());
    // So that almanac_describe tells how to cut them too.
    for (std::size_t fact = 0; fact < model_.tables.size(); ++fact) {
      if (!needs_.facts.contains(fact) && can_meet_where(fact)) facts.push_back(fact);
    }
    for (const std::size_t fact : facts) {
      SuppliedFacts& input = add_input(fact, owner);
      input.is_read = needs_.facts.contains(fact);
      input.periods = all_time;
      input.reads_time = needs_.reads_time || options_.has("where");
      input.counts_undated = true;
    }
    driver_.set("unit", "day");
    driver_.set("output_period_column", quote(kPeriodColumn));
    driver_.set("keep_blank_rows", "true");
  }

  SuppliedFacts& add_input(std::size_t fact, const std::shared_ptr<const Operator>& owner) {
    SuppliedFacts& input = driver_.add_input(fact);
    input.front_end = owner;
    input.grouped_trees = trees_;
    for (std::size_t position = 0; position < dimensions_.size(); ++position) {
      const Field& field = model_.fields[dimensions_[position]];
      if (field.kind == Field::Kind::kUnit && !field.grain.length && field.grain.unit != Unit::kDay)
        input.period_dimensions.push_back(position);
    }
    return input;
  }

  const ModelDefinition& model_;
  const Options& options_;
  const OptionList& declared_;
  bool has_windows_;
  DriverOptions driver_;
  std::vector<std::size_t> dimensions_;
  std::vector<std::size_t> trees_;
  std::vector<std::string> listed_;  // the report's measures so far
  std::set<std::string> own_names_;  // those of them that it defines itself, in lower case
  MeasureNeeds needs_;
  bool has_own_totals_ = false;
};

}  // namespace

FrontEnd report_on_model(const ModelDefinition& model, const Options& options, const OptionList& declared,
                         const std::shared_ptr<const Operator>& owner) {
  return ModelReport(model, options, declared).finish(owner);
}

}  // namespace almanac::model
