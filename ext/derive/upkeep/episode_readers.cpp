#include "derive/upkeep/episode_readers.h"

#include <algorithm>
#include <utility>

#include "derive/binding/series_graph.h"
#include "derive/rows/retention_marks.h"
#include "derive/rows/series_store.h"
#include "sqlite/optional_api.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// The column of a table that an input's column shows unchanged. Nothing for an expression, or where that is not known.
std::optional<sqlite::TableColumn> column_behind(sqlite::Database db, const Input& input, std::size_t column) {
  if (input.missing()) return std::nullopt;
  if (const std::optional<Origin>& origin = input.origin(); origin && origin->type != "view")
    return sqlite::TableColumn{origin->schema, origin->name, input.source_name(column)};
  const Relation& view = input.relation();
  return sqlite::origin_of({db.handle(), "SELECT " + view.columns[column] + " FROM " + view.from, view.from_schema}, 0);
}

std::optional<std::size_t> position_of(std::span<const std::string> names, std::string_view name) {
  const auto found = std::ranges::find_if(names, [&](const std::string& other) { return same_name(other, name); });
  return found == names.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - names.begin()));
}

// An episode that is not kept must lose all its rows or none, so those that overlap hold together. Of the others only
// the earliest start counts, among those that a cut would fall in.
void order_spans(std::vector<Interval>& spans, bool joins_overlaps) {
  std::ranges::sort(spans, {}, &Interval::from);
  std::size_t kept = 0;
  for (const Interval next : spans) {
    if (kept > 0 && next.to <= spans[kept - 1].to) continue;
    if (kept > 0 && joins_overlaps && next.from < spans[kept - 1].to) {
      spans[kept - 1].to = next.to;
    } else {
      spans[kept++] = next;
    }
  }
  spans.resize(kept);
}

Instant cut_outside(std::span<const Interval> spans, Instant limit) {
  const auto around = std::ranges::upper_bound(spans, limit, {}, &Interval::to);
  return around == spans.end() ? limit : std::min(limit, around->from);
}

// Which of a series' columns are dimensions of some episodes too, by the names that they have or that they stand for.
class SharedColumns {
 public:
  SharedColumns(const SeriesTable& table, const RetainingOperator::EpisodeInput& use) : table_(table) {
    const SeriesDefinition& definition = table.definition();
    const auto behind = [&](const Input& input, std::size_t column) {
      const std::optional<sqlite::TableColumn> found = column_behind(table.db(), input, column);
      return found ? found->column : input[column].name;
    };
    std::vector<std::string> names;
    for (const std::size_t column : use.dimensions) names.push_back(behind(use.input, column));
    const auto find = [&](std::size_t column) {
      const std::optional<std::size_t> found = position_of(names, behind(*definition.input, column));
      return found ? found : position_of(use.input.names(use.dimensions), (*definition.input)[column].name);
    };
    for (const std::size_t column : definition.columns.dimensions) dimensions_.push_back(find(column));
    if (definition.columns.series) series_ = find(*definition.columns.series);
  }

  bool has_all_dimensions() const { return std::ranges::count(dimensions_, std::optional<std::size_t>()) == 0; }
  bool has_sources() const { return series_.has_value(); }

  // Do two keys of the series agree in them?
  bool agree(Row key, Row other) const {
    for (std::size_t i = 0; i < key.size(); ++i) {
      if (dimensions_[i] && !is_same(i, key[i], other[i])) return false;
    }
    return true;
  }

  bool matches(Row key, Row episodes) const {
    for (std::size_t i = 0; i < key.size(); ++i) {
      if (dimensions_[i] && !is_same(i, key[i], episodes[*dimensions_[i]])) return false;
    }
    const SeriesDefinition& definition = table_.definition();
    return !series_ || std::ranges::any_of(definition.source_ids, [&](const OwnedValue& id) {
      return same_id(id.get(), episodes[*series_], (*definition.input)[definition.columns.series.value()].collation);
    });
  }

 private:
  bool is_same(std::size_t dimension, Value a, Value b) const {
    return compare(a, b, table_.schema().columns[dimension].collation) == 0;
  }

  const SeriesTable& table_;
  std::vector<std::optional<std::size_t>> dimensions_;  // positions in the episodes' key
  std::optional<std::size_t> series_;
};

// Episodes that pool the series with others stay, until the last of those goes.
bool has_own_episodes(const SeriesTable& table, const SharedColumns& shared, Row key) {
  const SeriesDefinition& definition = table.definition();
  if (shared.has_all_dimensions() && (!key.empty() || shared.has_sources())) return true;
  const std::optional<Origin>& input = definition.input->origin();
  if (!input || input->type == "view" || (definition.columns.series && !shared.has_sources())) return false;
  bool is_last = true;
  if (!key.empty()) SeriesStore(table).each_key([&](Row other) { is_last &= !shared.agree(key, other); });
  return is_last;
}

}  // namespace

