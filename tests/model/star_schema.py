"""A random star schema, a model of it, and the same facts as one plain view."""

import datetime

FIRST = datetime.date(2023, 10, 1)
DAYS = 520

MODEL = """
CREATE VIRTUAL TABLE shop USING model(
  input=(table=sale, time=day),
  input=(table=refund, time=day),
  join=(table=product, on=(id = product_id)),
  join=(table=customer, on=(id = customer_id), optional=true),
  join=(table=country, on=(code = country_code)),
  join=(table=membership, on=customer_id, from=since, to=until, bounds=half_open),
  join=(table=rate, on=currency, time=since),
  dimensions=(channel, category, continent, tier, qty, size='iif(qty >= 3, ''bulk'', ''single'')'),
  measures=(
    revenue='sum(qty * price)', lines='count(*)', buyers='count(DISTINCT customer_id)', euros='sum(qty * price * eur)',
    margin='sum(qty * (price - cost))', credit='sum(customer.credit)', returned='sum(refund.amount)',
    office='revenue FILTER (WHERE category = ''office'')', everything='revenue AT (ALL)',
    any_channel='revenue AT (ALL channel)'))
"""

UNITS = """
  day, substr(day, 1, 7) AS month, substr(day, 1, 4) AS year,
  substr(day, 1, 4) || '-Q' || ((substr(day, 6, 2) + 2) / 3) AS quarter"""

PLAIN = f"""
CREATE VIEW joined AS
SELECT sale.rowid AS row_id, {UNITS}, channel, category, continent, tier, qty, iif(qty >= 3, 'bulk', 'single') AS size,
       price, cost, sale.customer_id, credit,
       (SELECT eur FROM rate WHERE currency = sale.currency AND since <= day ORDER BY since DESC LIMIT 1) AS eur
FROM sale
LEFT JOIN product ON product.id = product_id
LEFT JOIN customer ON customer.id = sale.customer_id
LEFT JOIN country ON code = country_code
LEFT JOIN membership ON membership.customer_id = sale.customer_id AND since <= day AND day < coalesce(until, '9');
CREATE TABLE wide(row_id INTEGER, day TEXT, month TEXT, year TEXT, quarter TEXT, channel TEXT, category TEXT COLLATE NOCASE,
                  continent TEXT, tier TEXT, qty INTEGER, size, price, cost, customer_id, credit, eur);
INSERT INTO wide SELECT * FROM joined;
CREATE TABLE refunds(day TEXT, month TEXT, year TEXT, quarter TEXT, channel TEXT, amount);
INSERT INTO refunds SELECT {UNITS}, channel, amount FROM refund;
"""

VALUES = {
    "channel": ["web", "shop", "phone", "Web", ""],
    "category": ["office", "home", "garden"],
    "continent": ["Europe", "Asia"],
    "tier": ["new", "gold"],
    "qty": [1, 2, 3, 4],
    "size": ["bulk", "single"],
}
TIME_FIELDS = ["day", "month", "quarter", "year"]


def day_at(offset):
    return (FIRST + datetime.timedelta(offset)).isoformat()


def random_day(rng):
    return day_at(rng.randrange(DAYS))


def random_value(rng, field):
    if field in VALUES:
        return rng.choice(VALUES[field])
    day = random_day(rng)
    return {"day": day, "month": day[:7], "year": day[:4], "quarter": f"{day[:4]}-Q{(int(day[5:7]) + 2) // 3}"}[field]


def random_condition(rng, field, parameters):
    """Of the kinds that a model takes. The values that are to be bound go to `parameters`."""

    def written(value):
        if rng.random() < 0.7:
            return repr(value)
        parameters[name := f"p{len(parameters)}"] = value
        return ":" + name

    first, second, third = (random_value(rng, field) for _ in range(3))
    kind = rng.choice(["=", "=", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN", "IN", "IS NULL", "LIKE"])
    if kind == "BETWEEN":
        return f"{field} BETWEEN {written(min(first, second))} AND {written(max(first, second))}"
    if kind == "IN":
        return f"{field} IN ({written(first)}, {written(second)}, {written(third)})"
    if kind == "LIKE":
        text = str(first)
        return f"{field} LIKE {written(rng.choice([text[:-1] + '%', '%' + text[-2:], text[:1] + '%' + text[-1:]]))}"
    return f"{field} IS NULL" if kind == "IS NULL" else f"{field} {kind} {written(first)}"


def create(db, rng, facts=120):
    db.executescript("""
      CREATE TABLE sale(day TEXT, product_id INTEGER, customer_id, channel TEXT, currency, qty INTEGER, price);
      CREATE TABLE refund(day TEXT, channel TEXT, amount);
      CREATE TABLE product(id INTEGER PRIMARY KEY, category TEXT COLLATE NOCASE, cost);
      CREATE TABLE customer(id, country_code, credit);
      CREATE TABLE country(code, continent TEXT);
      CREATE TABLE membership(customer_id, tier TEXT, since, until);
      CREATE TABLE rate(currency, since, eur);
      INSERT INTO country VALUES ('FR', 'Europe'), ('DE', 'Europe'), ('JP', 'Asia');
      INSERT INTO rate VALUES ('EUR', '2000-01-01', 1), ('USD', '2000-01-01', 2);
    """)

    def fill(table, rows):
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def channel():
        return rng.choice([*VALUES["channel"], None])

    fill("product", [(n, rng.choice([*VALUES["category"], None]), rng.randrange(5)) for n in range(8)])
    fill("customer", [(n, rng.choice(["FR", "DE", "JP", "XX", None]), 10**n) for n in range(9)])
    fill("rate", [("USD", day_at(at), rng.randrange(2, 9)) for at in rng.sample(range(DAYS), 4)])
    for customer in range(7):
        joined, promoted = sorted(map(day_at, rng.sample(range(DAYS), 2)))
        fill("membership", [(customer, "new", joined, promoted), (customer, "gold", promoted, None)])
    for _ in range(facts):
        customer = rng.choice([*range(11), None])
        currency = rng.choice(["EUR", "USD"])
        fill(
            "sale",
            [(random_day(rng), rng.randrange(8), customer, channel(), currency, rng.randint(1, 4), rng.randint(1, 50))],
        )
    fill("refund", [(random_day(rng), channel(), rng.randint(1, 30)) for _ in range(facts // 6)])
    for column in rng.sample(["day", "channel", "product_id", "qty"], rng.randrange(3)):
        db.execute(f"CREATE INDEX sale_{column} ON sale({column})")
    db.executescript(PLAIN + MODEL)
