#include "temporal/join_shape.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/columns/interval_columns.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::size_t kMostInputs = 64;

bool is_name(const Token& token) { return token.kind != Token::Kind::kSymbol; }

// `name` or `alias.name`. A value in single quotes is neither.
bool is_column_reference(Tokens tokens) {
  if (tokens.size() == 3) return is_name(tokens[0]) && tokens[1].is(".") && is_name(tokens[2]);
  return tokens.size() == 1 && is_name(tokens[0]) && tokens[0].kind != Token::Kind::kString;
}

// The items of `on`, with a list of names in one string taken apart.
std::vector<Option> key_items(const Option& on, Input& table) {
  if (!on.is_quoted()) return on.items();
  std::vector<Option> items;
  for (const std::size_t column : table.columns(&on)) items.emplace_back(on.name(), quote(table[column].name), nullptr);
  return items;
}

}  // namespace

OptionSpec nulls_match_option() { return {"nulls_match", "Whether blank keys match each other; default false"}; }

OptionList join_input_options() {
  return {{"table", "The table, view or (SELECT ...)"},
          {"as", "What `on` and column names call it; default: the table's name"},
          {"on", "After the first input: k, (k, j), (id = earlier.column), or () for time alone"},
          nulls_match_option(),
          {"where", "Only the rows for which this SQL is true take part"}};
}

void JoinInput::define_where(const BindContext& context, const TimeFormat& times,
                             std::vector<std::size_t> time_columns) {
  const Option* sql = options.find("where");
  if (sql == nullptr || table.keeps_released_sql()) return;
  const NumberFormat numbers = number_format(options, number_format(context.options()));
  where = RowCondition::compile({&table, numbers, times, std::move(time_columns), alias}, *sql, context);
  if (!where) table.keep_released_sql();
}

std::vector<MatchRule> JoinInput::rules() const {
  std::vector<MatchRule> all;
  all.reserve(keys.size());
  for (const JoinKey& key : keys) all.push_back(key.rule);
  return all;
}

JoinShape::JoinShape(BindContext& context) {
  const Options& outer = context.options();
  outer.required("input");
  const std::vector<Option> records = outer.all("input");
  if (records.size() > kMostInputs) throw Error("more than the limit of 64 inputs; join in two steps");
  for (const Option& record : records) {
    Options options = record.record();
    Input& table = context.input(options.required("table"));
    std::string alias =
        options.text("as", table.name().empty() ? "input" + std::to_string(inputs_.size() + 1) : table.name());
    const Option* nulls_match = inherited("nulls_match", options, outer);
    const bool blanks_match = nulls_match != nullptr && nulls_match->boolean();
    inputs_.push_back({std::move(options), table, std::move(alias), blanks_match});
  }
  for (const std::string_view option : {"on", "join"}) {
    if (const Option* given = inputs_[0].options.find(option)) {
      given->fail("the first input has nothing to join to; move it to a later input");
    }
  }
}

bool JoinShape::is_hidden(JoinColumn place) const {
  return std::ranges::count(inputs_[place.input].hidden, place.column) > 0;
}

void JoinShape::define(Schema& schema, const std::vector<std::string>& reserved) {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const std::vector<std::size_t> merged = input == 0 ? std::vector<std::size_t>() : define_keys(input);
    if (inputs_[input].kind == JoinKind::kAnti) continue;
    for (const std::size_t column : inputs_[input].table.all_columns()) {
      if (std::ranges::count(merged, column) == 0) outputs_.push_back({{input, column}});
    }
  }
  define_partitioning(schema.partitioning);
  std::set<std::string> names(reserved.begin(), reserved.end());
  for (const JoinValue& output : outputs_) {
    Column& column = schema.columns[schema.pass_through(inputs_[output[0].input].table, output[0].column)];
    column.name = name_of(output, reserved);
    column.hidden = is_hidden(output[0]);
    column.filters = filters_of(output);
    for (const JoinColumn other : std::span(output).subspan(1)) {
      column.sources.push_back({&inputs_[other.input].table, other.column});
    }
    if (!names.insert(to_lower(column.name)).second) {
      throw Error("two columns of the result are named " + column.name + "; give each input its own name with `as`");
    }
  }
}

void JoinShape::define_partitioning(Partitioning& partitioning) const {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const JoinInput& own = inputs_[input];
    if (input == 0 || own.kind == JoinKind::kFull) partitioning.divided.push_back(&own.table);
    // The blanks that an outer join leaves may be in any part, and there they would match.
    if (input > 1 && own.nulls_match) continue;
    for (const JoinKey& key : own.keys) {
      std::vector<InputColumn> earlier;
      for (const JoinColumn place : key.earlier) earlier.push_back({&inputs_[place.input].table, place.column});
      partitioning.match({&own.table, key.column}, earlier);
    }
  }
}

