#include "temporal/held_episodes.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "temporal/episode_marks.h"

namespace almanac {
namespace {

using SeriesRows = std::span<const EpisodeRow>;

SeriesRows rows_of(SeriesRows all, std::uint32_t series) {
  return {std::ranges::lower_bound(all, series, {}, &EpisodeRow::series),
          std::ranges::upper_bound(all, series, {}, &EpisodeRow::series)};
}

// The time of the last of the rows `before` that is not among those `after`.
std::optional<Instant> last_lost(SeriesRows before, SeriesRows after) {
  auto left = after.rbegin();
  for (auto row = before.rbegin(); row != before.rend(); ++row, ++left) {
    while (left != after.rend() && left->time > row->time) ++left;
    if (left == after.rend() || left->time < row->time) return row->time;
  }
  return std::nullopt;
}

void each_episode(const EpisodeDefinition& definition, EpisodeRows& found, InterruptCheck& interrupts,
                  const std::function<void(Row, Interval)>& visit) {
  std::vector<Value> key(definition.dimensions);
  SeriesRows rest = found.rows();
  while (const std::optional<Episode> episode = take_episode(rest, definition.rules, interrupts)) {
    found.series().get(episode->rows.front().series, key);
    visit(key, {episode->from(), episode->settled});
  }
}

// Reads the input for where its episodes lie, and nothing else. What is wrong with a row is for a query to say.
class BareEpisodes final : public HeldEpisodes {
 public:
  explicit BareEpisodes(const EpisodeDefinition& definition)
      : definition_(definition),
        context_(definition, no_columns(definition.schema()), false),
        muted_(context_.diagnostics()),
        found_(definition, context_) {}

  EpisodeRows& found() { return found_; }
  void each(const std::function<void(Row, Interval)>& visit) override {
    each_episode(definition_, found_, context_.interrupts(), visit);
  }
  void after_deletion() override {}

 private:
  static ReadRequest no_columns(const Schema& schema) {
    const std::vector<bool> none(schema.columns.size());
    return {none, none, {}, std::vector<std::optional<OwnedValue>>(schema.parameters.size())};
  }

  const EpisodeDefinition& definition_;
  ExecutionContext context_;
  Diagnostics::Muted muted_;
  EpisodeRows found_;
};

// Which rows a deletion takes from a view or a `where` is not known beforehand, so it reads the input again.
class EpisodesToKeep final : public HeldEpisodes {
 public:
  explicit EpisodesToKeep(const KeptEpisodes& kept)
      : kept_(kept),
        definition_(kept.definition()),
        context_(definition_, false),
        found_(definition_, context_),
        marks_(kept, found_, context_),
        row_(definition_.schema().row_width()) {}

  void each(const std::function<void(Row, Interval)>& visit) override {
    each_episode(definition_, found_, context_.interrupts(), visit);
  }

  void after_deletion() override {
    BareEpisodes now(definition_);
    std::vector<Value> key(definition_.dimensions);
    Groups remaining(found_.series().collations());
    for (std::uint32_t series = 0; series < now.found().series().size(); ++series) {
      now.found().series().get(series, key);
      remaining.insert(key);
    }
    for (std::uint32_t series = 0; series < found_.series().size(); ++series) {
      context_.interrupts().poll();
      found_.series().get(series, key);
      keep(series, key, rows_of(now.found().rows(), remaining.insert(key).id));
    }
  }

 private:
  void keep(std::uint32_t series, Row key, SeriesRows left) {
    const EpisodeMark& old = marks_.of(series);
    EpisodeMark mark = old;
    const SeriesRows rows = rows_of(found_.rows(), series);
    if (const std::optional<Instant> lost = last_lost(rows, left)) mark.before = store_through(rows, *lost);
    const auto behind = std::ranges::lower_bound(left, mark.before, {}, &EpisodeRow::time) - left.begin();
    mark.left = std::max<std::int64_t>(behind - marks_.late(series), 0);
    if (mark.before != old.before || mark.left != old.left) kept_.set_mark(key, mark, context_.statements());
  }

  // Stores the episodes that start by `time`, and returns the time from which the rows give the others.
  Instant store_through(SeriesRows rows, Instant time) {
    Instant mark = time + Duration{1};
    while (const std::optional<Episode> episode = take_episode(rows, definition_.rules, context_.interrupts())) {
      if (episode->from() >= mark) break;
      if (episode->settled == kForever) {
        throw Error(
            "retention would delete a row of an episode that is under way, since the input changes the "
            "readings' times; let it show them as they are");
      }
      mark = std::max(mark, episode->settled);
      if (!episode->is_long_enough) continue;
      found_.write(*episode, row_);
      marks_.respell(row_);
      kept_.add(row_, context_.statements());
    }
    return mark;
  }

  const KeptEpisodes& kept_;
  const EpisodeDefinition& definition_;
  ExecutionContext context_;
  EpisodeRows found_;
  EpisodeMarks marks_;
  std::vector<Value> row_;
};

}  // namespace

std::unique_ptr<HeldEpisodes> hold_episodes(const EpisodeDefinition& definition, const KeptEpisodes* kept) {
  if (kept != nullptr) return std::make_unique<EpisodesToKeep>(*kept);
  return std::make_unique<BareEpisodes>(definition);
}

}  // namespace almanac
