"""Time as a short row of half days around 1970-01-01, and an interval as the set of those that it holds.

The cell -1 stands for all earlier time, and the cell END for all later time.
"""

from datetime import datetime, timedelta
from itertools import groupby

ORIGIN = datetime(1969, 12, 26)
CELL = timedelta(hours=12)
END = 24
ALWAYS = frozenset(range(-1, END + 1))


def start_of(rng, cell):
    time = ORIGIN + cell * CELL
    return str(time.date() if cell % 2 == 0 and rng.random() < 0.8 else time)


def random_interval(rng, bounds):
    """`from` and `to` as a user might store them, and their cells: none if it is inverted or empty."""
    first = rng.choice([-1, *range(END), *range(0, END, 2)])
    last = END if rng.random() < 0.15 else max(0, min(END, first + rng.choice([-3, -1, 0, 1, 1, 3, 5, 7, 12])))
    since = rng.choice([None, ""]) if first == -1 else start_of(rng, first)
    if last == END:
        until = rng.choice([None, " ", "9999-12-31"])
    elif bounds == "half_open":
        last = min(last, END - 2)
        until = start_of(rng, last + 1)
    else:
        end = ORIGIN + (last + 1) * CELL - timedelta(seconds=1)
        until = str(end.date() if last % 2 == 1 and rng.random() < 0.8 else end)
    return since, until, frozenset(range(first, last + 1))


def cell_at(time):
    cell, rest = divmod(time - ORIGIN, CELL)
    assert not rest
    return cell


def cells_of(since, until, bounds):
    """The cells of an interval of a result."""
    first = -1 if since is None else cell_at(datetime.fromisoformat(since))
    if until is None or until.startswith("9999"):
        return tuple(range(first, END + 1))
    last = timedelta(days=1) if len(until) == len("1970-01-01") else timedelta(seconds=1)
    return tuple(range(first, cell_at(datetime.fromisoformat(until) + (last if bounds == "closed" else timedelta()))))


def runs(cells):
    """The longest pieces."""
    numbered = groupby(enumerate(sorted(cells)), key=lambda pair: pair[1] - pair[0])
    return [frozenset(cell for _, cell in run) for _, run in numbered]
