#include "lookup/definition.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

#include "engine/bind/ordering.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac {
namespace {

bool is_below(const LookupComparison& c) {
  return c.comparison == Comparison::kLess || c.comparison == Comparison::kLessOrEqual;
}
bool is_above(const LookupComparison& c) {
  return c.comparison == Comparison::kGreater || c.comparison == Comparison::kGreaterOrEqual;
}

// Either may be null. A lone <> is passed as `below`.
LookupAxis axis_of(const LookupComparison* below, const LookupComparison* above, const Input& table) {
  const auto side = [](const LookupComparison* c) {
    if (c == nullptr || c->comparison == Comparison::kNotEqual) return AxisRule::Side::kAbsent;
    const bool strict = c->comparison == Comparison::kLess || c->comparison == Comparison::kGreater;
    return strict ? AxisRule::Side::kStrict : AxisRule::Side::kOrEqual;
  };
  const LookupComparison& low = below != nullptr ? *below : *above;
  const LookupComparison& high = above != nullptr ? *above : *below;
  return {
      {side(below), side(above), table[low.column].collation, low.column == high.column, low.operand == high.operand},
      low.column,
      high.column,
      *high.operand,
      *low.operand};
}

// A comparison from below and one from above make one axis, by preference two that share a column.
std::vector<LookupAxis> axes_of(std::vector<LookupComparison> rest, const Input& table) {
  std::vector<LookupAxis> axes;
  for (const bool must_share : {true, false}) {
    for (std::size_t i = 0; i < rest.size();) {
      const LookupComparison below = rest[i++];
      const auto above = std::ranges::find_if(rest, [&](const LookupComparison& other) {
        return is_below(below) && is_above(other) && table[other.column].collation == table[below.column].collation &&
               (!must_share || other.column == below.column || other.operand == below.operand);
      });
      if (above == rest.end()) continue;
      axes.push_back(axis_of(&below, &*above, table));
      const auto first = rest.begin() + static_cast<std::ptrdiff_t>(i - 1);
      const auto earlier = std::min(first, above) - rest.begin();
      rest.erase(std::max(first, above));
      rest.erase(rest.begin() + earlier);
      i = 0;
    }
  }
  std::ranges::stable_sort(rest, {}, [](const LookupComparison& c) { return c.comparison == Comparison::kNotEqual; });
  for (const LookupComparison& lone : rest) {
    axes.push_back(is_above(lone) ? axis_of(nullptr, &lone, table) : axis_of(&lone, nullptr, table));
  }
  return axes;
}

// The options that decide which rows match, with no regard to spacing.
std::string signature_of(const Options& record) {
  std::string signature;
  for (const OptionSpec& option : OptionList{{"table"}, {"on"}, {"valid_on"}, {"current"}} + interval_options() +
                                      time_options() + number_options()) {
    signature += "\n";
    if (!record.has(option.name)) continue;
    for (const Token& token : record.required(option.name).tokens()) signature += std::string(token.text) + " ";
  }
  return signature;
}

// It goes into a CAST, so it may be no more than words and a size.
std::string type_named(const Option& option) {
  const std::string type = option.text();
  const std::vector<Token> tokens = tokenize(type);
  const auto is_word = [](const Token& t) { return t.kind == Token::Kind::kWord; };
  const auto size = std::ranges::find_if_not(tokens, is_word);
  const auto in_size = [](const Token& t) { return t.is(",") || std::ranges::all_of(t.text, is_digit); };
  const bool sized = tokens.end() - size > 2 && size->is("(") && tokens.back().is(")") &&
                     std::all_of(size + 1, tokens.end() - 1, in_size);
  if (size == tokens.begin() || (size != tokens.end() && !sized)) {
    option.fail("is not a type; write one such as integer, real or text");
  }
  return std::string(source_of(tokens));
}

// A count that was declared as its TEXT column is would be compared as text.
void declare_as(Column& column, const Lookup& first, const Column& source) {
  using enum Lookup::Take;
  if (first.take == kCount || first.take == kAverage) {
    column.type = first.take == kCount ? "INTEGER" : "REAL";
  } else if (first.take != kSum || source.affinity() == Affinity::kNumeric) {
    column.type = source.type;
    column.collation = source.collation;
  }
  if (first.take == kSum) column.expected = Type::kReal;
}

std::size_t pass_columns(Input& input, Schema& schema) {
  for (const std::size_t column : input.all_columns()) {
    assert(column == schema.columns.size());
    schema.add_dimension(input, column);
  }
  return schema.columns.size();
}

bool is_history(const Connection& connection, const Input& table) {
  if (!table.validity() || !table.origin()) return false;
  return std::ranges::any_of(connection.tables("history"), [&](const Identity& history) {
    return same_name(history.schema, table.origin()->schema) && same_name(history.name, table.origin()->name);
  });
}

}  // namespace

