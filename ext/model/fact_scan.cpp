#include "model/fact_scan.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/columns/interval_columns.h"
#include "engine/scan/batch_stage.h"
#include "engine/scan/scan_layout.h"
#include "model/value_options.h"
#include "model/window_ends.h"

namespace almanac::model {
namespace {

// A test remembers what has passed, so each thread has its own.
struct QuestionTests {
  FieldTests picks;
  FieldTests lifted;

  QuestionTests fresh() const {
    QuestionTests copy = *this;
    for (FieldTests* tests : {&copy.picks, &copy.lifted}) {
      for (auto& [field, test] : *tests) test = test ? std::make_shared<FieldTest>(test->fresh()) : nullptr;
    }
    return copy;
  }
  void absorb(const QuestionTests& other) const {
    for (const auto part : {&QuestionTests::picks, &QuestionTests::lifted}) {
      for (const auto& [field, test] : this->*part) {
        if (test) test->absorb(*(other.*part).at(field));
      }
    }
  }
  bool run_sql() const {
    const auto runs_sql = [](const auto& each) { return each.second && each.second->runs_sql(); };
    return std::ranges::any_of(picks, runs_sql) || std::ranges::any_of(lifted, runs_sql);
  }
};

class FactScan final : public BatchStage {
 public:
  FactScan(const SuppliedFacts& supplied, QuestionTests tests, const ScanRequest& request, ExecutionContext& context,
           const BatchSink& sink)
      : supplied_(supplied),
        model_(supplied.model),
        fact_(model_.star.facts[supplied.fact]),
        table_(model_.tables[supplied.fact]),
        tests_(std::move(tests)),
        request_(request),
        sieve_(request.sieve),
        context_(context),
        sink_(sink),
        values_(
            values_in(supplied.options, nullptr, [&](std::size_t position) { return context.parameter(position); })),
        rows_(model_, supplied.fact, tests_.lifted, supplied.clock, values_, context),
        out_(request.columns.size()) {
    want_columns();
  }

  void run() {
    rows_.load_joins();
    std::optional<Input> with_row_ids = numbered_input();
    ScanRequest own{with_row_ids ? *with_row_ids : *fact_.table, rows_.own_columns(), request_.ordered};
    own.filtered = false;
    own.typed = true;
    own.condition = request_.condition;
    if (with_row_ids) own.columns.push_back(fact_.table->size());
    if (rows_.wants_row_ids() && !with_row_ids) {
      own.ordered = true;  // and every row is read, since they are numbered as they come
      own.condition.clear();
    } else {
      if (sieve_position_) own.sieve = RowSieve{*sieve_position_, request_.sieve->sift};
      use_indexes(own);
    }
    if (rows_.can_lead() && !tests_.run_sql()) return scan_in_lanes(own);
    context_.scan_batches(own, [&](const Batch& batch) { add(batch); });
  }

  // Precondition: each fact gives at most one row.
  const Batch* pass(const Batch& batch) override {
    try {
      start(batch) && pick() ? fill() : out_.resize(0);
      return is_quiet_ && out_.size() > 0 && out_.check() != nullptr ? nullptr : &out_;
    } catch (const NeedsItsTurn&) {
      return nullptr;
    } catch (const Error&) {
      if (is_quiet_) return nullptr;
      throw;
    }
  }

 private:
  struct WantedFilter {
    std::size_t formula;
    bool is_of_input;  // does it read no other table, nor the time?
  };

  void scan_in_lanes(const ScanRequest& own) {
    std::deque<QuestionTests> copies;
    const auto make_quiet = [&] {
      auto lane = std::make_unique<FactScan>(supplied_, copies.emplace_back(tests_.fresh()), request_, context_, sink_);
      lane->is_quiet_ = true;
      lane->rows_.follow(rows_);
      return lane;
    };
    context_.scan_batches(own, through_stage(*this, make_quiet, sink_));
    for (const QuestionTests& copy : copies) tests_.absorb(copy);
  }

  // For the extent of a question's input, only the time counts.
  bool is_skipped(std::size_t column) const {
    return request_.for_extent && supplied_.periods && column != table_.time && column != table_.zone &&
           table_.columns[column].kind != FactColumn::Kind::kTime;
  }

