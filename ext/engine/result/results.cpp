#include "engine/result/results.h"

#include <algorithm>

#include "engine/scan/feedback.h"
#include "engine/scan/scan_query.h"

namespace almanac {
namespace {

bool is_identical(Value a, Value b) { return a.type() == b.type() && compare(a, b) == 0; }

// As KeyBuilder::add, but 1 and 1.0 differ.
void add_exactly(KeyBuilder& key, Value value) {
  key.add(value);
  if (value.is_real()) key.add(Value::of_blob({}));
}

}  // namespace

Results::Results(std::shared_ptr<Operator> definition, const Schema& declared, const Selection& first)
    : definition_(std::move(definition)),
      declared_(declared),
      declared_used_(first.declared_used),
      context_(*definition_, definition_->storage() == nullptr || definition_->storage()->computes_when_read()),
      row_(declared.row_width()) {
  Nesting::expand(definition_->connection(), definition_->inputs().size());
  const Schema& schema = definition_->schema();
  const bool traced = definition_->settings().trace_after > 0;
  context_.order_ = ExecutionContext::Order::kWatched;
  context_.arguments_ = first.arguments;
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const bool in_key = std::ranges::count(schema.key, column) > 0;
    context_.named_[column] = first.names(schema, column);
    context_.used_[column] = context_.named_[column] || in_key || traced;
    if (schema.key.empty() ? context_.named_[column] : in_key) identifying_.push_back(column);
    if (traced) traced_.push_back(schema.columns[column].name);
  }
  for (std::size_t extra = schema.columns.size(); extra < row_.size(); ++extra) identifying_.push_back(extra);
}

bool Results::serves(const Selection& selection) const {
  return selection.declared_used == declared_used_ &&
         std::ranges::equal(selection.arguments, context_.arguments_, is_identical, &OwnedValue::get, &OwnedValue::get);
}

bool Results::may_probe() {
  if (!may_probe_) may_probe_ = !may_feed_on_own_output(*definition_);
  return *may_probe_;
}

// A literal's filter holds for the whole statement, except in the branches of an OR on valid_on.
void Results::choose_filters(const Selection& selection, bool varying_too) {
  passed_.clear();
  key_.clear();
  for (const Filter& filter : selection.filters) {
    const Column& column = definition_->schema().columns[filter.column];
    const Column& declared = declared_.columns[filter.column];
    if (column.filters.empty() || column.type != declared.type || column.collation != declared.collation) continue;
    // Ranges that vary would overlap, and be computed many times over.
    if (!filter.constant && !(varying_too && (parts_.empty() || is_equality(filter.comparison)))) continue;
    if ((!filter.constant || !selection.times.empty()) && !may_probe()) continue;
    passed_.push_back(filter);
    for (const std::size_t n : {filter.column, static_cast<std::size_t>(filter.comparison),
                                static_cast<std::size_t>(filter.collation), filter.values.size()}) {
      key_.add(Value::of_integer(static_cast<std::int64_t>(n)));
    }
    for (const OwnedValue& value : filter.values) add_exactly(key_, value.get());
  }
}

Results::Part* Results::known_part() {
  const std::optional<std::uint32_t> id = part_keys_.find(key_.bytes());
  return id ? &parts_[*id] : nullptr;
}

std::unique_ptr<RowStream> Results::open(std::span<const Filter> filters) {
  context_.filters_ = filters;
  // A list is nearly always the same for the whole statement, so it is worth a scan.
  context_.must_seek_ = std::ranges::any_of(filters, [&](const Filter& filter) {
    return !filter.constant && (filter.comparison != Comparison::kIn || !parts_.empty());
  });
  context_.passed_filter_ = false;
  std::unique_ptr<RowStream> stream;
  try {
    stream = definition_->read(context_);
  } catch (const OrderMatters&) {
    context_.order_ = ExecutionContext::Order::kKept;
    context_.passed_filter_ = false;
    if (context_.kept_.empty()) context_.diagnostics().restart();
    stream = definition_->read(context_);
  }
  context_.filters_ = {};
  std::ranges::fill(row_, Value{});
  return stream;
}