std::vector<std::size_t> LookupSource::operands() const {
  std::vector<std::size_t> all;
  for (const LookupComparison& key : keys) all.push_back(*key.operand);
  for (const LookupAxis& axis : axes) all.insert(all.end(), {axis.floor, axis.ceiling});
  if (valid_on) all.push_back(*valid_on);
  return all;
}

OptionList lookup_options() {
  const OptionList lookup =
      OptionList{
          {"table", "The table, view or (SELECT ...) to look in"},
          {"column", "Its column with the value"},
          {"on", "Comparisons of its columns with input columns, earlier fields or values; default: the foreign key"},
          {"when", "SQL that picks the input rows this lookup is for; default: all"},
          {"operator", "top (default), sum, count, max, min or avg; or maximum, minimum, average"},
          {"order_by", "Which match is the top one, as in (day desc, id); default: the table's order"},
          {"valid_on", "An input column or earlier field: only the rows that are valid on its date match"},
          {"current", "A column of the table: only the rows in which it is true match"}} +
      interval_options() + time_options() + number_options();
  const OptionList field{
      {"name", "The name of the new column"},
      {.name = "lookup", .help = "Where to look; several are tried in order", .repeated = true, .fields = lookup},
      {"take", "first_value (default): the first lookup that applies; first_non_empty: the first that finds a value"},
      {"default", "The value of a field that would be NULL"},
      {"type", "The type to cast the value to; without it, the first lookup's column lends its type"}};
  return OptionList{{"input", "The table, view or (SELECT ...) whose rows get new columns"},
                    {.name = "field", .help = "One new column", .repeated = true, .fields = field},
                    {"raw_only", "Input columns to hide from SELECT *"}} +
         time_options() + number_options() + common_options();
}

LookupDefinition::LookupDefinition(BindContext& context, Schema& schema)
    : input(context.input(context.options().required("input"))),
      passed(pass_columns(input, schema)),
      operands(input, schema),
      numbers(number_format(context.options())) {
  for (const std::size_t column : input.columns(context.options().find("raw_only"))) {
    schema.columns[column].hidden = true;
  }
  context.options().required("field");
  for (const Option& field : context.options().all("field")) define_field(field.record(), context, schema);

  schema.partitioning.divided = {&input};
  for (LookupSource& source : sources) {
    for (const LookupComparison& key : source.keys) {
      if (operands.is_field(*key.operand)) continue;
      schema.partitioning.match({&source.table, key.column}, std::array{InputColumn{&input, *key.operand}});
      if (!MatchRule(source.table[key.column], input[*key.operand]).shares_filters) continue;
      schema.columns[*key.operand].filters.push_back({&source.table, key.column});
      source.takes_filters = true;
    }
  }
}

SortTerm LookupDefinition::term(const LookupSource& source, const Column& compared, std::size_t column,
                                std::string_view option) const {
  return {column, compared.collation, false, compared.name, source.numbers, source.times, option};
}

void LookupDefinition::define_field(const Options& record, BindContext& context, Schema& schema) {
  Column column{.name = record.required("name").text()};
  LookupField field{schema.columns.size(),
                    {},
                    record.choice<bool>("take", {{"first_value", false}, {"first_non_empty", true}}, false),
                    record.has("type")};
  record.required("lookup");
  for (const Option& option : record.all("lookup")) {
    field.lookups.push_back(lookups.size());
    const Lookup& lookup = lookups.emplace_back(define_lookup(option.record(), context));
    column.sources.push_back({&sources[lookup.source].table, lookup.column});
  }
  const Lookup& first = lookups[field.lookups[0]];
  declare_as(column, first, sources[first.source].table[first.column]);
  if (field.casts) column.type = type_named(record.required("type"));
  if (const Option* fallback = record.find("default")) {
    field.fallback = fallback->value();
    if (field.casts && column.affinity() == Affinity::kNumeric && field.fallback.get().is_text()) {
      const ParsedNumber parsed = parse_number(field.fallback.get(), numbers);
      if (parsed.outcome != Outcome::kOk) fallback->fail("is no number, but the field's type is; give a number");
      field.fallback.assign(parsed.number);
    }
  }
  schema.add(std::move(column));
  fields.push_back(std::move(field));
}