  bool is_own(std::size_t column) const { return supplied_.cell_behind(column).has_value(); }

  void want_columns() {
    for (const std::size_t column : request_.columns) {
      if (!is_skipped(column)) rows_.want(column);
    }
    if (request_.sieve && is_own(request_.columns[request_.sieve->position]))
      sieve_position_ = rows_.want_own(table_.columns[request_.columns[request_.sieve->position]].source.column);
    for (const FactFilter& filter : table_.filters) {
      const bool is_of_input =
          std::ranges::all_of(table_.formulas.columns_of(filter.node), [&](std::size_t read) { return is_own(read); });
      if (!request_.for_extent || !filter.is_slicer) filters_.push_back({rows_.want_formula(filter.node), is_of_input});
    }
    if (fact_.holds_intervals) want_intervals();
    if (request_.for_extent) return;
    for (const auto& [field, test] : tests_.picks) {
      const std::size_t column = model_.column_of(supplied_.fact, field).value_or(0);
      rows_.want(column);
      picks_.emplace(is_own(column) ? picks_.begin() : picks_.end(), field, test.get());
      const StarColumn source = table_.columns[column].source;
      if (const Link* link = link_to_seek(column)) rows_.want_joined(source.join.value_or(0), link->own_keys[0]);
    }
    for (const std::size_t tree : supplied_.grouped_trees) {
      if (model_.column_of(supplied_.fact, tree)) trees_.push_back(tree);
    }
  }

  void want_intervals() {
    interval_.emplace(fact_.record, values_, *fact_.table);
    layout_.emplace(*fact_.table, std::span<const std::size_t>(), interval_->columns());
    for (const std::size_t column : layout_->scan().columns) bound_positions_.push_back(rows_.want_own(column));
    if (!request_.last_periods && !request_.for_extent)
      throw Error("the rows of " + fact_.alias + " are intervals, which count only on the days that a query asks for");
    rows_.want_times();
    ends_.emplace(request_.last_periods.value_or(std::vector<Instant>()), supplied_.clock, interval_->format(),
                  interval_->bounds() == Bounds::kClosed);
  }

  // The input with one more column, where it has rowids and they are wanted.
  std::optional<Input> numbered_input() const {
    const Input& input = *fact_.table;
    if (!rows_.wants_row_ids() || !input.origin() || input.origin()->type != "table") return std::nullopt;
    const catalog::TableOrder order = catalog::order_of(context_.connection().db(), *input.origin());
    if (!order.by_rowid || input.relation().input_order.empty()) return std::nullopt;
    InputState state = input.state();
    state.slots.push_back({.column = Column{"row_id", "INTEGER"}, .source_name = {}, .computed = true});
    state.relation.columns.push_back(state.relation.input_order);
    return Input(std::move(state));
  }

  // Where the column is of a table that is joined on one column of the input.
  const Link* link_to_seek(std::size_t column) const {
    const FactColumn& tested = table_.columns[column];
    if (tested.kind != FactColumn::Kind::kCell || !tested.source.join) return nullptr;
    const std::optional<Link>& link = fact_.links[*tested.source.join];
    return link && link->keys.size() == 1 && !link->keys[0].join ? &*link : nullptr;
  }

  // The keys of the joined rows that pass, where they are few and no other fact can pass.
  std::vector<Filter> filters_through_join(std::size_t column, const Link& link, FieldTest test) {
    constexpr std::size_t kMostKeys = 500;
    const StarColumn source = table_.columns[column].source;
    const std::size_t join = source.join.value_or(0);
    const MatchRule rule((*model_.star.joins[join].table)[link.own_keys[0]], (*fact_.table)[link.keys[0].column]);
    Filter filter{link.keys[0].column, Comparison::kIn, rule.collation, false, {}};
    const auto collect = [&] {
      const LoadedJoin& rows = rows_.joined(join);
      for (std::uint32_t row = 0; row < rows.size() && filter.values.size() <= kMostKeys; ++row) {
        if (!test.passes(rows.value(source.column, row))) continue;
        const Value key = rows.value(link.own_keys[0], row);
        filter.values.emplace_back(rule.conversion == Affinity::kNumeric ? with_numeric_affinity(key) : key);
      }
    };
    if (rule.conversion == Affinity::kText || test.passes({}) || !has_index(link.keys[0].column) ||
        !sqlite::problem_of(collect).empty() || filter.values.empty() || filter.values.size() > kMostKeys)
      return {};
    return {filter};
  }

