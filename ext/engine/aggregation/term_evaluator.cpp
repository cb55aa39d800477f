#include "engine/aggregation/term_evaluator.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

PeriodRun run_around(PeriodList periods) { return {periods.front(), periods.back() + 1}; }

// Its position in the list, or the list's size.
std::size_t position_in(PeriodList periods, std::uint32_t period) {
  const bool has_no_gaps = periods.back() - periods.front() + 1 == periods.size();
  const auto position = has_no_gaps
                            ? std::size_t{period - periods.front()}
                            : static_cast<std::size_t>(std::ranges::lower_bound(periods, period) - periods.begin());
  return position < periods.size() && periods[position] == period ? position : periods.size();
}

}  // namespace

// The values of terms and formulas for a line, or for one key in it.
struct TermEvaluator::Frame {
  struct TermColumn {
    std::uint64_t start = 0;
    std::vector<Value> values = {};
  };

  explicit Frame(TermEvaluator& owner)
      : columns(owner.terms_.size() * owner.types_),
        evaluator(owner.set_, owner.context_, [this, &owner](const Term& term) {
          return owner.term_values(*this, static_cast<std::size_t>(&term - &owner.terms_[0]), type)[row];
        }) {}

  void start(PeriodList list) {
    periods = list;
    ++starts;
    bytes.clear();
  }
  void go_to(std::size_t its_row, std::size_t its_type, Row dimensions) {
    row = its_row;
    type = its_type;
    evaluator.start(dimensions);
  }

  PeriodList periods;
  std::uint64_t starts = 0;
  std::vector<TermColumn> columns;  // by term and type
  std::map<std::pair<NodeId, std::size_t>, TermColumn> formulas;
  Arena bytes;
  MeasureEvaluator evaluator;
  std::size_t row = 0;
  std::size_t type = 0;

  // For a key.
  std::vector<std::uint32_t> own_periods;
  std::vector<Value> counts;
};

TermEvaluator::TermEvaluator(const MeasureSet& set, CellFinder& cells, Timeline& timeline, std::size_t types,
                             ExecutionContext& context)
    : set_(set),
      terms_(set.terms()),
      cells_(cells),
      timeline_(timeline),
      types_(types),
      context_(context),
      combined_(set.calls().size()) {}

TermEvaluator::~TermEvaluator() = default;

TermEvaluator::Frame& TermEvaluator::frame_at(std::size_t depth) {
  if (depth == frames_.size()) frames_.push_back(std::make_unique<Frame>(*this));
  return *frames_[depth];
}

void TermEvaluator::start(Row dimensions, PeriodList periods) {
  dimensions_ = dimensions;
  ++starts_;
  keys_.clear();
  splits_.clear();
  frame_at(0).start(periods);
}

void TermEvaluator::forget_totals() {
  total_numbers_.clear();
  totals_.clear();
  total_periods_.clear();
  total_values_.clear();
  total_bytes_.clear();
}

Row TermEvaluator::values(const Measure& measure, std::size_t type) {
  Frame& frame = *frames_[0];
  if (measure.term) return term_values(frame, *measure.term, type);
  Frame::TermColumn& column = frame.formulas[{measure.formula, type}];
  if (column.start == frame.starts) return column.values;
  column.values.resize(frame.periods.size());
  for (std::size_t row = 0; row < frame.periods.size(); ++row) {
    context_.interrupts().poll();
    frame.go_to(row, type, dimensions_);
    column.values[row] = frame.bytes.keep(frame.evaluator.measure(measure));
  }
  column.start = frame.starts;
  return column.values;
}

void TermEvaluator::write(const std::vector<bool>& wanted, std::span<Value> out) {
  frames_[0]->go_to(0, 0, dimensions_);
  frames_[0]->evaluator.write(wanted, out);
}

Row TermEvaluator::term_values(Frame& frame, std::size_t number, std::size_t type) {
  Frame::TermColumn& column = frame.columns[number * types_ + type];
  if (column.start == frame.starts) return column.values;
  column.values.resize(frame.periods.size());
  const Term& term = terms_[number];
  if (term.kind == Term::Kind::kKey) {
    std::ranges::fill(column.values, key_named(term.key));
  } else if (term.context.lifted != 0 && is_worth_keeping(term)) {
    look_up(number, type, frame.periods, column.values);
  } else {
    compute(number, type, frame.periods, column.values, frame.bytes);
  }
  if (term.guard) {
    const Row counts = *term.guard == number ? Row(column.values) : term_values(frame, *term.guard, type);
    for (std::size_t row = 0; row < counts.size(); ++row) {
      if (!operations::is_true(counts[row])) column.values[row] = {};
    }
  }
  column.start = frame.starts;
  return column.values;
}

