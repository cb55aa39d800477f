#include "lookup/loaded_source.h"

#include <algorithm>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

std::vector<std::size_t> compared_columns(const LookupSource& source) {
  std::vector<std::size_t> columns;
  for (const LookupComparison& key : source.keys) columns.push_back(key.column);
  for (const LookupAxis& axis : source.axes) columns.insert(columns.end(), {axis.low, axis.high});
  for (const LookupComparison& literal : source.literals) columns.push_back(literal.column);
  return columns;
}

ScanLayout layout_of(const LookupDefinition& definition, std::size_t index, const std::vector<bool>& wanted) {
  const LookupSource& source = definition.sources[index];
  std::vector<std::size_t> kept;
  std::vector<std::size_t> naming;
  const auto name = [&](const std::vector<std::size_t>& more) {
    naming.insert(naming.end(), more.begin(), more.end());
  };
  for (const LookupComparison& key : source.keys) name({key.column});
  if (source.interval) name(source.interval->columns());
  name(compared_columns(source));
  if (source.current) name({*source.current});
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Lookup& lookup = definition.lookups[i];
    if (!wanted[i] || lookup.source != index) continue;
    kept.push_back(lookup.column);
    if (lookup.take == Lookup::Take::kTop) name(columns_of(lookup.order));
  }
  return {source.table, kept, naming};
}

std::vector<MatchRule> rules_of(const LookupSource& source, const LookupOperands& operands) {
  std::vector<MatchRule> rules;
  rules.reserve(source.keys.size());
  for (const LookupComparison& key : source.keys) rules.emplace_back(source.table[key.column], operands[*key.operand]);
  return rules;
}

// A lookup that picks a row takes the least of its matches' ranks.
const AggregateFunction& function_of(const Lookup& lookup) {
  if (lookup.picks_a_row()) return *find_aggregate("least_number");
  if (lookup.take == Lookup::Take::kCount) return *find_aggregate("count");
  return *find_aggregate(lookup.take == Lookup::Take::kSum ? "sum" : "avg");
}

bool holds(Comparison comparison, int order) {
  using enum Comparison;
  if (order == 0) return comparison == kEqual || comparison == kLessOrEqual || comparison == kGreaterOrEqual;
  if (order < 0) return comparison == kNotEqual || comparison == kLessOrEqual || comparison == kLess;
  return comparison == kNotEqual || comparison == kGreaterOrEqual || comparison == kGreater;
}

// Such as 'n/a', which would sort above every number. The word infinity is meant to.
bool is_word(Value value) {
  return value.is_text() && std::ranges::none_of(value.bytes(), is_digit) && !infinite_time(value);
}

std::optional<bool> flag_in(Value cell) {
  const ParsedNumber parsed = parse_number(cell, {});
  if (parsed.outcome == Outcome::kOk) return parsed.number.number() != 0;
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return cell.is_text() && std::ranges::any_of(words, [&](auto word) { return same_name(trim(cell.bytes()), word); });
  };
  if (is_among({"true", "t", "yes", "y"})) return true;
  return is_among({"false", "f", "no", "n"}) ? std::optional(false) : std::nullopt;
}

}  // namespace