  bool seeks(const std::string& condition) {
    return context_.statements()
        .access_path("SELECT 1 FROM " + fact_.table->relation().from + " WHERE " + condition)
        .seeks;
  }

  bool has_index(std::size_t column) { return seeks(fact_.table->relation().columns[column] + " = ?1"); }

  // Adds the conditions that an index serves. They may let too much through, and all rows are tested again.
  void use_indexes(ScanRequest& scan) {
    const Input& input = *fact_.table;
    std::vector<Filter> filters;
    for (const auto& [field, test] : picks_) {
      const std::size_t column = model_.column_of(supplied_.fact, field).value_or(0);
      const FactColumn& tested = table_.columns[column];
      if (is_own(column) && tested.column.affinity() == model_.fields[field].column.affinity())
        std::ranges::move(test->filters(tested.source.column), std::back_inserter(filters));
      if (field + 1 == model_.fields.size() && scan.input.size() > input.size())
        std::ranges::move(test->filters(input.size()), std::back_inserter(filters));
      if (const Link* link = link_to_seek(column))
        std::ranges::move(filters_through_join(column, *link, test->fresh()), std::back_inserter(filters));
    }
    std::vector<Value> values;
    for (const Filter& filter : filters) {
      std::vector<Value> more = values;
      const std::string term =
          input_condition(filter, scan.input[filter.column], scan.input.relation().columns[filter.column], more);
      if (term.empty() || !seeks(term)) continue;
      scan.condition = scan.condition.empty() ? term : "(" + scan.condition + ") AND " + term;
      values = std::move(more);
    }
    for (const Value value : values) scan.condition_values.emplace_back(value);
  }

  // False once no row is left.
  template <class Select>
  bool narrow(const Select& select) {
    select_all(rows_.size(), positions_);
    select();
    rows_.keep(positions_);
    return rows_.size() > 0;
  }

  bool apply_filters(bool of_input) {
    return std::ranges::all_of(filters_, [&](const WantedFilter& filter) {
      return filter.is_of_input != of_input || narrow([&] { rows_.select(filter.formula, positions_); });
    });
  }

  // This and pick() are false once no row is left.
  bool start(const Batch& batch) {
    rows_.start(batch);
    return (!sieve_position_ || narrow([&] { sieve_->sift(batch.vector(*sieve_position_), positions_); })) &&
           apply_filters(true);
  }

  void add(const Batch& batch) {
    if (batch.size() == 0 || !start(batch)) return;
    if (interval_) return add_intervals(batch);
    if (pick()) climb(0);
  }

  void add_intervals(const Batch& batch) {
    std::vector<const TimeFormat*> zones;
    for (std::size_t at = 0; at < rows_.size(); ++at) zones.push_back(&rows_.format_at(at));
    const RowLists all = rows_.lists();
    std::vector<std::uint32_t> positions;
    std::vector<FactTime> times;
    const auto flush = [&] {
      context_.interrupts().poll(positions.size());
      RowLists copies = all.chosen(std::exchange(positions, {}));
      copies.times = std::exchange(times, {});
      rows_.set_lists(std::move(copies));
      if (pick()) climb(0);
    };
    std::vector<Value> row(bound_positions_.size());
    for (std::uint32_t at = 0; at < all.facts.size(); ++at) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = batch.vector(bound_positions_[i]).value(all.facts[at]);
      const std::optional<Span> span = interval_->read_valid(row, *layout_, context_.diagnostics());
      if (!span) continue;
      const std::vector<FactTime> bounds =
          request_.for_extent ? ends_->bounds_of(*span, *zones[at]) : std::vector<FactTime>();
      for (const FactTime& time : request_.for_extent ? bounds : ends_->within(*span, *zones[at])) {
        positions.push_back(at);
        times.push_back(time);
        if (positions.size() == Batch::kRows) flush();
      }
    }
    if (!positions.empty()) flush();
  }

