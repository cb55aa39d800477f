"""The days of each period type's window, worked out from lists of periods."""

import functools
import re
from datetime import date

from slow_calendar import CALENDARS, DAY, Stretch, month_start, periods

GRAINS = ["day", "week", "month", "quarter", "year", "fiscal_week", "fiscal_period", "fiscal_quarter", "fiscal_year"]
TO_DATE = {
    "WTD": "week",
    "MTD": "month",
    "QTD": "quarter",
    "YTD": "year",
    "FQTD": "fiscal_quarter",
    "FYTD": "fiscal_year",
}
SPAN_BEFORE = {"PWTD": "week", "PMTD": "month", "PQTD": "quarter"}
SPANS = TO_DATE | SPAN_BEFORE | {"MONTH": "month", "Y": "year", "FY": "fiscal_year"}
LAST_YEAR = {"SMLY": "MONTH", "SPLY": "PERIOD", "LYTD": "YTD", "FLYTD": "FYTD", "LY": "Y", "FLY": "FY"}
THIS_YEAR = ["PERIOD", "PP", "R2", "R7", "PR3", "R1D", "R28D", "PR28D", "ITD", "MONTH", *TO_DATE]
TYPES = [*THIS_YEAR, *SPAN_BEFORE, *LAST_YEAR, *(f"{name}LY" for name in THIS_YEAR if name not in LAST_YEAR.values())]
FINENESS = ["day", "week", "month", "quarter", "year"]
PLAIN = CALENDARS["plain"]
NOTHING = Stretch(date.max, date.min)


def parts(name):
    """A type's name in this year, and how many years it goes back."""
    base = LAST_YEAR.get(name, name.removesuffix("LY"))
    return base, int(base != name)


def types_for(grain):
    def fineness(unit):
        return FINENESS.index(unit.removeprefix("fiscal_").replace("period", "month"))

    return [name for name in TYPES if fineness(SPANS.get(parts(name)[0], "year")) >= fineness(grain)]


@functools.cache
def in_order(calendar, grain):
    stretches = list(periods(calendar, grain).values())
    return stretches, {stretch: position for position, stretch in enumerate(stretches)}


def step(calendar, grain, stretch, count):
    stretches, positions = in_order(calendar, grain)
    return stretches[max(0, positions[stretch] + count)]


def year_before(calendar, unit, day):
    year, number = calendar.label(unit, day)
    return periods(calendar, unit).get((year - 1, 228 if (unit, number) == ("day", 229) else number))


def ruler(calendar, grain, span):
    """The periods by which a day finds its place in the year before."""
    own_years = {"week": [None, "week", "year"], "fiscal_week": [None, "fiscal_year"]}
    if "weeks=" in calendar.options:
        own_years["fiscal_week"].append("fiscal_quarter")
    if span in own_years.get(grain, []):
        return grain
    if calendar.follows_months or not (span or grain).startswith("fiscal"):
        return "month"
    return grain if grain in ("fiscal_quarter", "fiscal_year") else "fiscal_period"


def same_place(calendar, unit, day, to_end=False):
    now = calendar.holding(unit, day)
    then = year_before(calendar, unit, day)
    if then is None:
        return year_before(calendar, unit, now.first - DAY).last
    return then.last if to_end else min(then.last, then.first + (day - now.first))


def by_whole_months(calendar, grain):
    return grain not in ("day", "week", "fiscal_week") and (calendar.follows_months or "fiscal" not in grain)


def span_before(calendar, grain, span, day):
    """The span before that of `day`, up to the same point."""
    now = calendar.holding(span, day)
    then = calendar.holding(span, now.first - DAY)
    if day == now.last:
        return then
    if by_whole_months(calendar, grain) and (day + DAY).day == 1:
        return Stretch(then.first, month_start(day.year, day.month - 2) - DAY)
    return Stretch(then.first, min(then.last, then.first + (day - now.first)))


def window(calendar, grain, name, period):
    base, back = parts(name)
    span = SPANS.get(base)
    if name in SPAN_BEFORE:
        return span_before(calendar, grain, span, period.last)
    if span is None:
        period = year_before(calendar, grain, period.first) if back else period
        if period is None:
            return NOTHING
        if base == "PP":
            return step(calendar, grain, period, -1)
        previous, length, in_days = match.groups() if (match := re.fullmatch(r"(P?)R(\d+)(D?)", base)) else ("", 1, "")
        end = -int(length) if previous else 0
        start = end + 1 - int(length)
        if in_days:
            return Stretch(period.last + start * DAY, period.last + end * DAY)
        first = date.min if base == "ITD" else step(calendar, grain, period, start).first
        return Stretch(first, step(calendar, grain, period, end).last)
    unit = "week_year" if (grain, span) == ("week", "year") else span
    if base not in TO_DATE:
        return year_before(calendar, unit, period.last) if back else calendar.holding(unit, period.last)
    last = period.last
    if back:
        if grain == span and year_before(calendar, grain, last) is None:
            return NOTHING
        by = ruler(calendar, grain, span)
        last = same_place(calendar, by, last, by == grain or (by == "month" and by_whole_months(calendar, grain)))
    return Stretch(calendar.holding(unit, last).first, last)


def cut(calendar, grain, name, stretch, as_of):
    base, back = parts(name)
    holding = calendar.holding(grain, as_of)
    if name in SPAN_BEFORE:
        by_month = by_whole_months(calendar, grain) and grain in ("month", "fiscal_period")
        days = [as_of, as_of.replace(day=1) - DAY] if by_month else [as_of]
        as_of = max(span_before(calendar, grain, SPANS[name], day).last for day in days)
    if back and base not in ("Y", "FY"):
        as_of = same_place(calendar, ruler(calendar, grain, SPANS.get(base)), as_of)
    if re.fullmatch(r"P?R\d+D", base) and stretch != NOTHING and stretch == window(calendar, grain, name, holding):
        early = max(0 * DAY, window(calendar, grain, "R1DLY" if back else "R1D", holding).last - as_of)
        stretch = Stretch(stretch.first - early, stretch.last - early)
    return Stretch(stretch.first, min(stretch.last, as_of))


def output_periods(calendar, grain, first, last):
    return [stretch for stretch in periods(calendar, grain).values() if first <= stretch.last and stretch.first <= last]
