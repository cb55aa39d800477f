#include "model/asked_time.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "model/asked_clock.h"
#include "values/text.h"

namespace almanac::model {

AskedTime::AskedTime(sqlite::Database db, Calendar calendar, TimeFormat format, std::vector<AskedUnit> units)
    : db_(db), calendar_(std::move(calendar)), format_(std::move(format)), units_(std::move(units)) {
  for (const AskedUnit& unit : units_) {
    if (!unit.test || !unit.field->grain.length) continue;
    for (const FieldCondition& condition : unit.test->conditions())
      check_clock_condition(unit.field->name(), {*unit.field->grain.length, format_}, condition);
  }
}

std::optional<Duration> AskedTime::shortest(const std::vector<AskedUnit>& units) {
  std::optional<Duration> least;
  for (const AskedUnit& unit : units) {
    if (const std::optional<Duration> length = unit.field->grain.length)
      least = std::min(*length, least.value_or(*length));
  }
  return least;
}

bool AskedTime::asks_for_undated() const {
  const auto is_null_test = [](const FieldCondition& each) {
    return each.kind == FieldCondition::Kind::kIs && each.values[0].get().is_null();
  };
  return std::ranges::any_of(units_, [&](const AskedUnit& unit) {
    return unit.test && std::ranges::any_of(unit.test->conditions(), is_null_test);
  });
}

// A unit under a day counts as the day.
std::shared_ptr<AskedDays> AskedTime::days_of(const std::vector<AskedUnit>& units) const {
  std::vector<Unit> grouped;
  for (const AskedUnit& unit : units) {
    if (unit.is_grouped) grouped.push_back(unit.field->grain.unit);
  }
  auto days = std::make_shared<AskedDays>(calendar_, grouped);
  for (const AskedUnit& unit : units) {
    if (!unit.test) continue;
    std::shared_ptr<FieldTest> test = unit.test;
    if (unit.field->grain.length) {
      std::vector<FieldCondition> conditions;
      std::ranges::transform(test->conditions(), std::back_inserter(conditions), condition_on_days);
      test = std::make_shared<FieldTest>(db_, unit.field->column, conditions);
    }
    days->restrict(unit.field->grain.unit, std::move(test));
  }
  return days;
}

AskedPeriods AskedTime::periods_of(const std::vector<AskedUnit>& units) const {
  AskedPeriods asked = days_of(units)->periods();
  const std::optional<Duration> length = shortest(units);
  if (!length || !clock()) return asked;
  std::vector<AskedUnit> grouped = units;
  std::erase_if(grouped, [](const AskedUnit& unit) { return !unit.is_grouped; });
  const auto by_clock = std::make_shared<AskedClock>(db_, format_, *length, shortest(grouped));
  for (const AskedUnit& unit : units) {
    if (unit.test && unit.field->grain.length) by_clock->restrict(*unit.field->grain.length, unit.test);
  }
  by_clock->apply(asked, !grouped.empty());
  return asked;
}

// Without any one or more of the lifted units from `first` on.
bool AskedTime::has_gaps(const std::vector<AskedUnit>& units, std::size_t first) const {
  for (std::size_t lifted = first; lifted < units.size(); ++lifted) {
    if (!units[lifted].is_lifted) continue;
    std::vector<AskedUnit> others = units;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(lifted));
    if (periods_of(others).has_gaps || has_gaps(others, lifted)) return true;
  }
  return false;
}

AskedPeriods AskedTime::periods() const {
  AskedPeriods asked = periods_of(units_);
  asked.has_gaps = asked.has_gaps || has_gaps(units_, 0);
  if (asked.has_gaps) {
    std::vector<AskedUnit> kept = units_;
    std::erase_if(kept, [](const AskedUnit& unit) { return unit.is_lifted; });
    asked.admits = [days = days_of(kept)](Day day) { return days->admits(day); };
  }
  asked.without = [self = shared_from_this()](std::span<const std::string> names) {
    std::vector<AskedUnit> kept = self->units_;
    std::erase_if(kept, [&](const AskedUnit& unit) {
      return std::ranges::any_of(names, [&](const std::string& name) { return same_name(name, unit.field->name()); });
    });
    return self->periods_of(kept);
  };
  return asked;
}

}  // namespace almanac::model
