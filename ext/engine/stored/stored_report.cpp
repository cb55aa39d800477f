// Beside those of the cells and the inputs, the named values are 'states', the version of the aggregates' states,
// and 'problem', which says why there are no cells.
#include "engine/stored/stored_report.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/stored/stored_input.h"
#include "engine/stored/stored_warnings.h"
#include "engine/tracking/released_tracking.h"
#include "sqlite/barrier.h"
#include "values/numbering.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kFormat = 2;
constexpr const char* kMetaSuffix = "stored:meta";

}  // namespace

Module storable(Module module) {
  module.options.push_back({StoredReport::kOption, "Whether to keep the aggregates in the database, always current"});
  module.stores = true;
  module.storing_option = StoredReport::kOption;
  module.companions = released_tracking_companions();
  for (const char* suffix : {kMetaSuffix, CellTable::kSuffix, RowMap::kSuffix}) {
    module.companions.push_back({Companion::Kind::kShadowTable, suffix});
  }
  return module;
}

// The cells as the input would give them at this moment.
class StoredReport::CurrentCells final : public CellSource {
 public:
  struct CellsOfInput {
    const Input& input;
    CellColumns key;
    StoredWarnings warnings;
    std::deque<PartialCell> cells = {};  // in the order of their first rows
    std::optional<RowSpool> spool = {};  // their keys, each followed by the cell's position
  };

  explicit CurrentCells(ExecutionContext& context) : context_(context) {}

  std::vector<std::int64_t> time_classes(std::size_t input) override {
    Numbering seen;
    std::vector<std::int64_t> classes;
    for (const PartialCell& cell : inputs[input].cells) {
      const std::int64_t time_class = StoredKey(cell.key).time_class();
      if (seen.number(static_cast<std::uint64_t>(time_class)) == classes.size()) classes.push_back(time_class);
    }
    return classes;
  }

  void for_each_kept_time(std::size_t input, const std::function<void(Value)>& visit) override {
    for_each(inputs[input], [&](Row key, std::size_t /*position*/) { visit(key.back()); });
  }

  void feed(std::size_t input, const CellSink& sink) override {
    CellsOfInput& own = inputs[input];
    const RowFilter filter = context_.row_filter(own.input, own.key.dimensions);
    own.warnings.repeat(filter, context_.diagnostics(), context_.interrupts());
    const auto give = [&](Row values, std::size_t position) {
      const PartialCell& cell = own.cells[position];
      if (const StoredKey key(cell.key); !key.is_sliced_out()) sink(values, key.time_class(), cell.states);
    };
    if (context_.is_spooling()) {
      spool_of(own).for_each(filter, context_.interrupts(), [&](Row row) {
        give(row.first(row.size() - 1), static_cast<std::size_t>(row.back().integer()));
      });
    } else {
      for_each(own, [&](Row key, std::size_t position) {
        if (filter.admits(key)) give(key, position);
      });
    }
  }

  Arena bytes;
  std::deque<CellsOfInput> inputs;

 private:
  template <class Visit>
  void for_each(const CellsOfInput& own, const Visit& visit) {
    std::vector<Value> key(own.key.stored_width());
    for (std::size_t position = 0; position < own.cells.size(); ++position) {
      context_.interrupts().poll();
      StoredKey(own.cells[position].key).get_values(key);
      visit(key, position);
    }
  }

  RowSpool& spool_of(CellsOfInput& own) {
    if (own.spool) return *own.spool;
    RowSpool spool(own.key.stored_width() + 1);
    std::vector<Value> row;
    for_each(own, [&](Row key, std::size_t position) {
      row.assign(key.begin(), key.end());
      row.push_back(Value::of_integer(static_cast<std::int64_t>(position)));
      spool.add(row);
    });
    return own.spool.emplace(std::move(spool));
  }

  ExecutionContext& context_;
};

StoredFormat StoredReport::format() const { return {report_, kFormat, kMetaSuffix}; }

Subscription StoredReport::subscription() const { return {report_.connection(), report_.identity()}; }

