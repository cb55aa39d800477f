#include "derive/window_aggregator.h"

#include <algorithm>

namespace almanac::derive {

ReadingStretch::ReadingStretch(const ValueRules& rules, Readings readings, Instant until)
    : all(readings), horizon(until) {
  known = without_blanks(all, known_);
  const auto has = [](TimedReading::Kind kind) {
    return [kind](const TimedReading& reading) { return reading.kind() == kind; };
  };
  const bool has_outages = known.size() < all.size() && std::ranges::any_of(all, has(TimedReading::Kind::kOutage));
  points = has_outages ? without(all, points_, has(TimedReading::Kind::kBlank)) : known;
  if (rules.has_meters()) sources = by_source(known, rules.sources, sources_);
}

WindowAggregator::WindowAggregator(const ValueRules& rules, const ReadingStretch& stretch,
                                   std::span<const AggregateInput> arguments)
    : rules_(rules),
      stretch_(stretch),
      arguments_(arguments),
      in_sources_(stretch.sources.size()),
      results_(rules.measures.size()) {
  for (const WindowMeasure& measure : rules.measures) {
    followed_.push_back(&follow(measure, arguments[followed_.size()].values));
    if (measure.kind == WindowMeasure::Kind::kAggregate) {
      states_.emplace_back(std::in_place_type<RangeAggregate>, *measure.call.function, measure.call.settings);
    } else if (measure.is_weighted()) {
      states_.emplace_back(std::in_place_type<Curve>, measure.method, rules.gap);
    } else {
      auto& meters = std::get<std::deque<Meter>>(states_.emplace_back(std::in_place_type<std::deque<Meter>>));
      while (meters.size() < stretch.sources.size()) meters.emplace_back(measure.meter, rules.max_wait);
    }
  }
}

const ReadingStretch& WindowAggregator::follow(const WindowMeasure& measure, Row values) {
  if (!measure.expression) return stretch_;
  std::vector<TimedReading>& readings = computed_.emplace_back(stretch_.all.begin(), stretch_.all.end());
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const TimedReading own = readings[i];
    if (!own.is_blank())
      readings[i] = {own.time(), values[i], own.source(), own.row(), static_cast<unsigned>(own.nanoseconds())};
  }
  return computed_stretches_.emplace_back(rules_, readings, stretch_.horizon);
}

void WindowAggregator::ReadingEdges::move_to(Readings readings, Interval span) {
  begin = count_before(readings, span.from, begin);
  end = std::max(begin, count_before(readings, span.to, end));
}

MeasuredWindow WindowAggregator::measure(const TimeWindow& window) {
  in_all_.move_to(stretch_.all, window.span);
  if (stretch_.known.size() == stretch_.all.size()) {
    in_known_ = in_all_;
  } else {
    in_known_.move_to(stretch_.known, window.span);
  }
  for (std::size_t i = 0; i < in_sources_.size(); ++i) in_sources_[i].move_to(stretch_.sources[i], window.span);
  MeasuredWindow measured{.readings = stretch_.all.subspan(in_all_.begin, in_all_.end - in_all_.begin),
                          .has_value = in_known_.begin < in_known_.end,
                          .measures = results_};
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (auto* aggregate = std::get_if<RangeAggregate>(&states_[i])) {
      results_[i] = aggregate->over(arguments_[i], in_all_.begin, in_all_.end);
    } else if (auto* curve = std::get_if<Curve>(&states_[i])) {
      results_[i] = weigh(rules_.measures[i], *followed_[i], *curve, window, measured);
    } else {
      results_[i] = add_meters(*followed_[i], std::get<std::deque<Meter>>(states_[i]), measured);
    }
  }
  return measured;
}

// Readings that cover no time, such as a lone one, have their plain mean and no area.
Value WindowAggregator::weigh(const WindowMeasure& measure, const ReadingStretch& stretch, Curve& curve,
                              const TimeWindow& window, MeasuredWindow& measured) {
  const CurveArea area = curve.over(stretch.points, {window.start, window.end}, stretch.horizon);
  const bool covered = area.covered > Duration::zero();
  measured.covered |= covered;
  if (!covered && !measured.has_value) return {};
  if (measure.kind == WindowMeasure::Kind::kIntegral) return area.integral();
  return covered ? area.mean() : curve.plain_mean(stretch.known, in_known_.begin, in_known_.end);
}

// Each source is a meter of its own.
Value WindowAggregator::add_meters(const ReadingStretch& stretch, std::deque<Meter>& meters, MeasuredWindow& measured) {
  Sum sum;
  for (std::size_t i = 0; i < meters.size(); ++i) {
    const auto [begin, end] = in_sources_[i];
    if (const Value growth = meters[i].growth(stretch.sources[i], 0, begin, end); !growth.is_null()) sum.add(growth);
    measured.undecided |= meters[i].is_undecided(stretch.sources[i], begin, end, stretch.horizon);
  }
  return sum.total();
}

}  // namespace almanac::derive
