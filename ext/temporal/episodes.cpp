// episodes: readings or events as intervals, such as alarms, states and visits.
#include <algorithm>

#include "engine/aggregation/measure_evaluator.h"
#include "engine/aggregation/similar_labels.h"
#include "engine/columns/interval_columns.h"
#include "intervals/timed_rows.h"
#include "options/formats.h"
#include "temporal/episode_finder.h"
#include "temporal/kept_arguments.h"
#include "temporal/modules.h"
#include "vector/counted_times.h"
#include "vector/grouper.h"

namespace almanac {
namespace {

// The columns that an episode's rows share: the dimensions, and the state if there is one.
std::vector<std::size_t> labels_of(const Options& options, Input& input) {
  options.exclusive("state", "when");
  options.exclusive("state", "ends_when");
  std::vector<std::size_t> labels = input.columns(options.find("dimensions"));
  if (const Option* state = options.find("state")) {
    labels.push_back(input.column(*state));
    if (std::ranges::count(labels, labels.back()) > 1) state->fail("is also among the dimensions; list it only here");
  }
  return labels;
}

struct Episodes : Operator {
  explicit Episodes(BindContext& context);
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;

  bool has_state() const { return labels.size() > dimensions; }
  // Of the first `count` labels.
  std::vector<Collation> collations(std::size_t count) const {
    return label_collations(input.collations(std::span(labels).first(count)), measures.merges_labels());
  }
  std::size_t valid_from() const { return labels.size(); }
  std::size_t last_time() const { return valid_from() + 2; }
  std::size_t first_measure() const { return last_time() + 1; }

  Input& input;
  std::vector<std::size_t> labels;
  std::size_t dimensions;  // how many of the labels
  std::size_t time;
  TimeFormat format;
  MeasureSet measures;
  std::optional<NodeId> when;
  std::optional<NodeId> ends_when;
  EpisodeRules rules;
};

Episodes::Episodes(BindContext& context)
    : input(context.input(context.options().required("input"))),
      labels(labels_of(context.options(), input)),
      dimensions(labels.size() - (context.options().has("state") ? 1 : 0)),
      time(input.column(context.options().required("time"))),
      format(time_format(context.options())),
      measures(context, input, labels, {time}, format) {
  const Options& options = context.options();
  if (const Option* starts = options.find("when")) when = measures.add_condition(context, *starts);
  if (const Option* ends = options.find("ends_when")) ends_when = measures.add_condition(context, *ends);
  if (const Option* gap = options.find("max_gap")) rules.max_gap = distance_of(*gap, format);
  if (const Option* least = options.find("min_duration")) rules.min_duration = distance_of(*least, format);
  if (const Option* most = options.find("max_duration")) {
    rules.max_duration = distance_of(*most, format);
    if (rules.max_duration->after({}) == Instant{}) most->fail("leaves no time for an episode; give a longer one");
  }
  if (format.encoding != TimeEncoding::kNumber) rules.horizon = kLastDay + std::chrono::days{1};
  rules.any_row_starts = has_state();

  // A filter on the state stays off the input, whose other rows end the episodes that it selects.
  for (std::size_t i = 0; i < dimensions; ++i) schema_.add_dimension(input, labels[i]);
  schema_.partitioning.by_groups(schema_.columns, /*has_subtotals=*/false);
  if (measures.merges_labels()) read_all_spellings(labels.size(), schema_);
  if (has_state()) schema_.pass_through(input, labels.back());
  add_validity(schema_, {Bounds::kHalfOpen, format}, {{&input, time}});
  Column last = schema_.columns[valid_from()];
  last.name = "last_time";
  schema_.add(std::move(last));
  measures.add_columns(context, schema_);
  measures.parameters().declare(schema_);
}

// A scanned row starts with the labels and the time.
LeadingColumns leading_columns(const Episodes& definition) {
  LeadingColumns leading{definition.labels, definition.labels.size() + 1};
  leading.columns.push_back(definition.time);
  if (definition.when) leading.conditions.push_back(*definition.when);
  if (definition.ends_when) leading.conditions.push_back(*definition.ends_when);
  return leading;
}

class EpisodeStream : public RowStream {
 public:
  EpisodeStream(const Episodes& definition, ExecutionContext& context)
      : definition_(definition),
        context_(context),
        arguments_(definition.measures, definition.first_measure(), leading_columns(definition), context),
        series_(definition.collations(definition.dimensions)),
        states_(definition.collations(definition.labels.size())),
        names_(definition.input.names(leading_columns(definition).columns)),
        cells_(names_.size()),
        evaluator_(definition.measures, context, [this](std::size_t call) { return aggregate(call); }),
        validity_(definition.schema(), definition.valid_from(), context),
        last_time_(Bounds::kHalfOpen, definition.format) {
    arguments_.reader().request().ordered = true;
    Grouper series(series_);
    Grouper states(states_);
    arguments_.scan_batches([&](const Batch& batch) { add(batch, series, states); });
    warn_of_similar_labels(definition.has_state() ? states_ : series_, definition.input.names(definition.labels),
                           context);
    sort_episode_rows(rows_, context.interrupts());
    rest_ = rows_;
  }

