"""The nightly load of the manual, month by month, on a year of real invoice lines as a CSV file gives them."""

import csv
from collections import Counter

import pytest

import sqltest

SETUP = """
CREATE VIRTUAL TABLE customer USING key_store(unknown_key=-1);
CREATE VIRTUAL TABLE product USING key_store(trim=true, ignore_case=true);
CREATE TABLE keyed(line INTEGER, customer_key INTEGER, product_key INTEGER, at, country, description, quantity, amount);

CREATE VIRTUAL TABLE dim_customer USING history(
  input=(SELECT DISTINCT customer_key, country, at FROM keyed WHERE customer_key <> -1),
  business_key=customer_key, type2=country, updated_at=at);
CREATE VIRTUAL TABLE dim_product USING history(
  input=(SELECT product_key, description, max(at) AS seen FROM keyed GROUP BY product_key),
  business_key=product_key, type1=description, type0=seen, backdate_first=true);

CREATE VIRTUAL TABLE placed USING conditional_lookup(input=keyed,
  field=(name=customer_version,
    lookup=(table=dim_customer, column=version_key, on=(customer_key = customer_key), valid_on=at)),
  field=(name=product_version,
    lookup=(table=dim_product, column=version_key, on=(product_key = product_key), valid_on=at)));
CREATE TABLE facts(line INTEGER PRIMARY KEY, customer_version, product_version, quantity, amount);
"""

NIGHT = """
BEGIN IMMEDIATE;
DELETE FROM keyed;
INSERT INTO keyed
  SELECT rowid, supernatural_key('customer', CustomerID), supernatural_key('product', StockCode), InvoiceDate, Country,
    Description, almanac_number(Quantity), almanac_number(Quantity) * almanac_number(UnitPrice)
  FROM retail WHERE InvoiceDate LIKE '{month}%';
SELECT history_load('dim_customer'), history_load('dim_product', date('{month}-01', '+1 month'));
REPLACE INTO facts SELECT line, customer_version, product_version, quantity, amount FROM placed;
COMMIT;
"""


def test_facts_add_up_to_the_source_and_find_the_country_of_their_day(db, shared_data):
    path = shared_data / "online_retail/retail_non_uk.csv"
    with path.open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file))
    sqltest.import_csv(db, "retail", path)
    db.executescript(SETUP)
    months = sorted({line["InvoiceDate"][:7] for line in lines})
    for month in [*months, months[-1]]:  # The last night is run twice.
        db.executescript(NIGHT.format(month=month))

    quantities, amounts = Counter(), Counter()
    for line in lines:
        country = line["Country"] if line["CustomerID"] else None
        quantities[country] += int(line["Quantity"])
        amounts[country] += int(line["Quantity"]) * float(line["UnitPrice"])
    totals = db.execute("""
        SELECT country, sum(quantity), sum(amount)
        FROM facts JOIN dim_product AS p ON p.version_key = product_version
        LEFT JOIN dim_customer AS c ON c.version_key = customer_version GROUP BY country""").fetchall()
    assert {country: quantity for country, quantity, _ in totals} == quantities
    assert {country: amount for country, _, amount in totals} == pytest.approx(amounts, rel=1e-9)
    moved = db.execute("SELECT count(DISTINCT customer_key) FROM dim_customer WHERE NOT is_current").fetchall()
    assert (len(months), moved) == (13, [(8,)])
    assert db.execute("SELECT * FROM almanac_warnings").fetchall() == []
