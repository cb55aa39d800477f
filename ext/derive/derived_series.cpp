#include "derive/derived_series.h"

#include <algorithm>

#include "derive/binding/options.h"
#include "derive/binding/series_graph.h"
#include "derive/binding/subquery_views.h"
#include "derive/rows/exports.h"
#include "derive/rows/live.h"
#include "derive/rows/ordered_rows.h"
#include "derive/rows/row_editor.h"
#include "derive/rows/series_store.h"
#include "derive/upkeep/redefinition.h"
#include "derive/upkeep/released_upkeep.h"
#include "engine/tracking/released_tracking.h"
#include "engine/vtab/filtering_operator.h"
#include "engine/vtab/sorting_operator.h"
#include "intervals/time_ranges.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// The times that may meet a filter once they are written as numbers, which may round them.
Interval times_meeting(const Filter& filter, const TimeFormat& format) {
  constexpr std::chrono::milliseconds kRounding{2};
  Interval hull{kForever, kBeginning};
  for (const OwnedValue& value : filter.values) {
    const ParsedTime parsed = parse_time(value.get(), format);
    if (!value.get().is_number() || parsed.outcome != Outcome::kOk) return {};
    hull = {std::min<Instant>(hull.from, parsed.time.instant - kRounding),
            std::max<Instant>(hull.to, parsed.time.instant + kRounding)};
  }
  if (is_equality(filter.comparison)) return hull;
  const bool is_upper = filter.comparison == Comparison::kLess || filter.comparison == Comparison::kLessOrEqual;
  return is_upper ? Interval{.to = hull.to} : Interval{.from = hull.from};
}

// Passes the query's filters on the time to the text that is stored.
void filter_stored_times(const SeriesDefinition& definition, ExecutionContext& context, ScanRequest& scan) {
  Interval times;
  for (const Filter& filter : context.filters_on(definition.width())) {
    times = times.shared_with(times_meeting(filter, definition.plain_times()));
  }
  if (times == Interval{}) return;
  const ValueRange range = ranges_holding(times, {}, Affinity::kText, /*canonical=*/true).front();
  scan.condition = "1" + range.condition(scan.input.relation().columns[definition.width()], 1);
  scan.condition_values = {range.from};
  if (!range.to.get().is_null()) scan.condition_values.push_back(range.to);
  if (range.from.get().is_null() && range.to.get().is_null()) scan.condition_values.clear();
  context.note_filtered();
}

// The stored rows, and after them those of live=true; or all in reverse.
class SeriesRows : public RowStream {
 public:
  SeriesRows(const SeriesTable& table, std::unique_ptr<RowSource> stored, RowStore unstored, SortDirection order)
      : definition_(table.definition()),
        stored_(std::move(stored)),
        unstored_(std::move(unstored)),
        is_reversed_(order == SortDirection::kDescending) {}

  bool next(std::span<Value> row) override {
    return is_reversed_ ? next_unstored(row) || next_stored(row) : next_stored(row) || next_unstored(row);
  }

  bool rewind() override {
    given_ = 0;
    return stored_->rewind();
  }

 private:
  bool next_stored(std::span<Value> row) {
    const std::size_t width = definition_.target.columns.size();
    const Value* stored = stored_->next();
    if (stored == nullptr) return false;
    std::copy_n(stored, width, row.begin());
    if (definition_.converts_times()) convert(row[definition_.width()]);
    if (definition_.live) row[width] = Value::of_integer(1);
    if (definition_.target.rowid) row.back() = stored[width];
    return true;
  }

  bool next_unstored(std::span<Value> row) {
    if (given_ == unstored_.size()) return false;
    const std::uint32_t number = is_reversed_ ? unstored_.size() - ++given_ : given_++;
    unstored_.get(number, row);
    return true;
  }

  void convert(Value& time) {
    const ParsedTime parsed = parse_time(time, {});
    if (parsed.outcome != Outcome::kOk) throw Damaged("a derived row has the time " + describe(time));
    time = writer_.write(parsed.time.instant, Precision::kTick, definition_.times.encoding);
  }

  const SeriesDefinition& definition_;
  TimeWriter writer_;
  std::unique_ptr<RowSource> stored_;
  RowStore unstored_;
  bool is_reversed_;
  std::uint32_t given_ = 0;  // of those
};

