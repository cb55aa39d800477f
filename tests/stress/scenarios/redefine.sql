CREATE TABLE sales(region TEXT, day, amount);
INSERT INTO sales VALUES ('north', '2024-01-01', 1), ('south', '2024-01-02', 2), ('west', '2024-01-04', 4);
CREATE VIRTUAL TABLE totals USING squash(input=sales, dimensions=region, summary=amount);
CREATE VIRTUAL TABLE overall USING squash(input=totals, dimensions=(), summary=amount);

-- Steps
SELECT almanac_redefine('totals', 'input=(SELECT * FROM sales WHERE amount > 1), dimensions=day, summary=amount');
SELECT * FROM overall;
