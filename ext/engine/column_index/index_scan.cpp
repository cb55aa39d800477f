#include "engine/column_index/index_scan.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/column_index/group_reader.h"
#include "engine/stored/index_files.h"
#include "engine/stored/stored_cache.h"
#include "engine/tracking/tracked_table.h"
#include "values/text.h"

namespace almanac {
namespace {

// Below this many, any way of reading takes about a millisecond.
constexpr std::int64_t kRowsWorthAnIndex = 10'000;

class IndexScan final : public ScanReader {
 public:
  // Throws an Error or Damaged that says why, if the index cannot or should not serve.
  IndexScan(const Identity& index, const Origin& table, const ScanPlan& plan, const ScanServices& services)
      : services_(services),
        index_(services.connection, index, table),
        request_{plan.columns, positions_of(plan.columns), plan.hints, plan.sieve, plan.batch_rows, plan.typed},
        overlay_(fetch_changes()) {}

  void read_batches(const BatchSink& sink) override {
    GroupReader(index_, request_, overlay_, services_, sink).read_all();
  }

  void read_rows(const Sink& sink) override {
    request_.typed = false;
    split_into_rows(*this, request_.columns.size(), sink);
  }

  std::string describe() {
    const std::vector<RowGroup>& groups = index_.directory().groups;
    const auto wanted = std::ranges::count_if(groups, [&](const RowGroup& group) { return request_.may_match(group); });
    const std::int64_t pending = index_.changes().notes + index_.changes().appended;
    return "The table " + index_.table().origin().name + " is read from the column index " + index_.identity().name +
           " (" + std::to_string(wanted) + " of " + std::to_string(groups.size()) + " row groups)" +
           (pending == 0 ? "." : ", but for " + std::to_string(pending) + " changes that await almanac_refresh.");
  }

 private:
  std::vector<std::size_t> positions_of(const std::vector<std::string>& columns) const {
    std::vector<std::size_t> positions;
    for (const std::string& column : columns) {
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
    read.insert(read.end(), request_.columns.begin(), request_.columns.end());
    index_.table().require_readable(read);
    return index_.overlay(request_.columns);
  }

  // SQLite would refuse a longer value from the table.
  void require_short_values() {
    const auto longest = static_cast<std::size_t>(sqlite3_limit(services_.db.handle(), SQLITE_LIMIT_LENGTH, -1));
    for (const RowGroup& group : index_.directory().groups) {
      if (std::ranges::any_of(request_.positions,
                              [&](std::size_t column) { return group.chunks[column].size > longest; }))
        throw Error("it has chunks longer than SQLITE_LIMIT_LENGTH");
    }
  }

  ScanServices services_;
  CurrentIndex index_;
  IndexRequest request_;
  Overlay overlay_;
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
