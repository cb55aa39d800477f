// The named values of input n: 'main table n', 'note n', 'stripes n', 'warnings n', and 'plan n', which is there where
// the cells keep an order of rows that only SQLite's plan for the input decides. Where they keep none, but the input
// reads an operator, whose values may depend on such an order, that value is named 'inner plan n'.
#include "engine/stored/stored_input.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "engine/bind/catalog.h"
#include "engine/bind/input_view.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kFewRows = 10'000;

std::int64_t count_rows(sqlite::Database db, const Origin& table) {
  const OwnedValue rows = db.scalar("SELECT count(*) FROM " + sqlite::qualified(table.schema, table.name));
  return rows.get().integer();
}

bool reads_operator(const Dependencies& dependencies) {
  return std::ranges::any_of(dependencies.definitions,
                             [](const Dependency& each) { return each.origin.type != "view"; });
}

}  // namespace

StoredInput::StoredInput(const Operator& report, const StoredFormat& format, const MeasureSet& measures,
                         std::size_t position, CellColumns key, MakeTimeReader make_time_reader)
    : report_(report),
      db_(report.connection().db()),
      format_(format),
      measures_(measures),
      input_(*measures.inputs()[position].input),
      position_(position),
      key_(std::move(key)),
      make_time_reader_(std::move(make_time_reader)) {
  const auto found = std::ranges::find(report.inputs(), &input_, &std::unique_ptr<Input>::get);
  const auto among_all = static_cast<std::size_t>(found - report.inputs().begin());
  view_ = {report.identity().schema, input_view_name(report.identity().name, among_all), "view"};
}

// A distinct count lists a value once in each cell, so it gains more from large ones.
std::int64_t StoredInput::rows_per_cell() const {
  const auto is_holistic = [&](const AggregateCall& call) {
    return call.input == position_ && call.function->holistic;
  };
  return std::ranges::any_of(measures_.calls(), is_holistic) ? 65'536 : 4096;
}

std::unique_ptr<PartialScan> StoredInput::start_scan(bool in_order, ExecutionContext& context) const {
  return std::make_unique<PartialScan>(measures_, position_, key_, make_time_reader_(context), in_order, context);
}

// Does more than the order of the result's rows depend on that of the input's?
bool StoredInput::depends_on_order(ExecutionContext& context) const {
  const auto has_collation = [&](std::size_t column) { return input_[column].collation != Collation::kBinary; };
  return !key_.others.empty() || std::ranges::any_of(key_.dimensions, has_collation) ||
         start_scan(false, context)->reader().request().ordered;
}

// Of the tables that could serve, the largest; among equals, the one that SQLite reads first.
std::optional<MainTable> StoredInput::choose_main_table(const Dependencies& dependencies, bool in_order,
                                                        std::string& note) const {
  note = "the input does more than filter, compute and join the rows of a table that nothing else in the report reads";
  std::optional<MainTable> best;
  std::pair<std::int64_t, bool> best_rank{-1, false};
  for (const Dependency& table : dependencies.tables) {
    const std::string obstacle = Subscription::obstacle_to_following(db_, table.origin);
    std::optional<MainTable> main = MainTable::in(db_, input_, table.origin, dependencies);
    const bool is_input = is_table() && same_name(table.origin.name, input_.origin()->name);
    if (!main && (obstacle.empty() || !is_input)) continue;
    const bool leads = is_table() || main->leads(db_, input_);
    const std::pair rank{dependencies.tables.size() > 1 ? count_rows(db_, table.origin) : 0, leads};
    if (rank <= best_rank) continue;
    best_rank = rank;
    note = !obstacle.empty() || leads || !in_order
               ? obstacle
               : "the order of the rows matters, and SQLite does not read them in that of " + table.origin.name;
    best = note.empty() ? std::move(main) : std::nullopt;
  }
  return best;
}

std::optional<Origin> StoredInput::build(const Dependencies& dependencies, CellTable& cells,
                                         ExecutionContext& context) const {
  bool in_order = is_table() || depends_on_order(context);
  std::string note;
  std::optional<MainTable> main = choose_main_table(dependencies, in_order, note);
  for (;;) {
    in_order |= !main;
    try {
      build_from(main, in_order, cells, context);
      break;
    } catch (const OrderUnknown& obstacle) {
      note = obstacle.what();
      main = std::exchange(in_order, true) ? std::nullopt : choose_main_table(dependencies, true, note);
      row_map().clear();
    }
  }
  const Dependencies own = own_dependencies();
  if (const bool by_plan = in_order && !is_table(); by_plan || reads_operator(own))
    format_.set(name_of(by_plan ? "plan" : "inner plan"), Value::of_text(std::to_string(checksum_of_plans(db_, own))));
  format_.set(name_of(main ? "main table" : "note"), Value::of_text(main ? main->table.name : note));
  return main ? std::optional(main->table) : std::nullopt;
}