  bool pick() {
    return apply_filters(false) && std::ranges::all_of(picks_, [&](const std::pair<std::size_t, FieldTest*>& each) {
             return narrow([&] { rows_.select(each.first, *each.second, positions_); });
           });
  }

  // Gives each fact a copy for each node above it, in the trees from this one on.
  void climb(std::size_t tree) {
    if (tree == trees_.size()) {
      fill();
      return sink_(out_);
    }
    const Field& field = model_.fields[trees_[tree]];
    const std::vector<std::uint32_t>& above = rows_.joined(field.join).parents(field);
    rows_.found(field.join);
    const RowLists all = rows_.lists();
    std::vector<std::uint32_t> positions;
    std::vector<std::uint32_t> nodes;
    const auto flush = [&] {
      context_.interrupts().poll();
      RowLists copies = all.chosen(std::exchange(positions, {}));
      copies.nodes[trees_[tree]] = std::exchange(nodes, {});
      rows_.set_lists(std::move(copies));
      climb(tree + 1);
    };
    for (std::uint32_t at = 0; at < all.facts.size(); ++at) {
      std::uint32_t node = all.found[field.join][at];
      do {
        positions.push_back(at);
        nodes.push_back(node);
        if (positions.size() == Batch::kRows) flush();
      } while (node != kNoRow && (node = above[node]) != kNoRow);
    }
    if (!positions.empty()) flush();
  }

  // A row that a join has not found is an error only once an aggregate reads it, as a FILTER or a CASE may not.
  void fill() {
    out_.resize(rows_.size());
    bool has_missing_rows = false;
    for (std::size_t i = 0; i < out_.width(); ++i) {
      const std::size_t column = request_.columns[i];
      if (is_skipped(column)) {
        write_nulls(rows_.size(), out_.vector_to_fill(i));
        continue;
      }
      out_.vector_to_fill(i).borrow(rows_.vector(column));
      has_missing_rows = has_missing_rows || rows_.has_missing_rows(column);
    }
    out_.set_check(has_missing_rows ? &check_ : nullptr);
  }

  const SuppliedFacts& supplied_;
  const ModelDefinition& model_;
  const Fact& fact_;
  const FactTable& table_;
  QuestionTests tests_;
  const ScanRequest& request_;
  std::optional<RowSieve> sieve_;
  ExecutionContext& context_;
  const BatchSink& sink_;

  bool is_quiet_ = false;
  Options values_;
  FactRows rows_;
  std::optional<std::size_t> sieve_position_;
  std::vector<WantedFilter> filters_;
  std::vector<std::pair<std::size_t, FieldTest*>> picks_;  // by field, those that need no join first
  std::vector<std::size_t> trees_;
  std::optional<IntervalColumns> interval_;
  std::optional<ScanLayout> layout_;
  std::vector<std::size_t> bound_positions_;
  std::optional<WindowEnds> ends_;

  std::vector<std::uint32_t> positions_;
  Batch out_;
  Batch::CellCheck check_ = [this](std::size_t position, std::size_t row) {
    if (const std::optional<std::string> problem = rows_.missing_row(request_.columns[position], row))
      throw Error(*problem);
  };
};

}  // namespace

SuppliedFacts::SuppliedFacts(const ModelDefinition& its_model, std::size_t its_fact)
    : model(its_model), fact(its_fact) {
  const std::vector<FactFilter>& filters = model.tables[fact].filters;
  holds_intervals = model.star.facts[fact].holds_intervals;
  drops_rows = !std::ranges::all_of(filters, &FactFilter::is_slicer);
  has_slicers = std::ranges::any_of(filters, &FactFilter::is_slicer);
  parameters = model.parameters.size();
}

std::optional<InputColumn> SuppliedFacts::cell_behind(std::size_t column) const {
  const FactColumn& shown = model.tables[fact].columns[column];
  if (shown.kind != FactColumn::Kind::kCell || shown.source.join) return std::nullopt;
  return InputColumn{model.star.facts[fact].table, shown.source.column};
}

void SuppliedFacts::scan(const ScanRequest& request, ExecutionContext& context, const BatchSink& sink) const {
  if (request.for_extent ? model.star.facts[fact].is_timed() && reads_time : is_read)
    FactScan(*this, {picks, lifted}, request, context, sink).run();
}

}  // namespace almanac::model
