#include "engine/vtab/results.h"

#include <algorithm>
#include <utility>

#include "engine/vtab/read_ahead.h"
#include "engine/vtab/running_statements.h"
#include "engine/vtab/sorting_operator.h"
#include "engine/vtab/zoom.h"

namespace almanac {
namespace {

ReadRequest read_request(const Operator& definition, const Selection& first, bool by_position) {
  const Schema& schema = definition.schema();
  ReadRequest request{.arguments = first.arguments,
                      .parameters = first.parameters,
                      .view_order = by_position ? ViewOrder::kKept : ViewOrder::kWatched};
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const bool in_key = std::ranges::count(schema.key, column) > 0;
    request.named.push_back(first.names(schema, column));
    request.used.push_back(request.named.back() || in_key || definition.settings().trace_after > 0);
  }
  return request;
}

bool is_on_zoomed_column(const FilteringOperator* filtering, const Filter& filter) {
  return dynamic_cast<const ZoomingOperator*>(filtering) != nullptr && filtering->takes_filters_on(filter.column);
}

}  // namespace

void add_exactly(KeyBuilder& key, Value value) {
  key.add(value);
  if (value.is_real()) key.add(Value::of_blob({}));
}

Results::Results(std::shared_ptr<Operator> definition, const Schema& declared, const Selection& first, bool names_rowid)
    : definition_(std::move(definition)),
      declared_(declared),
      versioned_(dynamic_cast<const VersionedOperator*>(definition_.get())),
      filtering_(dynamic_cast<const FilteringOperator*>(definition_.get())),
      by_position_(names_rowid && !declared.own_rowid),
      by_own_rowid_(names_rowid && declared.own_rowid),
      context_(*definition_, read_request(*definition_, first, by_position_),
               definition_->storage() == nullptr || definition_->storage()->computes_when_read()),
      interrupts_(definition_->connection().db()),
      row_(declared.row_width()) {
  Nesting::expand(definition_->connection(), definition_->inputs().size());
  const Schema& schema = definition_->schema();
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    if (schema.key.empty() ? context_.named(column) : std::ranges::count(schema.key, column) > 0)
      identifying_.push_back(column);
    if (definition_->settings().trace_after > 0) traced_.push_back(schema.columns[column].name);
  }
  for (std::size_t extra = schema.columns.size(); extra < row_.size(); ++extra) identifying_.push_back(extra);
  if (by_position_ && dynamic_cast<const ZoomingOperator*>(filtering_) != nullptr) zoomed_positions_.emplace();
}

bool Results::may_probe() {
  if (!may_probe_) may_probe_ = !may_feed_on_own_output(*definition_);
  return *may_probe_;
}

bool Results::takes(const Filter& filter) const {
  const Column& column = definition_->schema().columns[filter.column];
  const Column& declared = declared_.columns[filter.column];
  if (column.type != declared.type || column.collation != declared.collation) return false;
  if (context_.withholds_filters_on(filter.column)) return false;
  if (filter.comparison == Comparison::kNotEqual) return false;  // its collation is misreported
  if (column.null_in_totals && filter.asks_for_null()) return false;
  return !column.filters.empty() || (filtering_ != nullptr && filtering_->takes_filters_on(filter.column));
}

// A literal's filter holds for the whole statement, except in the branches of an OR on valid_on.
bool Results::needs_other_rows(const Filter& filter, const Selection& selection) {
  const Schema& schema = definition_->schema();
  if (by_position_ || (schema.merges_labels && !schema.columns[filter.column].filters.empty())) return true;
  return (!filter.constant || !selection.times.empty()) && !may_probe();
}

void Results::choose_filters(const Selection& selection, Passing passing) {
  passed_.clear();
  key_.clear();
  withholds_ = false;
  for (const Filter& filter : selection.filters) {
    const bool is_zoom = is_on_zoomed_column(filtering_, filter);
    if (is_zoom && zooms(filter)) pass(filter);
    if (is_zoom || !takes(filter)) continue;
    const bool is_key = is_equality(filter.comparison) && !definition_->schema().columns[filter.column].filters.empty();
    // Ranges that vary would overlap, and be computed many times over.
    const bool may_vary = isolates_ ? is_key : parts_.empty() || is_equality(filter.comparison);
    const bool passes = needs_other_rows(filter, selection)
                            ? is_key && passing == Passing::kAllKeys
                            : filter.constant || (passing != Passing::kConstant && may_vary);
    if (passes) pass(filter);
    withholds_ |= is_key && !passes;
  }
}

