#include "engine/column_index/index_scan.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/column_index/current_index.h"
#include "engine/stored/index_files.h"
#include "engine/stored/stored_cache.h"
#include "engine/tracking/tracked_table.h"
#include "values/text.h"

namespace almanac {
namespace {

// Below this many, any way of reading takes about a millisecond.
constexpr std::int64_t kRowsWorthAnIndex = 10'000;

// The zones are in the order of BINARY, which says nothing of text under another collation.
bool may_pass(const Filter& hint, const ZoneMap& zone) {
  return std::ranges::any_of(hint.values, [&](const OwnedValue& owned) {
    const Value value = owned.get();
    if (value.is_null() || (value.is_text() && hint.collation != Collation::kBinary)) return true;
    switch (hint.comparison) {
      case Comparison::kLess:
      case Comparison::kLessOrEqual:
        return zone.may_hold_at_most(value);
      case Comparison::kGreater:
      case Comparison::kGreaterOrEqual:
        return zone.may_hold_at_least(value);
      default:
        return !is_equality(hint.comparison) || zone.may_hold(value);
    }
  });
}

class IndexScan final : public ScanReader {
 public:
  // Throws an Error or Damaged that says why, if the index cannot or should not serve.
  IndexScan(const Identity& index, const Origin& table, const ScanPlan& plan, const ScanServices& services)
      : services_(services),
        index_(services.connection, index, table),
        columns_(plan.columns),
        positions_(find_columns()),
        hints_(plan.hints),
        sieve_(plan.sieve),
        batch_rows_(plan.batch_rows),
        batch_(plan.width),
        overlay_(fetch_changes()) {}

  void read_batches(const BatchSink& sink) override {
    std::int64_t rows_done = 0;
    for (const RowGroup& group : index_.directory().groups) {
      std::vector<RowStretch> stretches;
      bool is_wanted = may_match(group);
      try {
        is_wanted = is_wanted && passes_sieve(group);
        stretches = index_.chunks().stretches_of(group, overlay_);
        if (is_wanted) chunks_ = index_.chunks().open(group, positions_, chunks_);
      } catch (const MalformedBytes&) {
        return index_.table().scan(columns_, "", services_, sink, rows_done);
      }
      rows_done += static_cast<std::int64_t>(rows_in(stretches));
      if (!is_wanted) std::erase_if(stretches, [](const RowStretch& each) { return !each.is_fresh; });
      deliver(stretches, sink);
    }
    deliver(std::array{overlay_.rest()}, sink);
    if (const std::optional<RowidRange> range = index_.appended())
      index_.table().scan(columns_, range->condition(index_.table().key()[0]), services_, sink);
  }

  void read_rows(const Sink& sink) override { split_into_rows(*this, columns_.size(), sink); }

  std::string describe() {
    const std::vector<RowGroup>& groups = index_.directory().groups;
    const auto wanted = std::ranges::count_if(groups, [&](const RowGroup& group) { return may_match(group); });
    const std::int64_t pending = index_.changes().notes + index_.changes().appended;
    return "The table " + index_.table().origin().name + " is read from the column index " + index_.identity().name +
           " (" + std::to_string(wanted) + " of " + std::to_string(groups.size()) + " row groups)" +
           (pending == 0 ? "." : ", but for " + std::to_string(pending) + " changes that await almanac_refresh.");
  }

 private:
  std::vector<std::size_t> find_columns() {
    std::vector<std::size_t> positions;
    for (const std::string& column : columns_) {
      const std::optional<std::size_t> position = index_.find(column);
      if (!position) throw Error("it lacks the column " + tokenize(column).at(0).unquoted());
      positions.push_back(*position);
    }
    return positions;
  }

  Overlay fetch_changes() {
    index_.require_worth_reading();
    require_short_values();
    std::vector<std::string> read = index_.table().key();
    read.insert(read.end(), columns_.begin(), columns_.end());
    index_.table().require_readable(read);
    return index_.overlay(columns_);
  }