Value TermEvaluator::key_named(const std::string& name) {
  std::size_t depth = splits_.size() - 1;
  while (set_.splits()[splits_[depth]].name != name) --depth;
  return cells_.key_value(splits_[depth], keys_[depth]);
}

// To keep the totals of a few small states each would take more than it saves.
bool TermEvaluator::is_worth_keeping(const Term& term) {
  constexpr std::size_t kFewDetails = 4;
  constexpr std::size_t kFewParts = 32;
  const CellFinder::Lifted lifted = cells_.lift(term.context.lifted);
  if (!lifted.is_shared) return false;
  if (term.kind == Term::Kind::kPer || set_.calls()[term.call_number].function->holistic) return true;
  return keys_.empty() ? cells_.details(lifted.scope, term.call.input).size() > kFewDetails
                       : cells_of(term).size() > kFewParts;
}

void TermEvaluator::look_up(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out) {
  const Scope scope = cells_.lift(terms_[number].context.lifted).scope;
  total_name_.clear();
  Serializer name(total_name_);
  name.integer(static_cast<std::int64_t>(number * types_ + type)).integer(static_cast<std::int64_t>(scope.mask));
  name.integer(scope.group).bytes(timeline_.variant());
  for (const std::uint32_t key : keys_) name.integer(key);
  const KeyTable::Entry entry = total_numbers_.insert(total_name_);
  if (entry.is_new) {
    totals_.emplace_back();
    std::vector<std::uint32_t> all;
    find_periods(terms_[number], type, timeline_.periods(), all);
    std::vector<Value> values(all.size());
    if (!all.empty()) compute(number, type, all, values, total_bytes_);
    totals_[entry.id] = {total_periods_.size(), total_periods_.size() + all.size()};
    total_periods_.insert(total_periods_.end(), all.begin(), all.end());
    total_values_.insert(total_values_.end(), values.begin(), values.end());
  }
  const auto first = total_periods_.begin();
  auto next = first + static_cast<std::ptrdiff_t>(totals_[entry.id].from);
  const auto end = first + static_cast<std::ptrdiff_t>(totals_[entry.id].to);
  for (std::size_t row = 0; row < periods.size(); ++row) {
    if (next != end && *next < periods[row]) next = std::lower_bound(next, end, periods[row]);
    const bool has_value = next != end && *next == periods[row];
    out[row] = has_value ? total_values_[static_cast<std::size_t>(next++ - first)] : Value{};
  }
}

CellList TermEvaluator::cells_of(const Term& term) {
  return cells_.cells(term.context.lifted, term.call.input, splits_.empty() ? kNoSplit : splits_.back(), keys_);
}

// Adds those in which the term has cells, with a key or not.
void TermEvaluator::find_periods(const Term& term, std::size_t type, PeriodRun among, std::vector<std::uint32_t>& out) {
  for (const std::size_t count : term.counts) find_periods(terms_[count], type, among, out);
  if (term.kind != Term::Kind::kCall) return;
  const std::size_t known = out.size();
  timeline_.find_periods({type, term.time_context}, term.call.input, cells_of(term), among, out);
  merge_ascending(out, known);
}

void TermEvaluator::compute(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out,
                            Arena& arena) {
  if (terms_[number].kind == Term::Kind::kPer) return compute_per(number, type, periods, out, arena);
  compute_call(terms_[number], type, periods, out, arena);
}

void TermEvaluator::compute_call(const Term& term, std::size_t type, PeriodList periods, std::span<Value> out,
                                 Arena& arena) {
  const std::size_t call = term.call_number;
  Aggregation& aggregation = cells_.aggregation(term.call.input);
  AggregateStates& states = *aggregation.states(call);
  CellList cells = cells_of(term);
  if (cells.size() > 1 && !set_.calls()[call].has_parts()) {
    CombinedCells& last = combined_[call];
    if (last.start != starts_ || last.source.data() != cells.states.data() || last.source.size() != cells.size()) {
      last.cells = combine_buckets(cells, states, aggregation.count_states(call), last.room, context_.interrupts());
      last.source = cells.states;
      last.start = starts_;
    }
    cells = last.cells;
  }
  timeline_.evaluate(call, states, {type, term.time_context}, cells, periods, out, arena, context_.interrupts());
}

