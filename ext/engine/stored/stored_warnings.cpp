// For each kind and column: the kind's keyword, the column, the occurrences, and a count of warnings; then for each of
// those, whether it only says that others are suppressed, its row's key, its value and its message.
#include "engine/stored/stored_warnings.h"

#include <algorithm>
#include <cstdint>

#include "values/serialization.h"

namespace almanac {
namespace {

// Rows raise no advice, which follows kSuppressed.
WarningKind kind_named(std::string_view name) {
  for (std::uint8_t code = 0; code < static_cast<std::uint8_t>(WarningKind::kSuppressed); ++code) {
    if (keyword(static_cast<WarningKind>(code)) == name) return static_cast<WarningKind>(code);
  }
  throw MalformedBytes();
}

}  // namespace

std::string serialize_warnings(const Findings& findings) {
  std::string bytes;
  Serializer out(bytes);
  for (std::size_t i = 0; i < findings.tallies.size(); ++i) {
    const Findings::Tally& tally = findings.tallies[i];
    if (tally.kind >= WarningKind::kSuppressed) continue;
    out.bytes(keyword(tally.kind)).bytes(tally.column).integer(tally.occurrences);
    out.integer(std::ranges::count(findings.warnings, i, &Warning::tally));
    for (const Warning& warning : findings.warnings) {
      if (warning.tally != i) continue;
      out.integer(warning.kind == WarningKind::kSuppressed ? 1 : 0);
      out.bytes(warning.row_key).value(warning.value.get()).bytes(warning.message);
    }
  }
  return bytes;
}

void restore_warnings(std::string_view serialized, Findings& findings, Journal& journal) {
  for (Deserializer in(serialized); !in.at_end();) {
    const Findings::Tally tally{kind_named(in.bytes()), std::string(in.bytes()), in.count()};
    findings.tallies.push_back(tally);
    for (std::int64_t left = in.count(); left > 0; --left) {
      findings.warnings.push_back({.id = ++journal.last_id,
                                   .kind = in.integer() != 0 ? WarningKind::kSuppressed : tally.kind,
                                   .column = tally.column,
                                   .row_key = std::string(in.bytes()),
                                   .value = OwnedValue(in.value()),
                                   .message = std::string(in.bytes()),
                                   .tally = findings.tallies.size() - 1});
    }
  }
}

}  // namespace almanac
