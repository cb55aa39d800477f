"""almanac_calendar and the period functions against Python's datetime."""

from datetime import date

import pytest
from slow_calendar import CALENDARS, LONG_UNITS, create_books, days


def test_iso_weeks_from_1900_to_2100(db):
    expected = [
        (str(day), day.isoweekday(), "{}-W{:02}".format(*day.isocalendar()))
        for day in days(date(1900, 1, 1), date(2100, 12, 31))
    ]
    assert (
        db.execute("SELECT day, day_of_week, week FROM almanac_calendar('1900-01', '2100-12')").fetchall() == expected
    )


def test_iso_week_names_lead_back_to_their_days(db):
    for year in range(1900, 2101):
        last_week = date(year, 12, 28).isocalendar().week
        for week in (1, last_week):
            found = db.execute(
                "SELECT period_start(?1, 'week'), period_end(?1, 'week')", [f"{year}-W{week}"]
            ).fetchone()
            assert found == (str(date.fromisocalendar(year, week, 1)), str(date.fromisocalendar(year, week, 7)))
        with pytest.raises(db.Error, match=f"the year {year} has no number {last_week + 1}"):
            db.execute("SELECT period_start(?, 'week')", [f"{year}-W{last_week + 1}"])


@pytest.mark.parametrize("calendar", CALENDARS.values(), ids=CALENDARS)
@pytest.mark.parametrize("unit", LONG_UNITS)
def test_every_day_lies_in_the_right_period(db, calendar, unit):
    create_books(db)
    found = db.execute(
        f"""SELECT CAST({unit} AS TEXT), period_of(day, ?1, ?2), period_start({unit}, ?1, ?2), period_end(day, ?1, ?2)
            FROM almanac_calendar('2019-06-01', '2025-06-01', ?2)""",
        [unit, calendar.options],
    )
    expected = [
        (calendar.name(unit, day), calendar.name(unit, day), *map(str, calendar.holding(unit, day)))
        for day in days(date(2019, 6, 1), date(2025, 6, 1))
    ]
    assert found.fetchall() == expected