std::vector<EpisodeReader> episodes_on(Connection& connection, std::span<const Origin> tables) {
  std::vector<EpisodeReader> found;
  for (const Identity& identity : connection.tables(RetainingOperator::kModule)) {
    const std::vector<Origin> behind = tables_behind(connection, identity);
    if (std::ranges::none_of(tables, [&](const Origin& table) { return is_among(behind, table); })) continue;
    const std::shared_ptr<Operator> owner = connection.find(identity);
    found.push_back({owner, dynamic_cast<const RetainingOperator&>(*owner)});
  }
  return found;
}

EpisodeHold::EpisodeHold(EpisodeReader reader, const SeriesDefinition& definition, const Origin& table)
    : reader_(std::move(reader)) {
  const RetainingOperator::EpisodeInput use = reader_.episodes.episode_input();
  const auto name_in_table = [&](std::size_t column) {
    const std::optional<sqlite::TableColumn> found = column_behind(reader_.owner->connection().db(), use.input, column);
    return found && same_table({found->schema, found->table, ""}, table) ? found->column : "";
  };
  const std::string time = name_in_table(use.time);
  shares_clock_ = (time.empty() || same_name(time, definition.input->source_name(definition.columns.time))) &&
                  rules_of(use.times).input_zone.value_or(TimeZone()) == definition.input_zone() &&
                  use.times.encoding.kind != TimeEncoding::kNumber;
  keeps_ = use.keeps;

  std::vector<std::string> part_names;
  for (const std::size_t column : InputPart::columns(definition))
    part_names.push_back(definition.input->source_name(column));
  std::vector<std::size_t> in_episodes;
  for (std::size_t i = 0; i < use.dimensions.size(); ++i) {
    const std::string name = name_in_table(use.dimensions[i]);
    const std::optional<std::size_t> position = name.empty() ? std::nullopt : position_of(part_names, name);
    if (!position) continue;
    in_episodes.push_back(i);
    in_part_.push_back(*position);
    const Collation own = (*definition.input)[InputPart::columns(definition)[*position]].collation;
    collations_.push_back(use.collations[i] == Collation::kBinary ? own : use.collations[i]);
  }

  naming_errors(reader_.owner->identity().name, [&] {
    held_ = reader_.episodes.hold();
    held_->each([&](Row key, Interval span) {
      const std::uint32_t group = group_of(InputPart(key, std::nullopt).values(), in_episodes);
      if (!span.empty()) spans_[group].push_back(span);
    });
  });
  for (std::vector<Interval>& spans : spans_) order_spans(spans, !use.keeps);
}

std::uint32_t EpisodeHold::group_of(Row values, std::span<const std::size_t> positions) {
  KeyBuilder key;
  for (std::size_t i = 0; i < positions.size(); ++i) key.add(id_text(values[positions[i]]).get(), collations_[i]);
  const KeyTable::Entry entry = groups_.insert(key.bytes());
  if (entry.is_new) spans_.emplace_back();
  return entry.id;
}

void EpisodeHold::add_part(Row values) { parts_.push_back(group_of(values, in_part_)); }

// An episode that is not kept may have rows in any part of its group, so all of those are cut at one time.
bool EpisodeHold::hold_back(std::span<Instant> limits) const {
  std::vector<Instant> common(spans_.size(), shares_clock_ ? kForever : kBeginning);
  for (std::size_t part = 0; !keeps_ && part < parts_.size(); ++part)
    common[parts_[part]] = std::min(common[parts_[part]], limits[part]);
  bool has_moved = false;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const Instant cut = cut_outside(spans_[parts_[part]], std::min(limits[part], common[parts_[part]]));
    has_moved |= cut != std::exchange(limits[part], cut);
  }
  return has_moved;
}

void EpisodeHold::after_deletion() {
  naming_errors(reader_.owner->identity().name, [&] { held_->after_deletion(); });
}

void erase_episodes(const SeriesTable& table, Row key) {
  std::vector<Origin> tables = tables_behind(table);
  tables.push_back({table.identity().schema, table.identity().name, "virtual"});
  if (const std::optional<Origin> output = table.stored_in(); output && !table.definition().target.series)
    tables.push_back(*output);
  for (const EpisodeReader& reader : episodes_on(table.connection(), tables)) {
    const RetainingOperator::EpisodeInput use = reader.episodes.episode_input();
    if (!use.keeps) continue;
    const SharedColumns shared(table, use);
    if (!has_own_episodes(table, shared, key)) continue;
    naming_errors(reader.owner->identity().name,
                  [&] { reader.episodes.erase([&](Row episodes) { return shared.matches(key, episodes); }); });
  }
}

}  // namespace almanac::derive
