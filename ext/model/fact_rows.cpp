#include "model/fact_rows.h"

#include <algorithm>
#include <utility>

#include "calendar/period_names.h"
#include "values/text.h"

namespace almanac::model {

RowLists RowLists::chosen(SelectionVector positions) const {
  const auto choose = [&](const std::vector<std::uint32_t>& list) {
    std::vector<std::uint32_t> kept(list.empty() ? 0 : positions.size());
    if (!kept.empty()) look_up(list, positions, kept);
    return kept;
  };
  RowLists made{choose(facts), {}, {}, {}, false};
  for (std::size_t i = 0; !times.empty() && i < positions.size(); ++i) made.times.push_back(times[positions[i]]);
  for (const std::vector<std::uint32_t>& list : found) made.found.push_back(choose(list));
  for (const auto& [tree, list] : nodes) made.nodes[tree] = choose(list);
  return made;
}

FactRows::FactRows(const ModelDefinition& model, std::size_t fact, const FieldTests& tests,
                   std::optional<Duration> clock, const Options& values, ExecutionContext& context)
    : model_(model),
      position_(fact),
      fact_(model.star.facts[fact]),
      table_(model.tables[fact]),
      tests_(tests),
      clock_(clock),
      values_(values),
      context_(context),
      is_wanted_(table_.columns.size()),
      joins_(model.star.joins.size()),
      vectors_(table_.columns.size()) {}

const Link& FactRows::link(std::size_t join) const {
  return *fact_.links[join];  // NOLINT(bugprone-unchecked-optional-access): the wide table names no other join
}

std::size_t FactRows::want_own(std::size_t column) {
  auto found = std::ranges::find(own_columns_, column);
  if (found == own_columns_.end()) found = own_columns_.insert(found, column);
  return static_cast<std::size_t>(found - own_columns_.begin());
}

void FactRows::want_times() {
  if (!reader_) reader_.emplace(model_, position_, values_, context_);
  if (table_.zone) want(*table_.zone);
  if (fact_.time) want_own(*fact_.time);
}

void FactRows::want_join(std::size_t join) {
  if (std::exchange(joins_[join].is_wanted, true)) return;
  for (const StarColumn key : link(join).keys) want_source(key);
  if (model_.star.joins[join].versions != ManyToOneJoin::Versions::kNone) want_times();
}

void FactRows::want_joined(std::size_t join, std::size_t column) {
  want_join(join);
  joins_[join].columns.insert(column);
}

void FactRows::want_source(StarColumn source) {
  if (source.join) return want_joined(*source.join, source.column);
  want_own(source.column);
}

void FactRows::want_field(std::size_t position) {
  const Field& field = model_.fields[position];
  if (field.kind == Field::Kind::kUnit) want_times();
  wants_row_ids_ |= field.kind == Field::Kind::kRowId;
  if (field.kind != Field::Kind::kTree) return;
  want_joined(field.join, field.key);
  want_joined(field.join, field.parent);
}

std::size_t FactRows::want_formula(NodeId node) {
  std::vector<std::size_t> columns = table_.formulas.columns_of(node);
  const bool goes_by_zone = table_.zone && table_.time && std::ranges::count(columns, *table_.time) > 0;
  if (goes_by_zone && std::ranges::count(columns, *table_.zone) == 0) columns.push_back(*table_.zone);
  for (const std::size_t column : columns) want(column);
  RowFormula& made = formulas_.emplace_back(RowFormula{node, columns, table_.formulas, Batch(columns.size())});
  made.formulas.times = fact_.times(values_);
  if (goes_by_zone) made.formulas.zone_column = table_.zone;
  made.evaluator = std::make_unique<RowEvaluator>(made.formulas, columns, 0, model_.schema, context_,
                                                  model_.parameters.values(context_));
  return formulas_.size() - 1;
}

void FactRows::want(std::size_t position) {
  using enum FactColumn::Kind;
  if (is_wanted_[position]) return;
  is_wanted_[position] = true;
  const FactColumn& column = table_.columns[position];
  if (column.kind == kCell) want_source(column.source);
  if (column.kind == kJoinedRow) want_join(column.source.join.value_or(0));
  if (column.kind == kFormula) formula_of_[position] = want_formula(column.node);
  if (column.kind == kField || column.kind == kUnderNode) want_field(column.field);
  if (column.kind == kUnderNode)
    node_tests_.try_emplace(position, context_.connection().db(), model_.fields[column.field].column,
                            column.conditions);
  if (column.kind != kMeets) return;
  if (const std::optional<std::size_t> tested = model_.column_of(position_, column.field)) want(*tested);
}

void FactRows::load_joins() {
  for (std::size_t join = 0; join < joins_.size(); ++join) {
    WantedJoin& each = joins_[join];
    if (!each.is_wanted) continue;
    each.loaded = std::make_shared<LoadedJoin>(
        model_, position_, join, std::vector<std::size_t>(each.columns.begin(), each.columns.end()), values_, context_);
  }
}

bool FactRows::can_lead() const {
  using enum FactColumn::Kind;
  for (std::size_t position = 0; position < is_wanted_.size(); ++position) {
    const FactColumn& column = table_.columns[position];
    if (is_wanted_[position] && (column.kind == kField || column.kind == kUnderNode || column.as_number)) return false;
  }
  return !fact_.holds_intervals && !(reader_ && (table_.zone || fact_.unit)) &&
         std::ranges::none_of(joins_, [](const WantedJoin& join) { return join.loaded && join.loaded->runs_sql(); });
}

void FactRows::follow(FactRows& leader) {
  is_quiet_ = true;
  if (reader_) reader_->keep_quiet();
  for (std::size_t join = 0; join < joins_.size(); ++join) joins_[join].loaded = leader.joins_[join].loaded;
  for (std::size_t i = 0; i < formulas_.size(); ++i) formulas_[i].evaluator->follow(*leader.formulas_[i].evaluator);
}

void FactRows::start(const Batch& batch) {
  batch_ = &batch;
  rows_before_ += static_cast<std::int64_t>(std::exchange(batch_size_, batch.size()));
  RowLists all;
  select_all(batch.size(), all.facts);
  all.found.resize(joins_.size());
  set_lists(std::move(all));
}

void FactRows::set_lists(RowLists lists) {
  lists_ = std::move(lists);
  ++version_;
}

void FactRows::keep(SelectionVector positions) {
  if (positions.size() < size()) set_lists(lists_.chosen(positions));
}

const Vector& FactRows::cells(StarColumn source) {
  if (!source.join && lists_.is_whole_batch) return batch_->vector(want_own(source.column));
  KeptVector& kept = cells_[{source.join, source.column}];
  if (kept.version == version_) return kept.vector;
  if (source.join) {
    joined(*source.join).gather(source.column, found(*source.join), kept.vector);
  } else {
    batch_->gather(want_own(source.column), lists_.facts, kept.vector);
  }
  kept.version = version_;
  return kept.vector;
}

const TimeFormat& FactRows::format_at(std::size_t position) {
  return reader_->format_in(table_.zone ? vector(*table_.zone).value(position) : Value{});
}

std::span<const FactTime> FactRows::times() {
  if (!fact_.time || !reader_) return lists_.times;
  if (std::exchange(times_version_, version_) == version_) return times_;
  reader_->read(cells({std::nullopt, *fact_.time}), table_.zone ? vector(*table_.zone).values() : Row(), times_);
  return times_;
}

const std::vector<std::uint32_t>& FactRows::found(std::size_t join) {
  if (!lists_.found[join].empty()) return lists_.found[join];
  std::vector<const Vector*> keys;
  for (const StarColumn key : link(join).keys) keys.push_back(&cells(key));
  const Join& table = model_.star.joins[join];
  std::vector<KeyDates> dates;
  if (table.versions != ManyToOneJoin::Versions::kNone) {
    // A date has no zone, so a fact that has one of its own goes by its day.
    const bool goes_by_day = table_.zone && joined(join).has_only_dates();
    const TimeFormat format = goes_by_day ? table.times(values_) : TimeFormat{};
    std::ranges::transform(times(), std::back_inserter(dates), [&](const FactTime& time) {
      const bool is_dated = !time.days.empty() && time.days.from != kLastDay;
      return goes_by_day && is_dated ? KeyDates::at(midnight(time.days.from, format)) : time.dates;
    });
  }

  std::vector<std::uint32_t> rows(size());
  joined(join).find(keys, dates, rows, joins_[join].memory);
  const auto several = joined(join).is_ambiguous() ? std::ranges::find(rows, kSeveralRows) : rows.end();
  if (several != rows.end()) {
    throw Error(table.alias + " has two rows for " + key_at(join, static_cast<std::size_t>(several - rows.begin())) +
                ", so a fact of " + fact_.alias +
                " would count twice; remove one, or tell them apart with on or where");
  }
  return lists_.found[join] = std::move(rows);
}

std::string FactRows::key_at(std::size_t join, std::size_t position) {
  const Join& table = model_.star.joins[join];
  std::vector<std::string> parts;
  for (std::size_t key = 0; key < link(join).keys.size(); ++key) {
    parts.push_back((*table.table)[link(join).own_keys[key]].name + " = " +
                    describe(cells(link(join).keys[key]).value(position)));
  }
  std::string key = parts.empty() ? "any fact" : almanac::join(parts);
  if (table.versions == ManyToOneJoin::Versions::kNone) return key;
  const DayWindow days = times()[position].days;
  if (days.empty()) return key + " with no time";
  return key + (days.from == kLastDay ? " with no end" : " on " + spell_day(days.from));
}

// Where the key comes from a table that has no row either, the fault lies there.
std::optional<std::string> FactRows::missing_row(std::size_t join, RowNeed need, std::size_t position) {
  const Join& table = model_.star.joins[join];
  if (table.is_optional || found(join)[position] != kNoRow) return std::nullopt;
  bool is_blank = false;
  for (const StarColumn key : link(join).keys) {
    if (key.join && found(*key.join)[position] == kNoRow) return missing_row(*key.join, need, position);
    is_blank |= cells(key).value(position).is_blank();
  }
  if (is_blank && need != RowNeed::kAlways) return std::nullopt;
  return table.alias + " has no row for " + key_at(join, position) + ", which an aggregate of " + fact_.alias +
         " needs; " + (is_blank ? "give that fact a key" : "add the row") + ", or give the join optional=true";
}

std::optional<std::string> FactRows::missing_row(std::size_t column, std::size_t position) {
  const FactColumn& read = table_.columns[column];
  if (read.need == RowNeed::kNever || !read.source.join) return std::nullopt;
  return missing_row(*read.source.join, read.need, position);
}

bool FactRows::has_missing_rows(std::size_t column) {
  const FactColumn& read = table_.columns[column];
  if (read.need == RowNeed::kNever || !read.source.join) return false;
  const std::vector<std::uint32_t>& rows = found(*read.source.join);
  for (auto row = rows.begin(); (row = std::find(row, rows.end(), kNoRow)) != rows.end(); ++row) {
    if (missing_row(column, static_cast<std::size_t>(row - rows.begin()))) return true;
  }
  return false;
}

RowEvaluator& FactRows::started(RowFormula& formula) {
  formula.operands.resize(size());
  for (std::size_t i = 0; i < formula.columns.size(); ++i)
    formula.operands.vector_to_fill(i).borrow(vector(formula.columns[i]));
  formula.evaluator->start(formula.operands);
  return *formula.evaluator;
}

void FactRows::select(std::size_t formula, std::vector<std::uint32_t>& positions) {
  RowEvaluator& evaluator = started(formulas_[formula]);
  if (!is_quiet_) return keep_meeting(evaluator, formulas_[formula].node, positions);
  if (!evaluator.select(formulas_[formula].node, positions)) throw NeedsItsTurn();
}

void FactRows::select(std::size_t position, FieldTest& test, std::vector<std::uint32_t>& positions) {
  const std::optional<std::size_t> column = model_.column_of(position_, position);
  const Field& field = model_.fields[position];
  if (!column) return positions.clear();
  if (field.kind != Field::Kind::kTree) return test.select(vector(*column), positions);
  const auto [entry, is_new] = rows_under_.try_emplace(&test);
  if (is_new) entry->second = joined(field.join).rows_under(field, test);
  keep_rows_if(positions, [&, &is_under = entry->second, &rows = found(field.join)](std::uint32_t at) {
    return rows[at] == kNoRow ? test.passes({}) : static_cast<bool>(is_under[rows[at]]);
  });
}

const Vector& FactRows::vector(std::size_t column) {
  const FactColumn& wanted = table_.columns[column];
  if (wanted.kind == FactColumn::Kind::kCell && !wanted.as_number) return cells(wanted.source);
  KeptVector& kept = vectors_[column];
  if (kept.version != version_) compute(column, kept);
  kept.version = version_;
  return kept.vector;
}

void FactRows::write_truths(std::span<const std::uint32_t> true_positions, Vector& out) const {
  const std::span<std::int64_t> truths = out.make_integers(size());
  std::ranges::fill(truths, 0);
  for (const std::uint32_t position : true_positions) truths[position] = 1;
}

void FactRows::compute(std::size_t position, KeptVector& out) {
  using enum FactColumn::Kind;
  const FactColumn& column = table_.columns[position];
  if (column.kind == kCell || column.kind == kJoinedRow) return compute_cells(column, out.vector);
  if (column.kind == kField) return compute_field(column.field, out.vector);
  if (column.kind == kTime) {
    return reader_ && fact_.holds_intervals ? reader_->name_periods({.length = clock_}, times(), out.vector)
                                            : write_nulls(size(), out.vector);
  }
  if (column.kind == kFormula) {
    RowEvaluator& evaluator = started(formulas_[formula_of_[position]]);
    if (const Vector* whole = evaluator.vector(column.node)) return out.vector.borrow(*whole);
    if (is_quiet_) throw NeedsItsTurn();
    out.bytes.clear();
    const std::span<Value> values = out.vector.make_tagged(size());
    for (std::size_t row = 0; row < size(); ++row) values[row] = out.bytes.keep(evaluator.value_at(row, column.node));
    return;
  }
  std::vector<std::uint32_t> positions;
  select_all(size(), positions);
  if (column.kind == kUnderNode) select(column.field, node_tests_.at(position), positions);
  if (const auto test = tests_.find(column.field); column.kind == kMeets && test != tests_.end()) {
    if (test->second) select(column.field, *test->second, positions);
    if (!test->second)
      keep_rows_if(positions, [all = times()](std::uint32_t at) { return !all.empty() && !all[at].days.empty(); });
  }
  if (const auto nodes = lists_.nodes.find(column.field); column.kind == kAtOwnNode && nodes != lists_.nodes.end()) {
    const std::vector<std::uint32_t>& own = found(model_.fields[column.field].join);
    keep_rows_if(positions, [&](std::uint32_t at) { return nodes->second[at] == own[at]; });
  }
  write_truths(positions, out.vector);
}

void FactRows::compute_cells(const FactColumn& column, Vector& out) {
  const std::size_t join = column.source.join.value_or(0);
  if (column.kind == FactColumn::Kind::kJoinedRow) {
    const std::vector<std::uint32_t>& rows = found(join);
    std::ranges::copy(rows, out.make_integers(size()).begin());
    if (std::ranges::count(rows, kNoRow) == 0) return;
    std::ranges::transform(rows, out.make_types().begin(),
                           [](std::uint32_t row) { return row == kNoRow ? Type::kNull : Type::kInteger; });
    return;
  }
  const NumberFormat& numbers = model_.star.joins[join].numbers;
  std::ranges::transform(cells(column.source).values(), out.make_tagged(size()).begin(), [&](Value cell) {
    return context_.diagnostics().number(cell, numbers, column.column.name, {});
  });
}

void FactRows::compute_field(std::size_t position, Vector& out) {
  const Field& field = model_.fields[position];
  if (field.kind == Field::Kind::kTree) {
    const auto nodes = lists_.nodes.find(position);
    joined(field.join).gather(field.key, nodes != lists_.nodes.end() ? nodes->second : found(field.join), out);
  } else if (field.kind == Field::Kind::kUnit && reader_) {
    reader_->name_periods(field.grain, times(), out);
  } else if (batch_->width() > own_columns_.size()) {
    out.gather(batch_->vector(own_columns_.size()), lists_.facts);
  } else {
    std::ranges::transform(lists_.facts, out.make_integers(size()).begin(),
                           [&](std::uint32_t row) { return rows_before_ + row + 1; });
  }
}

}  // namespace almanac::model
