#include "derive/pipeline.h"

#include <algorithm>

#include "derive/run.h"
#include "derive/tracking.h"

namespace almanac::derive {
namespace {

class Pipeline {
 public:
  explicit Pipeline(Connection& connection) : connection_(connection) {}

  std::int64_t run_all() {
    const Links links(connection_);
    links.require_all();
    const std::vector<const Links::Node*> nodes = links.in_order(nullptr);
    std::int64_t added = 0;
    if (nodes.empty()) return added;
    connection_.run_atomically(nodes.front()->table->identity(), [&] {
      for (const Links::Node* node : nodes) {
        with_run(node->table, false, [&](Run& run) {
          follow_sources(*node, run);
          added += advance(run);
        });
      }
    });
    return added;
  }

  std::int64_t run_one(const SeriesPointer& table) {
    std::int64_t added = 0;
    run_and_pass_on(table, false, [&](Run& run) { added = advance(run); });
    return added;
  }

  std::int64_t update(const SeriesPointer& table, Interval times) {
    const bool whole = times == Interval{};
    std::int64_t changed = 0;
    run_and_pass_on(table, whole, [&](Run& run) {
      run.update(times);
      if (whole && table->definition().track_changes) Tracking(*table).restart();
      changed = run.changed();
    });
    return changed;
  }

 private:
  struct News {
    SeriesPointer from;
    std::vector<Notice> notices;
  };

  static std::int64_t advance(Run& run) {
    run.advance();
    run.delete_old_readings();
    return run.added();
  }

  void with_run(const SeriesPointer& table, bool all_rows, const std::function<void(Run&)>& work) {
    naming_errors(table->identity().name, [&] {
      connection_.run_atomically(table->identity(), [&] {
        Run run(*table, all_rows);
        work(run);
        run.finish();
        if (run.changed() > 0) news_.push_back({table, run.take_notices()});
      });
    });
  }

  // Rows that are merely appended upstream are late readings at worst, which only track_changes heeds.
  static std::vector<Notice> notices_for(const News& news, const Links::Node& node) {
    if (Links::link(*news.from, node) == Links::Link::kNone) return {};
    std::vector<Notice> notices = news.notices;
    if (!node.table->definition().track_changes) std::erase_if(notices, std::mem_fn(&Notice::appended));
    return notices;
  }

  void follow_sources(const Links::Node& node, Run& run) const {
    for (const News& news : news_) {
      const std::vector<Notice> notices = notices_for(news, node);
      if (!notices.empty()) run.follow(*news.from, Links::link(*news.from, node), notices);
    }
  }

  void run_and_pass_on(const SeriesPointer& table, bool all_rows, const std::function<void(Run&)>& work) {
    connection_.run_atomically(table->identity(), [&] {
      with_run(table, all_rows, work);
      if (news_.empty()) return;
      const Links links(connection_);
      for (const Links::Node* node : links.in_order(table.get())) {
        if (std::ranges::all_of(news_, [&](const News& news) { return notices_for(news, *node).empty(); })) continue;
        with_run(node->table, false, [&](Run& run) { follow_sources(*node, run); });
      }
    });
  }

  Connection& connection_;
  std::vector<News> news_;
};

SeriesPointer named_series(const Call& call) {
  return std::static_pointer_cast<const DerivedSeries>(call.connection().find(kModule, call.text(0)));
}

// Nothing for a blank, which leaves that side open.
std::optional<Time> range_edge(Value argument, TimeFormat format, std::string_view name) {
  const ParsedTime parsed = parse_time(argument, format);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  if (parsed.outcome == Outcome::kOk) return parsed.time;
  throw Error(std::string(name) + " is " + describe(argument) +
              ", which cannot be read as a time; write it as YYYY-MM-DD HH:MM:SS");
}

void call_derive_series(const Call& call) {
  Pipeline pipeline(call.connection());
  call.result(Value::of_integer(call.size() == 0 ? pipeline.run_all() : pipeline.run_one(named_series(call))));
}

void call_update(const Call& call) {
  const SeriesPointer table = named_series(call);
  const TimeFormat format = table->definition().times;
  Interval times;
  if (const std::optional<Time> from = range_edge(call[1], format, "from")) times.from = from->instant;
  if (const std::optional<Time> to = range_edge(call[2], format, "to")) times.to = end_of(*to, format.encoding);
  if (times.empty()) throw Error("from is later than to; swap them");
  call.result(Value::of_integer(Pipeline(call.connection()).update(table, times)));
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
