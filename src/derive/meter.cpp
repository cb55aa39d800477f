#include "derive/meter.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "aggregate/sum.h"
#include "values/error.h"
#include "values/number.h"

namespace almanac::derive {
namespace {

// Decimal fractions are inexact, so a fall from 10.3 to 10.2 gets the benefit of their rounding against a dip of 0.1.
double largest_dip(Value reading, double dip) {
  constexpr double kRounding = 0x1p-51;
  return dip > 0 ? dip + kRounding * ((reading.is_real() ? std::abs(reading.real()) : 0) + dip) : 0;
}

// Is `reading` below `high` by more than `dip`?
bool is_drop(Value high, Value reading, double dip) {
  if (compare(reading, high) >= 0) return false;
  const double fall = high.is_integer() && reading.is_integer()
                          ? static_cast<double>(static_cast<std::uint64_t>(high.integer()) -
                                                static_cast<std::uint64_t>(reading.integer()))
                          : high.number() - reading.number();
  return dip == 0 || fall > largest_dip(reading, dip);
}

// No lower than any high from which `reading` is no drop.
double highest_within_dip(Value reading, double dip) {
  constexpr double kRoom = 0x1p-49;
  return reading.number() + dip + kRoom * (std::abs(reading.number()) + dip);
}

double checked_dip(Value dip) {
  if (dip.is_null() || dip.number() < 0) throw Error("the dip of counter_delta is not a number of 0 or more; give one");
  return dip.number();
}

}  // namespace

const OptionList& meter_options() {
  static const OptionList kDeclared{{"dip", "The largest drop that is noise"},
                                    {"glitches", "How many low readings in a row are passed over"},
                                    {"wrap", "The modulus at which the meter rolls over"}};
  return kDeclared;
}

MeterRules meter_rules(Value setting) {
  if (setting.is_text() && setting.bytes().find('=') != std::string_view::npos)
    return meter_rules(Options(setting.bytes(), meter_options()));
  return {.dip = checked_dip(parse_number(setting, {}).number)};
}

MeterRules meter_rules(const Options& options) {
  constexpr std::int64_t kMostGlitches = 1000;
  MeterRules rules{.glitches = static_cast<std::size_t>(options.integer("glitches", 0, kMostGlitches, 0))};
  if (const Option* dip = options.find("dip")) rules.dip = checked_dip(Value::of_real(dip->real()));
  if (const Option* wrap = options.find("wrap")) {
    rules.wrap = wrap->real();
    if (rules.wrap <= 0) wrap->fail("is not above 0; give the number at which the meter rolls over, such as 65536");
  }
  return rules;
}

bool Meter::is_restart(Readings known, std::size_t position, Value high) const {
  if (!is_drop(high, known[position].value(), rules_.dip)) return false;
  const Instant latest = patience_ ? shift(known[position].time(), *patience_) : kForever;
  const Readings later = known.subspan(position + 1, std::min(rules_.glitches, known.size() - position - 1));
  return std::ranges::none_of(later, [&](const TimedReading& reading) {
    return reading.time() <= latest && !is_drop(high, reading.value(), rules_.dip);
  });
}

// Moves `high` past the reading at `position`, and returns what that adds; NULL for nothing.
Value Meter::step(Readings known, std::size_t position, Value& high) const {
  const Value reading = known[position].value();
  if (compare(reading, high) >= 0) return subtract_numbers(reading, std::exchange(high, reading));
  if (!is_restart(known, position, high)) return {};
  const Value former = std::exchange(high, reading);
  if (rules_.wrap == 0) return reading;
  if (former.number() > rules_.wrap) {
    throw Error("the meter reads " + describe(former) + ", which is above the wrap of counter_delta; raise wrap");
  }
  std::int64_t whole = 0;
  const Value wrap = whole_number(rules_.wrap, whole) ? Value::of_integer(whole) : Value::of_real(rules_.wrap);
  const Value rest = subtract_numbers(wrap, former);
  return rest.is_null() ? rest : add_numbers(rest, reading);
}

void Meter::note_highs(Readings known, std::size_t end) {
  if (highs_.empty()) {
    highs_.reserve(known.size());
    steps_.reserve(known.size());
    highs_.push_back(known.front().value());
    steps_.emplace_back();
  }
  while (highs_.size() < end && highs_.size() + rules_.glitches < known.size()) {
    Value high = highs_.back();
    steps_.push_back(step(known, highs_.size(), high));
    highs_.push_back(high);
  }
}

Value Meter::growth(Readings known, std::size_t origin, std::size_t begin, std::size_t end) {
  assert(origin <= begin);
  if (begin >= end) return {};
  if (rules_.falls) return subtract_numbers(known[end - 1].value(), known[begin > origin ? begin - 1 : origin].value());
  note_highs(known, end);
  Sum sum;
  sum.add(known[begin].value().is_real() ? Value::of_real(0) : Value::of_integer(0));
  const std::size_t noted = std::min(end, highs_.size());
  Value high = known[origin].value();
  for (std::size_t next = origin + 1; next < end;) {
    Value added;
    // A later origin gives other highs, until the two meet.
    if (next < noted && compare(high, highs_[next - 1]) == 0) {
      added = total_.over({steps_}, std::min(std::max(begin, next), noted), noted);
      high = highs_[noted - 1];
      next = noted;
    } else {
      added = step(known, next++, high);
    }
    if (next > begin && !added.is_null()) sum.add(added);
  }
  return sum.total();
}

bool Meter::is_undecided(Readings known, std::size_t begin, std::size_t end, Instant horizon) {
  if (begin >= end || end + rules_.glitches <= known.size()) return false;
  note_highs(known, end);
  Value high = highs_.back();
  for (std::size_t next = highs_.size(); next < end; ++next) {
    if (is_restart(known, next, high) && (!patience_ || shift(known[next].time(), *patience_) > horizon)) return true;
    step(known, next, high);
  }
  return false;
}

// Follows the greatest high that is possible: of any `glitches` + 1 readings in a row, one is no drop from it. A
// reading at or above that is the high. Without glitches, so is one that is a drop from the least high that is
// possible.
std::optional<std::size_t> settling_point(Readings known, const MeterRules& rules) {
  if (!known.empty() && rules.dip == 0 && rules.glitches == 0) return 0;
  const auto lower = [](Value a, Value b) { return compare(a, b) < 0; };
  Value least;
  Value greatest = Value::of_real(std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < known.size(); ++i) {
    const Value reading = known[i].value();
    if (!lower(reading, greatest)) return i;
    if (i > 0 && rules.glitches == 0 && is_drop(least, reading, rules.dip)) return i;
    if (i == 0 || !lower(reading, least) || is_drop(greatest, reading, rules.dip)) least = reading;
    if (i < rules.glitches) continue;
    const Value top =
        std::ranges::max(known.subspan(i - rules.glitches, rules.glitches + 1), lower, &TimedReading::value).value();
    greatest = std::min(greatest, rules.dip > 0 ? Value::of_real(highest_within_dip(top, rules.dip)) : top, lower);
  }
  return std::nullopt;
}

}  // namespace almanac::derive
