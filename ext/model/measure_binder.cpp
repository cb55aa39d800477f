#include "model/measure_binder.h"

#include <algorithm>
#include <utility>

#include "measures/aggregate_call.h"
#include "values/text.h"

namespace almanac::model {
namespace {

// Does it matter to the result how often a row comes?
bool counts_repeats(const AggregateFunction& function, const Syntax& call) {
  for (const std::string_view name : {"min", "max", "min_by", "max_by", "first", "last", "sum_once", "count_new"}) {
    if (function.name == name) return false;
  }
  return !call.distinct;
}

bool may_fill(const Syntax& node, const std::vector<ModelMeasure>& earlier) {
  using enum Syntax::Kind;
  if (node.kind == kLiteral) return !node.literal.get().is_null();
  if (node.kind == kName) {
    const auto measure =
        std::ranges::find_if(earlier, [&](const ModelMeasure& each) { return same_name(each.name, node.name); });
    return measure == earlier.end() || measure->may_fill;
  }
  if (node.kind == kAtAll || node.is(kOperator, "is")) return true;
  if (node.kind == kPer || (node.kind == kCall && aggregate_called(node) != nullptr)) return false;
  const auto fills = [&](const Syntax& operand) { return may_fill(operand, earlier); };
  const bool chooses =
      node.kind == kCase || node.is(kCall, "coalesce") || node.is(kCall, "ifnull") || node.is(kCall, "iif");
  return chooses ? std::ranges::any_of(node.operands, fills) : std::ranges::all_of(node.operands, fills);
}

class MeasureBinder {
 public:
  MeasureBinder(const Star& star, const std::vector<Field>& fields, RowBinder& rows,
                const std::vector<ModelMeasure>& earlier, std::string option)
      : star_(star), fields_(fields), rows_(rows), earlier_(earlier), option_(std::move(option)) {}

  std::string bound(const Syntax& formula, MeasureNeeds& needs) {
    return respelled(formula, [&](const Syntax& node, const Syntax* parent) { return bind(node, parent, needs); });
  }

 private:
  struct PerKey {
    std::string written;
    std::string bound;
  };

  std::optional<std::string> bind(const Syntax& node, const Syntax* parent, MeasureNeeds& needs) {
    using enum Syntax::Kind;
    if (node.kind == kName) return bind_name(node, parent, needs);
    if (node.kind == kFiltered) {
      MeasureNeeds own;
      const std::string measure = bound(node.operands[0], own);
      return "(" + measure + filter_for(node, own, needs) + ")";
    }
    if (node.kind == kAtAll) return bind_total(node, needs);
    if (node.kind == kAt) needs.types.insert(to_upper(node.name));
    if (node.kind == kQuery) note_names_in(node.source, needs);
    if (node.kind == kInQuery) note_names_in(node.name, needs);
    if (node.kind != kCall) return std::nullopt;
    if (!node.operands.empty() && node.operands[0].kind == kPer) return bind_per(node, needs);
    const AggregateFunction* function = aggregate_called(node);
    return function != nullptr ? std::optional(bind_call(*function, node, needs)) : std::nullopt;
  }

  // True if it is a measure or a dimension.
  bool note_name(const Syntax& name, MeasureNeeds& needs) const {
    const auto measure =
        std::ranges::find_if(earlier_, [&](const ModelMeasure& each) { return same_name(each.name, name.name); });
    if (measure != earlier_.end() && name.qualifier.empty()) {
      needs.add(measure->needs);
      return true;
    }
    const std::optional<std::size_t> field = rows_.field_named(name);
    if (!field || fields_[*field].kind == Field::Kind::kUnit) return false;
    needs.grouped.insert(*field);
    return true;
  }

  void note_names_in(std::string_view subquery, MeasureNeeds& needs) const {
    for (const Token& token : tokenize(subquery)) {
      if (token.kind != Token::Kind::kString) note_name({Syntax::Kind::kName, token.unquoted()}, needs);
    }
  }

  std::string bind_name(const Syntax& name, const Syntax* parent, MeasureNeeds& needs) const {
    const auto key =
        std::ranges::find_if(keys_, [&](const PerKey& each) { return same_name(each.written, name.name); });
    const bool is_measure =
        std::ranges::any_of(earlier_, [&](const ModelMeasure& each) { return same_name(each.name, name.name); });
    if (key != keys_.end() && !is_measure) return key->bound;
    if (note_name(name, needs)) return std::string(name.source);
    const std::string written(name.source);
    std::vector<std::string> names;
    for (const ModelMeasure& measure : earlier_) names.push_back(measure.name);
    const bool is_column = names.empty() || !facts_for({&name}).empty();
    const bool is_called = is_column && parent != nullptr && parent->kind == Syntax::Kind::kCall;
    throw Error(
        (is_called ? parent->name + " is no aggregate, and " : "") + written +
        " is neither a dimension nor an earlier measure; " +
        (is_column ? "put a column inside an aggregate, as in sum(" + written + ")" : suggest(name.name, names)));
  }