LoadedSource::LoadedSource(const LookupDefinition& definition, std::size_t source, const std::vector<bool>& wanted,
                           ExecutionContext& context)
    : source_(definition.sources[source]),
      context_(context),
      layout_(layout_of(definition, source, wanted)),
      matcher_(context.connection().db(), rules_of(source_, definition.operands), BlankKeys::kMatchNothing),
      as_text_(context.connection().db(), "TEXT"),
      wanted_(wanted.size()),
      probe_width_(source_.axes.size() + (source_.valid_on ? 1 : 0)),
      cells_(layout_.kept_width()) {
  const Input& table = source_.table;
  if (!source_.problem.empty() && !table.missing()) throw Error(source_.problem);
  table.collations(compared_columns(source_));  // refuses an application's own
  for (const LookupAxis& axis : source_.axes) {
    std::optional<MatchRule> rule;
    if (axis.rule.is_inequality()) rule.emplace(table[axis.low], definition.operands[axis.floor]);
    axes_.push_back({Scale(axis.rule), Compared{definition.term(source_, table[axis.low], axis.low), rule},
                     Compared{definition.term(source_, table[axis.high], axis.high), rule},
                     Compared{definition.term(source_, definition.operands[axis.floor], axis.floor), rule},
                     Compared{definition.term(source_, definition.operands[axis.ceiling], axis.ceiling), rule}});
  }
  for (const LookupComparison& comparison : source_.literals) {
    Compared compared{definition.term(source_, table[comparison.column], comparison.column), std::nullopt};
    if (comparison.comparison == Comparison::kEqual || comparison.comparison == Comparison::kNotEqual) {
      compared.rule.emplace(table[comparison.column], Column{.expression = true});
    }
    const Value literal = comparison.literal.get();
    // An untyped column may have been imported, and hold its numbers as text.
    if (compared.rule && literal.is_number() && table[comparison.column].affinity() == Affinity::kNone) {
      compared.rule->conversion = Affinity::kNumeric;
    }
    LiteralTest& added = literals_.emplace_back(LiteralTest{comparison, compared, compared});
    added.written.term.name = describe(literal);
    added.value.assign(literal.is_blank() ? literal : comparable(literal, added.written));
  }
  ScanRequest scan = layout_.scan();
  scan.filtered = source_.takes_filters;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Lookup& lookup = definition.lookups[i];
    if (!wanted[i] || lookup.source != source) continue;
    table.collations(columns_of(lookup.order));
    wanted_[i].emplace(WantedLookup{lookup, RowOrder(lookup.order)});
    scan.ordered |= lookup.picks_a_row();
  }

  std::vector<std::uint32_t> keys;
  std::vector<MatchAxis> axes(1);
  load(scan, keys, axes[0]);
  for (const LiteralTest& literal : literals_) require_alike(literal.compared, literal.written);
  if (!source_.valid_on) axes.clear();
  for (ScaledAxis& axis : axes_) axes.push_back(axis.scale.finish(keys, context.interrupts()));
  index_.emplace(std::move(keys), std::move(axes), context.interrupts());
  for (std::optional<WantedLookup>& one : wanted_) {
    if (one) start_aggregate(*one);
  }
}