bool StoredReport::owns(std::string_view suffix) const {
  return !is_released_tracking(suffix) || has_released_tracking(report_.connection().db(), report_.identity(), suffix);
}

std::vector<StoredInput> StoredReport::stored_inputs(const StoredFormat& format) const {
  std::vector<StoredInput> all;
  for (std::size_t input = 0; input < measures_.inputs().size(); ++input) {
    all.emplace_back(report_, format, measures_, input, key_of(input),
                     [this, input](ExecutionContext& context) { return time_reader(input, context); });
  }
  return all;
}

void StoredReport::require_usable(const StoredFormat& format, const PendingChanges& watched) const {
  format.require_table(kMetaSuffix);
  if (format.version() != kFormat || format.integer("states", 0) != kStateFormat) {
    throw Error("its states were stored by another version of almanac");
  }
  if (const std::string problem = stored_bytes(format, "problem"); !problem.empty()) throw Error(problem);
  if (!watched.unknown.empty()) throw Error(watched.unknown);
}

void StoredReport::load(CurrentCells& current) const {
  if (report_.settings().trace_before > 0) throw Error("trace_before needs the input's own rows");
  const sqlite::Database db = report_.connection().db();
  const StoredFormat stored = format();
  const PendingChanges watched = subscription().changes();
  require_usable(stored, watched);
  CellTable cells(db, report_.identity(), stored);
  ExecutionContext unlisted(report_, false);
  std::vector<std::int64_t> outdated;
  std::vector<std::vector<PartialCell>> fresh;
  for (const StoredInput& input : stored_inputs(stored)) {
    current.inputs.push_back({*measures_.inputs()[fresh.size()].input, input.key(), input.warnings()});
    fresh.emplace_back();
    const std::optional<CellChanges> changes = input.changes(watched, cells, Patience::kOfRead, unlisted);
    if (!changes) continue;
    for (const PartialCell& cell : changes->outdated) outdated.push_back(cell.id);
    for (StateId number = 0; number < changes->fresh->size(); ++number) {
      if (changes->fresh->is_empty(number)) continue;
      const PartialCell cell = changes->fresh->cell(number);
      Arena& bytes = current.bytes;
      fresh.back().push_back({0, bytes.keep(cell.key), cell.first_row, bytes.keep(cell.states)});
    }
  }
  std::ranges::sort(outdated);
  cells.for_each(current.bytes, [&](const PartialCell& cell) {
    const auto input = static_cast<std::size_t>(StoredKey(cell.key).input());
    if (input >= fresh.size()) throw MalformedBytes();
    if (!std::ranges::binary_search(outdated, cell.id)) current.inputs[input].cells.push_back(cell);
  });
  for (std::size_t input = 0; input < fresh.size(); ++input) {
    std::deque<PartialCell>& all = current.inputs[input].cells;
    all.insert(all.end(), fresh[input].begin(), fresh[input].end());
    if (!std::ranges::is_sorted(all, {}, &PartialCell::first_row)) {
      std::ranges::stable_sort(all, {}, &PartialCell::first_row);
    }
  }
}

// Any error is left for the plain computation to raise, which may not even meet it: it reads only the rows and the
// columns that the query needs.
std::unique_ptr<RowStream> StoredReport::read(ExecutionContext& context) const {
  // The probes of a join share the context.
  struct SharedByProbes {
    bool afresh;
    std::shared_ptr<CurrentCells> cells = {};
  };
  auto& shared =
      context.once<SharedByProbes>(this, [&] { return SharedByProbes{!measures_.has_default_rows(context)}; });
  if (shared.afresh) return nullptr;
  Findings& findings = context.diagnostics().findings();
  const Findings earlier = findings;
  std::unique_ptr<RowStream> rows;
  obstacle_in([&] {
    std::shared_ptr<CurrentCells> current = shared.cells;
    if (!current) load(*(current = std::make_shared<CurrentCells>(context)));
    if (context.is_spooling()) shared.cells = current;
    rows = compute(*current, context);
  });
  shared.afresh = !rows;
  if (shared.afresh) findings = earlier;
  return rows;
}