void Results::pass(const Filter& filter) {
  const Schema& schema = definition_->schema();
  Filter& passed = passed_.emplace_back(filter);
  if (schema.merges_labels && !schema.columns[filter.column].filters.empty() &&
      std::ranges::any_of(filter.values, &Value::is_text, &OwnedValue::get))
    passed.collation = Collation::kLabel;
  for (const std::size_t n : {filter.column, static_cast<std::size_t>(filter.comparison),
                              static_cast<std::size_t>(filter.collation), filter.values.size()}) {
    key_.add(Value::of_integer(static_cast<std::int64_t>(n)));
  }
  for (const OwnedValue& value : filter.values) add_exactly(key_, value.get());
}

Results::Part* Results::known_part() {
  const std::optional<std::uint32_t> id = part_keys_.find(key_.bytes());
  return id ? &parts_[*id] : nullptr;
}

Probing Results::choose_probing() const {
  constexpr std::size_t kKeysByScan = 4;
  if (isolates_) return parts_.size() + raised_keys_.size() < kKeysByScan ? Probing::kByScan : Probing::kBySpool;
  // A list or a parameter is nearly always the same for the whole statement, so it is worth a scan.
  const bool varies = std::ranges::any_of(passed_, [&](const Filter& filter) {
    return !filter.constant && ((filter.comparison != Comparison::kIn && !filter.bound) || !parts_.empty());
  });
  return varies ? Probing::kByIndex : Probing::kByScan;
}

std::unique_ptr<RowStream> Results::open(Pushdown pushdown, const Selection& selection) {
  std::vector<Filter> comparisons = noted_;
  if (!comparisons.empty()) comparisons.insert(comparisons.end(), selection.filters.begin(), selection.filters.end());
  std::unique_ptr<RowStream> stream = context_.run(pushdown, comparisons.empty() ? selection.filters : comparisons);
  std::ranges::fill(row_, Value{});
  const ConnectionConfig& config = definition_->connection().config();
  const auto* detachable = dynamic_cast<const DetachableStream*>(stream.get());
  if (config.threads == 1 || detachable == nullptr || !detachable->is_self_contained()) return stream;
  return std::make_unique<ReadAhead>(std::move(stream), config.batch_rows, interrupts_);
}

Results::Part& Results::compute(const Selection& selection) {
  if (!isolates_) {
    Tripwire tripwire(definition_->connection().journal());
    if (withholds_) {
      tripwire.set();
      context_.offer(nullptr);  // what is handed over cannot be taken back
    }
    try {
      return add_part(selection, &tripwire);
    } catch (const Tripwire::Tripped&) {
      if (!tripwire.is_set()) throw;
    } catch (const sqlite::Failure& failure) {
      if (!tripwire.is_set() || !failure.is_about_sql()) throw;
    } catch (const Error&) {
      if (!tripwire.is_set()) throw;
    }
    isolates_ = true;
    if (parts_.empty()) context_.forget_warnings();
    context_.diagnostics().untrace_leaving();
    choose_filters(selection, passing_);
    if (Part* known = known_part()) return *known;
  }
  if (withholds_) {
    is_first_request_ = false;  // so it does not stream
    if (Part* silent = add_silent_part(selection)) return *silent;
    choose_filters(selection, passing_ = Passing::kAllKeys);
  }
  return add_part(selection, nullptr);
}

// Null if it fails all the same, as a view or another operator can. A key's rows are then made of its own alone.
Results::Part* Results::add_silent_part(const Selection& selection) {
  ExecutionContext silent = context_.unlisted();
  const Diagnostics::Muted muted(silent.diagnostics());
  Part part{.probing = Probing::kByScan, .is_silent = true};
  const auto compute_rows = [&] {
    part.stream = silent.run({passed_}, selection.filters);
    std::ranges::fill(row_, Value{});
    keep(part);
  };
  if (!may_probe_.value_or(true)) {
    compute_rows();
  } else if (!sqlite::problem_of(compute_rows).empty()) {
    return nullptr;
  }
  return &register_part(std::move(part), silent.was_filtered());
}

