#include "derive/part_times.h"

#include <algorithm>

#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

void merge_answer(PartTimes::NotedTimes& answer, const PartTimes::NotedTimes& other) {
  if (!answer.earliest || other.earliest < answer.earliest) answer.earliest = other.earliest;
  answer.latest = std::max(answer.latest, other.latest);
  answer.latest_whole = std::max(answer.latest_whole, other.latest_whole);
}

}  // namespace

void PartTimes::note(std::span<const std::string> names, Row values, Instant time) {
  std::vector<std::size_t> columns;
  KeyBuilder key;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    const auto found = std::ranges::find_if(names, [&](const auto& name) { return same_name(name, names_[column]); });
    if (found == names.end()) continue;
    columns.push_back(column);
    key.add(id_text(values[found - names.begin()]).get(), collations_[column]);
  }
  auto cut = std::ranges::find(cuts_, columns, &ColumnSubset::columns);
  if (cut == cuts_.end()) cut = cuts_.insert(cut, ColumnSubset{columns, {}, {}, {}});
  const KeyTable::Entry entry = cut->keys.insert(key.bytes());
  if (entry.is_new) cut->answers.emplace_back();
  const bool whole = columns.size() == names.size();
  merge_answer(cut->answers[entry.id], {time, time, whole ? std::optional(time) : std::nullopt});
  cut->notes.emplace(entry.id, time);
}

std::optional<std::uint32_t> PartTimes::find(const ColumnSubset& cut, Row values) const {
  KeyBuilder key;
  for (const std::size_t column : cut.columns) key.add(id_text(values[column]).get(), collations_[column]);
  return cut.keys.find(key.bytes());
}

PartTimes::NotedTimes PartTimes::about(Row values) const {
  NotedTimes answer;
  for (const ColumnSubset& cut : cuts_) {
    if (const std::optional<std::uint32_t> id = find(cut, values)) merge_answer(answer, cut.answers[*id]);
  }
  return answer;
}

bool PartTimes::was_noted(Row values, Instant time) const {
  return std::ranges::any_of(cuts_, [&](const ColumnSubset& cut) {
    const std::optional<std::uint32_t> id = find(cut, values);
    return id && cut.notes.contains({*id, time});
  });
}

}  // namespace almanac::derive