Lookup LookupDefinition::define_lookup(const Options& record, BindContext& context) {
  using enum Lookup::Take;
  const std::size_t source = shared_source(record, context);
  Input& table = sources[source].table;
  Lookup lookup{source, table.column(record.required("column")),
                record.choice("operator",
                              {{"top", kTop},
                               {"sum", kSum},
                               {"count", kCount},
                               {"max", kMax},
                               {"min", kMin},
                               {"avg", kAverage},
                               {"maximum", kMax},
                               {"minimum", kMin},
                               {"average", kAverage}},
                              kTop),
                sort_terms(record.find("order_by"), table, context.options())};
  if (lookup.take != kTop && record.has("order_by")) {
    record.required("order_by").fail("serves only operator=top; leave one of them out");
  }
  const bool picks_version = record.has("order_by") || record.has("valid_on") || record.has("current");
  if (lookup.take == kTop && !picks_version && is_history(context.connection(), table)) {
    const std::size_t since = table.column("valid_from", "table");
    lookup.order.push_back({since, Collation::kBinary, /*descending=*/true, table[since].name});
  }
  for (SortTerm& written : lookup.order) {
    written.numbers = sources[source].numbers;
    written.times = sources[source].times;
  }
  if (lookup.take == kMax || lookup.take == kMin) {
    lookup.order.push_back(term(sources[source], table[lookup.column], lookup.column, "operator"));
    lookup.order[0].descending = lookup.take == kMax;
  }
  if (const Option* when = record.find("when")) lookup.when = define_when(*when, sources[source], context);
  return lookup;
}

RowCondition LookupDefinition::define_when(const Option& when, const LookupSource& source, const BindContext& context) {
  RowFormulas row{&input, source.numbers, source.valid_on ? source.valid_on_format : source.times};
  if (source.valid_on && !operands.is_field(*source.valid_on)) row.time_columns = {*source.valid_on};
  std::optional<RowCondition> compiled = RowCondition::compile(row, when, context, operands.fields());
  if (compiled && !(input.is_released() && compiled->fields().empty())) return std::move(*compiled);
  // A released view has a column for each `when` that names no field, and they are found by their order.
  const std::size_t column = input.computed(trim(when.text()), when.name());
  if (compiled) return std::move(*compiled);
  input.keep_released_sql();
  const NodeId root = row.formulas.number(row.formulas.add(row.slot_of(column)), when.text());
  return {std::move(row), root, context.identity().schema};
}

std::size_t LookupDefinition::shared_source(const Options& record, BindContext& context) {
  const std::string signature = signature_of(record);
  const auto known = std::ranges::find(sources, signature, &LookupSource::signature);
  if (known != sources.end()) {
    known->table.also_named_by(record.required("table"));
    return static_cast<std::size_t>(known - sources.begin());
  }
  TimeFormat times = time_format(record, time_format(context.options()));
  if (times.encoding == TimeEncoding::kNumber) times.encoding = TimeEncoding::kText;  // no date is such a number
  LookupSource& source = sources.emplace_back(
      LookupSource{context.input(record.required("table")), signature, number_format(record, numbers), times});

  std::vector<LookupComparison> comparisons;
  try {
    comparisons = record.has("on") ? written_comparisons(record.required("on"), source.table, operands)
                                   : foreign_key_comparisons(context.connection().db(), source.table, input);
  } catch (const sqlite::Failure&) {
    throw;
  } catch (const Error& gone) {
    if (context.mode() != BindContext::Mode::kStored) throw;
    source.problem = gone.what();
  }
  std::vector<LookupComparison> others;
  for (const LookupComparison& comparison : comparisons) {
    const bool is_key = comparison.comparison == Comparison::kEqual;
    (!comparison.operand ? source.literals : (is_key ? source.keys : others)).push_back(comparison);
  }
  source.axes = axes_of(std::move(others), source.table);
  define_validity(source, record, context);
  return sources.size() - 1;
}

void LookupDefinition::define_validity(LookupSource& source, const Options& record, const BindContext& context) {
  record.exclusive("valid_on", "current");
  for (const std::string_view option : {"from", "to", "bounds"}) record.needs(option, "valid_on");
  if (const Option* current = record.find("current")) source.current = source.table.column(*current);
  const Option* valid_on = record.find("valid_on");
  if (valid_on == nullptr) return;
  source.valid_on = operands.find(valid_on->text(), valid_on->name());
  source.interval.emplace(record, context.options(), source.table);
  if (!source.interval->exist()) {
    valid_on->fail("needs the rows' interval; name its columns with from=..., to=... and bounds=...");
  }
  source.valid_on_format = time_format(record, time_format(context.options(), source.interval->format()));
  require_one_scale(context, {source.valid_on_format, source.interval->format()});
}

}  // namespace almanac
