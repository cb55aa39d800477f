"""Whoever follows the advice about a column of numbers, error after error, gets the right sum."""

import re
import sqlite3

import pytest

OPTION = re.compile(r"(decimal_mark|unit_marks|negative_marks)=('.'|\([^)]*\))")


def total(db, options):
    written = "".join(f", {name}={value}" for name, value in options.items())
    db.executescript(f"""DROP TABLE IF EXISTS op;
        CREATE VIRTUAL TABLE op USING squash(input=t, dimensions=(), summary=x{written})""")
    return db.execute("SELECT x FROM op").fetchone()[0]


def follow(db, cells, choice=0, **options):
    """The sum, or else the first advice that is not to set an option. `choice` picks among alternatives."""
    db.execute("CREATE TABLE t(x)")
    db.executemany("INSERT INTO t VALUES (?)", [(cell,) for cell in cells])
    for _ in range(5):
        try:
            return total(db, options)
        except sqlite3.OperationalError as error:
            advice = str(error).split("; ")[-1]
        if not advice.startswith("set "):
            return advice
        for step in advice.split(", and "):
            alternatives = step.split(" or ")
            options |= dict(OPTION.findall(alternatives[choice % len(alternatives)]))
    pytest.fail(f"the advice goes round in circles: {advice}")


@pytest.mark.parametrize(
    ("cells", "choice", "expected"),
    [
        (["7.50 DR", "300.00 CR"], 0, 292.5),
        (["7.50 DR", "300.00 CR"], 1, -292.5),
        (["300.00 CR", "7.50 DR"], 1, 292.5),
        (["7.50Dr", "DR 1", "300.00Cr", "5"], 0, 296.5),
        (["7.50 Dr.", "300.00 Cr."], 0, 292.5),
        (["$1,007.50 DR", "$300.00 CR"], 0, -707.5),
        (["7.50 EUR DR", "300.00 EUR CR"], 0, 292.5),
        (["7 debit", "300 credit"], 0, 293),
        (["\u20135", "12"], 0, 7),
        (["\u25b21,500.0", "2,000.0"], 0, 500),
        (["1.234,5 kg", "0,5 kg"], 0, 1235),
        (["($40.50)", "$100"], 0, 59.5),
        (["300 K", "20 K"], 0, 320),
    ],
)
def test_advice_leads_to_the_right_sum(db, cells, choice, expected):
    assert follow(db, cells, choice) == expected


@pytest.mark.parametrize(("given", "expected"), [({"unit_marks": "CR"}, 292.5), ({"negative_marks": "CR"}, -292.5)])
def test_the_other_side_of_the_ledger_gets_the_other_sign(db, given, expected):
    assert follow(db, ["7.50 DR", "300.00 CR"], **given) == expected


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (["5½", "300"], "is a part of the number"),
        (["5k", "300"], "k may multiply the number"),
        (["$3m", "$300"], "m may multiply the number"),
        (["1.2 million", "300"], "million may multiply the number"),
        (["<5", "300"], "it is only a bound"),
        (["5 kg", "300 g"], "convert it in a view if g is another unit than kg"),
        (["$5", "\u20ac300"], "is another unit than $"),
        (["12,-", "3"], "clean it in a view"),
        (["12.\u2013", "3"], "clean it in a view"),
        (["7.50 DR", "-7.50 DR"], "it has two signs"),
    ],
)
def test_no_option_is_advised_that_would_give_a_wrong_sum(db, cells, advice):
    assert advice in follow(db, cells)


def test_a_negative_mark_is_a_whole_word(db):
    assert follow(db, ["5 USD", "2 D", "D1"], negative_marks="D", unit_marks="USD") == 2


def test_a_mark_has_one_meaning(db):
    assert follow(db, ["1"], negative_marks="dr", unit_marks="(DR, CR)") == "list it in one of them"
