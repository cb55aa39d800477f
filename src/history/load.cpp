#include "history/load.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "values/error.h"

namespace almanac::history {
namespace {

bool agree(Row a, Row b, std::span<const std::size_t> columns) {
  return std::ranges::all_of(columns, [&](std::size_t i) { return same_field(a[i], b[i]); });
}

void copy_columns(Row from, std::span<Value> to, std::span<const std::size_t> columns) {
  for (const std::size_t i : columns) to[i] = from[i];
}

// The versions of one business key.
class Past {
 public:
  Past(VersionStore& store, Row of_key) : values_(of_key.size()) {
    store.visit_versions(of_key, [&](const Version& version) {
      if (!spans_.empty() && spans_.back().to < version.validity.from) returns_.push_back(rows_.size());
      spans_.push_back(version.validity);
      rows_.add(version.values);
    });
  }

  // Does a version stand for this row? A key that returns with an old time got its version only when it returned.
  bool holds(Row row, Instant time, std::span<const std::size_t> columns) {
    const auto matches = [&](std::size_t version) {
      rows_.get(static_cast<std::uint32_t>(version), values_);
      return agree(row, values_, columns);
    };
    const auto span = std::ranges::upper_bound(spans_, time, {}, &Interval::to);
    if (span != spans_.end() && span->contains(time) && matches(span - spans_.begin())) return true;
    const auto next = std::ranges::partition_point(returns_, [&](std::size_t i) { return spans_[i].from <= time; });
    return next != returns_.end() && matches(*next);
  }

 private:
  std::vector<Interval> spans_;
  std::vector<std::size_t> returns_;  // the versions that follow a gap
  RowStore rows_;
  std::vector<Value> values_;
};

}  // namespace

Load::Load(const Dimension& dimension, Time time)
    : dimension_(dimension),
      time_(time),
      key_(dimension.with_role(Role::kBusinessKey)),
      type1_(dimension.with_role(Role::kType1)),
      type2_(dimension.with_role(Role::kType2)),
      conformer_(dimension),
      stored_(dimension.attributes.size()),
      row_(stored_),
      other_(stored_) {}

KeyTable::Entry Load::member_of(Row row) {
  encoder_.clear();
  for (const std::size_t i : key_) encoder_.add(row[i], dimension_.attributes[i].collation);
  const KeyTable::Entry entry = keys_.insert(encoder_.bytes());
  if (entry.is_new) members_.emplace_back();
  return entry;
}

bool Load::add_latest(const Version& version, Instant changed_at) {
  if (!member_of(version.values).is_new) return false;
  const bool current = version.validity.to == kForever;
  changed_at = std::max(changed_at, current ? version.validity.from : version.validity.to);
  members_.back() = {.version = version.key, .changed_at = changed_at, .stored = true, .current = current};
  latest_.add(version.values);
  last_change_ = std::max(last_change_, changed_at);
  return true;
}

void Load::add_row(Row row, Time time) {
  row = conformer_.conform(row);
  any_row_ = true;
  const std::uint32_t id = member_of(row).id;
  Member& member = members_[id];
  if (member.seen && !dimension_.timed_rows) repeated(row, time);
  member.seen = true;
  if (member.current && !dimension_.timed_rows) {
    latest_.get(id, stored_);
    if (agree(row, stored_, type2_) && agree(row, stored_, type1_)) return;
  }
  if (!dimension_.timed_rows) require_later(row, time, member);
  arrivals_.push_back({id, rows_.add(row), time});
}

Row Load::unpack(const Arrival& arrival, std::vector<Value>& values) const {
  rows_.get(arrival.row, values);
  return values;
}

std::string Load::describe_time(Instant instant) const {
  return describe(TimeWriter().write(instant, Precision::kDay, dimension_.encoding));
}

void Load::repeated(Row row, Time time) const {
  throw Error("the business key (" + dimension_.describe_key(row) + ") appears twice for the time " +
              describe_time(time.instant) + "; keep one row for each" +
              (dimension_.timed_rows ? " key and time" : " key, or name the rows' own times with updated_at"));
}

void Load::too_early(Row row, Time time, const Member& member) const {
  const bool own = dimension_.timed_rows;
  throw Error("the business key (" + dimension_.describe_key(row) + ") changes at " + describe_time(time.instant) +
              ", which is not after " + (own ? "its" : "the history's") + " last change, at " +
              describe_time(own ? member.changed_at : last_change_) + "; give the change a later time");
}

// A load that came before an earlier one's time would change what that one recorded, whichever key it touched.
void Load::require_later(Row row, Time time, const Member& member) const {
  if (time.instant <= (dimension_.timed_rows ? member.changed_at : last_change_)) too_early(row, time, member);
}

std::int64_t Load::apply(VersionStore& store, InterruptCheck& interrupts) {
  if (dimension_.close_deleted && !any_row_) {
    throw Error("the input is empty, and deletes=close would close every version; fill the input first");
  }
  std::int64_t changed = 0;
  for (const Arrivals arrivals : in_key_order(by_member(interrupts), interrupts)) {
    interrupts.poll();
    const std::uint32_t id = arrivals.front().member;
    if (members_[id].stored) latest_.get(id, stored_);
    if (update(members_[id], arrivals, store)) ++changed;
  }
  for (std::uint32_t id = 0; dimension_.close_deleted && id < latest_.size(); ++id) {
    if (members_[id].seen || !members_[id].current) continue;
    latest_.get(id, stored_);
    close(members_[id], store);
    ++changed;
  }
  return changed;
}

std::vector<Load::Arrivals> Load::by_member(InterruptCheck& interrupts) {
  std::ranges::sort(arrivals_, [&](const Arrival& a, const Arrival& b) {
    interrupts.poll();
    return std::tie(a.member, a.time.instant) < std::tie(b.member, b.time.instant);
  });
  std::vector<Arrivals> runs;
  for (const Arrival& arrival : arrivals_) {
    if (runs.empty() || runs.back().back().member != arrival.member) {
      runs.emplace_back(&arrival, 1);
      continue;
    }
    if (runs.back().back().time.instant == arrival.time.instant) repeated(unpack(arrival, row_), arrival.time);
    runs.back() = {runs.back().data(), runs.back().size() + 1};
  }
  return runs;
}

// The stored versions are indexed by business key, and a large index is slow to fill in any other order.
std::vector<Load::Arrivals> Load::in_key_order(const std::vector<Arrivals>& runs, InterruptCheck& interrupts) {
  std::vector<Value> fields;
  fields.reserve(runs.size() * key_.size());
  for (const Arrivals run : runs) {
    unpack(run.front(), row_);
    for (const std::size_t i : key_) fields.push_back(row_[i]);
  }
  std::vector<std::uint32_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
    interrupts.poll();
    for (std::size_t i = 0; i < key_.size(); ++i) {
      const Collation collation = dimension_.attributes[key_[i]].collation;
      const int sign = compare(fields[a * key_.size() + i], fields[b * key_.size() + i], collation);
      if (sign != 0) return sign < 0;
    }
    return false;
  });
  std::vector<Arrivals> sorted(runs.size());
  std::ranges::transform(order, sorted.begin(), [&](std::size_t run) { return runs[run]; });
  return sorted;
}

