// For each group: its dimensions, and its findings. Those have, for each kind and column, the kind's keyword, the
// column, the occurrences, and a count of warnings; then for each of those, its rank among the warnings of all groups,
// its row's key, its value and its message.
#include "engine/stored/stored_warnings.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "values/serialization.h"

namespace almanac {
namespace {

// The id of a stored warning is this and its rank, so that it sorts before any that is raised now.
constexpr std::int64_t kFirstStoredId = INT64_MIN / 2;

WarningKind kind_named(std::string_view name) {
  for (std::uint8_t code = 0; code < static_cast<std::uint8_t>(WarningKind::kSuppressed); ++code) {
    if (keyword(static_cast<WarningKind>(code)) == name) return static_cast<WarningKind>(code);
  }
  throw MalformedBytes();
}

bool is_stored(const Warning& warning) { return warning.kind != WarningKind::kSuppressed; }

// `ids` are those of all the groups' warnings, in order.
std::string serialize_findings(const Findings& findings, std::span<const std::int64_t> ids) {
  std::string bytes;
  Serializer out(bytes);
  for (std::size_t i = 0; i < findings.tallies.size(); ++i) {
    const Findings::Tally& tally = findings.tallies[i];
    const auto is_its = [&](const Warning& warning) { return warning.tally == i && is_stored(warning); };
    out.bytes(keyword(tally.kind)).bytes(tally.column).integer(tally.occurrences);
    out.integer(std::ranges::count_if(findings.warnings, is_its));
    for (const Warning& warning : findings.warnings) {
      if (!is_its(warning)) continue;
      out.integer(std::ranges::lower_bound(ids, warning.id) - ids.begin());
      out.bytes(warning.row_key).value(warning.value.get()).bytes(warning.message);
    }
  }
  return bytes;
}

// Appends them.
void deserialize_findings(std::string_view serialized, Findings& findings) {
  constexpr std::int64_t kMost = INT64_C(1) << 40;
  for (Deserializer in(serialized); !in.at_end();) {
    const Findings::Tally tally{kind_named(in.bytes()), std::string(in.bytes()), in.integer(1, kMost)};
    findings.tallies.push_back(tally);
    for (std::int64_t left = in.integer(0, tally.occurrences); left > 0; --left) {
      findings.warnings.push_back({.id = kFirstStoredId + in.integer(0, kMost),
                                   .kind = tally.kind,
                                   .column = tally.column,
                                   .row_key = std::string(in.bytes()),
                                   .value = OwnedValue(in.value()),
                                   .message = std::string(in.bytes()),
                                   .tally = findings.tallies.size() - 1});
    }
  }
}

}  // namespace

void GroupFindings::resume(std::string_view serialized) {
  for (Deserializer in(serialized); !in.at_end();) {
    Findings& findings = of_key(in.bytes());
    deserialize_findings(in.bytes(), findings);
  }
}

Findings& GroupFindings::of(Row dimensions) {
  key_.clear();
  Serializer out(key_);
  for (const Value value : dimensions) out.value(value);
  return of_key(key_);
}

Findings& GroupFindings::of_key(std::string_view key) {
  const KeyTable::Entry entry = keys_.insert(key);
  return entry.is_new ? findings_.emplace_back() : findings_[entry.id];
}

std::string GroupFindings::serialize() const {
  std::vector<std::int64_t> ids;
  for (const Findings& findings : findings_) {
    for (const Warning& warning : findings.warnings) {
      if (is_stored(warning)) ids.push_back(warning.id);
    }
  }
  std::ranges::sort(ids);
  std::string bytes;
  Serializer out(bytes);
  for (std::uint32_t group = 0; group < keys_.size(); ++group)
    out.bytes(keys_.key(group)).bytes(serialize_findings(findings_[group], ids));
  return bytes;
}

StoredWarnings::StoredWarnings(std::string_view serialized, std::size_t dimensions) : groups_(dimensions + 1) {
  std::vector<Value> row(dimensions + 1);
  for (Deserializer in(serialized); !in.at_end();) {
    Deserializer key(in.bytes());
    for (Value& value : std::span(row).first(dimensions)) value = key.value();
    row.back() = Value::of_blob(in.bytes());
    groups_.add(row);
  }
}

void StoredWarnings::repeat(const RowFilter& filter, Diagnostics& diagnostics, InterruptCheck& interrupts) {
  Findings all;
  groups_.for_each(filter, interrupts, [&](Row group) { deserialize_findings(group.back().bytes(), all); });
  if (!filter.admits_all() &&
      std::ranges::count(all.tallies, WarningKind::kConflictingValue, &Findings::Tally::kind) > 0)
    throw Error("a key of sum_once may have had its first value in another group");
  std::ranges::sort(all.warnings, {}, &Warning::id);
  for (const Warning& warning : all.warnings) {
    diagnostics.repeat(warning);
    --all.tallies[warning.tally].occurrences;
  }
  for (const Findings::Tally& tally : all.tallies) diagnostics.repeat_unlisted(tally);
}

}  // namespace almanac
