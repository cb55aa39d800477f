// episodes: readings or events as intervals, such as alarms, states and visits.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "engine/vtab/read_ahead.h"
#include "engine/vtab/retaining_operator.h"
#include "options/formats.h"
#include "temporal/episode_marks.h"
#include "temporal/episode_rows.h"
#include "temporal/held_episodes.h"
#include "temporal/kept_episodes.h"
#include "temporal/modules.h"

namespace almanac {
namespace {

constexpr const char* kKeep = "keep";

// The kept episodes, and then those of the input.
class EpisodeStream : public DetachableStream {
 public:
  EpisodeStream(const EpisodeDefinition& definition, const KeptEpisodes* kept, ExecutionContext& context)
      : definition_(definition), interrupts_(context.interrupts()), found_(definition, context) {
    found_.warn_of_similar_labels();
    if (kept != nullptr) {
      marks_.emplace(*kept, found_, context);
      kept_ = kept->rows(context);
    }
    rest_ = found_.rows();
  }

  bool next(std::span<Value> row) override {
    if (const Value* kept = kept_ ? kept_->next() : nullptr) {
      KeptEpisodes::copy({kept, row.size()}, row);
      return true;
    }
    while (const std::optional<Episode> episode = take_episode(rest_, definition_.rules, interrupts_)) {
      if (!episode->is_long_enough) continue;
      found_.write(*episode, row);
      if (marks_) marks_->respell(row);
      return true;
    }
    return false;
  }

  bool rewind() override {
    rest_ = found_.rows();
    return !kept_ || kept_->rewind();
  }

  bool is_self_contained() const override { return !marks_ && found_.is_self_contained(); }

 private:
  const EpisodeDefinition& definition_;
  InterruptCheck& interrupts_;
  EpisodeRows found_;
  std::optional<EpisodeMarks> marks_;
  std::unique_ptr<RowSource> kept_;
  std::span<const EpisodeRow> rest_;
};

class Episodes final : public EpisodeDefinition, public RetainingOperator {
 public:
  explicit Episodes(BindContext& context) : EpisodeDefinition(context) {
    if (!context.options().boolean(kKeep, false)) return;
    if (const Option* parameters = context.options().find("parameters"))
      parameters->fail("cannot change episodes that are kept; write their values, or leave out keep");
    kept_.emplace(context, *this, schema_);
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    return std::make_unique<EpisodeStream>(*this, kept(), context);
  }
  Storage* storage() override { return kept_ ? &*kept_ : nullptr; }

  EpisodeInput episode_input() const override {
    return {.input = input,
            .dimensions = std::span(labels).first(dimensions),
            .collations = collations(dimensions),
            .time = time,
            .times = format,
            .keeps = kept_.has_value()};
  }
  std::unique_ptr<HeldEpisodes> hold() const override { return hold_episodes(*this, kept()); }
  void erase(const std::function<bool(Row)>& goes) const override {
    if (kept_) kept_->erase(goes);
  }

 private:
  const KeptEpisodes* kept() const { return kept_ ? &*kept_ : nullptr; }

  std::optional<KeptEpisodes> kept_;
};

}  // namespace

Module episodes_module() {
  const OptionList own{
      {"input", "The table, view or (SELECT ...) with the readings or events"},
      {"dimensions", "The columns that tell one series from another; default: all rows are one"},
      {"time", "The column with a row's time"},
      {"when", "SQL: an episode starts where it is true, and ends where it is false; default: always true"},
      {"ends_when", "SQL: an episode ends only where this is true"},
      {"state", "Instead of when: a column, for each run of whose values there is an episode"},
      {"max_gap", "After a longer silence, and after the last row, an episode ends this long after its last row"},
      {"max_duration", "An episode ends this long after its start at the latest, and the next row may start another"},
      {"min_duration", "Shorter episodes are left out"},
      {kKeep, "Whether finished episodes are stored before a derive_series deletes their readings"}};
  return {.name = RetainingOperator::kModule,
          .help = "Turns readings or events into intervals: alarms, machine states, visits",
          .options = own + measure_options() + time_options() + number_options() + common_options(),
          .table = define<Episodes>,
          .stores = true,
          .storing_option = kKeep,
          .companions = KeptEpisodes::companions()};
}

}  // namespace almanac
