// almanac_sparkline and almanac_timeline.
#include "engine/core/family.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "drawing/drawing.h"
#include "engine/columns/interval_arguments.h"
#include "engine/core/diagnostics.h"
#include "options/formats.h"
#include "values/sort_order.h"

namespace almanac {
namespace {

class Sparkline : public Aggregate {
 public:
  void add(const Call& call) override {
    if (!diagnostics_) diagnostics_.emplace(call.connection(), "almanac_sparkline", Settings{});
    if (parse_number(call[0], {}).outcome == Outcome::kUnreadable) {
      diagnostics_->unreadable(call[0], "a number", "x", {},
                               "pass it through almanac_number(x, options) and " + number_advice(call[0], {}));
    }
    const Value number = diagnostics_->number(call[0], {}, "x", {});
    points_.push_back({number.is_null() ? std::nullopt : std::optional(number.number()), place_of(call[1])});
  }

  void remove(const Call&) override { points_.pop_front(); }

  void result(const Call& call) override {
    if (points_.empty()) return call.result({});
    std::vector<const Point*> ordered;
    ordered.reserve(points_.size());
    for (const Point& point : points_) ordered.push_back(&point);
    std::ranges::stable_sort(ordered, [](auto* a, auto* b) { return compare(a->order.get(), b->order.get()) < 0; });
    std::vector<std::optional<double>> values(ordered.size());
    std::ranges::transform(ordered, values.begin(), &Point::value);
    call.result(Value::of_text(sparkline(values)));
  }

 private:
  struct Point {
    std::optional<double> value;
    OwnedValue order;
  };

  // The function has no options of its own to set.
  OwnedValue place_of(Value order) const {
    try {
      return OwnedValue(sort_value(order, order_));
    } catch (const Error& error) {
      throw Error(std::string(error.what()) + ", in a call of almanac_time or almanac_number around it");
    }
  }

  SortTerm order_{
      .column = 1, .collation = Collation::kBinary, .descending = false, .name = "the argument", .option = "order"};
  std::optional<Diagnostics> diagnostics_;
  std::deque<Point> points_;
};

const OptionList& timeline_options() {
  static const OptionList options =
      OptionList{{"width", "Characters in the line, from 1 to 1000; default 40"},
                 {"bounds", "closed (default) includes `to` and `last`; half_open leaves them out"}} +
      time_options();
  return options;
}

struct TimelineStyle {
  explicit TimelineStyle(const Options& options)
      : width(static_cast<int>(options.integer("width", 1, 1000, 40))), times(argument_style(options)) {}

  int width;
  Validity times;
};

void draw_timeline(const Call& call) {
  const auto style =
      call.cached<TimelineStyle>(4, [&] { return TimelineStyle(Options(call.text(4), timeline_options())); });
  if (call[2].is_blank() || call[3].is_blank()) return call.result({});
  Interval axis = interval_argument(call[2], call[3], style->times);
  if (axis.to == kForever) axis.to = kLastDay + std::chrono::days{1};
  if (axis.empty()) {
    throw Error("there is no time from " + describe(call[2]) + " to " + describe(call[3]) + "; put first before last");
  }
  call.result(Value::of_text(timeline(interval_argument(call[0], call[1], style->times), axis, style->width)));
}

}  // namespace

Family drawing_family() {
  return {.functions = {{.name = "almanac_sparkline",
                         .arguments = "x[, order]",
                         .help = "Aggregate: the values as a line of small bars",
                         .least = 1,
                         .most = 2,
                         .effect = Effect::kWarns,
                         .aggregate = aggregate<Sparkline>},
                        {.name = "almanac_timeline",
                         .arguments = "from, to, first, last[, options]",
                         .help = "An interval as a bar on an axis that runs from first to last",
                         .least = 4,
                         .most = 5,
                         .scalar = draw_timeline,
                         .options = timeline_options()}}};
}

}  // namespace almanac
