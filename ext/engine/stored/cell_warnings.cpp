// A count of tallies, and for each its kind's keyword, its column and its occurrences. Then to the end, for each
// warning, the position of its tally, its row's number and key, its value and its message.
#include "engine/stored/cell_warnings.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "values/serialization.h"

namespace almanac {
namespace {

WarningKind kind_named(std::string_view name) {
  for (std::uint8_t code = 0; code < static_cast<std::uint8_t>(WarningKind::kSuppressed); ++code) {
    if (keyword(static_cast<WarningKind>(code)) == name) return static_cast<WarningKind>(code);
  }
  throw MalformedBytes();
}

}  // namespace

std::string serialize_findings(Findings findings, std::int64_t limit) {
  std::string bytes;
  if (findings.tallies.empty()) return bytes;
  Serializer out(bytes);
  out.integer(std::ssize(findings.tallies));
  for (const Findings::Tally& tally : findings.tallies)
    out.bytes(keyword(tally.kind)).bytes(tally.column).integer(tally.occurrences);
  std::ranges::stable_sort(findings.warnings, {}, &Warning::id);
  std::vector<std::int64_t> listed(findings.tallies.size());
  for (const Warning& warning : findings.warnings) {
    if (warning.kind == WarningKind::kSuppressed || listed[warning.tally]++ >= limit) continue;
    out.integer(static_cast<std::int64_t>(warning.tally)).integer(warning.id);
    out.bytes(warning.row_key).value(warning.value.get()).bytes(warning.message);
  }
  return bytes;
}

void deserialize_findings(std::string_view serialized, Findings& findings) {
  if (serialized.empty()) return;
  Deserializer in(serialized);
  std::vector<std::size_t> places;  // among the tallies of `findings`
  for (std::int64_t left = in.count(); left > 0; --left) {
    const Findings::Tally tally{kind_named(in.bytes()), std::string(in.bytes())};
    const auto is_same = [&](const Findings::Tally& each) {
      return each.kind == tally.kind && each.column == tally.column;
    };
    places.push_back(
        static_cast<std::size_t>(std::ranges::find_if(findings.tallies, is_same) - findings.tallies.begin()));
    if (places.back() == findings.tallies.size()) findings.tallies.push_back(tally);
    std::int64_t& occurrences = findings.tallies[places.back()].occurrences;
    occurrences += in.integer(1, INT64_MAX / 4 - occurrences);
  }
  while (!in.at_end()) {
    const std::size_t place = places[static_cast<std::size_t>(in.integer(0, std::ssize(places) - 1))];
    findings.warnings.push_back({.id = in.integer(),
                                 .kind = findings.tallies[place].kind,
                                 .column = findings.tallies[place].column,
                                 .row_key = std::string(in.bytes()),
                                 .value = OwnedValue(in.value()),
                                 .message = std::string(in.bytes()),
                                 .tally = place});
  }
}

void repeat_findings(Findings findings, Diagnostics& diagnostics) {
  std::ranges::stable_sort(findings.warnings, {}, &Warning::id);
  for (const Warning& warning : findings.warnings) {
    diagnostics.repeat(warning);
    --findings.tallies[warning.tally].occurrences;
  }
  for (const Findings::Tally& tally : findings.tallies) diagnostics.repeat_unlisted(tally);
}

}  // namespace almanac