void Load::close(const Member& member, VersionStore& store) {
  require_later(stored_, time_, member);
  store.close(member.version, time_);
  store.set_latest(member.version, member.version, time_.instant);
}

bool Load::update(const Member& member, Arrivals arrivals, VersionStore& store) {
  const auto old = static_cast<std::size_t>(
      std::ranges::count_if(arrivals, [&](const Arrival& it) { return it.time.instant <= member.changed_at; }));
  Arrival newest = arrivals.back();
  if (member.stored && !member.current && old == arrivals.size()) {
    // The key is back, and its row says nothing of when.
    newest.time = time_;
    require_later(stored_, time_, member);
    check_past(member, arrivals.first(old - 1), store);
    choose_openings(member, {&newest, 1});
  } else {
    check_past(member, arrivals.first(old), store);
    choose_openings(member, arrivals.subspan(old));
  }

  if (!member.stored) unpack(arrivals.front(), stored_);
  // A row from before the last change has been overtaken, in its type 1 values too.
  const bool overwrites = newest.time.instant >= member.changed_at && !agree(unpack(newest, row_), stored_, type1_);
  if (overwrites) {
    require_later(row_, newest.time, member);
    copy_columns(row_, stored_, type1_);
    if (member.stored) store.overwrite(stored_);
  }
  if (!overwrites && openings_.empty()) return false;
  write_openings(member, newest.time.instant, store);
  return true;
}

void Load::check_past(const Member& member, Arrivals past, VersionStore& store) {
  // A table that holds one row a key, unchanged since the last load, needs no look at the older versions.
  if (past.empty() || (past.size() == 1 && agree(unpack(past[0], row_), stored_, type2_))) return;
  Past versions(store, stored_);
  for (const Arrival& arrival : past) {
    if (!versions.holds(unpack(arrival, row_), arrival.time.instant, type2_)) too_early(row_, arrival.time, member);
  }
}

void Load::choose_openings(const Member& member, Arrivals fresh) {
  openings_.clear();
  Row before = member.current ? stored_ : Row{};
  for (const Arrival& arrival : fresh) {
    if (!before.empty() && agree(unpack(arrival, row_), before, type2_)) continue;
    openings_.push_back(arrival);
    before = unpack(arrival, other_);
  }
}

void Load::write_openings(const Member& member, Instant changed_at, VersionStore& store) {
  if (member.current && !openings_.empty()) store.close(member.version, openings_.front().time);
  std::int64_t version = member.version;
  for (std::size_t i = 0; i < openings_.size(); ++i) {
    unpack(openings_[i], row_);
    for (std::size_t column = 0; column < row_.size(); ++column) {
      const Role role = dimension_.attributes[column].role;
      if (role != Role::kType2 && role != Role::kUpdatedAt) row_[column] = stored_[column];
    }
    const bool backdated = dimension_.backdate_first && !member.stored && i == 0;
    version = store.add(row_, backdated ? std::nullopt : std::optional(openings_[i].time),
                        i + 1 < openings_.size() ? std::optional(openings_[i + 1].time) : std::nullopt);
  }
  store.set_latest(member.stored ? std::optional(member.version) : std::nullopt, version, changed_at);
}

}  // namespace almanac::history
