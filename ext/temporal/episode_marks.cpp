#include "temporal/episode_marks.h"

#include <algorithm>
#include <string>

#include "values/text.h"

namespace almanac {
namespace {

void warn_of_late_rows(const EpisodeDefinition& definition, Row key, Instant mark, Diagnostics& diagnostics) {
  const std::vector<std::string> names = definition.input.names(std::span(definition.labels).first(key.size()));
  TimeWriter writer;
  const Value time = writer.write(mark, Precision::kTick, definition.format.encoding);
  diagnostics.warn(WarningKind::kLateReading, definition.input[definition.time].name, time, {names, key}, [&] {
    return "a row has come for the time before " + describe(time) +
           ", whose episodes are stored, so it is not used; move or delete it";
  });
}

}  // namespace

EpisodeMarks::EpisodeMarks(const KeptEpisodes& kept, EpisodeRows& found, ExecutionContext& context)
    : marks_(found.series().size()), late_(marks_.size()) {
  const EpisodeDefinition& definition = kept.definition();
  Groups series(found.series().collations());
  std::vector<Value> key(definition.dimensions);
  for (std::uint32_t id = 0; id < marks_.size(); ++id) {
    found.series().get(id, key);
    series.insert(key);
  }
  kept.each_mark(context, [&](Row marked, const EpisodeMark& mark) {
    const std::uint32_t id = series.insert(marked).id;
    if (id < marks_.size() && mark.before > marks_[id].before) marks_[id] = mark;
  });

  std::erase_if(found.rows(), [&](const EpisodeRow& row) {
    const bool is_behind = row.time < marks_[row.series].before;
    late_[row.series] += is_behind ? 1 : 0;
    return is_behind;
  });
  for (std::uint32_t id = 0; id < marks_.size(); ++id) {
    late_[id] -= std::clamp<std::int64_t>(marks_[id].left, 0, late_[id]);
    if (late_[id] == 0) continue;
    series.get(id, key);
    warn_of_late_rows(definition, key, marks_[id].before, context.diagnostics());
  }

  if (!definition.measures.merges_labels()) return;
  spellings_.emplace(definition.collations(definition.labels.size()));
  kept.each_labels(context, [&](Row labels) { spellings_->insert(labels); });
}

void EpisodeMarks::respell(std::span<Value> row) {
  if (spellings_) spellings_->get(spellings_->insert(row).id, row);
}

}  // namespace almanac