StoredStatus StoredReport::status(bool with_afresh) const {
  const sqlite::Database db = report_.connection().db();
  StoredStatus status;
  obstacle_in([&] {
    status.pending = subscription().changes().count;
    const StoredFormat stored = format();
    stored.require_table(kMetaSuffix);
    for (const StoredInput& input : stored_inputs(stored)) {
      if (std::string name = input.main_table(); !name.empty()) status.main_tables.push_back(std::move(name));
      if (std::string note = input.note(); !note.empty()) status.notes.push_back(std::move(note));
    }
    status.cells = CellTable(db, report_.identity(), stored).size();
  });
  if (!with_afresh) return status;
  ExecutionContext unlisted(report_, false);
  CurrentCells current(unlisted);
  status.afresh = obstacle_in([&] { load(current); });
  return status;
}

void StoredReport::create() { rebuild(true); }

void StoredReport::write(const Change& /*change*/) {
  throw Error("table " + report_.identity().name + " may not be modified; change its input instead");
}

std::int64_t StoredReport::refresh(bool rebuild_anyway) const {
  const Nesting nesting(report_.connection());
  PendingChanges watched{.unknown = "its log cannot be read", .count = 0, .followed = {}};
  obstacle_in([&] { watched = subscription().changes(); });
  if (rebuild_anyway || !obstacle_in([&] { fold(watched); }).empty()) rebuild(false);
  return watched.count;
}

// If this throws, it may have done half its work.
void StoredReport::fold(const PendingChanges& watched) const {
  const sqlite::Database db = report_.connection().db();
  const StoredFormat stored = format();
  require_usable(stored, watched);
  const bool only_appended = std::ranges::all_of(watched.followed, [](const auto& each) { return each.rows.empty(); });
  ExecutionContext context(report_);
  CellTable cells(db, report_.identity(), stored);
  for (const StoredInput& input : stored_inputs(stored)) {
    if (input.has_warnings() && !only_appended) throw Error("the changed rows may be those that raised the warnings");
    std::optional<CellChanges> changes = input.changes(watched, cells, Patience::kOfRefresh, context);
    if (changes && checks_across_rows(measures_, input.position())) throw Error("sum_once has to compare all the rows");
    if (changes) input.fold(*changes, cells);
    if (watched.count == 0) input.verify();
    input.warnings().repeat({}, context.diagnostics(), context.interrupts());
  }
  // With nothing else to do, there is time to look for damage.
  if (Arena bytes; watched.count == 0) cells.for_each(bytes, [&](const PartialCell&) { bytes.clear(); });
  if (watched.count > 0) cells.save();
  subscription().advance();
}

// Bad data is no error here, as it is none for CREATE without the option: it is for a read to report.
void StoredReport::rebuild(bool creating) const {
  const Identity& identity = report_.identity();
  const sqlite::Database db = report_.connection().db();
  const Dependencies dependencies = dependencies_of(report_);
  std::string problem = Subscription::obstacle_to_tracking(db, identity.schema, dependencies);
  if (creating && !problem.empty()) {
    throw Error("store: " + problem + ", so a change could go unnoticed; do without that, or leave out store");
  }
  const StoredFormat stored = format();
  const auto clear = [&] {
    stored.reset();
    stored.set("states", Value::of_integer(kStateFormat));
    CellTable::reset(db, identity);
    RowMap::reset(db, identity);
  };
  clear();
  const bool trackable = problem.empty();
  std::vector<FollowedTable> followed;
  if (trackable) {
    problem = obstacle_in([&] {
      ExecutionContext context(report_);
      CellTable cells(db, identity, stored);
      for (const StoredInput& input : stored_inputs(stored)) {
        if (std::optional<Origin> main = input.build(dependencies, cells, context)) followed.push_back({*main});
        input.warnings().repeat({}, context.diagnostics(), context.interrupts());
      }
      cells.save();
    });
  }
  if (!problem.empty()) {
    clear();
    stored.set("problem", Value::of_text(problem));
  }
  remove_released_tracking(report_.connection(), identity);
  subscription().start(trackable ? dependencies : Dependencies{}, followed);
}

}  // namespace almanac