  // For the aggregates that have the needs `own`, which are added to `needs`.
  std::string filter_for(const Syntax& node, const MeasureNeeds& own, MeasureNeeds& needs) {
    needs.add(own);
    if (node.filter.empty()) return {};
    if (own.facts.empty()) throw Error("FILTER follows no aggregate; write it after a measure, or use CASE");
    const RowUse use{{own.facts.begin(), own.facts.end()}, option_, RowNeed::kIfKeyed};
    return " FILTER (WHERE " + row_sql(node.filter[0], use, needs) + ")";
  }

  std::string row_sql(const Syntax& sql, const RowUse& use, MeasureNeeds& needs) {
    std::string made = rows_.bound(sql, use);
    for (const std::size_t fact : use.facts)
      needs.reads_time |= rows_.reading({&sql}, fact).value_or(RowBinder::Reading{}).reads_time;
    return made;
  }

  // Under a tree a fact has a copy at each node above it, of which a total takes one.
  std::string bind_total(const Syntax& at, MeasureNeeds& needs) {
    std::set<std::size_t> lifted;
    std::vector<std::string> names;
    for (const Syntax& name : std::span(at.operands).subspan(1)) {
      const std::size_t field = liftable(name);
      lifted.insert(field);
      names.push_back(quote(fields_[field].name()));
    }
    MeasureNeeds own;
    std::string measure = "(" + bound(at.operands[0], own) + ")";
    for (std::size_t field = 0; field < fields_.size() && !own.facts.empty(); ++field) {
      if (fields_[field].kind == Field::Kind::kTree && (lifted.empty() || lifted.contains(field)))
        measure += " FILTER (WHERE " + rows_.at_own_node(field) + ")";
    }
    needs.add(own);
    needs.has_totals = true;
    needs.lifted.insert(lifted.begin(), lifted.end());
    return "(" + measure + " AT (ALL " + join(names) + "))";
  }

  std::size_t liftable(const Syntax& name) const {
    if (const std::optional<std::size_t> field = rows_.field_named(name)) return *field;
    std::vector<std::string> names;
    for (const Field& each : fields_) names.push_back(each.name());
    throw Error("there is no field " + name.name + "; " + suggest(name.name, names));
  }

  // The value is bound twice: for the inputs that must have the key, and then with the key's name.
  std::string bind_per(const Syntax& call, MeasureNeeds& needs) {
    const Syntax& value = call.operands[0].operands[0];
    const Syntax& key = call.operands[0].operands[1];
    const std::optional<std::size_t> field = key.kind == Syntax::Kind::kName ? rows_.field_named(key) : std::nullopt;
    MeasureNeeds own;
    keys_.push_back({key.name, key.name});
    bound(value, own);
    if (own.facts.empty()) own.facts.insert(fact_for({&key}, {}));
    // A key of a dimension's name is that dimension, as it is in the value.
    std::string bound_key = row_sql(key, {{own.facts.begin(), own.facts.end()}, option_}, own);
    if (field) bound_key = quote(fields_[*field].name());
    keys_.back().bound = bound_key;
    std::string arguments = (call.distinct ? "DISTINCT " : "") + bound(value, own) + " PER " + bound_key;
    keys_.pop_back();
    for (const Syntax& other : std::span(call.operands).subspan(1)) arguments += ", " + bound(other, own);
    return call.name + "(" + arguments + ")" + filter_for(call, own, needs);
  }

  std::vector<std::size_t> facts_for(const std::vector<const Syntax*>& parts) const {
    std::vector<std::size_t> able;
    for (std::size_t fact = 0; fact < star_.facts.size(); ++fact) {
      if (rows_.reading(parts, fact)) able.push_back(fact);
    }
    return able;
  }

  // The inputs match their dimensions, keys and times by name.
  bool is_matched(std::size_t fact, const std::string& name, StarColumn source) const {
    const Fact& input = star_.facts[fact];
    const auto has_key = [&](const std::optional<Link>& link) {
      return link && std::ranges::count(link->keys, source) > 0;
    };
    return rows_.field_named({Syntax::Kind::kName, name}) || std::ranges::any_of(input.links, has_key) ||
           (!source.join && input.time == source.column);
  }

  std::size_t fact_for(const std::vector<const Syntax*>& arguments, const std::vector<Syntax>& filter) const {
    std::vector<const Syntax*> all = arguments;
    for (const Syntax& condition : filter) all.push_back(&condition);
    const std::vector<std::size_t> able = facts_for(all);
    if (able.empty()) rows_.refuse(all, facts_for(arguments).empty() ? 0 : facts_for(arguments)[0]);
    const auto columns_in = [&](std::size_t fact) {
      return rows_.reading(arguments, fact).value_or(RowBinder::Reading{}).columns;
    };
    for (const std::size_t other : std::span(able).subspan(1)) {
      const std::map<std::string, StarColumn> others = columns_in(other);
      for (const auto& [name, source] : columns_in(able[0])) {
        const auto twin = others.find(name);
        if (twin == others.end() || (source.join && source == twin->second) || is_matched(able[0], name, source))
          continue;
        const std::string& first = star_.table_of(able[0], source.join).alias;
        throw Error("both " + first + " and " + star_.table_of(other, twin->second.join).alias + " have a column " +
                    name + "; say which, as in " + first + "." + name);
      }
    }
    return able[0];
  }

