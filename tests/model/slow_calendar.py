"""Calendars the slow way: every day gets its labels from Python's datetime, and a period is a run of equal labels."""

import functools
import itertools
import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

DAY = timedelta(days=1)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
LONG_UNITS = ["week", "month", "quarter", "year", "fiscal_week", "fiscal_period", "fiscal_quarter", "fiscal_year"]
SPELLINGS = {"week": "{}-W{:02}", "month": "{}-{:02}", "quarter": "{}-Q{}", "year": "{}", "period": "{}-P{:02}"}
YEARS = range(2014, 2030)

Label = tuple[int, int]


class Stretch(NamedTuple):
    first: date
    last: date


def days(first: date, last: date) -> list[date]:
    return [first + n * DAY for n in range((last - first).days + 1)]


def month_start(year: int, month: int) -> date:
    """The month may be outside 1 to 12."""
    return date(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)


@dataclass(frozen=True)
class SlowCalendar:
    options: str
    # The first day of each fiscal period, by fiscal year, and then the first day of the next year.
    starts: tuple[tuple[int, tuple[date, ...]], ...]
    week_start: int = 0

    @property
    def follows_months(self) -> bool:
        return "calendar=" not in self.options

    def label(self, unit: str, day: date) -> Label:
        if unit.startswith("fiscal"):
            year, starts = next((year, starts) for year, starts in self.starts if starts[0] <= day < starts[-1])
            period = sum(start <= day for start in starts)
            numbers = {"week": (day - starts[0]).days // 7 + 1, "period": period, "quarter": min(4, (period + 2) // 3)}
            return year, numbers.get(unit.removeprefix("fiscal_"), 1)
        if unit in ("week", "week_year"):
            middle = day + (3 - (day.weekday() - self.week_start) % 7) * DAY
            return middle.year, (middle.timetuple().tm_yday + 6) // 7 if unit == "week" else 1
        numbers = {"day": 100 * day.month + day.day, "month": day.month, "quarter": (day.month + 2) // 3, "year": 1}
        return day.year, numbers[unit]

    def name(self, unit: str, day: date) -> str:
        return str(day) if unit == "day" else SPELLINGS[unit.removeprefix("fiscal_")].format(*self.label(unit, day))

    def holding(self, unit: str, day: date) -> Stretch:
        return periods(self, unit)[self.label(unit, day)]

    def table(self) -> list[tuple[int, int, str, str]]:
        return [
            (year, number, str(first), str(following - DAY))
            for year, starts in self.starts
            for number, (first, following) in enumerate(itertools.pairwise(starts), 1)
        ]


@functools.cache
def periods(calendar: SlowCalendar, unit: str) -> dict[Label, Stretch]:
    """In order of time."""
    every_day = days(date(YEARS[1], 6, 1), date(YEARS[-2], 6, 1))
    runs = ((label, list(run)) for label, run in itertools.groupby(every_day, lambda day: calendar.label(unit, day)))
    return {label: Stretch(run[0], run[-1]) for label, run in runs}


def by_months(options: str, fiscal_end: int = 12, name_shift: int = 0, week_start: int = 0) -> SlowCalendar:
    starts = ((year + name_shift, tuple(month_start(year - 1, fiscal_end + n) for n in range(1, 14))) for year in YEARS)
    return SlowCalendar(options, tuple(starts), week_start)


def by_weeks(
    options: str, weeks: list[int], weekday: str, around: tuple[int, int], name_shift: int = 0
) -> SlowCalendar:
    """The year ends on the weekday that lies within three days of the month and day `around`."""

    def first_day_after(year: int) -> date:
        week = days(date(year, *around) - 3 * DAY, date(year, *around) + 3 * DAY)
        return next(day for day in week if WEEKDAYS[day.weekday()] == weekday) + DAY

    def starts(year: int) -> tuple[date, ...]:
        inner = (first_day_after(year - 1) + 7 * sum(weeks[:n]) * DAY for n in range(len(weeks)))
        return (*inner, first_day_after(year))

    return SlowCalendar(options, tuple((year + name_shift, starts(year)) for year in YEARS))


def uneven(options: str) -> SlowCalendar:
    """Books that close on a different day each month."""

    def start(year: int, month: int) -> date:
        first = month_start(year, month)
        return first + first.toordinal() % 9 * DAY

    return SlowCalendar(options, tuple((year, tuple(start(year, n) for n in range(3, 16))) for year in YEARS))


RETAIL = "calendar=(weeks='4-5-4', year_end='saturday nearest 01-31'), fiscal_year_name=start"
CALENDARS = {
    "plain": by_months("fiscal_end=12"),
    "june": by_months("fiscal_end=6, week_start=sunday", 6, week_start=6),
    "january-start": by_months("fiscal_end=1, fiscal_year_name=start, week_start=6", 1, -1, week_start=5),
    "454": by_weeks(RETAIL, [4, 5, 4] * 4, "saturday", (1, 31), -1),
    "445": by_weeks("calendar=(weeks='4-4-5', year_end='last saturday of 09')", [4, 4, 5] * 4, "saturday", (9, 27)),
    "544": by_weeks("calendar=(weeks='5-4-4', year_end='friday nearest 06-30')", [5, 4, 4] * 4, "friday", (6, 30)),
    "13x4": by_weeks("calendar=(weeks='13x4', year_end='sunday nearest 12-31')", [4] * 13, "sunday", (12, 31)),
    "table": uneven("calendar=(table=books, year=fy, period=fp, from=opens, to=closes)"),
}


def create_books(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE books(fy, fp, opens, closes)")
    db.executemany("INSERT INTO books VALUES (?, ?, ?, ?)", reversed(CALENDARS["table"].table()))
