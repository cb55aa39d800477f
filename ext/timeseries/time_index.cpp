#include "timeseries/time_index.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "values/text.h"

namespace almanac::timeseries {
namespace {

// Some milliseconds of seeks.
constexpr std::size_t kMostRanges = 5000;
constexpr std::size_t kMostTerms = 100;
// Fetching a row through an index costs about as much as scanning this many.
constexpr std::int64_t kCostOfFetch = 4;

OwnedValue first_value(sqlite::Statement& statement) {
  OwnedValue value(statement.step() ? statement.column(0) : Value{});
  statement.reset();
  return value;
}

// SQLite may read a real's digits as its neighbour, so a bound is rounded outwards.
std::string bound_literal(Value value, int outwards) {
  return literal(value.is_real() ? Value::of_real(std::round(value.real()) + outwards) : value);
}

}  // namespace

std::unique_ptr<TimeIndex> TimeIndex::open(const ReportInput& input, const BucketRule& rule,
                                           ExecutionContext& context) {
  const Column& time = input.table[input.time_column];
  if (input.table.missing() || time.collation != Collation::kBinary || !time.foreign_collation.empty()) return nullptr;
  const Relation& relation = input.table.relation();
  const std::string& column = relation.columns[input.time_column];
  const auto select = [&](const std::string& test) {
    return "SELECT " + column + " FROM " + relation.from + " WHERE " + column + test + " ORDER BY 1";
  };
  const AccessPath& path = context.statements().access_path(select(" >= ?1"));
  if (!path.seeks || !path.covered || !path.has_range || path.sorts || path.skips) return nullptr;
  const auto prepare = [&](const std::string& test) {
    return sqlite::Statement(context.connection().db().handle(), select(test), relation.from_schema);
  };
  auto index = std::make_unique<TimeIndex>(input, rule);
  index->at_least_ = prepare(" >= ?1");
  index->above_ = prepare(" > ?1");
  index->has_nulls_ = prepare(" IS NULL").step();
  sqlite::Statement values = prepare(" IS NOT NULL");
  if (!index->walk(first_value(values), nullptr, index->ranges_)) return nullptr;
  return index;
}

// From `key` on by months, or to the end of a month by days.
bool TimeIndex::walk(OwnedValue key, const IndexRange* within, std::vector<IndexRange>& out) {
  while (!key.get().is_null() && (within == nullptr || compare(key.get(), within->to.get()) < 0)) {
    const std::optional<IndexRange> range = range_from(key.get(), within == nullptr);
    if (!range || out.size() >= kMostRanges) return false;
    out.push_back(*range);
    key = first_value((range->is_one_value() ? above_ : at_least_).with({range->to.get()}));
  }
  return true;
}

std::optional<TimeIndex::IndexRange> TimeIndex::range_from(Value key, bool by_month) const {
  using enum IndexRange::Kind;
  const TimeFormat& format = rule_.format();
  if (is_blank_time(key, format)) return IndexRange{kBlank, OwnedValue(key), OwnedValue(key), {}, 0};
  const std::optional<DayWindow> own = rule_.days_of(key);
  if (!own) return std::nullopt;
  IndexRange range{kValue, OwnedValue(key), OwnedValue(key), *own, (own->to - own->from).count()};
  const bool is_count = key.is_number() && format.encoding.kind != TimeEncoding::kText;
  const Day written = key.is_text() && key.size() >= 10 ? parse_canonical_date(key.bytes().substr(0, 10)) : kNoDate;
  if (input_.unit || rules_of(format).pattern || (!is_count && written == kNoDate)) return range;

  const Day day = is_count ? own->from : written;
  const Day opening = by_month ? day - std::chrono::days{civil_date(day).day - 1} : day;
  const Day next = by_month ? add_months(opening, 1) : day + kOneDay;
  if (next > kLastDay) return range;
  if (is_count) {
    TimeWriter writer;
    const Value end = writer.write(next, Precision::kSecond, format.encoding);
    if (compare(end, key) <= 0) return range;
    range.to.assign(end);
  } else {
    std::string end(key.bytes().substr(0, by_month ? 8 : 10));
    ++end.back();
    range.to.assign(Value::of_text(end));
  }
  // 24:00 is on the next day. Two clocks can be more than a day apart.
  const bool has_zone = rules_of(format).day_zone() != nullptr;
  range.days = {opening - (has_zone ? 2 : 0) * kOneDay, next + (has_zone ? 3 : 1) * kOneDay};
  range.kind = by_month ? kMonth : kWholeDay;
  range.weight = (next - opening).count();
  return range;
}

std::optional<InputExtent> TimeIndex::extent() {
  if (!rule_.goes_by_days_of_cell()) return std::nullopt;
  InputExtent found;
  const bool known = find_end(End::kFirst, ranges_, found) && find_end(End::kLast, ranges_, found);
  return known ? std::optional(found) : std::nullopt;
}

// Looks into the ranges that reach furthest, until none is left that could move that end.
bool TimeIndex::find_end(End end, const std::vector<IndexRange>& ranges, InputExtent& found) {
  const auto could_move = [&](const IndexRange& range) {
    if (range.days.empty() || range.days.from > rule_.last_counted()) return false;
    if (end == End::kFirst) return range.days.from < found.first;
    return range.days.to - kOneDay > found.last || (range.days.to - kOneDay == found.last && found.last_is_period);
  };
  std::vector<const IndexRange*> order;
  order.reserve(ranges.size());
  for (const IndexRange& range : ranges) order.push_back(&range);
  std::ranges::sort(order, [&](const IndexRange* a, const IndexRange* b) {
    return end == End::kFirst ? a->days.from < b->days.from : a->days.to > b->days.to;
  });
  for (const IndexRange* range : order) {
    if (!could_move(*range)) continue;
    if (range->is_one_value()) {
      found.cover(range->days);
    } else if (range->kind == IndexRange::Kind::kMonth) {
      std::vector<IndexRange> days;
      if (!walk(range->from, range, days) || !find_end(end, days, found)) return false;
    } else {
      bool readable = true;
      at_least_.with({range->from.get()});
      while (readable && could_move(*range) && at_least_.step() && compare(at_least_.column(0), range->to.get()) < 0) {
        readable = rule_.cover(at_least_.column(0), found);
      }
      at_least_.reset();
      if (!readable) return false;
    }
  }
  return true;
}

std::string TimeIndex::condition(DayWindow wanted) {
  if (!rule_.goes_by_days_of_cell() && !wanted.empty())
    wanted = {wanted.from - BucketRule::kClockMargin, wanted.to + BucketRule::kClockMargin};
  const auto is_wanted = [&](const IndexRange& range) {
    return range.kind == IndexRange::Kind::kBlank || wanted.meets(range.days);
  };
  std::vector<IndexRange> ranges;
  std::int64_t skipped = 0;
  for (const IndexRange& range : ranges_) {
    const bool is_cut = range.days.from < wanted.from || wanted.to < range.days.to;
    if (range.kind != IndexRange::Kind::kMonth || !is_wanted(range) || !is_cut) {
      ranges.push_back(range);
    } else if (!walk(range.from, &range, ranges)) {
      return {};
    }
  }
  const std::string& column = input_.table.relation().columns[input_.time_column];
  std::vector<std::string> terms;
  std::int64_t fetched = 0;
  for (std::size_t first = 0, i = 0; i < ranges.size(); ++i) {
    (is_wanted(ranges[i]) ? fetched : skipped) += ranges[i].weight;
    if (!is_wanted(ranges[i])) {
      first = i + 1;
    } else if (i + 1 == ranges.size() || !is_wanted(ranges[i + 1])) {
      terms.push_back(column + " >= " + bound_literal(ranges[first].from.get(), -1) + " AND " + column +
                      (ranges[i].is_one_value() ? " <= " : " < ") + bound_literal(ranges[i].to.get(), 1));
    }
  }
  if (fetched * kCostOfFetch >= fetched + skipped || terms.size() > kMostTerms) return {};
  if (has_nulls_) terms.push_back(column + " IS NULL");
  return terms.empty() ? "0" : "(" + join(terms, " OR ") + ")";
}

}  // namespace almanac::timeseries
