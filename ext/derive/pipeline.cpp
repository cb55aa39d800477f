#include "derive/pipeline.h"

#include <algorithm>

#include "derive/series_run.h"

namespace almanac::derive {
namespace {

class SeriesPipeline {
 public:
  explicit SeriesPipeline(Connection& connection) : connection_(connection), graph_(connection) {}

  std::int64_t run_all() {
    graph_.require_all();
    const std::vector<const SeriesGraph::SeriesNode*> nodes = graph_.in_order(nullptr);
    std::int64_t added = 0;
    if (nodes.empty()) return added;
    connection_.run_atomically(nodes.front()->table->identity(), [&] {
      for (const SeriesGraph::SeriesNode* node : nodes) {
        with_run(node->table, false, [&](SeriesRun& run) {
          follow_sources(*node, run);
          added += advance(run);
        });
      }
    });
    return added;
  }

  std::int64_t run_one(const SeriesPointer& table) {
    std::int64_t added = 0;
    run_and_pass_on(table, false, [&](SeriesRun& run) { added = advance(run); });
    return added;
  }

  std::int64_t update(const SeriesPointer& table, Interval times) {
    const bool whole = times == Interval{};
    std::int64_t changed = 0;
    run_and_pass_on(table, whole, [&](SeriesRun& run) {
      whole && table->definition().track_changes ? run.restart_tracking() : run.update(times);
      changed = run.changed();
    });
    return changed;
  }

 private:
  struct UpstreamChanges {
    SeriesPointer from;
    std::vector<ChangedRows> rows;
  };

  static std::int64_t advance(SeriesRun& run) {
    run.advance();
    run.delete_old_readings();
    return run.added();
  }

  void with_run(const SeriesPointer& found, bool all_rows, const std::function<void(SeriesRun&)>& work) {
    naming_errors(found->identity().name, [&] {
      connection_.run_atomically(found->identity(), [&] {
        const SeriesPointer table = SqlFormulas::upgraded(found);
        SeriesRun run(*table, graph_, all_rows);
        work(run);
        run.finish();
        if (run.changed() > 0) changes_.push_back({table, run.take_changes()});
      });
    });
  }

  // Rows that are merely appended upstream are late readings at worst, which only track_changes heeds.
  static std::vector<ChangedRows> heeded_by(const UpstreamChanges& changes, const SeriesGraph::SeriesNode& node) {
    if (SeriesGraph::link(*changes.from, node) == SeriesGraph::SeriesLink::kNone) return {};
    std::vector<ChangedRows> rows = changes.rows;
    if (!node.table->definition().track_changes) std::erase_if(rows, std::mem_fn(&ChangedRows::appended));
    return rows;
  }

  void follow_sources(const SeriesGraph::SeriesNode& node, SeriesRun& run) const {
    for (const UpstreamChanges& changes : changes_) {
      const std::vector<ChangedRows> rows = heeded_by(changes, node);
      if (!rows.empty()) run.follow(*changes.from, SeriesGraph::link(*changes.from, node), rows);
    }
  }

  void run_and_pass_on(const SeriesPointer& table, bool all_rows, const std::function<void(SeriesRun&)>& work) {
    connection_.run_atomically(table->identity(), [&] {
      with_run(table, all_rows, work);
      if (changes_.empty()) return;
      for (const SeriesGraph::SeriesNode* node : graph_.in_order(table.get())) {
        if (std::ranges::all_of(changes_,
                                [&](const UpstreamChanges& changes) { return heeded_by(changes, *node).empty(); }))
          continue;
        with_run(node->table, false, [&](SeriesRun& run) { follow_sources(*node, run); });
      }
    });
  }

  Connection& connection_;
  SeriesGraph graph_;
  std::vector<UpstreamChanges> changes_;
};

SeriesPointer named_series(const Call& call) {
  return std::static_pointer_cast<const SeriesTable>(call.connection().find(kModule, call.text(0)));
}

// Nothing for a blank, which leaves that side open.
std::optional<Time> range_edge(Value argument, const TimeFormat& format, std::string_view name) {
  const ParsedTime parsed = parse_time(argument, format);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  if (parsed.outcome == Outcome::kOk) return parsed.time;
  throw Error(std::string(name) + " is " + describe(argument) +
              ", which cannot be read as a time; write it as YYYY-MM-DD HH:MM:SS");
}

void call_derive_series(const Call& call) {
  SeriesPipeline pipeline(call.connection());
  call.result(Value::of_integer(call.size() == 0 ? pipeline.run_all() : pipeline.run_one(named_series(call))));
}

void call_update(const Call& call) {
  const SeriesPointer table = named_series(call);
  const TimeFormat format = table->definition().plain_times();
  Interval times;
  if (const std::optional<Time> from = range_edge(call[1], format, "from")) times.from = from->instant;
  if (const std::optional<Time> to = range_edge(call[2], format, "to")) times.to = end_of(*to, format);
  if (times.empty()) throw Error("from is later than to; swap them");
  call.result(Value::of_integer(SeriesPipeline(call.connection()).update(table, times)));
}

}  // namespace

std::vector<Function> run_functions() {
  return {{"derive_series", "[name]", "Derives what is new, for one definition or for all; returns the rows added", 0,
           1, Effect::kDirect, call_derive_series},
          {"derive_series_update", "name[, from[, to]]",
           "Recomputes stored rows, and what is derived from them; returns how many changed", 1, 3, Effect::kDirect,
           call_update}};
}

}  // namespace almanac::derive
