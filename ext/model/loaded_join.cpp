#include "model/loaded_join.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "engine/columns/interval_columns.h"
#include "engine/scan/scan_layout.h"

namespace almanac::model {
namespace {

const Link& link_of(const Star& star, std::size_t fact, std::size_t join) {
  return *star.facts[fact].links[join];  // NOLINT(bugprone-unchecked-optional-access): no other join is asked for
}

std::vector<MatchRule> rules_of(const Star& star, std::size_t fact, std::size_t join) {
  const Link& link = link_of(star, fact, join);
  std::vector<MatchRule> rules;
  for (std::size_t key = 0; key < link.keys.size(); ++key)
    rules.emplace_back((*star.joins[join].table)[link.own_keys[key]], star.column_of(fact, link.keys[key]));
  return rules;
}

}  // namespace

void keep_meeting(RowEvaluator& evaluator, NodeId condition, std::vector<std::uint32_t>& rows) {
  if (!evaluator.select(condition, rows))
    keep_rows_if(rows, [&](std::uint32_t row) { return evaluator.test(row, condition).value_or(false); });
}

LoadedJoin::LoadedJoin(const ModelDefinition& model, std::size_t fact, std::size_t join,
                       std::vector<std::size_t> columns, const Options& values, ExecutionContext& context)
    : join_(model.star.joins[join]),
      context_(context),
      columns_(std::move(columns)),
      rows_(context.connection().db(), rules_of(model.star, fact, join), BlankKeys::kMatchNothing, join_.versions,
            columns_.size()) {
  load(model, link_of(model.star, fact, join).own_keys, values);
  rows_.finish(context.interrupts());
}

std::size_t LoadedJoin::position_of(std::size_t column) const {
  return static_cast<std::size_t>(std::ranges::find(columns_, column) - columns_.begin());
}

void LoadedJoin::load(const ModelDefinition& model, std::span<const std::size_t> keys, const Options& values) {
  using enum ManyToOneJoin::Versions;
  std::optional<IntervalColumns> interval;
  if (join_.versions == kIntervals) interval.emplace(join_.record, values, *join_.table);
  const TimeFormat times = join_.times(values);

  std::vector<std::size_t> naming(keys.begin(), keys.end());
  if (join_.time) naming.push_back(*join_.time);
  if (interval) std::ranges::copy(interval->columns(), std::back_inserter(naming));
  std::vector<std::size_t> read = columns_;
  if (join_.where) std::ranges::copy(join_.formulas.columns_of(*join_.where), std::back_inserter(read));
  const ScanLayout layout(*join_.table, read, naming);
  ScanRequest request = layout.scan();
  request.filtered = false;
  request.typed = true;
  RowFormulas formulas = join_.formulas;
  formulas.times = times;
  RowEvaluator where(formulas, request.columns, 0, model.schema, context_, model.parameters.values(context_));

  Diagnostics& diagnostics = context_.diagnostics();
  const auto interval_of = [&](Row row) -> std::optional<Interval> {
    if (interval) {
      const std::optional<Span> span = interval->read_valid(row, layout, diagnostics);
      has_only_dates_ &= !span || std::max(span->from.precision, span->to.precision) <= Precision::kDay;
      return span ? std::optional(span->interval()) : std::nullopt;
    }
    const std::size_t column = join_.time.value_or(0);
    const std::string& name = (*join_.table)[column].name;
    const Value cell = layout.cell(row, column);
    if (const std::optional<Time> time = diagnostics.time(cell, times, name, layout.key(row), Months::kAllowed)) {
      has_only_dates_ &= time->precision <= Precision::kDay;
      return Interval{time->instant};
    }
    if (is_blank_time(cell, times)) {
      diagnostics.warn(WarningKind::kBlankTime, name, cell, layout.key(row), [&] {
        return "a row of " + join_.alias + " with no time in column " + name + " is left out; give it one";
      });
    }
    return std::nullopt;
  };

  Batch kept(layout.width());
  std::vector<std::uint32_t> rows;
  std::vector<Value> row(layout.width());
  std::vector<Interval> intervals;
  context_.scan_batches(request, [&](const Batch& batch) {
    select_all(batch.size(), rows);
    if (join_.where) {
      where.start(batch);
      keep_meeting(where, *join_.where, rows);
    }
    intervals.clear();
    if (join_.versions != kNone) {
      keep_rows_if(rows, [&](std::uint32_t position) {
        batch.get(position, row);
        const std::optional<Interval> own = interval_of(row);
        if (own) intervals.push_back(*own);
        return own.has_value();
      });
    }
    if (rows.empty()) return;
    if (rows.size() < batch.size()) kept.gather(batch, rows);
    const auto vectors_of = [&, &source =
                                    rows.size() < batch.size() ? kept : batch](std::span<const std::size_t> columns) {
      std::vector<const Vector*> vectors;
      for (const std::size_t column : columns) vectors.push_back(&source.vector(layout.position(column)));
      return vectors;
    };
    rows_.add(rows.size(), vectors_of(keys), vectors_of(columns_), intervals);
  });
}

// A row whose parent is not in the table is a root.
const std::vector<std::uint32_t>& LoadedJoin::parents(const Field& tree) {
  if (const auto known = parents_.find(&tree); known != parents_.end()) return known->second;
  const Input& table = *join_.table;
  KeyMatcher keys(context_.connection().db(), {{table[tree.key], table[tree.parent]}}, BlankKeys::kMatchNothing);
  std::vector<std::uint32_t> row_of_key;
  for (std::uint32_t row = 0; row < size(); ++row) {
    const std::uint32_t key = keys.insert([&](std::size_t /*part*/) { return value(tree.key, row); });
    if (key == row_of_key.size()) {
      row_of_key.push_back(row);
    } else if (key != kNoKey) {
      row_of_key[key] = kSeveralRows;
    }
  }
  std::vector<std::uint32_t> above(size());
  for (std::uint32_t row = 0; row < size(); ++row) {
    const std::uint32_t key = keys.find([&](std::size_t /*part*/) { return value(tree.parent, row); });
    above[row] = key == kNoKey ? kNoRow : row_of_key[key];
    if (above[row] != kSeveralRows) continue;
    throw Error(join_.alias + " has two rows for " + table[tree.key].name + " = " + describe(value(tree.parent, row)) +
                ", so the rows below it would count twice; remove one");
  }
  require_no_cycle(tree, above);
  return parents_[&tree] = std::move(above);
}

void LoadedJoin::require_no_cycle(const Field& tree, const std::vector<std::uint32_t>& above) const {
  std::vector<std::uint32_t> reached_from(size(), kNoRow);
  for (std::uint32_t start = 0; start < size(); ++start) {
    std::uint32_t row = start;
    for (; row != kNoRow && reached_from[row] == kNoRow; row = above[row]) reached_from[row] = start;
    if (row == kNoRow || reached_from[row] != start) continue;
    const Input& table = *join_.table;
    throw Error("the tree " + tree.name() + " has a cycle: the row of " + join_.alias + " with " +
                table[tree.key].name + " = " + describe(value(tree.key, row)) + " lies above itself; correct its " +
                table[tree.parent].name);
  }
}

std::vector<bool> LoadedJoin::rows_under(const Field& tree, FieldTest& test) {
  const std::vector<std::uint32_t>& above = parents(tree);
  std::vector<bool> is_under(size());
  std::vector<bool> is_known(size());
  std::vector<std::uint32_t> path;
  for (std::uint32_t start = 0; start < size(); ++start) {
    for (std::uint32_t row = start; row != kNoRow && !is_known[row]; row = above[row]) path.push_back(row);
    for (; !path.empty(); path.pop_back()) {
      const std::uint32_t row = path.back();
      is_under[row] = test.passes(value(tree.key, row)) || (above[row] != kNoRow && is_under[above[row]]);
      is_known[row] = true;
    }
  }
  return is_under;
}

}  // namespace almanac::model
