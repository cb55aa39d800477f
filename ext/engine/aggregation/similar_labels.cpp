#include "engine/aggregation/similar_labels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

// Clears most columns of ids without a table of their labels. Of two similar labels, one has spaces around it, or they
// have one letter in both cases at one position.
class LetterCases {
 public:
  void add(Value label) {
    if (!label.is_text()) return;
    const std::string_view text = label.bytes();
    has_padding_ |= trim(text).size() != text.size();
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_letter(text[i])) letters_[i % letters_.size()] |= std::uint64_t{1} << (text[i] - 'A');
    }
  }

  bool allow_similar_labels() const {
    return has_padding_ ||
           std::ranges::any_of(letters_, [](std::uint64_t seen) { return (seen & seen >> ('a' - 'A')) != 0; });
  }

 private:
  std::array<std::uint64_t, 64> letters_{};  // by position: a bit for each letter, from A to z
  bool has_padding_ = false;
};

}  // namespace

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

void warn_of_similar_labels(const std::function<void(const Sink&)>& each_group, std::vector<std::string> names,
                            std::vector<Collation> collations, ExecutionContext& context) {
  std::vector<LetterCases> cases(names.size());
  each_group([&](Row dimensions) {
    context.interrupts().poll();
    for (std::size_t i = 0; i < cases.size(); ++i) cases[i].add(dimensions[i]);
  });
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].allow_similar_labels()) suspects.push_back(i);
  }
  if (suspects.empty()) return;
  SimilarLabels labels(std::move(names), std::move(collations), context.diagnostics());
  std::vector<Value> suspected(cases.size());
  each_group([&](Row dimensions) {
    context.interrupts().poll();
    for (const std::size_t i : suspects) suspected[i] = dimensions[i];
    labels.add(suspected);
  });
}

void warn_of_similar_labels(const Groups& groups, std::vector<std::string> names, ExecutionContext& context) {
  if (groups.size() < 2) return;
  const auto each_group = [&](const Sink& sink) {
    std::vector<Value> dimensions(groups.width());
    for (std::uint32_t group = 0; group < groups.size(); ++group) {
      groups.get(group, dimensions);
      sink(dimensions);
    }
  };
  warn_of_similar_labels(each_group, std::move(names), groups.collations(), context);
}

}  // namespace almanac
