#include "engine/aggregation/similar_labels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

// Clears most columns of ids without a table of their labels. Of two similar labels, one has more than printable
// ASCII with single spaces inside, or they have one letter in both cases at one position.
class LetterCases {
 public:
  void add(Value label) {
    if (!label.is_text()) return;
    const std::string_view text = label.bytes();
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (is_letter(text[i])) {
        letters_[i % letters_.size()] |= std::uint64_t{1} << (text[i] - 'A');
      } else if (static_cast<signed char>(text[i]) <= ' ') {
        is_irregular_ |= text[i] != ' ' || i == 0 || i + 1 == text.size() || text[i + 1] == ' ';
      }
    }
  }

  bool allow_similar_labels() const {
    return is_irregular_ ||
           std::ranges::any_of(letters_, [](std::uint64_t seen) { return (seen & seen >> ('a' - 'A')) != 0; });
  }

 private:
  std::array<std::uint64_t, 64> letters_{};  // by position: a bit for each letter, from A to z
  bool is_irregular_ = false;
};

}  // namespace

OptionSpec merge_labels_option() {
  return {"merge_labels", "Whether labels that differ only in case, Unicode form or spacing are one; default false"};
}

bool asks_to_merge_labels(const Options& options) { return options.boolean(merge_labels_option().name, false); }

std::vector<Collation> label_collations(std::vector<Collation> collations, bool merges) {
  if (merges) std::ranges::fill(collations, Collation::kLabel);
  return collations;
}

void read_all_spellings(std::size_t labels, Schema& schema) {
  schema.merges_labels = true;
  if (labels > 1 && schema.partitioning.obstacle.empty()) {
    schema.partitioning.obstacle =
        "merge_labels with several dimensions looks for a label's first spelling in all partitions; clean the labels "
        "beforehand, or use one database";
  }
}

SimilarLabels::SimilarLabels(std::vector<std::string> names, std::vector<Collation> collations,
                             Diagnostics& diagnostics, std::size_t most)
    : names_(std::move(names)),
      collations_(std::move(collations)),
      diagnostics_(diagnostics),
      most_(most),
      seen_(names_.size()) {}

void SimilarLabels::add(Row labels) {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Value label = labels[i];
    SeenLabels& seen = seen_[i];
    if (!label.is_text() || seen.spellings.size() + seen.reported.size() >= most_) continue;
    const Value first = seen.spellings.first_of(label);
    if (compare(first, label, collations_[i]) == 0 || !seen.reported.insert(label.bytes()).is_new) continue;
    diagnostics_.warn(WarningKind::kSimilarLabels, names_[i], label, {}, [&] {
      return names_[i] + " holds " + describe(first) + " and " + describe(label) +
             ", which count as two labels; if they are one, set merge_labels=true";
    });
  }
}

void warn_of_similar_labels(const std::function<void(const Sink&)>& each_row, std::vector<std::string> names,
                            std::vector<Collation> collations, ExecutionContext& context) {
  if (std::ranges::count(collations, Collation::kLabel) == std::ssize(collations)) return;
  std::vector<LetterCases> cases(names.size());
  each_row([&](Row row) {
    context.interrupts().poll();
    for (std::size_t i = 0; i < cases.size(); ++i) cases[i].add(row[i]);
  });
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].allow_similar_labels()) suspects.push_back(i);
  }
  if (suspects.empty()) return;
  SimilarLabels labels(std::move(names), std::move(collations), context.diagnostics());
  std::vector<Value> suspected(cases.size());
  each_row([&](Row row) {
    context.interrupts().poll();
    for (const std::size_t i : suspects) suspected[i] = row[i];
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