Results::Part& Results::compute() {
  // What the first part found would be counted twice.
  if (!parts_.empty() && passed_.empty() && context_.kept_.empty()) context_.diagnostics().restart();
  std::unique_ptr<RowStream> stream = open(passed_);
  Part& part = parts_.emplace_back(Part{.stream = std::move(stream), .filters = passed_});
  part_keys_.insert(key_.bytes());
  if (!context_.passed_filter_) whole_ = &part;
  return part;
}

bool Results::produce(RowStream& stream) {
  context_.interrupts().poll();
  if (!stream.next(row_)) return false;
  if (context_.diagnostics().traces(false)) context_.diagnostics().trace(false, {traced_, row_});
  return true;
}

void Results::keep(Part& part) {
  part.range.first = kept_.size();
  std::vector<Value> wanted(row_.size());
  while (produce(*part.stream)) {
    for (std::size_t i = 0; i < row_.size(); ++i)
      wanted[i] = i >= context_.used_.size() || context_.used_[i] ? row_[i] : Value{};
    kept_.add(wanted);
  }
  part.range.last = kept_.size();
  part.stream.reset();
  part.filters = std::vector<Filter>();
}

void Results::select(const Selection& selection) {
  ++request_;
  stream_ = nullptr;
  range_ = {};
  listed_ = false;
  timed_ = !selection.times.empty();
  times_.assign(selection.times, declared_.validity.value_or(Validity{}).format);

  Part* part = whole_;
  if (part == nullptr) {
    choose_filters(selection, true);
    part = known_part();
  }
  if (part == nullptr && context_.wasteful_) {
    choose_filters(selection, false);
    part = known_part();
  }
  const bool is_new = part == nullptr;
  if (is_new) part = &compute();
  if (request_ == 1) {
    stream_ = part->stream.get();
    return;
  }
  if (!is_new && part->stream) restart(*part);
  if (part->stream) keep(*part);
  look_up(*part, selection);
}

// The first request's stream is the only one that is ever left unkept.
void Results::restart(Part& part) {
  std::ranges::fill(row_, Value{});
  context_.diagnostics().untrace_leaving();
  if (part.stream->rewind()) return;
  part.stream.reset();
  if (parts_.size() == 1 && context_.kept_.empty()) context_.diagnostics().restart();
  part.stream = open(&part == whole_ ? std::span<const Filter>() : part.filters);
}

void Results::look_up(Part& part, const Selection& selection) {
  constexpr std::uint32_t kFewRows = 8;
  range_ = part.range;
  ResultIndex::columns_of(selection.filters, index_columns_);
  if (range_.last - range_.first <= kFewRows || (index_columns_.empty() && !timed_)) return;
  auto index = std::ranges::find(part.indexes, index_columns_, &ResultIndex::columns);
  if (index == part.indexes.end())
    index = part.indexes.emplace(index, declared_, kept_, part.range, index_columns_, context_.interrupts());
  listed_ = index->find(selection.filters, times_, candidates_);
  if (listed_) range_ = {0, static_cast<std::uint32_t>(candidates_.size())};
}

bool Results::next() {
  rowid_.reset();
  do {
    if (stream_ != nullptr) {
      if (!produce(*stream_)) return false;
    } else {
      if (range_.first == range_.last) return false;
      context_.interrupts().poll();
      kept_.get(listed_ ? candidates_[range_.first] : range_.first, row_);
      ++range_.first;
    }
  } while (timed_ && !times_.overlaps(declared_.validity_of(row_)));
  return true;
}

std::int64_t Results::rowid() {
  if (declared_.own_rowid) return row_.back().integer();
  if (rowid_) return *rowid_;
  key_.clear();
  for (const std::size_t position : identifying_) {
    if (declared_.key.empty()) add_exactly(key_, row_[position]);
    if (!declared_.key.empty()) key_.add(row_[position]);
  }
  const std::uint32_t content = contents_.insert(key_.bytes()).id;
  sightings_.resize(contents_.size());
  Sighting& sighting = sightings_[content];
  if (sighting.request != request_) sighting = {request_, 0};
  rowid_ = (std::int64_t{sighting.count++} << 32) + content + 1;
  return *rowid_;
}

}  // namespace almanac
