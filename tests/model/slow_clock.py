"""Periods under a day, found by watching a zone's clock from Python's zoneinfo."""

import bisect
import functools
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

STEP = timedelta(minutes=5)
UNITS = {"hour": 60, "'20 minutes'": 20, "'90 minutes'": 90, "'2 hours'": 120, "'8 hours'": 480}
# Clock changes: ordinary ones, some at midnight, of half an hour, by a whole day, and none.
CHANGES = [
    ("Europe/Berlin", "2024-03-31"),
    ("Europe/Berlin", "2024-10-27"),
    ("America/Sao_Paulo", "2018-11-04"),
    ("America/Sao_Paulo", "2018-02-18"),
    ("Australia/Lord_Howe", "2024-04-06"),
    ("Australia/Lord_Howe", "2024-10-05"),
    ("Pacific/Apia", "2011-12-30"),
    ("Asia/Kathmandu", "2024-03-01"),
    (None, "1969-12-31"),
]


class Clock:
    """Times are naive, in UTC."""

    def __init__(self, zone, unit, around, days=6):
        self.zone = zone
        self.options = f"unit={unit}" + (f", time_zone='{zone}'" if zone else "")
        self.middle = datetime.fromisoformat(around)
        length = timedelta(minutes=UNITS[unit])
        self.starts = []
        for i in range(-days * 288, days * 288):
            time = self.middle + i * STEP
            was, now = (self.local(each).replace(tzinfo=None) - datetime.min for each in (time - STEP, time))
            if not now % length or (now > was and now // length > was // length):
                self.starts.append(time)

    def local(self, time):
        return time.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(self.zone or "UTC"))

    def name(self, time):
        return str(self.local(time) if self.zone else time)

    def number(self, time):
        return bisect.bisect_right(self.starts, time) - 1

    def random_time(self, rng, hours=30):
        return self.middle + rng.randint(-hours * 12, hours * 12) * STEP + rng.choice([0, 0, -1, 7]) * STEP / 300


clock_of = functools.cache(Clock)
