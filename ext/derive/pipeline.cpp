#include "derive/pipeline.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "derive/binding/subquery_views.h"
#include "derive/upkeep/erasure.h"
#include "derive/upkeep/retention.h"
#include "engine/stored/strays.h"
#include "sqlite/secure_delete.h"
#include "values/text.h"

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
    atomically(*nodes.front()->table, [&] {
      for (const SeriesGraph::SeriesNode* node : nodes) added += advance(node->table);
    });
    return added;
  }

  std::int64_t run_one(const SeriesPointer& table) {
    std::int64_t added = 0;
    atomically(*table, [&] { added = advance(table); });
    return added;
  }

  std::int64_t update(const SeriesPointer& table, Interval times) {
    std::int64_t changed = 0;
    atomically(*table, [&] {
      with_run(table, Warnings::kReplace, times == Interval{}, [&](SeriesRun& run) {
        run.update(times);
        changed = run.writer().changed();
      });
    });
    return changed;
  }

  // A series downstream goes too if it has the key, or if it had readings and has none left.
  std::int64_t erase(const SeriesPointer& table, Row key) {
    const sqlite::SecureDelete overwriting(connection_.db());
    std::int64_t count = 0;
    atomically(*table, [&] {
      const std::vector<const SeriesGraph::SeriesNode*> readers = graph_.in_order(table.get());
      std::vector<std::vector<SeriesKey>> had_readings;
      had_readings.reserve(readers.size());
      for (const SeriesGraph::SeriesNode* node : readers)
        had_readings.push_back(series_with_readings(*node->table, graph_));
      const ErasedRows erased = erase_from(table, key);
      count = erased.count;
      for (std::size_t i = 0; i < readers.size(); ++i) {
        const SeriesPointer& reader = readers[i]->table;
        std::vector<SeriesKey> gone = series_without_readings(*reader, graph_, had_readings[i]);
        if (is_sure_reader(*readers[i])) {
          for (SeriesKey& within : series_within(*table, values_of(erased.rows.key), *reader))
            gone.push_back(std::move(within));
        }
        for (const SeriesKey& each : gone) erase_from(reader, values_of(each));
        catch_up(reader, [](SeriesRun& /*run*/) {});
      }
    });
    return count;
  }

 private:
  struct RunChanges {
    SeriesPointer from;
    std::vector<ChangedRows> rows;
  };

  // Does `work`, and then passes each change on to all that is derived from it.
  void atomically(const SeriesTable& table, const std::function<void()>& work) {
    connection_.run_atomically(table.identity(), [&] {
      work();
      // NOLINTNEXTLINE(modernize-loop-convert): catching up adds changes
      for (std::size_t next = 0; next < changes_.size(); ++next) {
        const SeriesPointer from = changes_[next].from;
        for (const SeriesGraph::SeriesNode* node : graph_.in_order(from.get())) {
          if (!unheard_by(*node->table).empty()) catch_up(node->table, [](SeriesRun& /*run*/) {});
        }
      }
    });
  }

  void with_run(const SeriesPointer& table, Warnings warnings, bool all_rows,
                const std::function<void(SeriesRun&)>& work) {
    naming_errors(table->identity().name, [&] {
      connection_.run_atomically(table->identity(), [&] {
        upgrade_subquery_views(*table);
        const bool is_first = begun_.insert(table->identity().sql()).second;
        SeriesRun run(*table, graph_, is_first ? warnings : Warnings::kAdd, all_rows);
        work(run);
        run.acknowledge();
        run.finish();
        tie_strays_beside(*table);
        found_stale_rows_ |= run.found_stale_rows();
        if (std::vector<ChangedRows> rows = run.writer().take_changes(); !rows.empty())
          changes_.push_back({table, std::move(rows)});
      });
    });
  }

  // What this call has done so far to rows that `table` reads, and has not told it.
  std::vector<UpstreamChanges> unheard_by(const SeriesTable& table) {
    std::vector<UpstreamChanges> unheard;
    for (const RunChanges& changes : std::span(changes_).subspan(heard_[table.identity().sql()])) {
      const SeriesGraph::SeriesLink link = graph_.link(*changes.from, table);
      if (link != SeriesGraph::SeriesLink::kNone) unheard.push_back({changes.from, link, changes.rows});
    }
    return unheard;
  }

  void catch_up(const SeriesPointer& table, const std::function<void(SeriesRun&)>& then,
                Warnings warnings = Warnings::kAdd) {
    with_run(table, warnings, false, [&](SeriesRun& run) {
      run.catch_up(unheard_by(*table));
      heard_[table->identity().sql()] = changes_.size();
      then(run);
    });
  }

  std::int64_t advance(const SeriesPointer& table) {
    std::int64_t added = 0;
    const auto add_and_delete = [&](SeriesRun& run) {
      run.advance();
      run.acknowledge();
      delete_old_readings(run);
      added = run.writer().added();
    };
    catch_up(table, add_and_delete, Warnings::kReplace);
    return added;
  }

  // Retention would compute stale rows again, which the call that finds them leaves to the user.
  void delete_old_readings(SeriesRun& run) {
    const SeriesDefinition& definition = run.deriver().definition();
    if (definition.reads_table()) run.deriver().marks().follow_input();
    if (!definition.deletes_input() || run.found_stale_rows() || found_stale_rows_) return;
    if (!can_expire(connection_, *definition.input)) return;
    Retention retention(run, graph_);
    retention.ask_others([&](const SeriesPointer& other, const auto& work) { catch_up(other, work); });
    retention.erase();
  }

  ErasedRows erase_from(const SeriesPointer& table, Row key) {
    ErasedRows erased;
    naming_errors(table->identity().name, [&] {
      connection_.run_atomically(table->identity(), [&] { erased = erase_series(*table, graph_, key); });
    });
    std::vector<Origin> keyed = tables_behind(*table);
    keyed.push_back(table->stored_in().value());
    for (const Origin& origin : keyed) sqlite::forget_index_samples(connection_.db(), origin.schema, origin.name);
    erased_from_.push_back(table);
    if (erased.count > 0) changes_.push_back({table, {erased.rows}});
    return erased;
  }

  // A view of a table that several definitions write to may show none of the erased rows.
  bool is_sure_reader(const SeriesGraph::SeriesNode& node) const {
    return std::ranges::any_of(erased_from_, [&](const SeriesPointer& from) {
      return SeriesGraph::link(*from, node) >= SeriesGraph::SeriesLink::kIndirect;
    });
  }

  Connection& connection_;
  SeriesGraph graph_;
  std::vector<RunChanges> changes_;
  std::map<std::string, std::size_t> heard_;  // by definition: how many of those
  std::set<std::string> begun_;               // the definitions that have had a run
  std::vector<SeriesPointer> erased_from_;
  bool found_stale_rows_ = false;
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

void call_erase(const Call& call) {
  const SeriesPointer table = named_series(call);
  const SeriesDefinition& definition = table->definition();
  std::vector<Value> key;
  for (std::size_t i = 1; i < call.size(); ++i) key.push_back(call[i]);
  if (key.size() != definition.width()) {
    const std::string names = join(definition.input->names(definition.columns.dimensions));
    throw Error(table->identity().name + (names.empty()
                                              ? " has no dimensions; give only its name"
                                              : " tells its series apart by " + names + "; give a value for each"));
  }
  call.result(Value::of_integer(SeriesPipeline(call.connection()).erase(table, key)));
}

}  // namespace

std::vector<Function> run_functions() {
  return {{"derive_series", "[name]", "Derives what is new, for one definition or for all; returns the rows added", 0,
           1, Effect::kDirect, call_derive_series},
          {"derive_series_update", "name[, from[, to]]",
           "Recomputes stored rows, and what is derived from them; returns how many changed", 1, 3, Effect::kDirect,
           call_update},
          {"derive_series_erase", "name[, dimension, ...]",
           "Removes one series, what is derived from it and all that is noted of it; returns the rows that it lost", 1,
           Function::kAny, Effect::kDirect, call_erase}};
}

}  // namespace almanac::derive
