"""With an index on the time, a report on a few rows against plain SQL on the same rows."""

from probes import Bench, Finding, Probe, create

ROWS = 2_000_000
INDEXES = "CREATE INDEX sales_by_day ON sales(day);\nCREATE INDEX sales_by_product ON sales(product);\n"
REPORT = "timeseries(input=sales, time=day, dimensions={}, summary=amount, column_names=snake, {})"
ONE_MONTH = "SELECT region, sum(amount) FROM sales WHERE day >= '2024-12-01' AND day < '2025-01-01' GROUP BY region"
ONE_PRODUCT = """SELECT substr(day, 1, 7) AS month, sum(sum(amount)) OVER (PARTITION BY substr(day, 1, 4) ORDER BY substr(day, 1, 7))
FROM sales WHERE product = 'product-7' GROUP BY month"""


def against_plain(name: str, definition: str, condition: str, plain: str) -> Probe:
    def run(bench: Bench) -> Finding:
        report, sql = (
            bench.sample(ROWS, f"CREATE TEMP TABLE result AS {query};", INDEXES + create(definition)).cpu_seconds
            for query in (f"SELECT * FROM op WHERE {condition}", plain)
        )
        return Finding(f"{report:.3f} s, plain SQL {sql:.3f} s, among {ROWS:,} rows", report / sql, 3, "×")

    return Probe("locality", name, run)


PROBES = [
    against_plain("timeseries-one-month", REPORT.format("region", "end=last"), "true", ONE_MONTH),
    against_plain(
        "timeseries-one-month-where",
        REPORT.format("region", "end=last, where='qty > 4'"),
        "true",
        ONE_MONTH.replace("WHERE", "WHERE qty > 4 AND"),
    ),
    against_plain("timeseries-one-period", REPORT.format("region", "start=first"), "period = '2024-12'", ONE_MONTH),
    against_plain(
        "timeseries-one-product", REPORT.format("product", "period_types=YTD"), "product = 'product-7'", ONE_PRODUCT
    ),
]
