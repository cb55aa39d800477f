#include "model/driver_options.h"

#include <algorithm>
#include <utility>

#include "model/value_options.h"
#include "values/text.h"

namespace almanac::model {
namespace {

std::string table_name(std::size_t fact) { return quote("almanac:facts" + std::to_string(fact + 1)); }

}  // namespace

std::string list_of(std::span<const std::string> items) { return "(" + join(items) + ")"; }

std::string named_sql(std::string_view name, std::string_view sql) { return quote(name) + "=" + enclose(sql, '\''); }

void DriverOptions::set(std::string_view name, const std::string& source) {
  options_.try_emplace(std::string(name), source);
}

void DriverOptions::set_fields(std::string_view name, std::span<const std::size_t> fields) {
  std::vector<std::string> names;
  for (const std::size_t field : fields) names.push_back(quote(model_.fields[field].name()));
  if (!names.empty()) set(name, list_of(names));
}

void DriverOptions::set_dimensions(std::span<const std::size_t> fields) {
  set_fields("dimensions", fields);
  dimensions_.assign(fields.begin(), fields.end());
}

std::string DriverOptions::with_lifts(const Syntax& formula, const std::set<std::size_t>& asked) const {
  return respelled(formula, [&](const Syntax& node, const Syntax* /*parent*/) -> std::optional<std::string> {
    if (node.kind != Syntax::Kind::kAtAll) return std::nullopt;
    std::vector<std::string> names;
    std::string moves;
    for (const Syntax& name : std::span(node.operands).subspan(1)) {
      names.push_back(quote(name.name));
      if (asked.contains(model_.field_named(name.name)))
        moves += " AT (" + quote(std::string(AskedPeriods::kLift) + name.name) + ")";
    }
    return "(" + with_lifts(node.operands[0], asked) + ") AT (ALL " + join(names) + ")" + moves;
  });
}

void DriverOptions::set_measures(const std::set<std::size_t>& measures, std::vector<std::string> others,
                                 const std::set<std::size_t>& asked) {
  std::vector<std::string> items;
  for (const std::size_t each : measures) {
    const ModelMeasure& measure = model_.measures[each];
    const bool lifts =
        std::ranges::any_of(asked, [&](std::size_t unit) { return measure.needs.lifted.contains(unit); });
    items.push_back(
        named_sql(measure.name, lifts ? with_lifts(parse_expression(measure.bound), asked) : measure.bound));
  }
  std::ranges::move(others, std::back_inserter(items));
  set("measures", list_of(items));
}

// Each record, with the names that it defines.
std::vector<std::pair<Option, std::vector<std::string>>> DriverOptions::custom_types() const {
  const Option* all = model_.options.find("custom_period_types");
  std::vector<std::pair<Option, std::vector<std::string>>> found;
  if (all == nullptr) return found;
  for (const Option& record : all->is_record() ? std::vector{*all} : all->items()) {
    std::vector<std::string>& names = found.emplace_back(record, std::vector<std::string>()).second;
    for (const auto& [field, value] : record.pairs()) {
      if (same_name(field, "name")) names = {value.text()};
      if (same_name(field, "names")) names = value.names();
    }
  }
  return found;
}

bool DriverOptions::is_custom_type(std::string_view name) const {
  return std::ranges::any_of(custom_types(), [&](const auto& record) {
    return std::ranges::any_of(record.second, [&](const std::string& own) { return same_name(own, name); });
  });
}

void DriverOptions::set_custom_types(const std::set<std::string>& names) {
  std::vector<std::string> records;
  for (const auto& [record, own] : custom_types()) {
    if (std::ranges::any_of(own, [&](const std::string& name) { return names.contains(to_upper(name)); }))
      records.push_back(record.source());
  }
  if (!records.empty()) set("custom_period_types", list_of(records));
}

SuppliedFacts& DriverOptions::add_input(std::size_t fact) {
  return *inputs_.emplace_back(std::make_shared<SuppliedFacts>(model_, fact));
}

std::string DriverOptions::input_source(const SuppliedFacts& input) const {
  const Fact& fact = model_.star.facts[input.fact];
  const FactTable& table = model_.tables[input.fact];
  std::vector<std::string> fields{"table=" + table_name(input.fact), "as=" + quote(fact.alias)};
  for (const OptionSpec& each : value_options()) {
    if (const Option* own = fact.record.find(each.name)) fields.push_back(std::string(each.name) + "=" + own->source());
  }
  const bool has_own_time = table.time && input.reads_time;
  fields.push_back("time=" + quote(has_own_time ? table.columns[*table.time].column.name : kTimeColumn));
  if (has_own_time && fact.unit) fields.push_back("input_unit=" + std::string(keyword(*fact.unit)));
  if (has_own_time && table.zone) fields.push_back("time_zone_column=" + quote(table.columns[*table.zone].column.name));
  if (fact.is_plan && (has_own_time || !input.clock)) fields.emplace_back("plan=true");
  return list_of(fields);
}

FrontEnd DriverOptions::finish() {
  static const OptionList passed_on =
      calendar_options() + value_options() +
      OptionList{{"parameters", ""}, {"merge_labels", ""}, {"checks", ""}, {"warn_limit", ""}, {"time_zone", ""}};
  const bool has_own_years = options_.contains("fiscal_end") || options_.contains("calendar");
  for (const OptionSpec& each : passed_on) {
    const bool is_replaced = has_own_years && (each.name == "fiscal_end" || each.name == "calendar");
    if (const Option* option = model_.options.find(each.name); option != nullptr && !is_replaced)
      set(each.name, option->source());
  }
  Options values("", model_options());
  for (const OptionSpec& each : value_options() + OptionList{{"bounds", ""}}) {
    if (const Option* option = model_.options.find(each.name)) values.add(each.name, option->source());
  }
  for (const std::string_view name : {"parameters", "time_zone"}) {
    if (const auto option = options_.find(name); option != options_.end()) values.add(name, option->second);
  }

  std::vector<std::string> items = repeated_;
  std::map<std::string, InputState> states;  // by their sources
  for (const std::shared_ptr<SuppliedFacts>& input : inputs_) {
    for (std::size_t position = 0; position < model_.fields.size(); ++position) {
      const Field& field = model_.fields[position];
      if (std::ranges::count(dimensions_, position) > 0) continue;
      std::optional<Option>& condition = input->fields.emplace_back(field.name(), std::nullopt).second;
      if (input->lifted.contains(position)) condition.emplace(field.name(), quote(quote(meets_column(field))), nullptr);
    }
    input->options = values;
    items.push_back("input=" + input_source(*input));
    InputState& state = states[table_name(input->fact)] =
        model_.tables[input->fact].state(model_.star.facts[input->fact]);
    state.supplied = input;
  }
  for (const Input* helper : model_.helpers) states[helper->state().written[0].source()] = helper->state();
  for (const auto& [name, source] : options_) items.push_back(name + "=" + source);
  return {join(items), [states = std::move(states)](const Option& source) {
            const auto found = states.find(source.source());
            return found == states.end() ? std::nullopt : std::optional(found->second);
          }};
}

}  // namespace almanac::model