  bool next(std::span<Value> row) override {
    const std::optional<Episode> episode = take_episode(rest_, definition_.rules, context_.interrupts());
    if (!episode) return false;
    members_ = episode->rows;
    const EpisodeRow& first = members_.front();
    if (definition_.has_state()) row[definition_.dimensions] = {};
    if (definition_.has_state() && first.signal != EpisodeRow::kCarriesOn) states_.get(first.signal, row);
    series_.get(first.series, row);
    validity_.write({first.bound(), episode->to}, row);
    if (context_.uses(definition_.last_time())) row[definition_.last_time()] = last_time_.from(members_.back().bound());
    evaluator_.start(row);
    evaluator_.write(arguments_.used_measures(), row.subspan(definition_.first_measure()));
    return true;
  }

  bool rewind() override {
    rest_ = rows_;
    return true;
  }

 private:
  // Grouping raises nothing, so it can wait for the end of the batch.
  void add(const Batch& batch, Grouper& series, Grouper& states) {
    const Vector& times = batch.vector(definition_.labels.size());
    const std::optional<CountedTimes> counted = CountedTimes::of(times, definition_.format);
    const std::size_t first = rows_.size();
    if (first + batch.size() >= EpisodeRow::kCarriesOn)
      throw Error("more than the limit of 4 billion rows; filter the input");
    const SelectionVector kept = arguments_.read([&](std::uint32_t row) {
      const bool is_counted = counted && (times.types() == nullptr || times.types()[row] != Type::kNull);
      if (!is_counted) batch.get(row, cells_);
      const std::optional<Time> time = is_counted ? counted->time(times.numbers()[row]) : time_of_row(cells_);
      if (!time) return false;
      const auto number = static_cast<std::uint32_t>(rows_.size());
      append_per_row(rows_, {time->instant, number, 0, signal(batch, row), time->nanoseconds, time->precision});
      return true;
    });
    const std::span<EpisodeRow> added = std::span(rows_).subspan(first);
    ids_.resize(kept.size());
    series.insert_all(batch, kept, ids_);
    for (std::size_t i = 0; i < added.size(); ++i) added[i].series = ids_[i];
    if (definition_.has_state()) number_states(batch, kept, added, states);
  }

  void number_states(const Batch& batch, SelectionVector kept, std::span<EpisodeRow> added, Grouper& states) {
    stated_.clear();
    for (std::size_t i = 0; i < added.size(); ++i) {
      if (added[i].signal != EpisodeRow::kCarriesOn) stated_.push_back(kept[i]);
    }
    ids_.resize(stated_.size());
    states.insert_all(batch, stated_, ids_);
    const std::uint32_t* id = ids_.data();
    for (EpisodeRow& row : added) {
      if (row.signal != EpisodeRow::kCarriesOn) row.signal = *id++;
    }
  }