// Returns the input's columns that an earlier column stands for.
std::vector<std::size_t> JoinShape::define_keys(std::size_t input) {
  JoinInput& own = inputs_[input];
  if (!own.options.has("on")) {
    throw Error("input " + own.alias + " needs `on`; name its key as in on=id, or write on=() to join by time alone");
  }
  const Option& on = own.options.required("on");
  std::vector<std::size_t> merged;
  for (const Option& item : key_items(on, own.table)) {
    const std::vector<Token> tokens = item.tokens();
    if (tokens.size() == 1) {
      const std::size_t column = own.table.column(item);
      JoinValue& earlier = outputs_[output_named(own.table[column].name, input, on)];
      if (std::ranges::count(merged, column) > 0) on.fail("lists " + item.text() + " twice; list it once");
      own.keys.push_back({column, earlier, {at(earlier[0]), own.table[column]}, earlier[0]});
      if (is_hidden(earlier[0]) || is_hidden({input, column})) continue;
      merged.push_back(column);
      if (own.kind == JoinKind::kFull) earlier.push_back({input, column});
      continue;
    }
    const std::vector<Tokens> sides = split(tokens, "=");
    if (sides.size() != 2 || !is_column_reference(sides[0]) || !is_column_reference(sides[1]) ||
        (sides[0].size() == 3 && !same_name(sides[0][0].unquoted(), own.alias))) {
      item.fail("is not a key; write k, or (id = earlier.column) with this input's column on the left");
    }
    const std::size_t column = own.table.column(sides[0].back().unquoted(), on.name());
    const std::string name = sides[1].back().unquoted();
    const JoinValue earlier = sides[1].size() == 3 ? JoinValue{qualified(sides[1][0].unquoted(), name, input, on)}
                                                   : outputs_[output_named(name, input, on)];
    own.keys.push_back({column, earlier, {own.table[column], at(earlier[0])}, {input, column}});
  }
  return merged;
}

std::size_t JoinShape::output_named(const std::string& name, std::size_t input, const Option& on) {
  std::vector<std::size_t> found;
  std::vector<std::string> names;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    names.push_back(at(outputs_[output][0]).name);
    if (same_name(trim(names.back()), trim(name))) found.push_back(output);
  }
  if (found.empty())
    on.fail("no input before " + inputs_[input].alias + " has a column " + name + "; " + suggest(name, names));
  if (found.size() > 1) {
    const auto alias = [&](std::size_t i) { return inputs_[outputs_[found[i]][0].input].alias; };
    on.fail("both " + alias(0) + " and " + alias(1) + " have a column " + name + "; say which, as in (" + name + " = " +
            alias(0) + "." + name + ")");
  }
  return found[0];
}

JoinColumn JoinShape::qualified(const std::string& alias, const std::string& name, std::size_t input,
                                const Option& on) {
  std::vector<std::string> aliases;
  std::vector<std::size_t> found;
  for (std::size_t earlier = 0; earlier < input; ++earlier) {
    aliases.push_back(inputs_[earlier].alias);
    if (same_name(aliases.back(), alias)) found.push_back(earlier);
  }
  if (found.empty()) on.fail("no earlier input is named " + alias + "; " + suggest(alias, aliases));
  if (found.size() > 1) on.fail("two inputs are named " + alias + "; give each its own name with `as`");
  if (inputs_[found[0]].kind == JoinKind::kAnti) on.fail(alias + " is an anti join, which has no columns; use another");
  return {found[0], inputs_[found[0]].table.column(name, on.name())};
}

std::string JoinShape::name_of(const JoinValue& output, const std::vector<std::string>& reserved) const {
  const std::string& name = at(output[0]).name;
  const auto namesakes =
      std::ranges::count_if(outputs_, [&](const JoinValue& other) { return same_name(at(other[0]).name, name); });
  const bool prefixed = namesakes > 1 || is_hidden(output[0]) || std::ranges::count(reserved, to_lower(name)) > 0;
  return prefixed ? inputs_[output[0].input].alias + "_" + name : name;
}

// Dropping rows of an outer-joined input would turn their pieces into unmatched ones. So a filter starts at an input
// that every row of the result has, and spreads along keys. With a full join it must reach all inputs by one key.
std::vector<InputColumn> JoinShape::filters_of(const JoinValue& output) const {
  if (inputs_[output[0].input].kind != JoinKind::kInner) return {};
  const bool has_full = std::ranges::count(inputs_, JoinKind::kFull, &JoinInput::kind) > 0;
  std::vector<JoinColumn> reached{output[0]};
  const auto has = [&](JoinColumn place) { return std::ranges::count(reached, place) > 0; };
  for (std::size_t known = 0; known < reached.size();) {
    known = reached.size();
    for (std::size_t input = 1; input < inputs_.size(); ++input) {
      for (const JoinKey& key : inputs_[input].keys) {
        if (!key.rule.shares_filters || inputs_[input].nulls_match) continue;
        const JoinColumn own{input, key.column};
        if (std::ranges::all_of(key.earlier, has)) {
          const bool shown = inputs_[input].kind != JoinKind::kFull || std::ranges::count(output, own) > 0;
          if (shown && !has(own)) reached.push_back(own);
        } else if (has(own) && inputs_[input].kind == JoinKind::kInner && !has_full) {
          reached.push_back(key.earlier[0]);
        }
      }
    }
  }
  for (std::size_t input = 0; has_full && input < inputs_.size(); ++input) {
    if (std::ranges::count(reached, input, &JoinColumn::input) != 1) return {};
  }
  std::vector<InputColumn> filters;
  filters.reserve(reached.size());
  for (const JoinColumn place : reached) filters.push_back({&inputs_[place.input].table, place.column});
  return filters;
}

}  // namespace almanac