// Null unless an index serves, and the rows are all of one series.
std::unique_ptr<RowStream> read_in_order(const SeriesTable& table, const ScanRequest& scan, ExecutionContext& context) {
  const SeriesDefinition& definition = table.definition();
  std::optional<Groups> keys = stored_keys(table, context);
  if (!keys || keys->size() > 1 || (definition.live && !definition.target.is_own)) return nullptr;
  RowStore unstored = definition.live ? unstored_rows(table, context) : RowStore();
  std::vector<Value> key(definition.width());
  for (std::uint32_t row = 0; row < unstored.size(); ++row) {
    unstored.get(row, key);
    if (keys->insert(key).id > 0) return nullptr;
  }
  if (keys->size() == 0) return std::make_unique<RowList>();
  keys->get(0, key);
  return std::make_unique<SeriesRows>(table, ordered_rows(table, scan, key, context), std::move(unstored),
                                      context.order());
}

class DerivedSeries final : public SeriesTable, public Storage, public FilteringOperator, public SortingOperator {
 public:
  explicit DerivedSeries(BindContext& context);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  bool takes_filters_on(std::size_t column) const override { return column == definition().width(); }
  void check_again(std::span<const Filter> /*comparisons*/, Diagnostics& /*diagnostics*/) const override {}
  std::size_t sorted_column() const override { return definition().width(); }
  bool computes_when_read() const override { return definition().live; }
  Storage* storage() override { return this; }
  void create() override;
  void redefine(Operator& previous) override;
  void write(const Change& change) override;
  bool owns(std::string_view suffix) const override;
  void on_transaction(TransactionEvent /*event*/, int /*savepoint*/) override { editor_.reset(); }
  std::string verify() override;

 private:
  void create_views();

  mutable std::shared_ptr<RowEditor> editor_;  // for the rows of one INSERT or DELETE
};

DerivedSeries::DerivedSeries(BindContext& context) : SeriesTable(context) {
  if (context.mode() != BindContext::Mode::kTrial || !definition().deletes_input()) return;
  if (can_expire(context.connection(), *definition().input)) return;
  throw Error(
      "delete_input_data_after needs an ordinary table, or a derive_series with no output, as input; name the table "
      "that holds the readings");
}

std::unique_ptr<RowStream> DerivedSeries::read(ExecutionContext& context) const {
  editor_.reset();
  check_storage();
  ScanRequest scan{*definition().target.input, definition().target.columns};
  if (definition().target.rowid) scan.columns.push_back(*definition().target.rowid);
  if (definition().converts_times()) filter_stored_times(definition(), context, scan);
  if (context.order() != SortDirection::kAny) return read_in_order(*this, scan, context);
  RowStore unstored = definition().live ? unstored_rows(*this, context) : RowStore();
  return std::make_unique<SeriesRows>(*this, context.pull(scan), std::move(unstored), SortDirection::kAny);
}

void DerivedSeries::create() {
  format().create();
  if (definition().target.is_own) SeriesStore::create(*this);
  create_views();
}

void DerivedSeries::redefine(Operator& previous) {
  const auto& before = dynamic_cast<const SeriesTable&>(previous);
  carry_rows_over(before, *this);
  create_views();
}

void DerivedSeries::create_views() {
  create_subquery_views(*this);
  RowExports::create(*this);
}

void DerivedSeries::write(const Change& change) {
  if (!editor_) editor_ = std::make_shared<RowEditor>(*this);
  const std::shared_ptr<RowEditor> editor = editor_;  // a trigger on the output may read this table, and so reset it
  editor->apply(change);
}

bool DerivedSeries::owns(std::string_view suffix) const {
  if (suffix == StoredFormat::kSuffix) return true;
  if (suffix == "data") return definition().target.is_own;
  if (suffix == ReleasedUpkeep::kCounts) return ReleasedUpkeep::has_counts(*this);
  if (is_subquery_suffix(suffix)) return owns_subquery_view(*this, suffix);
  if (suffix == "export") return !definition().export_sql.empty();
  if (suffix == "outbox") return !definition().export_procedure.empty();
  return has_released_tracking(db(), identity(), suffix);
}

std::string DerivedSeries::verify() {
  return damage_found_by([&] {
    check_storage();
    if (definition().target.is_own) SeriesStore(*this).verify();
  });
}

}  // namespace

Module derive_module() {
  using enum Companion::Kind;
  std::vector<Companion> companions = released_tracking_companions();
  for (const char* suffix : {StoredFormat::kSuffix, "data", ReleasedUpkeep::kCounts})
    companions.push_back({kTable, suffix});
  companions.push_back({kView, SeriesSubquery::kSuffix, true});
  for (const char* suffix : {"value", "operands", "start", "end", "export", "outbox"})
    companions.push_back({kView, suffix});
  return {.name = kModule,
          .help = "A stored series of values over windows of readings, which derive_series() brings up to date",
          .options = derive_options(),
          .table = define<DerivedSeries>,
          .stores = true,
          .companions = std::move(companions)};
}

}  // namespace almanac::derive
