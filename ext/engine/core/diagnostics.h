// Doubtful and unreadable data: a warning or an error, as the options checks and warn_limit say.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "engine/runtime/journal.h"
#include "values/error.h"
#include "values/number.h"
#include "values/time_parser.h"

namespace almanac {

class Connection;

enum class Strictness : std::uint8_t { kNormal, kStrict, kLenient };

// The options that every operator takes.
struct Settings {
  Strictness strictness = Strictness::kNormal;
  std::int64_t warn_limit = 1;
  std::int64_t trace_before = 0;
  std::int64_t trace_after = 0;
  bool snake_names = false;
};

// Tells the user which group or row is meant: the first names.size() of `values`. Free to make.
struct RowKey {
  std::span<const std::string> names;
  Row values;
};

// For work on rows of which it is not known yet whether the query wants them. From set() until it is destroyed, a
// warning of any operator on the connection is not listed, but throws Tripped.
class Tripwire {
 public:
  struct Tripped : std::exception {};

  explicit Tripwire(Journal& journal) : journal_(journal), had_one_(journal.has_tripwire) {}
  Tripwire(const Tripwire&) = delete;
  Tripwire& operator=(const Tripwire&) = delete;
  ~Tripwire() { journal_.has_tripwire = had_one_; }

  void set() { is_set_ = journal_.has_tripwire = true; }
  bool is_set() const { return is_set_; }

 private:
  Journal& journal_;
  bool had_one_;
  bool is_set_ = false;
};

class Diagnostics {
 public:
  // While it lasts, doubtful and unreadable cells count as blank and raise nothing.
  class Muted {
   public:
    explicit Muted(Diagnostics& diagnostics) : muted_(diagnostics.muted_), was_muted_(std::exchange(muted_, true)) {}
    Muted(const Muted&) = delete;
    Muted& operator=(const Muted&) = delete;
    ~Muted() { muted_ = was_muted_; }

   private:
    bool& muted_;
    bool was_muted_;
  };

  // If `listed`, replaces the earlier warnings and trace of `source`, an operator or a function.
  Diagnostics(Connection& connection, const std::string& source, Settings settings, bool listed = true);

  // A doubtful cell: a warning, or under checks=strict an error. `problem()` gives "what is wrong; what to do", without
  // the row's key, and is called only for a warning that is kept.
  template <class Problem>
  void warn(WarningKind kind, std::string_view column, Value value, RowKey key, const Problem& problem) {
    if (count(kind, column)) report(kind, column, value, key, problem());
  }

  // What would give a wrong number: an error, or under checks=lenient a warning. Otherwise as warn().
  template <class Problem>
  void reject(WarningKind kind, std::string_view column, Value value, RowKey key, const Problem& problem) {
    if (rejects()) throw Error(located(problem(), key) + " [" + std::string(keyword(kind)) + "]");
    warn(kind, column, value, key, problem);
  }
  bool rejects() const { return settings_.strictness != Strictness::kLenient && !muted_; }

  // The cell as an integer or a real; NULL where it has no value.
  Value number(Value cell, const NumberFormat& format, std::string_view column, RowKey key) {
    if (cell.is_number() && format.missing_values.empty()) return cell;
    return read_number(cell, format, column, key);
  }

  // Nothing where the cell has no value. A blank raises no warning here.
  std::optional<Time> time(Value cell, const TimeFormat& format, std::string_view column, RowKey key,
                           Months months = Months::kRefused) {
    const ParsedTime parsed = parse_time(cell, format, months);
    if (parsed.outcome == Outcome::kOk) return parsed.time;
    if (parsed.outcome != Outcome::kBlank) unreadable(cell, "a time", column, key, time_advice(cell, format));
    return std::nullopt;
  }

  // A cell that cannot be read as `expected`, such as "a month": an error, or under checks=lenient a warning.
  void unreadable(Value cell, std::string_view expected, std::string_view column, RowKey key, std::string_view advice);

  // The other columns of a group: a row that differs from the group's first.
  void conflict(std::string_view column, Value first, Value other, RowKey key);

  // Forgets what was found, before the same rows are read again.
  void restart();

  // For an operator that stores its warnings, and shows them again.
  Findings& findings() { return *findings_; }
  // Until it is called with nothing, each warning goes to the findings that `choose` then gives.
  void file_in(std::function<Findings&()> choose) { choose_findings_ = std::move(choose); }
  // Counts a warning that was raised earlier, and lists it if there is room.
  void repeat(const Warning& warning);
  // Counts some for which there was none.
  void repeat_unlisted(const Findings::Tally& tally);

  // Starts from what the same statement has found under other parameters.
  void continue_from(const Diagnostics& earlier);

  // Records a row that enters or leaves, while the trace has room for it.
  bool traces(bool entering) const {
    return entering ? traced_in_ < settings_.trace_before : traced_out_ < settings_.trace_after;
  }
  void trace(bool entering, RowKey row);
  // Forgets the rows that left, before they leave again.
  void untrace_leaving();

 private:
  bool is_error(WarningKind kind) const {
    return settings_.strictness == Strictness::kStrict && kind < WarningKind::kSuppressed;
  }
  Findings& filed() { return choose_findings_ ? choose_findings_() : *findings_; }
  bool count(WarningKind kind, std::string_view column);
  void report(WarningKind kind, std::string_view column, Value value, RowKey key, const std::string& problem);
  void keep(Warning warning);
  Value read_number(Value cell, const NumberFormat& format, std::string_view column, RowKey key);

  Connection& connection_;
  std::string source_;
  Settings settings_;
  std::shared_ptr<Findings> findings_;
  Findings inherited_;
  std::function<Findings&()> choose_findings_;
  bool muted_ = false;
  std::size_t tally_ = 0;  // the one last counted
  std::int64_t traced_in_ = 0;
  std::int64_t traced_out_ = 0;
};

// "region = 'North', id = 7", for messages.
std::string describe(RowKey key);

// Puts the row's key into "what is wrong; what to do", before the advice.
std::string located(std::string problem, RowKey key);

}  // namespace almanac
