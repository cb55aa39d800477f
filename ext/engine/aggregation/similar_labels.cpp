#include "engine/aggregation/similar_labels.h"

#include <utility>

#include "values/text.h"

namespace almanac {

SimilarLabels::SimilarLabels(std::vector<std::string> names, std::vector<Collation> collations,
                             Diagnostics& diagnostics, std::size_t most)
    : names_(std::move(names)),
      collations_(std::move(collations)),
      diagnostics_(diagnostics),
      most_(most),
      seen_(names_.size()) {}

void SimilarLabels::add(Row dimensions) {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Value label = dimensions[i];
    SeenLabels& seen = seen_[i];
    if (!label.is_text() || seen.folded.size() + seen.reported.size() >= most_) continue;
    folded_.assign(trim(label.bytes()));
    for (char& c : folded_) c = to_lower(c);
    const KeyTable::Entry folded = seen.folded.insert(folded_);
    if (folded.is_new) seen.first_spellings.add({&label, 1});
    Value first;
    seen.first_spellings.get(folded.id, {&first, 1});
    if (compare(first, label, collations_[i]) == 0 || !seen.reported.insert(label.bytes()).is_new) continue;
    diagnostics_.warn(WarningKind::kSimilarLabels, names_[i], label, {}, [&] {
      return names_[i] + " holds " + describe(first) + " and " + describe(label) +
             ", which make separate groups; if they are one, select trim(" + quote(names_[i]) + ") COLLATE NOCASE AS " +
             quote(names_[i]) + " in the input";
    });
  }
}

void warn_of_similar_labels(const Groups& groups, std::vector<std::string> names, ExecutionContext& context) {
  if (groups.size() < 2) return;
  SimilarLabels labels(std::move(names), groups.collations(), context.diagnostics());
  std::vector<Value> dimensions(groups.width());
  for (std::uint32_t group = 0; group < groups.size(); ++group) {
    context.interrupts().poll();
    groups.get(group, dimensions);
    labels.add(dimensions);
  }
}

}  // namespace almanac