void Results::raise_for(const Selection& selection) {
  choose_filters(selection, Passing::kAllKeys);
  if (!raised_keys_.insert(key_.bytes()).is_new) return;
  if (passed_.empty()) context_.forget_warnings();
  for (const auto rows = open({passed_, choose_probing()}, selection); rows->next(row_);) interrupts_.poll();
}

// Once the tripwire is set, all the rows are computed before any is given.
Results::Part& Results::add_part(const Selection& selection, Tripwire* tripwire) {
  const auto is_wired = [&] { return tripwire != nullptr && tripwire->is_set(); };
  // What the earlier parts found would be counted twice.
  if (!parts_.empty() && passed_.empty() && !is_wired()) context_.forget_warnings();
  Part part{.filters = passed_, .probing = choose_probing(), .first_position = parts_.empty() ? 0 : kept_.size()};
  part.stream = open({part.filters, part.probing, tripwire}, selection);
  if (is_wired() && is_first_request_ && !by_own_rowid_) {
    first_rows_ = keep_rows(part, RowFilter(selection.filters, declared_));
  } else if (is_wired()) {
    keep(part);
  }
  return register_part(std::move(part), context_.was_filtered());
}

Results::Part& Results::register_part(Part part, bool is_filtered) {
  part_keys_.insert(key_.bytes());
  Part& added = parts_.emplace_back(std::move(part));
  if (!is_filtered) whole_ = &added;
  return added;
}

void Results::start_counting(const Part& part) {
  position_ = part.first_position - 1;
  if (zoomed_positions_) zoomed_positions_->start_result();
}

bool Results::produce(RowStream& stream) {
  interrupts_.poll();
  if (!stream.next(row_)) return false;
  ++position_;
  if (zoomed_positions_) {
    KeyBuilder identity;
    add_identity(identity);
    position_ = zoomed_positions_->of(identity.bytes());
  }
  if (context_.diagnostics().traces(false)) context_.diagnostics().trace(false, {traced_, row_});
  return true;
}

RowRange Results::keep_rows(Part& part, const RowFilter& filter) {
  const std::uint32_t first = kept_.size();
  std::vector<Value> wanted(row_.size());
  for (start_counting(part); produce(*part.stream);) {
    if (!filter.admits_all() && !filter.admits(row_)) continue;
    for (std::size_t i = 0; i < row_.size(); ++i)
      wanted[i] = i >= declared_.columns.size() || context_.uses(i) ? row_[i] : Value{};
    kept_.add(wanted);
    if (by_position_) positions_.push_back(position_);
  }
  return {first, kept_.size()};
}

void Results::keep(Part& part) {
  part.range = keep_rows(part, {});
  part.stream.reset();
  part.filters = std::vector<Filter>();
}

void Results::select(const Selection& selection) {
  if (auto* ahead = dynamic_cast<ReadAhead*>(stream_)) ahead->pause();
  stream_ = nullptr;
  range_ = {};
  listed_ = false;
  timed_ = !selection.times.empty();
  times_.assign(selection.times, declared_.validity.value_or(Validity{}).format);
  if (selection.order != SortDirection::kAny && stream_in_order(selection)) return;

  Part* part = whole_;
  if (part == nullptr) {
    choose_filters(selection, passing_);
    part = known_part();
  }
  if (part == nullptr && !isolates_ && context_.wasteful_runs() > 0) {
    choose_filters(selection, Passing::kConstant);
    part = known_part();
  }
  const std::size_t known_parts = parts_.size();
  if (part == nullptr) part = &compute(selection);
  const bool is_new = parts_.size() > known_parts;
  if (part->is_silent) raise_for(selection);
  if (std::exchange(is_first_request_, false) && !by_own_rowid_) {
    start_counting(*part);
    range_ = first_rows_.value_or(RowRange{});
    stream_ = first_rows_ ? nullptr : part->stream.get();
    return;
  }
  if (!is_new && filtering_ != nullptr) filtering_->check_again(selection.filters, context_.diagnostics());
  if (!is_new && part->stream) restart(*part, selection);
  if (part->stream) keep(*part);
  look_up(*part, selection);
  if (by_own_rowid_) sort_by(row_.size() - 1, Collation::kBinary, SortDirection::kAscending);
  if (selection.order == SortDirection::kAny) return;
  const std::size_t column = dynamic_cast<const SortingOperator&>(*definition_).sorted_column();
  sort_by(column, declared_.columns[column].collation, selection.order);
}

