#include "temporal/episode_finder.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace almanac {
namespace {

bool starts_episode(const EpisodeRow& row) { return row.signal < EpisodeRow::kCarriesOn; }

void deal_by_series(std::vector<EpisodeRow>& rows) {
  std::vector<std::size_t> next(std::ranges::max(rows, {}, &EpisodeRow::series).series + std::size_t{2});
  for (const EpisodeRow& row : rows) ++next[row.series + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<EpisodeRow> dealt(rows.size());
  for (const EpisodeRow& row : rows) dealt[next[row.series]++] = row;
  rows = std::move(dealt);
}

}  // namespace

void sort_episode_rows(std::vector<EpisodeRow>& rows, InterruptCheck& interrupts) {
  if (!std::ranges::is_sorted(rows, {}, &EpisodeRow::series)) deal_by_series(rows);
  const auto precedes = [&](const EpisodeRow& a, const EpisodeRow& b) {
    interrupts.poll();
    return std::tie(a.time, a.nanoseconds, a.number) < std::tie(b.time, b.nanoseconds, b.number);
  };
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end =
        std::find_if(first, rows.end(), [&](const EpisodeRow& row) { return row.series != first->series; });
    if (!std::is_sorted(first, end, precedes)) std::sort(first, end, precedes);
    first = end;
  }
}

std::optional<Episode> take_episode(std::span<const EpisodeRow>& rows, const EpisodeRules& rules,
                                    InterruptCheck& interrupts) {
  if (!rules.any_row_starts) rows = {std::ranges::find_if(rows, starts_episode), rows.end()};
  if (rows.empty()) return std::nullopt;
  const EpisodeRow& first = rows.front();
  const auto follows = [&](std::size_t i) {
    interrupts.poll();
    return i < rows.size() && rows[i].series == first.series &&
           (!rules.max_gap || rules.max_gap->spans(rows[i - 1].time, rows[i].time));
  };
  const Instant limit = rules.max_duration ? rules.max_duration->after(first.time) : kForever;
  const auto carries_on = [&](const EpisodeRow& row) {
    return row.time < limit && (row.signal == first.signal || row.signal == EpisodeRow::kCarriesOn);
  };
  std::size_t size = 1;
  while (follows(size) && carries_on(rows[size])) ++size;

  const EpisodeRow& last = rows[size - 1];
  const bool is_ended_by_row = follows(size);
  Bound to = is_ended_by_row ? rows[size].bound() : Bound{kForever};
  Instant settled = to.at;
  if (!is_ended_by_row && rules.max_gap) {
    if (const Instant end = rules.max_gap->after(last.time); end < rules.horizon) {
      to = {end, last.precision};
      settled = end + Duration{1};
    }
  }
  if (limit < std::min(to.at, rules.horizon)) to = {limit, first.precision};
  const Instant known_end = is_ended_by_row ? to.at : last.time;
  const bool is_long_enough = to.at > first.time && known_end >= rules.min_duration.after(first.time);
  // One that is still too short would count up to its limit, once a row comes after that.
  if (is_long_enough || is_ended_by_row) settled = std::min(settled, limit);
  const Episode episode{rows.first(size), to, settled, is_long_enough};
  rows = rows.subspan(size);
  return episode;
}

}  // namespace almanac