  // SQLite would refuse a longer value from the table.
  void require_short_values() {
    const auto longest = static_cast<std::size_t>(sqlite3_limit(services_.db.handle(), SQLITE_LIMIT_LENGTH, -1));
    for (const RowGroup& group : index_.directory().groups) {
      if (std::ranges::any_of(positions_, [&](std::size_t column) { return group.chunks[column].size > longest; }))
        throw Error("it has chunks longer than SQLITE_LIMIT_LENGTH");
    }
  }

  bool may_match(const RowGroup& group) const {
    return std::ranges::all_of(
        hints_, [&](const Filter& hint) { return may_pass(hint, group.chunks[positions_[hint.column]].zone); });
  }

  // It stops at the first batch of which a row is left, so a group that is wanted costs little more.
  bool passes_sieve(const RowGroup& group) {
    if (!sieve_) return true;
    const OpenChunks column = index_.chunks().open(group, std::array{positions_[sieve_->position]});
    Vector cells;
    std::vector<std::uint32_t> left;
    for (std::size_t first = 0; first < group.rows && left.empty(); first += cells.size()) {
      space_.bytes.clear();
      column[0]->read(first, std::min(batch_rows_, group.rows - first), cells, space_);
      select_all(cells.size(), left);
      sieve_->sift(cells, left);
      services_.interrupts.poll(cells.size());
    }
    return !left.empty();
  }

  void deliver(std::span<const RowStretch> stretches, const BatchSink& sink) {
    for (const std::vector<RowStretch>& parts : batches_of(stretches, batch_rows_)) {
      overlay_.read(parts, chunks_, batch_, space_);
      services_.interrupts.poll(batch_.size());
      sink(batch_);
    }
  }

  ScanServices services_;
  CurrentIndex index_;
  std::vector<std::string> columns_;
  std::vector<std::size_t> positions_;  // in the directory
  std::vector<Filter> hints_;
  std::optional<RowSieve> sieve_;
  std::size_t batch_rows_;
  Batch batch_;
  Overlay overlay_;
  OpenChunks chunks_;
  DecodingSpace space_;
};

// An authorizer or a limit may keep the index from being read, though the table can be.
template <class Work>
std::string obstacle_to_index(const Work& work) {
  try {
    return obstacle_in(work);
  } catch (const sqlite::Failure& failure) {
    if (failure.code() != SQLITE_AUTH && failure.code() != SQLITE_TOOBIG) throw;
    return failure.what();
  }
}

std::string plain_name(const std::string& name) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  return std::ranges::all_of(name, is_plain) && !is_digit(name[0]) ? name : enclose(name, '"');
}

void suggest_index(const Origin& table, const ScanServices& services) {
  const TrackedTable tracked(services.db, table);
  if (!tracked.obstacle().empty() || tracked.count() < kRowsWorthAnIndex ||
      !Subscription::obstacle_to_tracking(services.db, table.schema, {.tables = {Dependency{table}}}).empty())
    return;
  services.explain([&] {
    return "A column index would be quicker: CREATE VIRTUAL TABLE " + plain_name(table.name + "_columns") +
           " USING column_index(input=" + plain_name(table.name) + ").";
  });
}

}  // namespace

std::unique_ptr<ScanReader> open_index_scan(const ScanPlan& plan, const ScanServices& services) {
  if (!plan.reads_whole_table()) return nullptr;
  const Origin table{plan.relation.schema, plan.relation.table, "table"};
  std::vector<Identity> indexes;
  if (!obstacle_to_index([&] { indexes = indexes_on(services.db, table.schema, table.name); }).empty()) return nullptr;
  for (const Identity& index : indexes) {
    std::unique_ptr<IndexScan> scan;
    const std::string obstacle =
        obstacle_to_index([&] { scan = std::make_unique<IndexScan>(index, table, plan, services); });
    services.explain(
        [&] { return scan ? scan->describe() : "The column index " + index.name + " is not used: " + obstacle + "."; });
    if (scan) return scan;
  }
  if (indexes.empty() && services.explanation != nullptr) suggest_index(table, services);
  return nullptr;
}

}  // namespace almanac