void StoredInput::build_from(const std::optional<MainTable>& main, bool in_order, CellTable& cells,
                             ExecutionContext& context) const {
  const std::unique_ptr<PartialScan> owned = start_scan(in_order, context);
  PartialScan& fresh = *owned;
  const std::int64_t first_id = cells.highest_id() + 1;
  if (main) {
    fresh.stripes() = Stripes(rows_per_cell());
    RowMap map = row_map();
    std::vector<RowInCell> waiting;
    scan(*main, "", fresh, [&] {
      for (const RowInCell& entry : fresh.take_entries()) waiting.push_back({entry.row, first_id + entry.cell});
      if (waiting.size() >= 16 * RowMap::kBlockSize) map.change({}, std::exchange(waiting, {}));
    });
    map.change({}, waiting);
    format_.set(name_of("stripes"), Value::of_blob(fresh.stripes().serialize()));
  } else {
    std::vector<std::int64_t> numbers{-1};
    fresh.reader().request().ordered = true;
    fresh.reader().scan([&](const Batch& batch) {
      const std::int64_t first = numbers.back() + 1;
      numbers.resize(batch.size());
      std::iota(numbers.begin(), numbers.end(), first);
      fresh.add(batch, numbers);
      fresh.take_entries();
    });
  }
  for (StateId number = 0; number < fresh.size(); ++number) {
    PartialCell cell = fresh.cell(number);
    cell.id = first_id + number;
    cells.insert(cell);
  }
  save_warnings(fresh);
}

void StoredInput::save_warnings(PartialScan& scan) const {
  format_.set(name_of("warnings"), Value::of_blob(scan.findings().serialize()));
}

void StoredInput::scan(const MainTable& main, const std::string& condition, PartialScan& into,
                       const std::function<void()>& after_batch) const {
  const std::string rowid = MainTable::kRowid;
  std::vector<std::string> columns;
  for (const std::size_t column : into.reader().request().columns) columns.push_back(quote(input_[column].name));
  BatchBuilder batch(columns.size());
  std::vector<Value> row(columns.size());
  columns.push_back(rowid);
  // A scan in a view's own order computes all its columns, and so meets their errors.
  if (into.keeps_order() && !is_table()) columns.emplace_back("*");
  sqlite::Statement rows(db_.handle(),
                         "SELECT " + join(columns) + " FROM (" + main.query + ")" +
                             (condition.empty() ? "" : " WHERE " + rowid + condition) + " ORDER BY " + rowid,
                         !same_name(view_.schema, "temp"));
  const ViewArguments bound = into.reader().bind_parameters();
  std::vector<std::int64_t> numbers;
  for (bool more = true; more; batch.clear(), numbers.clear()) {
    while (batch.size() < Batch::kRows && (more = rows.step())) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = rows.column(static_cast<int>(i));
      batch.add(row);
      numbers.push_back(rows.integer(static_cast<int>(row.size())));
    }
    if (batch.size() > 0) into.add(batch.batch(), numbers);
    if (after_batch) after_batch();
  }
}

// Finds the outdated cells, and lowers `floor` to the highest row that is known to be as it was. Returns the rows up to
// there that have to be read, in order.
std::vector<std::int64_t> StoredInput::rows_to_read(CellTable& cells, CellChanges& changes, Patience patience,
                                                    std::optional<std::int64_t>& floor) const {
  const std::vector<std::int64_t>& noted = changes.noted;
  const RowMap map = row_map();
  std::set<std::int64_t> outdated;
  floor.reset();
  const auto may_tell = [&](std::int64_t first, std::int64_t last) {
    return !floor || std::ranges::lower_bound(noted, first) != std::ranges::upper_bound(noted, last);
  };
  const std::int64_t all = map.for_each(may_tell, [&](std::span<const RowInCell> entries) {
    auto next = noted.begin();
    for (const RowInCell& entry : entries) {
      while (next != noted.end() && *next < entry.row) ++next;
      if (next != noted.end() && *next == entry.row) {
        outdated.insert(entry.cell);
      } else {
        floor = std::max(floor.value_or(INT64_MIN), entry.row);
      }
    }
  });
  const Stripes& stripes = changes.fresh->stripes();
  std::map<std::int64_t, std::int64_t> first_rows;  // of the outdated cells, by the end of their stripe
  for (const std::int64_t id : outdated) {
    const std::int64_t first = changes.outdated.emplace_back(cells.at(id, changes.bytes)).first_row;
    std::int64_t& lowest = first_rows.try_emplace(stripes.end_of(first), first).first->second;
    lowest = std::min(lowest, first);
  }

  if (!floor) return {};
  std::vector<std::int64_t> wanted(noted.begin(), std::ranges::upper_bound(noted, *floor));
  const std::vector<std::int64_t> ids(outdated.begin(), outdated.end());
  const auto may_hold = [&](std::int64_t first, std::int64_t last) {
    const auto stripe = first_rows.lower_bound(first);
    return stripe != first_rows.end() && stripe->second <= last;
  };
  map.for_each(may_hold, [&](std::span<const RowInCell> entries) {
    for (const RowInCell& entry : entries) {
      if (entry.row <= *floor && std::ranges::binary_search(ids, entry.cell)) wanted.push_back(entry.row);
    }
    if (std::ssize(wanted) > kFewRows + all / static_cast<std::int64_t>(patience))
      throw Error("the changed cells hold too many of the rows");
  });
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  return wanted;
}

