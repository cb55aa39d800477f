"""The lines of docs/application.md, with the real Django, Alembic and Drizzle Kit. Each rebuilds a table."""

import re
import textwrap

import pytest

from job import SYSTEM_PYTHON
from project import ROOT, run

PAGE = (ROOT / "docs/application.md").read_text(encoding="utf-8")
LINES = dict(re.findall(r"^```\w+ (\S+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
SETUP = """
INSERT INTO sale(id, day, amount)
VALUES (1, '2024-01-01', 2), (2, '2024-01-02', 5), (3, '2024-01-03', 1), (4, '2024-01-04', 0);
CREATE VIRTUAL TABLE kept USING timeseries(input=sale, time=day, summary=amount, store=true);
CREATE VIRTUAL TABLE total USING squash(input=kept, dimensions=(), summary="MONTH amount");
CREATE VIRTUAL TABLE daily USING derive_series(input=sale, time_column=day, value_column=amount, frequency=dd,
  label=start, value='sum(?)');
CREATE VIRTUAL TABLE sales USING history(input=(SELECT 1 AS id, 2 AS amount), business_key=id, type2=amount);
CREATE VIRTUAL TABLE customers USING key_store();
SELECT derive_series(), history_load('sales'), supernatural_key('customers', 'ann');
"""
CLIENT = """
import sqlite3, sys, sqlite_almanac
db = sqlite3.connect("app.db", isolation_level=None)
sqlite_almanac.load(db)
db.executescript(sys.argv[1])
print(db.execute(sys.argv[2]).fetchall())
"""
pytestmark = pytest.mark.usefixtures("installed_wheel")


def ask(folder, query, after=""):
    return run(SYSTEM_PYTHON, "-c", CLIENT, after, query, cwd=folder).strip()


def add_operators(folder):
    """Returns what tells that the table has been rebuilt, once it differs."""
    return ask(folder, "SELECT sql FROM sqlite_schema WHERE name = 'sale'", after=SETUP)


def check_operators(folder, before):
    assert ask(folder, "SELECT sql FROM sqlite_schema WHERE name = 'sale'") != before
    answers = """SELECT (SELECT * FROM total), (SELECT sum(amount) FROM daily), (SELECT count(*) FROM sales),
        (SELECT count(*) FROM customers)"""
    assert ask(folder, answers, after="DELETE FROM sale WHERE id = 3; SELECT derive_series()") == "[(7, 7, 1, 1)]"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


DJANGO_MODELS = """
from django.db import models

class Sale(models.Model):
    day = models.TextField()
    {}

    class Meta:
        db_table = "sale"
"""


@pytest.mark.parametrize("loaded", [True, False])
def test_django(tmp_path, loaded):
    def migrate(*fields, answers=""):
        write(tmp_path, {"shop/models.py": DJANGO_MODELS.format("\n    ".join(fields))})
        for command in (["makemigrations", "shop"], ["migrate"]):
            django = [SYSTEM_PYTHON, "-B", "-m", "django", *command, "--settings=settings"]
            run(*django, cwd=tmp_path, stdin=answers)

    settings = """
        SECRET_KEY = "test"
        INSTALLED_APPS = ["shop"]
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "app.db"}}"""
    write(tmp_path, {"settings.py": settings, "shop/__init__.py": "", "shop/apps.py": LINES["apps.py"] * loaded})
    migrate("amount = models.IntegerField()")
    before = add_operators(tmp_path)
    migrate("price = models.IntegerField()", "note = models.TextField(default='')", answers="y\n")
    assert ask(tmp_path, "SELECT afresh IS NULL FROM almanac_stored") == f"[({int(loaded)},)]"
    check_operators(tmp_path, before)


ALEMBIC_ENV = """
import sqlalchemy as sa
from alembic import context

target_metadata = sa.MetaData()
sa.Table("sale", target_metadata, sa.Column("id", sa.Integer, primary_key=True), sa.Column("day", sa.Text),
         sa.Column("amount", sa.Integer, nullable={nullable}))
connection = sa.create_engine("sqlite:///app.db").connect()
{lines}
with context.begin_transaction():
    context.run_migrations()
"""


def test_alembic(tmp_path):
    def alembic(*command):
        run(SYSTEM_PYTHON, "-B", "-m", "alembic", *command, cwd=tmp_path)

    def migrate(name, nullable):
        write(tmp_path, {"changes/env.py": ALEMBIC_ENV.format(nullable=nullable, lines=LINES["env.py"])})
        alembic("revision", "--autogenerate", "--rev-id", name, "-m", "sale")
        alembic("upgrade", "head")
        return (tmp_path / f"changes/versions/{name}_sale.py").read_text()

    alembic("init", "changes")
    migrate("first", nullable=True)
    before = add_operators(tmp_path)
    ask(tmp_path, "SELECT 1", after="CREATE TABLE kept_notes(note TEXT)")
    script = migrate("second", nullable=False)
    assert "batch_alter_table('sale'" in script
    assert re.findall(r"drop_\w+\('(.*?)'", script) == ["kept_notes"]
    check_operators(tmp_path, before)


DRIZZLE_SCHEMA = """
import {{ integer, sqliteTable, text }} from "drizzle-orm/sqlite-core";
export const sale = sqliteTable("sale", {{ id: integer().primaryKey(), day: text(), amount: integer(){} }});
"""
CONFIG = 'export default { dialect: "sqlite", schema: "./schema.ts", dbCredentials: { url: "app.db" } };'


@pytest.mark.parametrize(
    ("commands", "config"),
    [(["push"], LINES["drizzle.config.ts"] + CONFIG), (["generate", "migrate"], CONFIG)],
    ids=["push", "migrate"],
)
def test_drizzle(node_app, commands, config):
    def migrate(constraint):
        write(folder, {"schema.ts": DRIZZLE_SCHEMA.format(constraint), "drizzle.config.ts": config})
        for command in commands:
            run(node_app / "node_modules/.bin/drizzle-kit", command, cwd=folder)

    folder = node_app / commands[0]
    migrate("")
    before = add_operators(folder)
    migrate(".notNull().default(0)")
    check_operators(folder, before)