// A date is placed by its microseconds, which would put it after any 20240305.
void LoadedSource::require_alike(const Compared& left, const Compared& right) const {
  for (const auto& [side, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
    if (side->word.get().is_null() || !(other->has_numbers || other->has_dates) || !context_.diagnostics().rejects())
      continue;
    throw Error("on: " + side->term.name + " holds " + describe(side->word.get()) +
                ", which is neither above nor below " + other->term.name +
                "; list it in missing_values if it stands for no value, or write infinity for an open end");
  }
  if (!(left.has_numbers && right.has_dates) && !(left.has_dates && right.has_numbers)) return;
  throw Error(
      "on: comparing " + left.term.name + " with " + right.term.name +
      " sets a number against a date; set time_format if the number counts time, or convert it with almanac_time()");
}

// NULL for a blank.
Value LoadedSource::comparable(Value cell, Compared& compared) {
  if (cell.is_blank()) return {};
  if (compared.rule) return converted(cell, *compared.rule, as_text_);
  const Value value = sort_value(cell, compared.term);
  if (value.is_number()) {
    const bool is_date = cell.is_text() && compared.term.times.encoding == TimeEncoding::kText &&
                         parse_number(cell, compared.term.numbers).outcome != Outcome::kOk;
    (is_date ? compared.has_dates : compared.has_numbers) = true;
  } else if (compared.word.get().is_null() && is_word(value)) {
    compared.word.assign(value);
  }
  return value;
}

// Only a literal that is blank itself, as in note <> '', is compared with blank text.
bool LoadedSource::meets(Row row, LiteralTest& literal) {
  Value cell = layout_.cell(row, literal.comparison.column);
  if (const std::optional<bool> flag = literal.comparison.is_flag ? flag_in(cell) : std::nullopt)
    cell = Value::of_integer(*flag ? 1 : 0);
  const Value value = literal.comparison.literal.get().is_blank() ? cell : comparable(cell, literal.compared);
  return !value.is_null() && !literal.value.get().is_null() &&
         holds(literal.comparison.comparison, compare(value, literal.value.get(), literal.compared.term.collation));
}

bool LoadedSource::is_current(Row row) const {
  const Value cell = layout_.cell(row, *source_.current);
  const std::optional<bool> flag = flag_in(cell);
  if (!flag && parse_number(cell, {}).outcome != Outcome::kBlank) {
    context_.diagnostics().unreadable(cell, "true or false", source_.table[*source_.current].name, layout_.key(row),
                                      "write 1, true or yes, or compare it in `on` instead");
  }
  return flag.value_or(false);
}

// Or only their kept columns, so that the others need not be spelled out.
bool LoadedSource::reads_whole_rows() const {
  const auto reads_more = [](const std::optional<WantedLookup>& wanted) {
    return wanted && (!wanted->lookup.order.empty() || !wanted->lookup.picks_a_row());
  };
  return source_.current || !literals_.empty() || !axes_.empty() || std::ranges::any_of(wanted_, reads_more);
}

void LoadedSource::load(const ScanRequest& scan, std::vector<std::uint32_t>& keys, MatchAxis& validity) {
  std::optional<IntervalColumns::SpanReader> spans;
  if (source_.interval) spans.emplace(*source_.interval, layout_, context_.diagnostics());
  std::vector<Value> row(reads_whole_rows() ? layout_.width() : layout_.kept_width());
  context_.scan_batches(scan, [&](const Batch& batch) {
    if (spans) spans->start(batch);
    for (std::size_t at = 0; at < batch.size(); ++at) {
      batch.get(at, row);
      if (source_.current && !is_current(row)) continue;
      if (!std::ranges::all_of(literals_, [&](LiteralTest& literal) { return meets(row, literal); })) continue;
      const std::uint32_t key = matcher_.insert(
          [&](std::size_t i) { return batch.vector(layout_.position(source_.keys[i].column)).value(at); });
      if (key == kNoKey) continue;
      if (spans) {
        const std::optional<Span> span = spans->read_valid(at);
        if (!span) continue;
        append_per_row(validity.rows, span->interval());
      }
      append_per_row(keys, add(row, key));
    }
  });
}

std::uint32_t LoadedSource::add(Row row, std::uint32_t key) {
  for (ScaledAxis& axis : axes_) {
    const auto side = [&](Compared& compared) { return comparable(layout_.cell(row, compared.term.column), compared); };
    const Value low = side(axis.low);
    const Value high = axis.high.term.column == axis.low.term.column ? low : side(axis.high);
    if (low.is_null() || high.is_null()) key = kNoKey;
    axis.scale.add(low, high);
  }
  rows_.add(layout_.kept(row));
  for (std::optional<WantedLookup>& wanted : wanted_) {
    if (wanted) add_value(row, *wanted);
  }
  return key;
}

void LoadedSource::add_value(Row row, WantedLookup& wanted) {
  const Lookup& lookup = wanted.lookup;
  wanted.order.add([&](std::size_t column) { return layout_.cell(row, column); });
  if (lookup.take == Lookup::Take::kTop) return;
  const Value cell = layout_.cell(row, lookup.column);
  if (lookup.take == Lookup::Take::kSum || lookup.take == Lookup::Take::kAverage) {
    wanted.values.push_back(
        context_.diagnostics().number(cell, source_.numbers, source_.table[lookup.column].name, layout_.key(row)));
  } else {
    wanted.values.push_back(cell.is_blank() || is_missing(cell, source_.numbers) ? Value{} : Value::of_integer(1));
  }
}

// Text sorts above every number, so a placeholder such as 'n/a' would be the maximum.
void LoadedSource::put_text_last(WantedLookup& wanted) {
  const SortTerm& term = wanted.lookup.order[0];
  const auto place_of = [&](std::uint32_t row) {
    rows_.get(row, cells_);
    return sort_value(layout_.cell(cells_, term.column), term);
  };
  const auto text_end = std::ranges::partition_point(wanted.sorted, [&](std::uint32_t row) {
    const Value place = place_of(row);
    return !place.is_number() && !place.is_null();
  });
  const auto text = std::stable_partition(wanted.sorted.begin(), text_end,
                                          [&](std::uint32_t row) { return infinite_time(place_of(row)).has_value(); });
  std::rotate(text, text_end, wanted.sorted.end());
}

void LoadedSource::start_aggregate(WantedLookup& wanted) {
  const Lookup& lookup = wanted.lookup;
  if (!lookup.order.empty()) {
    wanted.sorted = wanted.order.sorted(context_.interrupts());
    if (lookup.take == Lookup::Take::kMax) put_text_last(wanted);
    wanted.order = RowOrder({});
    wanted.values.resize(wanted.sorted.size(), Value::of_integer(1));
    for (std::uint32_t rank = 0; rank < wanted.sorted.size(); ++rank) {
      if (Value& value = wanted.values[wanted.sorted[rank]]; !value.is_null()) value = Value::of_integer(rank);
    }
  }
  wanted.aggregate.emplace(function_of(lookup), AggregateSettings{.label = source_.table[lookup.column].name},
                           std::move(wanted.values), context_.interrupts());
}

void LoadedSource::prepare(std::span<const Row> rows, std::span<const KeyDates> dates,
                           std::span<const std::size_t> positions) {
  firsts_.clear();
  probes_.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::uint32_t key = matcher_.find([&](std::size_t k) { return rows[i][positions[*source_.keys[k].operand]]; });
    if (source_.valid_on) probes_.push_back(dates[i].as_probe());
    for (ScaledAxis& axis : axes_) {
      const auto side = [&](Compared& compared) {
        return comparable(rows[i][positions[compared.term.column]], compared);
      };
      const Value floor = side(axis.floor);
      const Value ceiling = axis.ceiling.term.column == axis.floor.term.column ? floor : side(axis.ceiling);
      if (floor.is_null() || ceiling.is_null()) key = kNoKey;
      probes_.push_back(axis.scale.probe(floor, ceiling));
    }
    firsts_.push_back({key, probe_width_ == 0 ? Interval{} : probes_[i * probe_width_]});
  }
  for (const ScaledAxis& axis : axes_) {
    const AxisRule& rule = axis.scale.rule();
    require_alike(axis.low, rule.probes_are_points ? axis.floor : axis.ceiling);
    require_alike(rule.rows_are_points ? axis.low : axis.high, axis.floor);
  }
  index_->index().look_ahead(firsts_, ahead_);
  for (const std::uint32_t row : ahead_) rows_.prefetch(row);
}

bool LoadedSource::runs_sql() const {
  const auto casts = [](const ScaledAxis& axis) {
    return axis.low.rule && axis.low.rule->conversion == Affinity::kText;
  };
  return matcher_.runs_sql() || std::ranges::any_of(axes_, casts);
}

Value LoadedSource::value(std::size_t lookup, std::size_t row) {
  return value(lookup, firsts_[row].key, std::span(probes_).subspan(row * probe_width_, probe_width_));
}

Value LoadedSource::value(std::size_t lookup, std::uint32_t key, std::span<const Interval> probes) {
  WantedLookup& wanted = *wanted_[lookup];
  const Value found = index_->aggregate(key, probes, *wanted.aggregate);
  if (found.is_null() || !wanted.lookup.picks_a_row()) return found;
  const auto rank = static_cast<std::uint32_t>(found.integer());
  rows_.get(wanted.sorted.empty() ? rank : wanted.sorted[rank], cells_);
  return layout_.cell(cells_, wanted.lookup.column);
}

}  // namespace almanac
