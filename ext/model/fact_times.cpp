#include "model/fact_times.h"

#include <algorithm>
#include <string>

#include "calendar/period_names.h"
#include "vector/counted_times.h"

namespace almanac::model {
namespace {

FactTime at_time(Time time) { return {KeyDates::at(time.instant), {time.written_day(), last_day_of(time) + kOneDay}}; }

}  // namespace

void write_nulls(std::size_t size, Vector& out) {
  static const auto only_null = std::make_shared<const Dictionary>(std::vector<Value>(1));
  std::ranges::fill(out.make_codes(size, only_null), 0);
}

FactTimes::FactTimes(const ModelDefinition& model, const Fact& fact, const Options& values, ExecutionContext& context)
    : model_(model), fact_(fact), context_(context), format_(fact.times(values)) {
  if (fact.unit) input_unit_ = model.calendar.periods(context, *fact.unit);
}

FactTime FactTimes::read(Value cell) {
  const std::string& name = (*fact_.table)[fact_.time.value_or(0)].name;
  if (!input_unit_) {
    const std::optional<Time> time = context_.diagnostics().time(cell, format_, name, {}, Months::kAllowed);
    return time ? at_time(*time) : FactTime{};
  }
  if (is_blank_time(cell, format_)) return {};
  std::optional<Period> period = fact_.unit == Unit::kFiscalYear ? input_unit_->read_year_span(cell) : std::nullopt;
  if (!period) period = input_unit_->read(cell, format_);
  if (!period) {
    context_.diagnostics().unreadable(cell, input_unit_->expected(), name, {}, input_unit_->advice(cell, format_));
    return {};
  }
  const Day first = input_unit_->first_day(*period);
  return {KeyDates::at(midnight(first, format_)), {first, input_unit_->first_day(*period + 1)}};
}

void FactTimes::read(const Vector& cells, std::vector<FactTime>& out) {
  out.resize(cells.size());
  if (const std::optional<CountedTimes> counted = CountedTimes::of(cells, format_);
      counted && !input_unit_ && cells.types() == nullptr) {
    std::ranges::transform(cells.numbers(), out.begin(), [&](std::int64_t count) {
      const Instant instant = counted->time(count).instant;
      return FactTime{KeyDates::at(instant), {day_of(instant), day_of(instant) + kOneDay}};
    });
    return;
  }
  const Vector* coded = encoder_.encode(cells, encoded_);
  const std::span<FactTime> known = coded != nullptr ? known_.of(coded->dictionary()) : std::span<FactTime>();
  for (std::size_t row = 0; row < out.size(); ++row) {
    FactTime unkept;
    FactTime& own = coded != nullptr ? known[coded->codes()[row]] : unkept;
    if (own.days.empty()) own = read(cells.value(row));
    out[row] = own;
  }
}

Instant FactTimes::last_instant(Day day) const {
  return (day == kLastDay ? kForever : midnight(day + kOneDay, format_)) - Duration{1};
}

void FactTimes::at_ends_of(std::span<const std::uint32_t> days, std::vector<FactTime>& out) const {
  out.resize(days.size());
  for (std::size_t row = 0; row < days.size(); ++row) {
    const Day day = coded_day(days[row]);
    out[row] = row > 0 && days[row] == days[row - 1] ? out[row - 1]
                                                     : FactTime{KeyDates::at(last_instant(day)), {day, day + kOneDay}};
  }
}

FactTimes::PeriodNames& FactTimes::names_of(Unit unit) {
  const auto found = names_.find(unit);
  if (found != names_.end()) return found->second;
  return names_.emplace(unit, PeriodNames{model_.calendar.periods(context_, unit)}).first->second;
}

Code FactTimes::code_of(PeriodNames& names, DayWindow days) const {
  if (days.empty() || (fact_.holds_intervals && days.from == kLastDay)) return 0;
  if (names.latest.shared_with(days) == days) return names.latest_code;
  const Periods& periods = names.periods;
  const Period period = periods.of(days.from);
  names.latest = {periods.first_day(period), periods.first_day(period + 1)};
  if (days.to > names.latest.to) {
    throw Error("a row of " + fact_.alias + " stands for the days from " + spell_day(days.from) +
                ", which lie in more than one " + std::string(keyword(periods.unit())) + "; ask for a longer unit");
  }
  const auto [entry, is_new] = names.codes.try_emplace(period);
  if (is_new) entry->second = names.names->add(Value::of_text(periods.spell(period)));
  return names.latest_code = entry->second;
}

void FactTimes::name_periods(Unit unit, std::span<const FactTime> times, Vector& out) {
  PeriodNames& names = names_of(unit);
  std::ranges::transform(times, out.make_codes(times.size(), {}).begin(),
                         [&](const FactTime& time) { return code_of(names, time.days); });
  out.set_dictionary({names.names});
}

void FactTimes::spell_days(std::span<const std::uint32_t> days, Vector& out) {
  PeriodNames& names = names_of(Unit::kDay);
  std::ranges::transform(days, out.make_codes(days.size(), {}).begin(), [&](std::uint32_t code) {
    return code_of(names, {coded_day(code), coded_day(code) + kOneDay});
  });
  out.set_dictionary({names.names});
}

}  // namespace almanac::model
