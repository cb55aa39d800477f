#include "engine/core/diagnostics.h"

#include <algorithm>
#include <array>

#include "engine/core/connection.h"
#include "engine/runtime/json.h"
#include "values/text.h"

namespace almanac {

std::string located(std::string problem, RowKey key) {
  if (key.names.empty()) return problem;
  return problem.insert(std::min(problem.rfind("; "), problem.size()), " (" + describe(key) + ")");
}

std::string_view keyword(WarningKind kind) {
  constexpr std::array kNames{"non_numeric",       "unreadable",     "conflicting_value", "blank_time",
                              "inverted_interval", "overlap",        "future_time",       "missing_source",
                              "late_reading",      "partial_period", "period_as_date",    "ambiguous_period",
                              "suppressed",        "similar_labels", "stale_row",         "deleted_reading",
                              "repeated_hour",     "early_reading",  "long_gap"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string describe(RowKey key) {
  constexpr std::size_t kMostShown = 8;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(key.names.size(), kMostShown); ++i) {
    parts.push_back(key.names[i] + " = " + describe(key.values[i]));
  }
  return join(parts) + (key.names.size() > kMostShown ? ", ..." : "");
}

Diagnostics::Diagnostics(Connection& connection, const std::string& source, Settings settings, bool listed)
    : connection_(connection), source_(source), settings_(settings), findings_(std::make_shared<Findings>()) {
  if (listed) connection.journal().latest[source] = findings_;
}

void Diagnostics::continue_from(const Diagnostics& earlier) {
  inherited_ = *earlier.findings_;
  inherited_.trace.clear();
  restart();
}

void Diagnostics::restart() {
  *findings_ = inherited_;
  tally_ = 0;
  traced_in_ = traced_out_ = 0;
}

bool Diagnostics::count(WarningKind kind, std::string_view column) {
  if (muted_) return false;
  if (is_error(kind)) return true;
  if (connection_.journal().has_tripwire && settings_.warn_limit > 0 && !choose_findings_) throw Tripwire::Tripped();
  Findings& findings = filed();
  std::vector<Findings::Tally>& tallies = findings.tallies;
  const auto matches = [&](const Findings::Tally& tally) { return tally.kind == kind && tally.column == column; };
  if (tally_ >= tallies.size() || !matches(tallies[tally_])) {
    tally_ = static_cast<std::size_t>(std::ranges::find_if(tallies, matches) - tallies.begin());
    if (tally_ == tallies.size()) tallies.push_back({kind, std::string(column)});
  }
  const std::int64_t earlier = tallies[tally_].occurrences++;
  if (settings_.warn_limit == 0 || findings.warnings.size() >= Journal::kMostRows) return false;
  if (earlier == settings_.warn_limit) {
    keep({.kind = WarningKind::kSuppressed,
          .column = std::string(column),
          .message = "further " + std::string(keyword(kind)) + " warnings for " + std::string(column) +
                     " are not listed; raise warn_limit to see them"});
  }
  return earlier < settings_.warn_limit;
}

void Diagnostics::report(WarningKind kind, std::string_view column, Value value, RowKey key,
                         const std::string& problem) {
  if (is_error(kind)) {
    throw Error(located(problem, key) + " [" + std::string(keyword(kind)) + ", an error under checks=strict]");
  }
  keep({.kind = kind,
        .column = std::string(column),
        .row_key = JsonWriter(connection_.db()).object(key.names, key.values),
        .value = OwnedValue(value),
        .message = located(problem, key)});
}

void Diagnostics::keep(Warning warning) {
  warning.id = ++connection_.journal().last_id;
  warning.tally = tally_;
  if (!choose_findings_) sqlite3_log(SQLITE_WARNING, "%s: %s", source_.c_str(), warning.message.c_str());
  filed().warnings.push_back(std::move(warning));
}

void Diagnostics::repeat(const Warning& warning) {
  if (count(warning.kind, warning.column)) keep(warning);
}

void Diagnostics::repeat_unlisted(const Findings::Tally& tally) {
  if (tally.occurrences == 0 || muted_ || is_error(tally.kind)) return;
  count(tally.kind, tally.column);
  filed().tallies[tally_].occurrences += tally.occurrences - 1;
}

Value Diagnostics::read_number(Value cell, const NumberFormat& format, std::string_view column, RowKey key) {
  const ParsedNumber parsed = parse_number(cell, format);
  if (parsed.outcome == Outcome::kUnreadable) unreadable(cell, "a number", column, key, number_advice(cell, format));
  if (parsed.outcome == Outcome::kNoDigits) {
    warn(WarningKind::kNonNumeric, column, cell, key, [&] {
      return std::string(column) + " holds " + describe(cell) +
             ", which is no number; list it in missing_values if it means no value";
    });
  }
  return parsed.number;
}

void Diagnostics::unreadable(Value cell, std::string_view expected, std::string_view column, RowKey key,
                             std::string_view advice) {
  const auto problem = [&] {
    return std::string(column) + " holds " + describe(cell) + ", which cannot be read as " + std::string(expected) +
           "; " + std::string(advice);
  };
  if (rejects()) throw Error(located(problem(), key));
  warn(WarningKind::kUnreadable, column, cell, key, problem);
}

void Diagnostics::conflict(std::string_view column, Value first, Value other, RowKey key) {
  warn(WarningKind::kConflictingValue, column, other, key, [&] {
    return std::string(column) + " is " + describe(first) + " and later " + describe(other) +
           " in one group; correct the input, or group by it too";
  });
}

void Diagnostics::untrace_leaving() {
  std::erase_if(findings_->trace, [](const auto& row) { return !row.entering; });
  traced_out_ = 0;
}

void Diagnostics::trace(bool entering, RowKey row) {
  const std::int64_t number = ++(entering ? traced_in_ : traced_out_);
  if (findings_->trace.size() >= Journal::kMostRows) return;
  findings_->trace.push_back(
      {++connection_.journal().last_id, entering, number, JsonWriter(connection_.db()).object(row.names, row.values)});
}

}  // namespace almanac
