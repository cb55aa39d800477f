"""A CSV file as people save it, read by the shell's .import, gives the clean file's result, or names what to set."""

import csv
import datetime
import os
import subprocess

import pytest

from project import EXTENSION, SHELL

HEADER = ["sold", "until", "shop", "amount"]
ROWS = [
    (datetime.date(2024, 1, 2), datetime.date(2024, 2, 3), "north", 1250.5),
    (datetime.date(2024, 2, 1), None, "north", None),
    (datetime.date(2024, 2, 10), datetime.date(2024, 3, 4), "north", 2.25),
    (datetime.date(2024, 3, 4), datetime.date(2024, 3, 31), "south", -3.0),
]
SPAN = "from=sold, to=until, bounds=closed"
# {n} stands for the options that read numbers, {t} for those that read times.
JOBS = {
    "squash": "squash(input=f, dimensions=shop, summary=amount, max_columns=amount{n}); SELECT * FROM op WHERE shop <> ''",
    "timeseries": "timeseries(input=f, input_period_column=sold, dimensions=shop, summary=amount, period_types=YTD{n}{t});"
    " SELECT * FROM op",
    "temporal_join": f"temporal_join(input=(table=f, as=a, {SPAN}), input=(table=f, as=b, {SPAN}, on=shop){{t}});"
    " SELECT shop, valid_from, valid_to FROM op",
    "temporal_squash": f"temporal_squash(input=f, dimensions=shop, {SPAN}, summary=amount{{n}}{{t}});"
    " SELECT * FROM op WHERE shop <> ''",
    "derive_series": "derive_series(input=f, time_column=sold, value_column=amount, frequency=mm, value='sum(?)'{n}{t});"
    " SELECT derive_series('op'); SELECT * FROM op",
}


def marked(group, point):
    return lambda x: f"{x:,.2f}".translate({ord(","): group, ord("."): point})


# How the file is written, and the options that it then needs.
VARIANTS = {
    "slashes": ({"date": "%Y/%m/%d"}, {}),
    "packed dates": ({"date": "%Y%m%d"}, {}),
    "points": ({"date": "%d.%m.%Y"}, {}),
    "month names": ({"date": "%B %d, %Y"}, {}),
    "short month names": ({"date": "%d-%b-%Y"}, {}),
    "day first": ({"date": "%d/%m/%Y"}, {"t": ", date_order=dmy"}),
    "month first": ({"date": "%m/%d/%Y"}, {"t": ", date_order=mdy"}),
    "exponents": ({"number": "{:+E}".format}, {}),
    "thousands": ({"number": marked(",", ".")}, {"n": ", decimal_mark='.'"}),
    "decimal commas": ({"number": marked(".", ",")}, {"n": ", decimal_mark=','"}),
    "spaces and decimal commas": ({"number": marked("\u00a0", ",")}, {"n": ", decimal_mark=','"}),
    "padded cells": ({"pad": " "}, {}),
    "empty rows": ({"filler": [["", "", "", ""], []]}, {}),
    "byte order mark": ({"encoding": "utf-8-sig"}, {}),
    "capital headers": ({"header": str.upper}, {}),
    "padded headers": ({"header": " {} ".format}, {}),
    "windows line ends": ({"line_end": "\r\n"}, {}),
}


def save(path, date="%Y-%m-%d", number=repr, pad="", filler=(), encoding="utf-8", header=str, line_end="\n"):
    def cell(value, spell):
        return pad + ("" if value is None else spell(value)) + pad

    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, lineterminator=line_end)
        writer.writerow(map(header, HEADER))
        for *days, shop, amount in ROWS:
            writer.writerow([*(cell(day, lambda day: day.strftime(date)) for day in days), shop, cell(amount, number)])
            writer.writerows(filler)


def run_job(folder, job, style, n="", t=""):
    save(folder / "f.csv", **style)
    script = f".import --csv f.csv f\nCREATE VIRTUAL TABLE op USING {JOBS[job].format(n=n, t=t)};"
    command = [SHELL, "-batch", "-bail", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'"]
    return subprocess.run(command, cwd=folder, input=script, capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("job", JOBS)
def test_a_variant_gives_the_clean_result(tmp_path, job, variant):
    style, options = VARIANTS[variant]
    clean = run_job(tmp_path, job, {})
    assert clean.stdout.count("\n") >= 2, clean.stderr
    found = run_job(tmp_path, job, style, **options)
    assert sorted(found.stdout.splitlines()) == sorted(clean.stdout.splitlines()), found.stderr
    for kind, option in options.items():
        if f"{{{kind}}}" in JOBS[job]:
            assert option.removeprefix(", ") in run_job(tmp_path, job, style).stderr