  std::optional<Time> time_of_row(Row cells) {
    const RowKey key{std::span(names_).first(definition_.dimensions), cells};
    const std::optional<Time> time = context_.diagnostics().time(cells.back(), definition_.format, names_.back(), key);
    if (time || !is_blank_time(cells.back(), definition_.format)) return time;
    context_.diagnostics().warn(WarningKind::kBlankTime, names_.back(), cells.back(), key, [&] {
      return names_.back() + " is blank, so the row is left out; give it a time, or filter it out with `where`";
    });
    return std::nullopt;
  }

  // A state has yet to get its number.
  std::uint32_t signal(const Batch& batch, std::size_t row) {
    if (definition_.has_state()) {
      const Value state = batch.column(definition_.dimensions)[row];
      const bool is_blank = state.is_blank() || is_missing(state, definition_.measures.inputs()[0].numbers);
      return is_blank ? EpisodeRow::kCarriesOn : 0;
    }
    ArgumentReader& reader = arguments_.reader();
    if (definition_.ends_when && reader.test(row, *definition_.ends_when) == true) return EpisodeRow::kEnds;
    const std::optional<bool> starts = definition_.when ? reader.test(row, *definition_.when) : true;
    if (starts == true) return 0;
    return starts && !definition_.ends_when ? EpisodeRow::kEnds : EpisodeRow::kCarriesOn;
  }

  Value aggregate(std::size_t call) {
    constexpr std::size_t kRowsAtOnce = 256;
    arguments_.states(call).reset_all(KeptArguments::kState + 1);
    for (std::size_t done = 0; done < members_.size(); done += kRowsAtOnce) {
      places_.clear();
      for (const EpisodeRow& row : members_.subspan(done, std::min(kRowsAtOnce, members_.size() - done))) {
        context_.interrupts().poll();
        places_.push_back({row.time, row.nanoseconds, row.number});
      }
      arguments_.update(call, places_);
    }
    return arguments_.states(call).finalize(KeptArguments::kState);
  }

  const Episodes& definition_;
  ExecutionContext& context_;
  KeptArguments arguments_;
  Groups series_;
  Groups states_;  // within each series, so that a state's spelling does not depend on the other series
  std::vector<std::string> names_;
  std::vector<EpisodeRow> rows_;
  // For the batch at hand.
  std::vector<Value> cells_;
  std::vector<std::uint32_t> stated_;  // the rows that have a state
  std::vector<std::uint32_t> ids_;

  MeasureEvaluator evaluator_;
  ValidityWriter validity_;
  SpanWriter last_time_;
  std::span<const EpisodeRow> rest_;
  std::span<const EpisodeRow> members_;
  std::vector<RowPlace> places_;
};

std::unique_ptr<RowStream> Episodes::read(ExecutionContext& context) const {
  return std::make_unique<EpisodeStream>(*this, context);
}

}  // namespace

Module episodes_module() {
  const OptionList own{
      {"input", "The table, view or (SELECT ...) with the readings or events"},
      {"dimensions", "The columns that tell one series from another; default: all rows are one"},
      {"time", "The column with a row's time"},
      {"when", "SQL: an episode starts where it is true, and ends where it is false; default: always true"},
      {"ends_when", "SQL: an episode ends only where this is true"},
      {"state", "Instead of when: a column, for each run of whose values there is an episode"},
      {"max_gap", "After a longer silence, and after the last row, an episode ends this long after its last row"},
      {"max_duration", "An episode ends this long after its start at the latest, and the next row may start another"},
      {"min_duration", "Shorter episodes are left out"}};
  return {.name = "episodes",
          .help = "Turns readings or events into intervals: alarms, machine states, visits",
          .options = own + measure_options() + time_options() + number_options() + common_options(),
          .table = define<Episodes>};
}

}  // namespace almanac
