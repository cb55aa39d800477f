#include "derive/upkeep/redefinition.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "derive/series_id.h"
#include "derive/upkeep/series_run.h"
#include "engine/core/stored_columns.h"
#include "engine/tracking/subscription.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

std::vector<std::string> names_of(const SeriesTable& table, std::size_t first, std::size_t count) {
  std::vector<std::string> names;
  for (const Column& column : std::span(table.schema().columns).subspan(first, count)) {
    names.push_back(to_lower(column.name));
  }
  return names;
}

// The first option by which the two key their rows differently; empty if there is none.
std::string changed_key(const SeriesTable& before, const SeriesTable& after) {
  const SeriesDefinition& a = before.definition();
  const SeriesDefinition& b = after.definition();
  const std::optional<Origin> table = before.stored_in();
  const std::vector<std::pair<const char*, bool>> kept{
      {"output", a.target.is_own == b.target.is_own && table && same_table(*table, after.stored_in().value())},
      {"series_id", same_id(a.target.series_id.get(), b.target.series_id.get(), Collation::kBinary)},
      {"dimensions", names_of(before, 0, a.width()) == names_of(after, 0, b.width())},
      {"time_column", names_of(before, a.width(), 1) == names_of(after, b.width(), 1)},
      {"time_format", a.target.times.encoding == b.target.times.encoding},
      {"frequency",
       a.frequency.length.months == b.frequency.length.months && a.frequency.length.fixed == b.frequency.length.fixed},
      {"origin", a.frequency.origin == b.frequency.origin},
      {"time_zone or utc_offset", a.zone == b.zone},
      {"time_zone_column", a.columns.zone.has_value() == b.columns.zone.has_value()},
      {"wall_clock", a.wall_clock == b.wall_clock},
      {"end_date", a.expressions.end_date() == b.expressions.end_date()},
      {"label", a.edges.label_at_start == b.edges.label_at_start},
      {"date_offset", a.edges.date_offset == b.edges.date_offset}};
  const auto changed = std::ranges::find_if(kept, [](const auto& option) { return !option.second; });
  return changed == kept.end() ? "" : changed->first;
}

// Does the change log of the one tell the other all that it needs?
bool shares_log(const SeriesDefinition& old, const SeriesDefinition& now) {
  const auto ids_in = [](const SeriesDefinition& definition) {
    return definition.columns.series ? definition.input->source_name(*definition.columns.series) : "";
  };
  const std::optional<Origin>& input = old.input->origin();
  return now.track_changes && input && input->type != "view" && now.input->origin() &&
         same_table(*input, *now.input->origin()) && same_name(ids_in(old), ids_in(now));
}

}  // namespace

void carry_rows_over(const SeriesTable& before, const SeriesTable& after) {
  const SeriesDefinition& old = before.definition();
  const SeriesDefinition& now = after.definition();
  const bool has_rows = (old.target.is_own || !old.target.input->missing()) && !SeriesStore(before).empty();
  if (!has_rows || !shares_log(old, now)) Subscription(after.connection(), after.identity()).stop();
  if (has_rows) {
    if (const std::string option = changed_key(before, after); !option.empty()) {
      throw Error(option +
                  " cannot change, since the stored rows were derived under it; keep it, or derive another series");
    }
    if (now.target.is_own)
      adapt_columns(after.db(), after.identity().companion_sql("data"), old.value_names, now.value_names);
  } else {
    if (old.target.is_own && now.target.is_own)
      after.db().execute("DROP TABLE " + after.identity().companion_sql("data"));
    if (now.target.is_own) SeriesStore::create(after);
  }
  SeriesRun::expect_other_rows(after, has_rows);
}

}  // namespace almanac::derive