std::optional<CellChanges> StoredInput::changes(const PendingChanges& watched, CellTable& cells, Patience patience,
                                                ExecutionContext& context) const {
  const std::string plan = text("plan");
  const std::string plans = plan.empty() ? text("inner plan") : plan;
  if (!plans.empty() && plans != std::to_string(checksum_of_plans(db_, own_dependencies()))) {
    throw Error(
        "the order of the rows matters, and SQLite now reads the input by another plan, or has other indexes for it");
  }
  const std::string name = main_table();
  const auto rows = std::ranges::find_if(watched.followed, [&](const auto& each) { return each.table.name == name; });
  if (name.empty()) return std::nullopt;
  if (rows == watched.followed.end()) throw MalformedBytes();
  if (rows->rows.empty() && rows->appended == 0) return std::nullopt;

  const Dependencies dependencies = own_dependencies();
  if (!dependencies.untracked.empty()) throw Error("the input uses " + dependencies.untracked.front());
  const std::optional<MainTable> main = MainTable::in(db_, input_, rows->table, dependencies);
  if (!main) throw Error("the changes to " + name + " cannot be followed through the input");
  CellChanges changes{
      .noted = rows->rows, .outdated = {}, .fresh = start_scan(is_table() || !plan.empty(), context), .bytes = {}};
  changes.fresh->stripes() = Stripes::deserialize(text("stripes"));
  if (patience == Patience::kOfRefresh) changes.fresh->findings().resume(text("warnings"));
  std::optional<std::int64_t> floor = rows->mark;
  if (!rows->rows.empty()) {
    const std::vector<std::int64_t> wanted = rows_to_read(cells, changes, patience, floor);
    for (const PartialCell& cell : changes.outdated) changes.fresh->reserve(cell.key);
    // A join may have put a row that has not changed into other cells too, which still hold it.
    changes.fresh->restrict([&](std::int64_t row) { return !std::ranges::binary_search(rows->rows, row); });
    for (std::size_t at = 0; at < wanted.size(); at += Batch::kRows) {
      std::vector<std::string> listed;
      for (const std::int64_t row : std::span(wanted).subspan(at, std::min(Batch::kRows, wanted.size() - at))) {
        listed.push_back(std::to_string(row));
      }
      scan(*main, " IN (" + join(listed) + ")", *changes.fresh);
    }
    changes.fresh->restrict({});
  }
  scan(*main, floor ? " > " + std::to_string(*floor) : "", *changes.fresh);
  return changes;
}

void StoredInput::fold(CellChanges& changes, CellTable& cells) const {
  PartialScan& fresh = *changes.fresh;
  std::int64_t highest_id = cells.highest_id();
  std::vector<std::int64_t> ids;
  Arena bytes;
  for (StateId number = 0; number < fresh.size(); ++number, bytes.clear()) {
    const bool replaces = number < changes.outdated.size();
    const std::optional<PartialCell> stored =
        replaces ? changes.outdated[number] : cells.find(fresh.key(number), bytes);
    if (stored) cells.erase(*stored);
    if (stored && !replaces) fresh.absorb(number, *stored);
    ids.push_back(stored ? stored->id : ++highest_id);
    if (fresh.is_empty(number)) continue;
    PartialCell cell = fresh.cell(number);
    cell.id = ids.back();
    cells.insert(cell);
  }
  std::vector<RowInCell> entries = fresh.take_entries();
  for (RowInCell& entry : entries) entry.cell = ids[static_cast<std::size_t>(entry.cell)];
  row_map().change(changes.noted, entries);
  format_.set(name_of("stripes"), Value::of_blob(fresh.stripes().serialize()));
  save_warnings(fresh);
}

void StoredInput::verify() const {
  row_map().for_each([](std::int64_t, std::int64_t) { return false; }, {});
}

}  // namespace almanac
