#include "temporal/episode_definition.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/aggregation/similar_labels.h"
#include "engine/columns/interval_columns.h"
#include "options/formats.h"

namespace almanac {
namespace {

std::vector<std::size_t> labels_of(const Options& options, Input& input) {
  options.exclusive("state", "when");
  options.exclusive("state", "ends_when");
  std::vector<std::size_t> labels = input.columns(options.find("dimensions"));
  if (const Option* state = options.find("state")) {
    labels.push_back(input.column(*state));
    if (std::ranges::count(labels, labels.back()) > 1) state->fail("is also among the dimensions; list it only here");
  }
  return labels;
}

}  // namespace

EpisodeDefinition::EpisodeDefinition(BindContext& context)
    : input(context.input(context.options().required("input"))),
      labels(labels_of(context.options(), input)),
      dimensions(labels.size() - (context.options().has("state") ? 1 : 0)),
      time(input.column(context.options().required("time"))),
      format(time_format(context.options())),
      measures(context, input, labels, {time}, format) {
  const Options& options = context.options();
  if (const Option* starts = options.find("when")) when = measures.add_condition(context, *starts);
  if (const Option* ends = options.find("ends_when")) ends_when = measures.add_condition(context, *ends);
  if (const Option* gap = options.find("max_gap")) rules.max_gap = distance_of(*gap, format);
  if (const Option* least = options.find("min_duration")) rules.min_duration = distance_of(*least, format);
  if (const Option* most = options.find("max_duration")) {
    rules.max_duration = distance_of(*most, format);
    if (rules.max_duration->after({}) == Instant{}) most->fail("leaves no time for an episode; give a longer one");
  }
  if (format.encoding != TimeEncoding::kNumber) rules.horizon = kLastDay + std::chrono::days{1};
  rules.any_row_starts = has_state();

  // A filter on the state stays off the input, whose other rows end the episodes that it selects.
  for (std::size_t i = 0; i < dimensions; ++i) schema_.add_dimension(input, labels[i]);
  schema_.partitioning.by_groups(schema_.columns, /*has_subtotals=*/false);
  if (measures.merges_labels()) read_all_spellings(labels.size(), schema_);
  if (has_state()) schema_.pass_through(input, labels.back());
  add_validity(schema_, {Bounds::kHalfOpen, format}, {{&input, time}});
  Column last = schema_.columns[valid_from()];
  last.name = "last_time";
  schema_.add(std::move(last));
  measures.add_columns(context, schema_);
  measures.parameters().declare(schema_);
}

std::vector<Collation> EpisodeDefinition::collations(std::size_t count) const {
  return label_collations(input.collations(std::span(labels).first(count)), measures.merges_labels());
}

}  // namespace almanac