// In the order of their values where that matters.
std::vector<std::uint32_t> TermEvaluator::keys_of(const Term& per) {
  const std::size_t split = set_.calls()[terms_[per.counts[0]].call_number].split;
  std::vector<std::uint32_t> keys;
  for (std::size_t i = 0; i < per.counts.size(); ++i) {
    const std::size_t input = terms_[per.counts[i]].call.input;
    if (i > 0 && input == terms_[per.counts[i - 1]].call.input) continue;
    const std::span<const std::uint32_t> own = cells_.keys_in(per.context.lifted, input, split, keys_);
    keys.insert(keys.end(), own.begin(), own.end());
    merge_ascending(keys, keys.size() - own.size());
  }
  if (per.call.function->key != AggregateFunction::Key::kOrderBy) return keys;
  std::ranges::sort(keys, [&](std::uint32_t a, std::uint32_t b) {
    return compare(cells_.key_value(split, a), cells_.key_value(split, b), set_.splits()[split].collation) < 0;
  });
  return keys;
}

// Starts the frame on those in which the key at hand has a row. Only under FILTER can a part have none.
void TermEvaluator::find_periods_of_key(const Term& per, std::size_t type, PeriodList among, Frame& frame) {
  std::vector<std::uint32_t>& periods = frame.own_periods;
  periods.clear();
  for (const std::size_t number : per.counts) {
    const Term& count = terms_[number];
    const std::size_t known = periods.size();
    timeline_.find_periods({type, count.time_context}, count.call.input, cells_of(count), run_around(among), periods);
    const bool is_filtered = count.call_number != set_.splits()[splits_.back()].calls.at(count.call.input);
    if (is_filtered && periods.size() > known) {
      frame.counts.resize(periods.size() - known);
      compute_call(count, type, PeriodList(periods).subspan(known), frame.counts, frame.bytes);
    }
    std::size_t kept = known;
    for (std::size_t i = known; i < periods.size(); ++i) {
      const bool has_row = !is_filtered || operations::is_true(frame.counts[i - known]);
      if (has_row && position_in(among, periods[i]) < among.size()) periods[kept++] = periods[i];
    }
    periods.resize(kept);
    merge_ascending(periods, known);
  }
  frame.start(periods);
}

void TermEvaluator::compute_per(std::size_t number, std::size_t type, PeriodList periods, std::span<Value> out,
                                Arena& arena) {
  constexpr std::size_t kKeysAhead = 32;
  const Term& per = terms_[number];
  KeyAggregate& aggregate = key_aggregates_.try_emplace(number, per.call, set_.inputs()[0]).first->second;
  aggregate.start(static_cast<std::uint32_t>(periods.size()));
  const std::vector<std::uint32_t> keys = keys_of(per);
  splits_.push_back(set_.calls()[terms_[per.counts[0]].call_number].split);
  keys_.push_back(0);
  Frame& frame = frame_at(keys_.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i % kKeysAhead == 0 && i + 2 * kKeysAhead <= keys.size()) {
      cells_.prefetch(per.context.lifted, terms_[per.counts[0]].call.input, splits_.back(),
                      std::span(keys_).first(keys_.size() - 1), std::span(keys).subspan(i + kKeysAhead, kKeysAhead));
    }
    keys_.back() = keys[i];
    find_periods_of_key(per, type, periods, frame);
    for (std::size_t row = 0; row < frame.periods.size(); ++row) {
      context_.interrupts().poll();
      frame.go_to(row, type, dimensions_);
      const Value value = frame.evaluator.part(per.call.value);
      aggregate.add(static_cast<std::uint32_t>(position_in(periods, frame.periods[row])), value,
                    per.call.key ? frame.evaluator.part(*per.call.key) : Value{});
    }
  }
  keys_.pop_back();
  splits_.pop_back();

  std::ranges::fill(out, Value{});
  frame.own_periods.clear();
  find_periods(per, type, run_around(periods), frame.own_periods);
  for (const std::uint32_t period : frame.own_periods) {
    const std::size_t row = position_in(periods, period);
    if (row < periods.size()) out[row] = arena.keep(aggregate.result(static_cast<std::uint32_t>(row)));
  }
}

}  // namespace almanac