  std::string bind_call(const AggregateFunction& function, const Syntax& call, MeasureNeeds& needs) {
    std::vector<const Syntax*> arguments;
    for (const std::vector<Syntax>* parts : {&call.operands, &call.order}) {
      for (const Syntax& part : *parts) arguments.push_back(&part);
    }
    const std::size_t fact = fact_for(arguments, call.filter);
    const std::set<std::optional<std::size_t>> tables =
        rows_.reading(arguments, fact).value_or(RowBinder::Reading{}).tables;
    const bool is_balance = function.name == "opening" || function.name == "closing";
    if (is_balance && call.operands.size() == 1 &&
        std::ranges::count(fields_, Field::Kind::kDimension, &Field::kind) > 0) {
      throw Error(call.name + " needs a key, or a total would depend on how a question groups; name what has a " +
                  "balance of its own, as in " + call.name + "(" + std::string(call.operands[0].source) + ", account)");
    }
    needs.facts.insert(fact);
    needs.reads_time |= function.ordered || function.timed;

    const RowUse in_filter{{fact}, option_, RowNeed::kIfKeyed, star_.facts.size() > 1};
    RowUse in_arguments = in_filter;
    if (tables.contains(std::nullopt)) in_arguments.need = RowNeed::kAlways;
    const std::optional<std::size_t> only_join = tables.size() == 1 ? *tables.begin() : std::nullopt;
    if (only_join && counts_repeats(function, call))
      return once_for_each_row(function, call, *only_join, in_filter, needs);
    return respelled(call, [&](const Syntax& node, const Syntax* parent) -> std::optional<std::string> {
      if (parent == nullptr || node.kind == Syntax::Kind::kOrderTerm) return std::nullopt;
      const bool is_filter = !call.filter.empty() && &node == call.filter.data();
      const bool is_number = parent == &call && !is_filter && function.argument == AggregateFunction::Argument::kNumber;
      RowUse use = is_filter ? in_filter : in_arguments;
      use.is_number = is_number;
      return row_sql(node, use, needs);
    });
  }

  // All the facts of one joined row give the same value, so any aggregate that picks one will do for the row.
  std::string once_for_each_row(const AggregateFunction& function, const Syntax& call, std::size_t join, RowUse use,
                                MeasureNeeds& needs) {
    if (function.timed) {
      throw Error(call.name + " would take a row of " + star_.joins[join].alias +
                  " once for each of its facts; make that table an input");
    }
    const std::string filter = call.filter.empty() ? "" : " FILTER (WHERE " + row_sql(call.filter[0], use, needs) + ")";
    const Syntax& value = call.operands[0];
    if (value.is(Syntax::Kind::kName, "*"))
      return call.name + "(DISTINCT " + rows_.joined_row(join, use) + ")" + filter;
    use.is_number = function.argument != AggregateFunction::Argument::kAnyValue;
    std::string made = call.name + "(max(" + row_sql(value, use, needs) + ")" + filter + " PER " +
                       rows_.joined_row(join, {use.facts, option_});
    for (const Syntax& other : std::span(call.operands).subspan(1)) made += ", " + std::string(other.source);
    return made + ")";
  }

  const Star& star_;
  const std::vector<Field>& fields_;
  RowBinder& rows_;
  const std::vector<ModelMeasure>& earlier_;
  std::string option_;
  std::vector<PerKey> keys_;  // of the PERs around the node at hand
};

}  // namespace

void MeasureNeeds::add(const MeasureNeeds& other) {
  for (const auto member :
       {&MeasureNeeds::measures, &MeasureNeeds::facts, &MeasureNeeds::grouped, &MeasureNeeds::lifted})
    (this->*member).insert((other.*member).begin(), (other.*member).end());
  types.insert(other.types.begin(), other.types.end());
  has_totals |= other.has_totals;
  reads_time |= other.reads_time;
}

std::vector<ModelMeasure> bind_measures(const Option* measures, const Star& star, const std::vector<Field>& fields,
                                        RowBinder& rows) {
  std::vector<ModelMeasure> all;
  if (measures == nullptr) return all;
  for (const auto& [name, formula] : measures->pairs()) {
    ModelMeasure measure{name, formula.text()};
    MeasureBinder binder(star, fields, rows, all, formula.name());
    with_syntax(formula, [&](const Syntax& syntax) {
      measure.bound = binder.bound(syntax, measure.needs);
      measure.may_fill = may_fill(syntax, all);
    });
    measure.needs.measures.insert(all.size());
    all.push_back(std::move(measure));
  }
  return all;
}

}  // namespace almanac::model