// Such a request is mostly for a row or two, so nothing is kept for the next.
bool Results::stream_in_order(const Selection& selection) {
  is_first_request_ = false;
  in_order_.reset();
  if (!sorts_itself_ || context_.wasteful_runs() > 0 || !may_probe()) return false;
  choose_filters(selection, Passing::kHarmless);
  in_order_ = open({.filters = passed_, .order = selection.order}, selection);
  stream_ = in_order_.get();
  sorts_itself_ = stream_ != nullptr;
  return sorts_itself_;
}

void Results::sort_by(std::size_t position, Collation collation, SortDirection order) {
  std::vector<std::pair<Value, std::uint32_t>> rows;
  for (std::uint32_t i = range_.first; i < range_.last; ++i) {
    const std::uint32_t number = listed_ ? candidates_[i] : i;
    kept_.get(number, row_);
    rows.emplace_back(row_[position], number);
  }
  const int sign = order == SortDirection::kDescending ? -1 : 1;
  std::ranges::stable_sort(rows, [&](const auto& a, const auto& b) {
    interrupts_.poll();
    return sign * compare(a.first, b.first, collation) < 0;
  });
  candidates_.clear();
  for (const auto& [value, number] : rows) candidates_.push_back(number);
  listed_ = true;
  range_ = {0, static_cast<std::uint32_t>(candidates_.size())};
}

// The first request's stream is the only one that is ever left unkept.
void Results::restart(Part& part, const Selection& selection) {
  std::ranges::fill(row_, Value{});
  context_.diagnostics().untrace_leaving();
  if (part.stream->rewind()) return;
  part.stream.reset();
  if (parts_.size() == 1) context_.forget_warnings();
  part.stream = open({&part == whole_ ? std::span<const Filter>() : part.filters, part.probing}, selection);
}

void Results::look_up(Part& part, const Selection& selection) {
  constexpr std::uint32_t kFewRows = 8;
  range_ = part.range;
  ResultIndex::columns_of(selection.filters, index_columns_);
  if (range_.last - range_.first <= kFewRows || (index_columns_.empty() && !timed_)) return;
  auto index = std::ranges::find(part.indexes, index_columns_, &ResultIndex::columns);
  if (index == part.indexes.end())
    index = part.indexes.emplace(index, declared_, kept_, part.range, index_columns_, interrupts_);
  listed_ = index->find(selection.filters, times_, candidates_);
  if (listed_) range_ = {0, static_cast<std::uint32_t>(candidates_.size())};
}

bool Results::is_valid_then() {
  const Interval validity = declared_.validity_of(row_);
  if (!times_.overlaps(validity)) return false;
  const std::optional<Instant> day = versioned_ == nullptr ? std::nullopt : times_.day_joined_late(validity);
  return !day || !versioned_->has_earlier_version(context_, row_, *day);
}

bool Results::next() {
  do {
    if (stream_ != nullptr) {
      if (!produce(*stream_)) return false;
    } else {
      if (range_.first == range_.last) return false;
      interrupts_.poll();
      const std::uint32_t number = listed_ ? candidates_[range_.first] : range_.first;
      kept_.get(number, row_);
      if (by_position_) position_ = positions_[number];
      ++range_.first;
    }
  } while (timed_ && !is_valid_then());
  return true;
}

void Results::add_identity(KeyBuilder& key) const {
  for (const std::size_t position : identifying_) {
    if (declared_.key.empty()) add_exactly(key, row_[position]);
    if (!declared_.key.empty()) key.add(row_[position]);
  }
}

std::int64_t Results::rowid(RowNumbers& numbers) {
  if (declared_.own_rowid) return row_.back().integer();
  if (by_position_) return numbers.by_position(position_);
  key_.clear();
  key_.add(Value::of_integer(numbers.binding()));
  add_identity(key_);
  return numbers.by_content(key_.bytes());
}

}  // namespace almanac
